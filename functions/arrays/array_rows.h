#pragma once

#include <functional>
#include <string_view>

#include "functions/registry/function_registry.h"

// Set-returning functions whose rows all come from one value.
namespace asofdb {

// Gets a call of one row, in which no argument is NULL.
using ComputeRows = std::function<Batch(const ScalarCall& call)>;

// Like `streamed_rows`, for a function that computes all its rows at once.
decltype(SetDefinition::bind) computed_rows(ComputeRows compute,
                                            std::vector<NamedType> columns = {});

// Adds `name`, which returns the elements of what the scalar function `array_function` returns.
void add_unnested_form(FunctionRegistry& registry, std::string_view name,
                       std::string_view array_function);

}  // namespace asofdb
