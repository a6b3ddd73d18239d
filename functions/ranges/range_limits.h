#pragma once

#include "functions/resolve.h"

namespace asofdb {

// Comparisons of the ranges' ends that hold whenever `test` does, if it is `&&` of two ranges or
// `@>` or `<@` of a range and an element. They take no account of whether an end is included.
ExprList implied_range_comparisons(const Expr& test, const ResolveContext& context);

}  // namespace asofdb
