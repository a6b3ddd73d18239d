#include "executor/temporal/range_filters.h"

#include <algorithm>

#include "common/types/comparable.h"
#include "functions/expr/expr_analysis.h"

namespace asofdb {
namespace {

// For `operand <= limit`, or `operand >= limit`.
void add_limit_filter(const Expr& operand, bool is_upper, Int128 limit, const Settings& settings,
                      RuntimeFilters& filters) {
  const Expr* column = column_with_same_ordinals(operand, settings);
  if (column == nullptr || !is_own_comparable(column->type)) return;
  Value value = Value::of_integer(column->type, limit);
  if (value.as_integer() != limit) return;
  auto filter = std::make_shared<ColumnFilter>();
  (is_upper ? filter->upper : filter->lower) = ColumnFilter::Bound{std::move(value)};
  filters.push_back({column->column, std::move(filter)});
}

bool is_bound_on_ends(const RangeShape& shape, const TimeBound& bound) {
  return shape.has_ends() && &bound == &shape.bounds().back();
}

}  // namespace

void add_right_range_filters(const RangeShape& shape, OrdinalRange times, Ordinal end_limit,
                             const Settings& settings, RuntimeFilters& filters) {
  for (const TimeBound& bound : shape.bounds()) {
    Ordinal limit = bound.is_upper ? times.last : times.first;
    if (is_bound_on_ends(shape, bound)) limit = oriented(end_limit, bound.is_upper);
    add_limit_filter(*bound.right, bound.is_upper, limit, settings, filters);
  }
}

void add_right_filters_around(const RangeShape& shape, OrdinalRange left_times,
                              const Settings& settings, RuntimeFilters& filters) {
  for (const TimeBound& bound : shape.bounds()) {
    if (!same_expr(*bound.left, *shape.left.time)) continue;
    // An offset does not move an infinity, so it must only widen the filter.
    const Int128 limit = bound.is_upper
                             ? Int128{left_times.last} + std::max<int64_t>(bound.offset, 0)
                             : Int128{left_times.first} + std::min<int64_t>(bound.offset, 0);
    add_limit_filter(*bound.right, bound.is_upper, limit, settings, filters);
  }
}

void add_left_range_filters(const RangeShape& shape, OrdinalRange times, Ordinal least_end,
                            const Settings& settings, RuntimeFilters& filters) {
  for (const TimeBound& bound : shape.bounds()) {
    Ordinal most_passing = bound.is_upper ? times.first : times.last;
    if (is_bound_on_ends(shape, bound)) most_passing = oriented(least_end, bound.is_upper);
    const std::optional<OrdinalRange> infinities = infinities_of(bound.right->type);
    if (infinities && (most_passing == infinities->first || most_passing == infinities->last)) {
      continue;
    }
    add_limit_filter(*bound.left, !bound.is_upper, Int128{most_passing} - bound.offset, settings,
                     filters);
  }
}

}  // namespace asofdb
