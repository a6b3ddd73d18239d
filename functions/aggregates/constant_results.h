#pragma once

#include <span>

#include "functions/aggregate_function.h"

// What an aggregate gives for input that is known while planning.
namespace asofdb {

Value result_for_no_rows(const AggregateFunction& function, const FunctionContext& context);
Value result_for_one_row(const AggregateFunction& function, std::span<const Value> args,
                         const FunctionContext& context);

}  // namespace asofdb
