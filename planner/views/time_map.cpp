#include "planner/views/time_map.h"

#include <algorithm>

#include "common/types/datetime/precision.h"
#include "functions/expr/expr_analysis.h"
#include "planner/simplify/order_preserving.h"

namespace asofdb {
namespace {

// The least of first..last for which `holds`, or last + 1. It holds for all that follow.
template <typename Test>
Int128 first_that(Int128 first, Int128 last, Test holds) {
  for (Int128 end = last + 1; first < end;) {
    const Int128 middle = first + (end - first) / 2;
    if (holds(middle)) {
      end = middle;
    } else {
      first = middle + 1;
    }
  }
  return first;
}

bool is_finite_time(Int128 time, Type type) {
  if (type.is(TypeId::Date)) return is_date_in_range(static_cast<int64_t>(time));
  return type.has_nanoseconds() ? Nanos::is_in_range(time) : Micros::is_in_range(time);
}

Type type_of_only_column(const Expr& expr) {
  Type type;
  any_part(expr, [&](const Expr& part) {
    if (part.is(ExprKind::Column)) type = part.type;
    return part.is(ExprKind::Column);
  });
  return type;
}

}  // namespace

TimeDomain::TimeDomain(Type type)
    : type_(type),
      has_infinities_(!type.is_integer()),
      least_(static_cast<int64_t>(extreme_value(type, false)->as_integer())),
      greatest_(static_cast<int64_t>(extreme_value(type, true)->as_integer())),
      first_finite_(least_),
      last_finite_(greatest_) {
  if (!has_infinities_) return;
  first_finite_ = static_cast<int64_t>(
      first_that(least_, 0, [&](Int128 time) { return is_finite_time(time, type); }));
  last_finite_ = static_cast<int64_t>(
      first_that(0, greatest_, [&](Int128 time) { return !is_finite_time(time, type); }) - 1);
}

int64_t TimeDomain::time_at(Int128 rank) const {
  return rank < first_finite_  ? least_
         : rank > last_finite_ ? greatest_
                               : static_cast<int64_t>(rank);
}

std::optional<TimeBounds> TimeDomain::values_in(TimeBounds span) const {
  if (span.first > greatest_ || span.last < least_) return std::nullopt;
  const TimeBounds values{
      span.first <= least_ ? least_ : time_at(std::max(span.first, first_finite_)),
      span.last >= greatest_ ? greatest_ : time_at(std::min(span.last, last_finite_))};
  return values.first <= values.last ? std::optional(values) : std::nullopt;
}

Value TimeDomain::value_from(int64_t time) const {
  const std::optional<TimeBounds> values = values_in({time, latest_time});
  return Value::of_integer(type_, values ? values->first : greatest_);
}

ExprList TimeDomain::test(const ExprPtr& time, TimeBounds span) const {
  const std::optional<TimeBounds> values = values_in(span);
  if (!values) return {make_bool(false)};
  ExprList conjuncts;
  const auto add = [&](CompareOp op, int64_t bound) {
    conjuncts.push_back(make_compare(op, time, make_constant(Value::of_integer(type_, bound))));
  };
  if (values->first != least_) add(CompareOp::GreaterEqual, values->first);
  if (values->last != greatest_) add(CompareOp::LessEqual, values->last);
  if (conjuncts.empty()) conjuncts.push_back(make_is_not_null(time));
  return conjuncts;
}

TimeMap::TimeMap(ExprPtr expr, ColumnId column, const FunctionContext& context)
    : expr_(std::move(expr)),
      column_(column),
      context_(context),
      type_(type_of_only_column(*expr_)),
      domain_(type_) {}

std::optional<int64_t> TimeMap::evaluate(int64_t time) {
  try {
    if (!evaluator_) evaluator_.emplace(ExprList{expr_}, std::span(&column_, 1), context_);
    const Batch row{{Vector::constant(Value::of_integer(type_, time), 1)}, 1};
    return static_cast<int64_t>(evaluator_->evaluate(row)[0].value_at(0).as_integer());
  } catch (const SqlError& error) {
    if (error.state() == SqlState::OutOfMemory) throw;
    if (context_.cancellation) context_.cancellation->check();
    evaluator_.reset();
    return std::nullopt;
  }
}

// Where evaluation overflows, the result counts as beyond all others on that side of zero. It can
// do so only near the ends of the domain.
Int128 TimeMap::first_rank_after(int64_t result) {
  return first_that(domain_.first_rank(), domain_.last_rank(), [&](Int128 rank) {
    const std::optional<int64_t> found = evaluate(domain_.time_at(rank));
    return found ? *found > result : rank > 0;
  });
}

int64_t TimeMap::just_before_next(int64_t result) {
  const Int128 rank = first_rank_after(result);
  if (rank > domain_.last_rank()) return latest_time;
  const std::optional<int64_t> next = evaluate(domain_.time_at(rank));
  return next ? *next - 1 : latest_time;
}

int64_t TimeMap::floor(int64_t result) {
  const Int128 rank = first_rank_after(result) - 1;
  if (rank < domain_.first_rank()) return earliest_time;
  return evaluate(domain_.time_at(rank)).value_or(earliest_time);
}

TimeSpans TimeMap::image(const TimeSpans& times) {
  if (expr_->is(ExprKind::Column)) return times;
  std::vector<TimeBounds> results;
  for (const TimeBounds span : times.spans()) {
    const std::optional<TimeBounds> values = domain_.values_in(span);
    if (!values) continue;
    const std::optional<int64_t> first =
        span.first == earliest_time ? std::nullopt : evaluate(values->first);
    const std::optional<int64_t> last =
        span.last == latest_time ? std::nullopt : evaluate(values->last);
    if (last && !results.empty() && *last <= results.back().last) continue;
    results.push_back(
        {first.value_or(earliest_time), last ? just_before_next(*last) : latest_time});
  }
  return TimeSpans(std::move(results), times.has_null());
}

TimeSpans TimeMap::preimage(const TimeSpans& results) {
  if (expr_->is(ExprKind::Column)) return results;
  std::vector<TimeBounds> times;
  for (const auto [low, high] : results.spans()) {
    const Int128 first = low == earliest_time ? domain_.first_rank() : first_rank_after(low - 1);
    const Int128 last = high == latest_time ? domain_.last_rank() : first_rank_after(high) - 1;
    if (first > last) continue;
    times.push_back({first == domain_.first_rank() ? earliest_time : domain_.time_at(first),
                     last == domain_.last_rank() ? latest_time : domain_.time_at(last)});
  }
  return TimeSpans(std::move(times), results.has_null());
}

}  // namespace asofdb
