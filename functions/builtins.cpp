#include "functions/registry/builtins.h"

#include "functions/registry/function_registry.h"

namespace asofdb {

const FunctionRegistry& builtin_functions() {
  static const FunctionRegistry builtins = [] {
    FunctionRegistry registry;
    register_casts(registry);
    register_numeric_functions(registry);
    register_datetime_functions(registry);
    register_zoned_times(registry);
    register_formatting_functions(registry);
    register_math_functions(registry);
    register_string_functions(registry);
    register_pattern_functions(registry);
    register_array_functions(registry);
    register_json_functions(registry);
    register_network_functions(registry);
    register_utility_functions(registry);
    register_enum_functions(registry);
    register_point_functions(registry);
    register_range_functions(registry);
    register_uuid_functions(registry);
    register_aggregates(registry);
    return registry;
  }();
  return builtins;
}

}  // namespace asofdb
