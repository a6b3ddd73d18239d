#include "functions/patterns/pattern_groups.h"

#include "functions/registry/builtins.h"

namespace asofdb {

void register_pattern_functions(FunctionRegistry& registry) {
  register_like(registry);
  register_similar_to(registry);
  register_regex_functions(registry);
}

}  // namespace asofdb
