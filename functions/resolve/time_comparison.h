#pragma once

#include "functions/resolve.h"

namespace asofdb {

// A date or timestamp as the timestamp or timestamptz that it is compared with. Unlike a cast this
// cannot fail: a value out of range lies beyond every finite one, but short of the infinity.
ExprPtr as_compared_timestamp(ExprPtr expr, TypeId to, const ResolveContext& context);

}  // namespace asofdb
