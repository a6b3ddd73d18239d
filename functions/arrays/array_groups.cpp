#include "functions/arrays/array_groups.h"

#include "functions/registry/builtins.h"

namespace asofdb {

void register_array_functions(FunctionRegistry& registry) {
  register_array_shapes(registry);
  register_array_searches(registry);
  register_array_text(registry);
  register_array_rows(registry);
}

}  // namespace asofdb
