#include <utility>

#include "functions/datetime/datetime_groups.h"
#include "functions/datetime/zones.h"

// age, justify_* and OVERLAPS.
namespace asofdb {
namespace {

// Field by field on the wall clock. A borrowed month is as long as the earlier time's.
template <typename P>
Interval age_between(const ScalarCall& call, int64_t end, int64_t start) {
  if (!is_finite_timestamp(end) || !is_finite_timestamp(start)) throw_timestamp_out_of_range();
  if (end < start) return -age_between<P>(call, start, end);
  const TimeZone* zone = zone_for(call.args[0].type(), call);
  const auto date_and_time = [zone](int64_t ticks) {
    const int64_t local = wall_clock(P::micros_of(ticks), zone);
    return std::pair(civil_from_days(floor_div(local, micros_per_day)),
                     floor_mod(local, micros_per_day) * P::per_micro + P::rest_of(ticks));
  };
  const auto [to, to_time] = date_and_time(end);
  const auto [from, from_time] = date_and_time(start);
  Interval age{to_time - from_time, to.day - from.day,
               (to.year - from.year) * 12 + to.month - from.month};
  if (age.ticks < 0) {
    age.ticks += P::per_day;
    --age.days;
  }
  if (age.days < 0) {
    age.days += days_in_month(from.year, from.month);
    --age.months;
  }
  return age;
}

template <typename P>
Interval age_today(const ScalarCall& call, int64_t start) {
  const int32_t today = timestamp_to_date(call.context.transaction_start, &session_zone(call));
  const int64_t midnight = date_to_timestamp(today, zone_for(call.args[0].type(), call));
  return age_between<P>(call, timestamp_from_micros<P>(midnight), start);
}

template <typename P>
Interval justify_hours(Interval interval) {
  const Int128 ticks = interval_span<P>({interval.ticks, interval.days, 0});
  return checked_interval(interval.months, ticks / P::per_day, ticks % P::per_day);
}

Interval justify_days(Interval interval) {
  const int64_t days = int64_t{interval.months} * days_per_interval_month + interval.days;
  return checked_interval(days / days_per_interval_month, days % days_per_interval_month,
                          interval.ticks);
}

template <typename P>
Interval justify_interval(Interval interval) {
  const Int128 days = interval_span<P>(interval) / P::per_day;
  return checked_interval(days / days_per_interval_month, days % days_per_interval_month,
                          interval_span<P>(interval) % P::per_day);
}

struct Period {
  std::optional<int64_t> start;
  std::optional<int64_t> end;

  // In order, with a lone known endpoint as the start.
  static Period at(std::span<const Vector> endpoints, uint32_t row) {
    Period period;
    if (!endpoints[0].is_null(row)) period.start = endpoints[0].at<int64_t>(row);
    if (!endpoints[1].is_null(row)) period.end = endpoints[1].at<int64_t>(row);
    if (period.end && (!period.start || period.end < period.start))
      std::swap(period.start, period.end);
    return period;
  }
};

std::optional<bool> periods_overlap(Period a, Period b) {
  if (!a.start || !b.start) return std::nullopt;
  if (b.start < a.start) std::swap(a, b);
  if (a.start != b.start && a.end && b.start < a.end) return true;
  if (!a.end || !b.end) return std::nullopt;
  return a.start == b.start;
}

void add_overlaps(FunctionRegistry& registry, TypeId type, TypeId interval) {
  const ScalarKernel kernel =
      generic_kernel([](const ScalarCall& call, uint32_t row, VectorBuilder& out) {
        RowType<std::optional<bool>>::write(
            out, row,
            periods_overlap(Period::at(call.args, row), Period::at(call.args.subspan(2), row)));
      });
  const auto lengths_to_ends = [](BoundCall& call, ScalarFunction&) {
    for (const size_t end : {1, 3}) {
      if (!call.args[end]->type.is_interval()) continue;
      call.args[end] = resolve_operator("+", {call.args[end - 1], call.args[end]}, call.context);
    }
  };
  for (const TypeId first_end : {type, interval}) {
    for (const TypeId second_end : {type, interval}) {
      registry.add_kernel("overlaps", {{type, first_end, type, second_end}, TypeId::Bool}, kernel)
          .accepts_nulls()
          .never_fails()
          .on_bind(lengths_to_ends);
    }
  }
}

}  // namespace

void register_interval_functions(FunctionRegistry& registry) {
  for_each_precision([&]<typename P>(P) {
    for (const TypeId type : {P::timestamp, P::timestamptz}) {
      registry.add_scalar("age", {{type, type}, P::interval}, age_between<P>).function.volatility =
          volatility_of(type);
      registry.add_scalar("age", {{type}, P::interval}, age_today<P>).stable();
      add_overlaps(registry, type, P::interval);
    }
    const Signature of_interval{{P::interval}, P::interval};
    registry.add_scalar("justify_hours", of_interval, justify_hours<P>);
    registry.add_scalar("justify_days", of_interval, justify_days);
    registry.add_scalar("justify_interval", of_interval, justify_interval<P>);
  });
  add_overlaps(registry, TypeId::Time, TypeId::Interval);
  add_overlaps(registry, TypeId::TimeTz, TypeId::TimeTz);
}

}  // namespace asofdb
