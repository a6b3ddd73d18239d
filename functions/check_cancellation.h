#pragma once

#include "functions/function_context.h"

namespace asofdb {

// Throws if the statement has been cancelled. A kernel whose work grows with the size of its values
// calls it for each row, since a batch of large ones can take seconds.
inline void check_cancellation(const FunctionContext& context) {
  if (context.cancellation != nullptr) context.cancellation->check();
}

}  // namespace asofdb
