#pragma once

#include "executor/formats/copy_options.h"
#include "functions/expr/expr.h"
#include "functions/function_context.h"
#include "functions/set_function.h"

namespace asofdb::parquet {

// `value` as the type of the column `target`, or null if it cannot be assigned to that. Text is
// parsed. The result fails, with 22008 for a time and otherwise 22P02, for a value that the cast
// would change. It must be evaluated with floats printing all their digits.
ExprPtr exact_cast(ExprPtr value, const NamedType& target, Nanoseconds nanoseconds,
                   const FunctionContext& functions);

}  // namespace asofdb::parquet
