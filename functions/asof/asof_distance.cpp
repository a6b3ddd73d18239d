#include "functions/asof/asof_distance.h"

#include <cmath>

#include "common/types/datetime/arithmetic.h"
#include "common/types/numeric/numeric.h"
#include "common/vector/layout_dispatch.h"
#include "functions/expr/evaluator.h"
#include "functions/registry/row_kernel.h"

namespace asofdb {
namespace {

// Beyond any difference of two times, and within a fixed numeric.
constexpr Int128 endless_distance = Int128{1} << 100;

ExprPtr make_time_function(std::string name, ScalarKernel kernel, Type result, ExprList args) {
  auto function = std::make_shared<ScalarFunction>();
  function->name = std::move(name);
  function->can_fail = false;
  function->kernel = std::move(kernel);
  return make_call(std::move(function), result, std::move(args));
}

// A kernel of two times of any numeric layout, which `set` gets as Numerics.
template <typename Set>
ScalarKernel numeric_time_kernel(Set set) {
  return strict_generic_kernel([set](const ScalarCall& call, uint32_t row, VectorBuilder& out) {
    set(numeric_at(call.args[0], row), numeric_at(call.args[1], row), out, row);
  });
}

// Infinity where the exact difference is out of range.
Numeric numeric_distance(const Numeric& a, const Numeric& b) {
  if (a == b) return {};
  if (a.is_nan() || b.is_nan()) return Numeric::nan();
  try {
    return a < b ? b - a : a - b;
  } catch (const SqlError&) {
    return Numeric::infinity();
  }
}

bool same_float(double a, double b) {
  return a == b || (std::isnan(a) && std::isnan(b));
}

Int128 integer_distance(Int128 a, Int128 b) {
  return a < b ? b - a : a - b;
}

// For dates and timestamps, whose extreme values are the infinities.
template <typename T>
Int128 instant_distance(T left, T right) {
  const auto is_infinite = [](T time) {
    return time == std::numeric_limits<T>::min() || time == std::numeric_limits<T>::max();
  };
  return is_infinite(right) && !is_infinite(left) ? endless_distance
                                                  : integer_distance(left, right);
}

// A function object, so that kernels inline it.
template <typename P>
constexpr auto interval_distance = [](Interval a, Interval b) {
  return integer_distance(interval_span<P>(a), interval_span<P>(b));
};

// Calls `make(L{}, R{})` with the precisions of two timestamps.
template <typename Make>
ScalarKernel with_precisions(Type left, Type right, Make make) {
  return dispatch_precision(left, [&]<typename L>(L) {
    return dispatch_precision(right, [&]<typename R>(R) { return make(L{}, R{}); });
  });
}

// Calls `make(distance)` with the function that measures two values of an integer-like type.
template <typename Make>
ScalarKernel with_integer_distance(Type type, Make make) {
  switch (type.id) {
    case TypeId::Date: return make([](int32_t a, int32_t b) { return instant_distance(a, b); }, 0);
    case TypeId::Timestamp:
    case TypeId::TimestampTz:
    case TypeId::TimestampNs:
    case TypeId::TimestampTzNs:
      return make([](int64_t a, int64_t b) { return instant_distance(a, b); }, int64_t{});
    case TypeId::Interval: return make(interval_distance<Micros>, Interval{});
    case TypeId::IntervalNs: return make(interval_distance<Nanos>, Interval{});
    case TypeId::Int2: return make(integer_distance, int16_t{});
    case TypeId::Int4: return make(integer_distance, int32_t{});
    default: return make(integer_distance, int64_t{});
  }
}

// Only a right time on the limited side can be too far.
bool is_limited_side(bool right_is_before, ToleranceSides sides) {
  return sides != (right_is_before ? ToleranceSides::After : ToleranceSides::Before);
}

// A tolerance as its whole microseconds and the nanoseconds beyond them.
struct SplitTolerance {
  explicit SplitTolerance(const Value& tolerance) {
    dispatch_precision(tolerance.type(), [&]<typename P>(P) {
      micros = interval_floored_to_micros<P>(tolerance.as<Interval>());
      rest = P::rest_of(tolerance.as<Interval>().ticks);
    });
  }

