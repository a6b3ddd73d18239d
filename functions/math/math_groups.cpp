#include "functions/math/math_groups.h"

#include "functions/registry/builtins.h"

namespace asofdb {

void name_operator(FunctionRegistry& registry, std::string_view symbol, std::string_view name) {
  const ScalarDefinition& source = registry.operators().find(symbol)->second.back();
  registry.add_kernel(name, source.signature, source.function.kernel).function.can_fail =
      source.function.can_fail;
}

void register_math_functions(FunctionRegistry& registry) {
  register_integer_arithmetic(registry);
  register_float_arithmetic(registry);
  register_float_functions(registry);
  register_trigonometry(registry);
  register_integer_series(registry);
}

}  // namespace asofdb
