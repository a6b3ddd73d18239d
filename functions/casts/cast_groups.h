#pragma once

#include "functions/registry/function_registry.h"

namespace asofdb {

void register_number_casts(FunctionRegistry& registry);
void register_numeric_casts(FunctionRegistry& registry);
void register_character_casts(FunctionRegistry& registry);
void register_datetime_casts(FunctionRegistry& registry);
void register_object_id_casts(FunctionRegistry& registry);
void register_json_casts(FunctionRegistry& registry);

// For add_cast's `can_fail`.
constexpr bool cast_can_fail = true;
constexpr bool cast_never_fails = false;

}  // namespace asofdb
