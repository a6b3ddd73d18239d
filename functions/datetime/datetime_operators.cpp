#include "functions/datetime/datetime_groups.h"
#include "functions/datetime/zones.h"

namespace asofdb {
namespace {

// Registers `a + b`, and `b + a` through the same kernel.
void add_commutative(FunctionRegistry& registry, std::string_view symbol, TypeId a, TypeId b,
                     TypeId result, const ScalarKernel& kernel) {
  registry.add_operator_kernel(symbol, {{a, b}, result}, kernel).function.volatility =
      volatility_of(result);
  const auto swapped = [kernel](const ScalarCall& call) {
    const Vector args[] = {call.args[1], call.args[0]};
    return kernel({args, call.size, call.result, call.context});
  };
  registry.add_operator_kernel(symbol, {{b, a}, result}, swapped).function.volatility =
      volatility_of(result);
}

template <int Sign>
int64_t shift_timestamp(const ScalarCall& call, int64_t timestamp, Interval interval) {
  const TimeZone* zone = zone_for(call.result, call);
  return Sign > 0 ? add_interval(timestamp, interval, zone)
                  : subtract_interval(timestamp, interval, zone);
}

// Without months, and where every day has 24 hours, an interval is a plain number.
template <int Sign>
ScalarKernel shift_kernel() {
  const auto with_day_limit = [](uint32_t day_limit) {
    return fast_kernel<int64_t, Interval>(
        [day_limit](int64_t timestamp, Interval interval, bool& suspect) {
          const auto exceeds = [](uint64_t value, uint64_t limit) {
            return value + limit > 2 * limit;
          };
          const uint64_t length =
              static_cast<uint64_t>(interval.days) * micros_per_day + interval.micros;
          // These limits, each a few thousand years or less, keep the sum within range.
          suspect = interval.months != 0 || exceeds(interval.days, day_limit) ||
                    exceeds(interval.micros, 1L << 55) || exceeds(timestamp, 3L << 55);
          return static_cast<int64_t>(timestamp + Sign * length);
        },
        row_kernel(shift_timestamp<Sign>));
  };
  return [with_days = with_day_limit(400'000),
          without_days = with_day_limit(0)](const ScalarCall& call) {
    const TimeZone* zone = zone_for(call.result, call);
    return zone && !zone->has_fixed_offset() ? without_days(call) : with_days(call);
  };
}

template <int Sign>
int32_t shift_date(int32_t date, int32_t days) {
  return is_finite_date(date) ? checked_date(date + int64_t{Sign} * days) : date;
}

template <int Sign>
int64_t shift_date_by_interval(const ScalarCall& call, int32_t date, Interval interval) {
  return shift_timestamp<Sign>(call, date_to_timestamp(date), interval);
}

template <int Sign>
int64_t shift_time(int64_t time, Interval interval) {
  return floor_mod(time + Sign * (interval.micros % micros_per_day), micros_per_day);
}

int32_t days_between(int32_t a, int32_t b) {
  if (!is_finite_date(a) || !is_finite_date(b)) {
    throw SqlError(SqlState::DatetimeFieldOverflow, "cannot subtract infinite dates");
  }
  return a - b;
}

int64_t date_at_time(int32_t date, int64_t time) {
  return add_interval(date_to_timestamp(date), {time, 0, 0});
}

}  // namespace

void register_datetime_operators(FunctionRegistry& registry) {
  constexpr TypeId date = TypeId::Date;
  constexpr TypeId time = TypeId::Time;
  constexpr TypeId timestamp = TypeId::Timestamp;
  constexpr TypeId interval = TypeId::Interval;

  for (const TypeId type : {timestamp, TypeId::TimestampTz}) {
    add_commutative(registry, "+", type, interval, type, shift_kernel<1>());
    registry.add_operator_kernel("-", {{type, interval}, type}, shift_kernel<-1>())
        .function.volatility = volatility_of(type);
    registry.add_operator("-", {{type, type}, interval}, timestamp_difference);
  }

  add_commutative(registry, "+", date, TypeId::Int4, date, row_kernel(shift_date<1>));
  add_commutative(registry, "+", date, interval, timestamp, row_kernel(shift_date_by_interval<1>));
  add_commutative(registry, "+", date, time, timestamp, row_kernel(date_at_time));
  registry.add_operator("-", {{date, TypeId::Int4}, date}, shift_date<-1>);
  registry.add_operator("-", {{date, interval}, timestamp}, shift_date_by_interval<-1>);
  registry.add_operator("-", {{date, date}, TypeId::Int4}, days_between);

  add_commutative(registry, "+", time, interval, time, row_kernel(shift_time<1>));
  registry.add_operator("-", {{time, interval}, time}, shift_time<-1>);
  registry.add_operator("-", {{time, time}, interval},
                        [](int64_t a, int64_t b) { return Interval{a - b, 0, 0}; });

  registry.add_operator("-", [](Interval a) { return -a; });
  registry.add_operator("+", [](Interval a, Interval b) { return a + b; });
  registry.add_operator("-", [](Interval a, Interval b) { return a - b; });
  registry.add_operator("/", [](Interval a, double divisor) { return a / divisor; });
  add_commutative(registry, "*", interval, TypeId::Float8, interval,
                  row_kernel([](Interval a, double factor) { return a * factor; }));
}

}  // namespace asofdb
