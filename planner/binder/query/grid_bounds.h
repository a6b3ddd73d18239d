#pragma once

#include "functions/resolve.h"

namespace asofdb {

// The span of time that a grid covers. Either end is null if it is not known.
struct GridBounds {
  ExprPtr start;
  ExprPtr finish;  // the first time after it
};

// The type in which a grid over times of this type takes its bounds.
Type grid_bound_type(Type time);

// The narrowest span that comparisons among the conjuncts set on `time`. Only those count whose
// other side is not volatile, and reads none of `row_columns`.
GridBounds bounds_set_by(const ExprList& conjuncts, const ExprPtr& time,
                         const ColumnSet& row_columns, const ResolveContext& context);

}  // namespace asofdb