  Interval micros{};
  int64_t rest = 0;
};

// Calendar intervals are not the same length on both sides, so this tests the bounds themselves.
template <typename L, typename R>
bool timestamp_within(int64_t left, int64_t right, SplitTolerance tolerance, ToleranceSides sides,
                      const TimeZone* zone) {
  if (!is_finite_timestamp(left) || !is_finite_timestamp(right)) {
    const bool is_before = right == timestamp_minus_infinity || left == timestamp_infinity;
    return left == right || !is_limited_side(is_before, sides);
  }
  const Int128 time = R::unix_nanos_of(right);
  if (time == L::unix_nanos_of(left)) return true;
  const auto bound = [&](auto shift) {
    return Micros::unix_nanos_of(shift(L::micros_of(left), tolerance.micros, zone)) +
           L::rest_of(left);
  };
  return (sides == ToleranceSides::After ||
          time >= bound(subtract_interval_saturating<Micros>) - tolerance.rest) &&
         (sides == ToleranceSides::Before ||
          time <= bound(add_interval_saturating<Micros>) + tolerance.rest);
}

ScalarKernel date_tolerance_kernel(SplitTolerance tolerance, ToleranceSides sides) {
  return row_kernel([=](int32_t left, int32_t right) {
    // Dates reach further than timestamps, but the calendar repeats every 400 years.
    if (!is_finite_date(left) || !is_finite_date(right)) return left == right;
    const int64_t shift = floor_div(left, days_per_400_years) * days_per_400_years;
    const auto shifted = [&](int32_t date) {
      return date_to_timestamp_saturating(static_cast<int32_t>(
          std::clamp<int64_t>(date - shift, date_minus_infinity + 1, date_infinity - 1)));
    };
    return timestamp_within<Micros, Micros>(shifted(left), shifted(right), tolerance, sides,
                                            nullptr);
  });
}

ScalarKernel timestamp_tolerance_kernel(Type left_type, Type right_type, SplitTolerance tolerance,
                                        ToleranceSides sides) {
  const bool has_zone = left_type.is_timestamptz();
  return with_precisions(left_type, right_type, [=]<typename L, typename R>(L, R) {
    return row_kernel([=](const ScalarCall& call, int64_t left, int64_t right) {
      const TimeZone* zone = has_zone ? call.context.settings.time_zone.get() : nullptr;
      return timestamp_within<L, R>(left, right, tolerance, sides, zone);
    });
  });
}

Int128 nanos_in(const Value& interval) {
  return dispatch_precision(interval.type(), [&]<typename P>(P) {
    return interval_span<P>(interval.as<Interval>()) * P::nanos_per_tick;
  });
}

// The tolerance in the units of an integer-like time, rounded down.
Int128 integer_tolerance(Type time, const Value& tolerance) {
  if (tolerance.type().is_interval()) {
    return nanos_in(tolerance) / (time.has_nanoseconds() ? 1 : Micros::nanos_per_tick);
  }
  const Numeric amount = numeric_of(tolerance);
  if (amount >= Numeric::of(endless_distance)) return endless_distance - 1;
  return amount.rounded(0, Rounding::Down).coefficient;
}

bool is_fixed_length(Type time, const Value& tolerance) {
  if (!tolerance.type().is_interval()) return true;
  const auto interval = tolerance.as<Interval>();
  if (time.is_timestamptz()) return interval.months == 0 && interval.days == 0;
  if (time.is_timestamp()) return interval.months == 0;
  return !time.is(TypeId::Date);
}

template <typename Float>
ScalarKernel float_tolerance_kernel(double tolerance, ToleranceSides sides) {
  return row_kernel([=](Float left, Float right) {
    if (same_float(left, right)) return true;
    const bool is_before = std::isnan(left) || right < left;
    if (!is_limited_side(is_before, sides)) return true;
    if (std::isnan(left) || std::isnan(right)) return false;
    return std::isinf(tolerance) ||
           (is_before ? right >= left - tolerance : right <= left + tolerance);
  });
}

ScalarKernel integer_tolerance_kernel(Type type, Int128 limit, ToleranceSides sides) {
  const bool has_infinities = type.is(TypeId::Date) || type.is_timestamp();
  return with_integer_distance(type, [=]<typename T>(auto distance, T) {
    return row_kernel([=](T left, T right) {
      bool is_before = false;
      if constexpr (std::is_same_v<T, Interval>) {
        is_before = type.has_nanoseconds()
                        ? interval_span<Nanos>(right) < interval_span<Nanos>(left)
                        : interval_span(right) < interval_span(left);
      } else {
        is_before = right < left;
      }
      if (!is_limited_side(is_before, sides)) return true;
      // Measured from both ends, an infinite time is endlessly far from a finite one.
      return distance(left, right) <= limit && (!has_infinities || distance(right, left) <= limit);
    });
  });
}

// The common case of 64-bit times, without branches. `exact` takes batches with extreme values.
ScalarKernel int64_tolerance_kernel(Int128 limit, ToleranceSides sides, ScalarKernel exact) {
  constexpr uint64_t unlimited = std::numeric_limits<uint64_t>::max();
  const auto most = static_cast<uint64_t>(std::min<Int128>(limit, unlimited));
  const uint64_t before = is_limited_side(true, sides) ? most : unlimited;
  const uint64_t after = is_limited_side(false, sides) ? most : unlimited;
  const auto within = [before, after](int64_t left, int64_t right, bool& suspect) {
    const int64_t low = std::min(left, right);
    const int64_t high = std::max(left, right);
    suspect = (static_cast<int>(low == timestamp_minus_infinity) |
               static_cast<int>(high == timestamp_infinity)) != 0;
    const uint64_t distance = static_cast<uint64_t>(high) - static_cast<uint64_t>(low);
    return static_cast<int8_t>(distance <= (right < left ? before : after));
  };
  return fast_kernel<int64_t, int64_t>(within, std::move(exact));
}

ScalarKernel tolerance_kernel(Type type, Type right_type, const Value& tolerance,
                              ToleranceSides sides) {
  if (type.is(TypeId::Float4)) return float_tolerance_kernel<float>(tolerance.as<double>(), sides);
  if (type.is(TypeId::Float8)) return float_tolerance_kernel<double>(tolerance.as<double>(), sides);
  if (type.is(TypeId::Numeric)) {
    return numeric_time_kernel(
        [sides, limit = numeric_of(tolerance)](const Numeric& left, const Numeric& right,
                                               VectorBuilder& out, uint32_t row) {
          out.set<int8_t>(
              row, !is_limited_side(right < left, sides) || numeric_distance(left, right) <= limit);
        });
  }
  if (!is_fixed_length(type, tolerance) || type.has_nanoseconds() != right_type.has_nanoseconds()) {
    const SplitTolerance split(tolerance);
    return type.is(TypeId::Date) ? date_tolerance_kernel(split, sides)
                                 : timestamp_tolerance_kernel(type, right_type, split, sides);
  }
  const Int128 limit = integer_tolerance(type, tolerance);
  ScalarKernel exact = integer_tolerance_kernel(type, limit, sides);
  return type.layout() == Layout::I64 ? int64_tolerance_kernel(limit, sides, std::move(exact))
                                      : exact;
}

template <typename Float>
ScalarKernel float_distance_kernel() {
  return row_kernel([](Float left, Float right) {
    return same_float(left, right) ? 0.0 : std::abs(double{left} - double{right});
  });
}

// In nanoseconds, where both times are finite.
ScalarKernel mixed_distance_kernel(Type left_type, Type right_type) {
  return with_precisions(left_type, right_type, []<typename L, typename R>(L, R) {
    return row_kernel([](int64_t left, int64_t right) {
      if (is_finite_timestamp(left) && is_finite_timestamp(right)) {
        return integer_distance(L::unix_nanos_of(left), R::unix_nanos_of(right));
      }
      return instant_distance(left, right);
    });
  });
}

}  // namespace

void check_tolerance(const Value& tolerance) {
  const Type type = tolerance.type();
  const auto refuse = [](std::string_view what) {
    return SqlError(SqlState::InvalidParameterValue, "ASOF join tolerance must not be {}", what);
  };
  if (tolerance.is_null()) throw refuse("null");
  if (type.is_interval()) {
    if (nanos_in(tolerance) < 0) throw refuse("negative");
    return;
  }
  const double number = type.is(TypeId::Float8) ? tolerance.as<double>() : 0;
  const Numeric exact = type.is(TypeId::Float8) ? Numeric{} : numeric_of(tolerance);
  if (std::isnan(number) || exact.is_nan()) throw refuse("NaN");
  if (number < 0 || exact.sign() < 0) throw refuse("negative");
}

ExprPtr make_within_tolerance(ExprPtr left, ExprPtr right, ToleranceSides sides,
                              const ExprPtr& tolerance, const FunctionContext& context) {
  const Value amount = evaluate_constant(tolerance, context);
  check_tolerance(amount);
  // The name tells the three apart wherever expressions are compared.
  constexpr const char* names[] = {"within_before", "within_after", "within"};
  ScalarKernel kernel = tolerance_kernel(left->type, right->type, amount, sides);
  return make_time_function(names[static_cast<size_t>(sides)], std::move(kernel), TypeId::Bool,
                            {std::move(left), std::move(right), make_constant(amount)});
}

std::optional<Int128> tolerance_reach(Type time, const ExprPtr& tolerance,
                                      const FunctionContext& context) {
  if (time.is_float() || time.is(TypeId::Numeric) || time.is_interval()) return std::nullopt;
  const Value amount = evaluate_constant(tolerance, context);
  if (is_fixed_length(time, amount)) {
    return integer_tolerance(time, amount) + (amount.type().has_nanoseconds() ? 1 : 0);
  }
  // The longest months, and room for a change of the zone's offset.
  const Interval interval = SplitTolerance(amount).micros;
  const int64_t days =
      std::abs(int64_t{interval.months}) * 31 + std::abs(int64_t{interval.days}) + 2;
  const Int128 micros = Int128{days} * micros_per_day + integer_distance(interval.ticks, 0);
  if (time.is(TypeId::Date)) return micros / micros_per_day;
  return time.has_nanoseconds() ? micros * Nanos::per_micro : micros;
}

ExprPtr make_time_distance(ExprPtr left, ExprPtr right) {
  const Type type = left->type;
  Type result = Type::fixed_numeric(max_numeric_digits, 0);
  ScalarKernel kernel;
  if (type.is_float()) {
    result = TypeId::Float8;
    kernel =
        type.is(TypeId::Float4) ? float_distance_kernel<float>() : float_distance_kernel<double>();
  } else if (type.is(TypeId::Numeric)) {
    result = TypeId::Numeric;
    kernel =
        numeric_time_kernel([](const Numeric& a, const Numeric& b, VectorBuilder& out,
                               uint32_t row) { set_numeric(out, row, numeric_distance(a, b)); });
  } else if (type.has_nanoseconds() != right->type.has_nanoseconds()) {
    kernel = mixed_distance_kernel(type, right->type);
  } else {
    kernel = with_integer_distance(type, []<typename T>(auto distance, T) {
      return row_kernel([distance](T a, T b) -> Int128 { return distance(a, b); });
    });
  }
  return make_time_function("distance", std::move(kernel), result,
                            {std::move(left), std::move(right)});
}

}  // namespace asofdb
