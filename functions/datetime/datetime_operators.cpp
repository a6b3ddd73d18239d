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

template <typename P, int Sign>
int64_t shift_timestamp(const ScalarCall& call, int64_t timestamp, Interval interval) {
  const TimeZone* zone = zone_for(call.result, call);
  return Sign > 0 ? add_interval<P>(timestamp, interval, zone)
                  : subtract_interval<P>(timestamp, interval, zone);
}

// Without months, and where every day has 24 hours, an interval is a plain number.
template <typename P, int Sign>
ScalarKernel shift_kernel() {
  // Limits on the interval's ticks and days, and on the timestamp, that keep the sum in range. In
  // nanoseconds they are 31 years, 30 years, and the years 1749 to 2190.
  constexpr bool is_micros = P::per_micro == 1;
  constexpr uint64_t max_ticks = is_micros ? 1L << 55 : 1'000'000'000'000'000'000;
  constexpr uint32_t max_days = is_micros ? 400'000 : 11'000;
  constexpr uint64_t max_timestamp = is_micros ? 3L << 55 : 7 * max_ticks;
  const auto with_day_limit = [](uint32_t day_limit) {
    return fast_kernel<int64_t, Interval>(
        [day_limit](int64_t timestamp, Interval interval, bool& suspect) {
          const auto exceeds = [](uint64_t value, uint64_t limit) {
            return value + limit > 2 * limit;
          };
          const uint64_t length =
              static_cast<uint64_t>(interval.days) * P::per_day + interval.ticks;
          suspect = interval.months != 0 || exceeds(interval.days, day_limit) ||
                    exceeds(interval.ticks, max_ticks) || exceeds(timestamp, max_timestamp);
          return static_cast<int64_t>(timestamp + Sign * length);
        },
        row_kernel(shift_timestamp<P, Sign>));
  };
  return [with_days = with_day_limit(max_days),
          without_days = with_day_limit(0)](const ScalarCall& call) {
    const TimeZone* zone = zone_for(call.result, call);
    return zone && !zone->has_fixed_offset() ? without_days(call) : with_days(call);
  };
}

template <int Sign>
int32_t shift_date(int32_t date, int32_t days) {
  return is_finite_date(date) ? checked_date(date + int64_t{Sign} * days) : date;
}

template <typename P, int Sign>
int64_t shift_date_by_interval(const ScalarCall& call, int32_t date, Interval interval) {
  return shift_timestamp<P, Sign>(call, timestamp_from_micros<P>(date_to_timestamp(date)),
                                  interval);
}

template <int Sign>
int64_t shift_time(int64_t time, Interval interval) {
  return floor_mod(time + Sign * (interval.ticks % micros_per_day), micros_per_day);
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

template <typename P>
void add_interval_operators(FunctionRegistry& registry) {
  constexpr TypeId date = TypeId::Date;
  constexpr TypeId interval = P::interval;

  for (const TypeId type : {P::timestamp, P::timestamptz}) {
    add_commutative(registry, "+", type, interval, type, shift_kernel<P, 1>());
    registry.add_operator_kernel("-", {{type, interval}, type}, shift_kernel<P, -1>())
        .function.volatility = volatility_of(type);
    registry.add_operator("-", {{type, type}, interval}, timestamp_difference<P>);
  }
  add_commutative(registry, "+", date, interval, P::timestamp,
                  row_kernel(shift_date_by_interval<P, 1>));
  registry.add_operator("-", {{date, interval}, P::timestamp}, shift_date_by_interval<P, -1>);

  const Signature of_two{{interval, interval}, interval};
  registry.add_operator("-", {{interval}, interval}, [](Interval a) { return -a; });
  registry.add_operator("+", of_two, [](Interval a, Interval b) { return a + b; });
  registry.add_operator("-", of_two, [](Interval a, Interval b) { return a - b; });
  registry.add_operator("/", {{interval, TypeId::Float8}, interval}, divide_interval<P>);
  add_commutative(registry, "*", interval, TypeId::Float8, interval,
                  row_kernel(multiply_interval<P>));
}

}  // namespace

void register_datetime_operators(FunctionRegistry& registry) {
  constexpr TypeId date = TypeId::Date;
  constexpr TypeId time = TypeId::Time;
  constexpr TypeId interval = TypeId::Interval;

  add_interval_operators<Micros>(registry);
  add_interval_operators<Nanos>(registry);

  add_commutative(registry, "+", date, TypeId::Int4, date, row_kernel(shift_date<1>));
  add_commutative(registry, "+", date, time, TypeId::Timestamp, row_kernel(date_at_time));
  registry.add_operator("-", {{date, TypeId::Int4}, date}, shift_date<-1>);
  registry.add_operator("-", {{date, date}, TypeId::Int4}, days_between);

  add_commutative(registry, "+", time, interval, time, row_kernel(shift_time<1>));
  registry.add_operator("-", {{time, interval}, time}, shift_time<-1>);
  registry.add_operator("-", {{time, time}, interval},
                        [](int64_t a, int64_t b) { return Interval{a - b, 0, 0}; });
}

}  // namespace asofdb
