#pragma once

#include <cstdint>

#include "functions/resolve.h"

// Comparing times of different types, exactly and over the whole range of each.
namespace asofdb {

// A date, timestamp, interval or untyped value as the timestamp or interval type that it is
// compared with. Unlike a cast this cannot fail for lack of range: a value beyond the range lies
// beyond every finite one, but short of the infinity.
ExprPtr as_compared_time(ExprPtr expr, TypeId to, const ResolveContext& context);

enum class Toward : uint8_t { Earlier, Later, NearerOrEarlier };
// A nanosecond timestamp, rounded to microseconds.
ExprPtr as_rounded_micros(ExprPtr nanos, Toward toward);

// Whether it only gives a timestamp the other precision, and cannot fail. That keeps the order of
// times, though it may make some equal.
bool changes_only_precision(const Expr& expr);
// The microsecond timestamp to which as_compared_time only added digits, or else `expr`.
const ExprPtr& without_added_digits(const ExprPtr& expr);

}  // namespace asofdb
