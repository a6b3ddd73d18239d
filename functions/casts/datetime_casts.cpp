#include "common/types/datetime/arithmetic.h"
#include "functions/casts/cast_groups.h"
#include "functions/datetime/zones.h"

namespace asofdb {
namespace {

template <typename P>
int64_t cast_date_to_timestamp(const ScalarCall& call, int32_t date) {
  return timestamp_from_micros<P>(date_to_timestamp(date, zone_for(call.result, call)));
}

template <typename P>
int32_t cast_timestamp_to_date(const ScalarCall& call, int64_t timestamp) {
  return timestamp_to_date(P::micros_of(timestamp), zone_for(call.args[0].type(), call));
}

template <typename P>
std::optional<int64_t> cast_timestamp_to_time(const ScalarCall& call, int64_t timestamp) {
  if (!is_finite_timestamp(timestamp)) return std::nullopt;
  const TimeZone* zone = zone_for(call.args[0].type(), call);
  return floor_mod(wall_clock(P::micros_of(timestamp), zone), micros_per_day);
}

template <typename P>
int64_t round_to_result_precision(const ScalarCall& call, int64_t ticks) {
  return round_to_precision<P>(ticks, call.result.typmod);
}

template <typename From, typename To>
int64_t timestamp_in_precision(int64_t timestamp) {
  if constexpr (From::digits < To::digits) return timestamp_from_micros<To>(timestamp);
  if constexpr (From::digits > To::digits) return timestamp_rounded_to_micros(timestamp);
  return timestamp;
}

// Only an assignment may drop the zone or digits.
template <typename From, typename To>
void add_zone_casts(FunctionRegistry& registry) {
  constexpr Coercion adding = From::digits > To::digits ? Coercion::Assignment : Coercion::Implicit;
  registry.add_cast(From::timestamp, To::timestamptz, adding,
                    row_kernel([](const ScalarCall& call, int64_t local) {
                      return instant_in_zone<To>(timestamp_in_precision<From, To>(local),
                                                 session_zone(call));
                    }),
                    cast_can_fail, Volatility::Stable);
  registry.add_cast(From::timestamptz, To::timestamp, Coercion::Assignment,
                    row_kernel([](const ScalarCall& call, int64_t instant) {
                      return local_in_zone<To>(timestamp_in_precision<From, To>(instant),
                                               session_zone(call));
                    }),
                    cast_can_fail, Volatility::Stable);
}

template <typename P>
void add_casts_within(FunctionRegistry& registry) {
  for (const TypeId type : {P::timestamp, P::timestamptz}) {
    const Volatility volatility = volatility_of(type);
    registry.add_cast(TypeId::Date, type, Coercion::Implicit, row_kernel(cast_date_to_timestamp<P>),
                      cast_can_fail, volatility);
    registry.add_cast(type, TypeId::Date, Coercion::Assignment,
                      row_kernel(cast_timestamp_to_date<P>), cast_can_fail, volatility);
    registry.add_cast(type, TypeId::Time, Coercion::Assignment,
                      row_kernel(cast_timestamp_to_time<P>), cast_never_fails, volatility);
    registry.add_cast(type, type, Coercion::Implicit, row_kernel(round_to_result_precision<P>));
  }
  add_zone_casts<P, P>(registry);
  registry.add_cast(TypeId::Time, P::interval, Coercion::Implicit,
                    row_kernel([](int64_t time) { return Interval{time * P::per_micro, 0, 0}; }),
                    cast_never_fails);
  registry.add_cast(P::interval, TypeId::Time, Coercion::Assignment, row_kernel([](Interval span) {
                      return floor_mod(span.ticks, P::per_day) / P::per_micro;
                    }),
                    cast_never_fails);
  registry.add_cast(P::interval, P::interval, Coercion::Implicit,
                    row_kernel([](const ScalarCall& call, Interval interval) {
                      return with_typmod<P>(interval, call.result.typmod);
                    }));
}

void add_casts_between_precisions(FunctionRegistry& registry) {
  for (const TypeId micro : {Micros::timestamp, Micros::timestamptz}) {
    const TypeId nano = Type(micro).in_nanoseconds().id;
    registry.add_cast(micro, nano, Coercion::Implicit,
                      row_kernel(timestamp_in_precision<Micros, Nanos>));
    registry.add_cast(nano, micro, Coercion::Assignment,
                      row_kernel(timestamp_in_precision<Nanos, Micros>), cast_never_fails);
  }
  add_zone_casts<Micros, Nanos>(registry);
  add_zone_casts<Nanos, Micros>(registry);
  registry.add_cast(Micros::interval, Nanos::interval, Coercion::Implicit,
                    row_kernel(interval_from_micros<Nanos>));
  registry.add_cast(Nanos::interval, Micros::interval, Coercion::Assignment,
                    row_kernel(interval_rounded_to_micros), cast_never_fails);
}

}  // namespace

void register_datetime_casts(FunctionRegistry& registry) {
  add_casts_within<Micros>(registry);
  add_casts_within<Nanos>(registry);
  add_casts_between_precisions(registry);
  registry.add_cast(TypeId::Time, TypeId::Time, Coercion::Implicit,
                    row_kernel(round_to_result_precision<Micros>));
}

}  // namespace asofdb
