#pragma once

#include <optional>

#include "functions/expr/expr.h"

// How far apart an ASOF join's two times are. The operator and the reference plan share these, so
// they agree at the extremes. Neither overflows, and both are NULL if a time is. The times have
// one type, except that timestamps may differ in precision.
namespace asofdb {

// Which side of the left time the tolerance limits.
enum class ToleranceSides : uint8_t { Before, After, Both };

// Throws 22023 if it is NULL, negative or NaN.
void check_tolerance(const Value& tolerance);

// Whether right >= left - tolerance (Before), right <= left + tolerance (After), or both. Equal
// times always pass. `tolerance` reads no column and is evaluated and checked now.
ExprPtr make_within_tolerance(ExprPtr left, ExprPtr right, ToleranceSides sides,
                              const ExprPtr& tolerance, const FunctionContext& context);

// A bound on the difference between the stored integers of two times that are within the tolerance,
// if the type is stored as integers that count its units. It allows for the rounding of either.
std::optional<Int128> tolerance_reach(Type time, const ExprPtr& tolerance,
                                      const FunctionContext& context);

// A value that orders as the distance between the times does. It is zero for equal times, and the
// same for both infinities as seen from a finite time.
ExprPtr make_time_distance(ExprPtr left, ExprPtr right);

}  // namespace asofdb
