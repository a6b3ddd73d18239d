#include "functions/resolve/time_comparison.h"

#include <algorithm>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "functions/datetime/zones.h"
#include "functions/registry/row_kernel.h"
#include "functions/resolve/coercion.h"

namespace asofdb {
namespace {

constexpr int64_t before_all_timestamps = julian_epoch_days * micros_per_day - 1;
constexpr int64_t after_all_timestamps = days_from_civil(294'277, 1, 1) * micros_per_day;
static_assert(!is_timestamp_in_range(after_all_timestamps) &&
              is_timestamp_in_range(after_all_timestamps - 1));

int64_t compared_timestamp(const ScalarCall& call, int64_t local) {
  const TimeZone* zone = zone_for(call.result, call);
  if (!zone || !is_finite_timestamp(local)) return local;
  return std::clamp(zone->to_instant(local), before_all_timestamps, after_all_timestamps);
}

int64_t compared_date(const ScalarCall& call, int32_t date) {
  if (!is_finite_date(date)) return date_to_timestamp(date);
  if (date >= after_all_timestamps / micros_per_day) return after_all_timestamps;
  return compared_timestamp(call, date * micros_per_day);
}

// The range of nanoseconds leaves room for any offset.
int64_t compared_nano_instant(const ScalarCall& call, int64_t local) {
  if (!is_finite_timestamp(local)) return local;
  return local - session_zone(call).offset_for_local(Nanos::micros_of(local)) * Nanos::per_second;
}

int64_t compared_nanos(int64_t micros) {
  if (!is_finite_timestamp(micros)) return micros;
  return static_cast<int64_t>(std::clamp<Int128>(
      Nanos::ticks_of(micros), timestamp_minus_infinity + 1, timestamp_infinity - 1));
}

// Converts to nanoseconds for comparing. Ticks that overflow are carried into days and months,
// which keeps the length that comparisons use.
Interval compared_nano_interval(Interval interval) {
  const auto clamped = []<typename T>(T, Int128 value) {
    return static_cast<T>(
        std::clamp<Int128>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
  };
  int64_t nanos = 0;
  if (!__builtin_mul_overflow(interval.ticks, Nanos::per_micro, &nanos)) {
    return {nanos, interval.days, interval.months};
  }
  const Int128 span = interval_span(interval) * Nanos::per_micro;
  Interval result{0, 0, clamped(int32_t{}, span / Nanos::per_day / days_per_interval_month)};
  result.days = clamped(int32_t{}, (span - interval_span<Nanos>(result)) / Nanos::per_day);
  result.ticks = clamped(int64_t{}, span - interval_span<Nanos>(result));
  return result;
}

ExprPtr make_safe_cast(ExprPtr expr, Type to, std::string variant, ScalarKernel kernel) {
  const bool adds_zone = to.is_timestamptz() && !expr->type.is_timestamptz();
  const SourceOffset offset = expr->offset;
  auto cast = std::make_shared<const ScalarFunction>(
      ScalarFunction{.name = to.name(),
                     .volatility = adds_zone ? Volatility::Stable : Volatility::Immutable,
                     .can_fail = false,
                     .kernel = std::move(kernel),
                     .variant = std::move(variant)});
  return std::make_shared<const Expr>(Expr{.kind = ExprKind::Cast,
                                           .type = to,
                                           .args = {std::move(expr)},
                                           .function = std::move(cast),
                                           .offset = offset});
}

// A literal beyond the range of nanoseconds is read in microseconds.
ExprPtr typed_for_comparison(const ExprPtr& untyped, Type type, const ResolveContext& context) {
  try {
    return coerce(untyped, type, Coercion::Implicit, context);
  } catch (const SqlError& error) {
    if (!type.has_nanoseconds() || error.state() != SqlState::DatetimeFieldOverflow) throw;
    return coerce(untyped, type.in_microseconds(), Coercion::Implicit, context);
  }
}

}  // namespace

// The zone comes first, in the value's own precision, and the digits last.
ExprPtr as_compared_time(ExprPtr expr, TypeId to, const ResolveContext& context) {
  const Type type = to;
  if (expr->type.is(TypeId::Unknown)) expr = typed_for_comparison(expr, type, context);
  if (expr->type.is(TypeId::Time))
    return coerce(std::move(expr), type, Coercion::Implicit, context);
  const auto cast = [&](Type step, ScalarKernel kernel) {
    expr = make_safe_cast(std::move(expr), step, "compared", std::move(kernel));
    if (std::optional<Value> folded = try_fold(expr, context)) {
      expr = make_constant(*std::move(folded), expr->offset);
    }
  };
  const Type from = expr->type;
  if (from.is(TypeId::Date)) {
    cast(type.in_microseconds(), row_kernel(compared_date));
  } else if (from.is(TypeId::Timestamp) && type.is_timestamptz()) {
    cast(TypeId::TimestampTz, row_kernel(compared_timestamp));
  } else if (from.is(TypeId::TimestampNs) && type.is_timestamptz()) {
    cast(TypeId::TimestampTzNs, row_kernel(compared_nano_instant));
  }
  if (type.has_nanoseconds() && !from.has_nanoseconds()) {
    cast(type,
         type.is_interval() ? row_kernel(compared_nano_interval) : row_kernel(compared_nanos));
  }
  return expr;
}

ExprPtr as_rounded_micros(ExprPtr nanos, Toward toward) {
  constexpr const char* names[] = {"earlier", "later", "nearer"};
  constexpr int64_t greatest_dropped[] = {999, 0, 500};
  const auto index = static_cast<size_t>(toward);
  const auto round = [dropped = greatest_dropped[index]](int64_t time) {
    const bool rounds_up = is_finite_timestamp(time) && Nanos::rest_of(time) > dropped;
    return Nanos::micros_of(time) + (rounds_up ? 1 : 0);
  };
  const Type to = nanos->type.in_microseconds();
  return make_safe_cast(std::move(nanos), to, names[index], row_kernel(round));
}

bool changes_only_precision(const Expr& expr) {
  if (!expr.is(ExprKind::Cast) || expr.function->can_fail || !expr.type.is_timestamp())
    return false;
  const Type from = expr.args[0]->type;
  return from.id != expr.type.id && from.in_nanoseconds().id == expr.type.in_nanoseconds().id;
}

const ExprPtr& without_added_digits(const ExprPtr& expr) {
  return expr->type.has_nanoseconds() && changes_only_precision(*expr) ? expr->args[0] : expr;
}

}  // namespace asofdb
