#include <utility>

#include "functions/datetime/datetime_groups.h"
#include "functions/datetime/zones.h"

// age, justify_* and OVERLAPS.
namespace asofdb {
namespace {

// Field by field on the wall clock. A borrowed month is as long as the earlier time's.
Interval age_between(const ScalarCall& call, int64_t end, int64_t start) {
  if (!is_finite_timestamp(end) || !is_finite_timestamp(start)) throw_timestamp_out_of_range();
  if (end < start) return -age_between(call, start, end);
  const TimeZone* zone = zone_for(call.args[0].type(), call);
  end = wall_clock(end, zone);
  start = wall_clock(start, zone);
  const CivilDate to = civil_from_days(floor_div(end, micros_per_day));
  const CivilDate from = civil_from_days(floor_div(start, micros_per_day));
  Interval age{floor_mod(end, micros_per_day) - floor_mod(start, micros_per_day), to.day - from.day,
               (to.year - from.year) * 12 + to.month - from.month};
  if (age.micros < 0) {
    age.micros += micros_per_day;
    --age.days;
  }
  if (age.days < 0) {
    age.days += days_in_month(from.year, from.month);
    --age.months;
  }
  return age;
}

Interval age_today(const ScalarCall& call, int64_t start) {
  const int32_t today = timestamp_to_date(call.context.transaction_start, &session_zone(call));
  return age_between(call, date_to_timestamp(today, zone_for(call.args[0].type(), call)), start);
}

Interval justify_hours(Interval interval) {
  const Int128 micros = interval_span({interval.micros, interval.days, 0});
  return checked_interval(interval.months, micros / micros_per_day, micros % micros_per_day);
}

Interval justify_days(Interval interval) {
  const int64_t days = int64_t{interval.months} * days_per_interval_month + interval.days;
  return checked_interval(days / days_per_interval_month, days % days_per_interval_month,
                          interval.micros);
}

Interval justify_interval(Interval interval) {
  const Int128 days = interval_span(interval) / micros_per_day;
  return checked_interval(days / days_per_interval_month, days % days_per_interval_month,
                          interval_span(interval) % micros_per_day);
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

void add_overlaps(FunctionRegistry& registry, TypeId type) {
  const ScalarKernel kernel =
      generic_kernel([](const ScalarCall& call, uint32_t row, VectorBuilder& out) {
        RowType<std::optional<bool>>::write(
            out, row,
            periods_overlap(Period::at(call.args, row), Period::at(call.args.subspan(2), row)));
      });
  const auto lengths_to_ends = [](BoundCall& call, ScalarFunction&) {
    for (const size_t end : {1, 3}) {
      if (!call.args[end]->type.is(TypeId::Interval)) continue;
      call.args[end] = resolve_operator("+", {call.args[end - 1], call.args[end]}, call.context);
    }
  };
  for (const TypeId first_end : {type, TypeId::Interval}) {
    for (const TypeId second_end : {type, TypeId::Interval}) {
      registry.add_kernel("overlaps", {{type, first_end, type, second_end}, TypeId::Bool}, kernel)
          .accepts_nulls()
          .never_fails()
          .on_bind(lengths_to_ends);
    }
  }
}

}  // namespace

void register_interval_functions(FunctionRegistry& registry) {
  for (const TypeId type : {TypeId::Timestamp, TypeId::TimestampTz}) {
    registry.add_scalar("age", {{type, type}, TypeId::Interval}, age_between).function.volatility =
        volatility_of(type);
    registry.add_scalar("age", {{type}, TypeId::Interval}, age_today).stable();
    add_overlaps(registry, type);
  }
  add_overlaps(registry, TypeId::Time);
  registry.add_scalar("justify_hours", justify_hours);
  registry.add_scalar("justify_days", justify_days);
  registry.add_scalar("justify_interval", justify_interval);
}

}  // namespace asofdb
