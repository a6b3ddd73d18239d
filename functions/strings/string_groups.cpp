#include "functions/strings/string_groups.h"

#include "functions/registry/builtins.h"

namespace asofdb {

void register_string_functions(FunctionRegistry& registry) {
  register_substrings(registry);
  register_text_edits(registry);
  register_concatenation(registry);
  register_quoting(registry);
  register_encodings(registry);
  register_byte_functions(registry);
  register_text_hash(registry);
}

}  // namespace asofdb
