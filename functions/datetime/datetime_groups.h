#pragma once

#include <string_view>

#include "common/types/datetime/time_unit.h"
#include "functions/registry/function_registry.h"

namespace asofdb {

void register_datetime_operators(FunctionRegistry& registry);
void register_datetime_constructors(FunctionRegistry& registry);
void register_epoch_counts(FunctionRegistry& registry);
void register_extraction(FunctionRegistry& registry);
void register_truncation(FunctionRegistry& registry);
void register_time_buckets(FunctionRegistry& registry);
void register_gap_filling(FunctionRegistry& registry);
void register_interval_functions(FunctionRegistry& registry);
void register_timestamp_series(FunctionRegistry& registry);

// 22023 for a word that is no unit, and 0A000 for a unit that the type lacks.
[[noreturn]] void throw_unknown_unit(std::string_view name, Type type);
[[noreturn]] void throw_unsupported_unit(std::string_view name, Type type);

}  // namespace asofdb
