#pragma once

// The groups of built-in definitions, each defined in the folder that it is named for.
namespace asofdb {

class FunctionRegistry;

void register_casts(FunctionRegistry& registry);
void register_numeric_functions(FunctionRegistry& registry);
void register_datetime_functions(FunctionRegistry& registry);
void register_zoned_times(FunctionRegistry& registry);
void register_formatting_functions(FunctionRegistry& registry);
void register_math_functions(FunctionRegistry& registry);
void register_string_functions(FunctionRegistry& registry);
void register_pattern_functions(FunctionRegistry& registry);
void register_array_functions(FunctionRegistry& registry);
void register_json_functions(FunctionRegistry& registry);
void register_network_functions(FunctionRegistry& registry);
void register_utility_functions(FunctionRegistry& registry);
void register_enum_functions(FunctionRegistry& registry);
void register_point_functions(FunctionRegistry& registry);
void register_range_functions(FunctionRegistry& registry);
void register_uuid_functions(FunctionRegistry& registry);
void register_aggregates(FunctionRegistry& registry);

}  // namespace asofdb
