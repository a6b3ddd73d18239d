#pragma once

#include "common/error.h"
#include "functions/function_context.h"

namespace asofdb {

// Whether the error comes from some row's values, and so counts only if that row is read.
inline bool is_row_error(const SqlError& error, const FunctionContext& context) {
  const bool is_cancelled = context.cancellation != nullptr && context.cancellation->is_cancelled();
  return !is_cancelled && error.state() != SqlState::OutOfMemory &&
         error.state() != SqlState::InternalError;
}

}  // namespace asofdb
