#include "common/types/datetime/arithmetic.h"
#include "functions/casts/cast_groups.h"
#include "functions/datetime/zones.h"

namespace asofdb {
namespace {

int64_t cast_date_to_timestamp(const ScalarCall& call, int32_t date) {
  return date_to_timestamp(date, zone_for(call.result, call));
}

int32_t cast_timestamp_to_date(const ScalarCall& call, int64_t timestamp) {
  return timestamp_to_date(timestamp, zone_for(call.args[0].type(), call));
}

std::optional<int64_t> cast_timestamp_to_time(const ScalarCall& call, int64_t timestamp) {
  if (!is_finite_timestamp(timestamp)) return std::nullopt;
  return floor_mod(wall_clock(timestamp, zone_for(call.args[0].type(), call)), micros_per_day);
}

}  // namespace

void register_datetime_casts(FunctionRegistry& registry) {
  for (const TypeId type : {TypeId::Timestamp, TypeId::TimestampTz}) {
    const Volatility volatility = volatility_of(type);
    registry.add_cast(TypeId::Date, type, Coercion::Implicit, row_kernel(cast_date_to_timestamp),
                      cast_can_fail, volatility);
    registry.add_cast(type, TypeId::Date, Coercion::Assignment, row_kernel(cast_timestamp_to_date),
                      cast_can_fail, volatility);
    registry.add_cast(type, TypeId::Time, Coercion::Assignment, row_kernel(cast_timestamp_to_time),
                      cast_never_fails, volatility);
  }
  registry.add_cast(TypeId::Timestamp, TypeId::TimestampTz, Coercion::Implicit,
                    row_kernel([](const ScalarCall& call, int64_t local) {
                      return instant_in_zone(local, session_zone(call));
                    }),
                    cast_can_fail, Volatility::Stable);
  registry.add_cast(TypeId::TimestampTz, TypeId::Timestamp, Coercion::Assignment,
                    row_kernel([](const ScalarCall& call, int64_t instant) {
                      return local_in_zone(instant, session_zone(call));
                    }),
                    cast_can_fail, Volatility::Stable);
  registry.add_cast(TypeId::Time, TypeId::Interval, Coercion::Implicit,
                    row_kernel([](int64_t time) { return Interval{time, 0, 0}; }),
                    cast_never_fails);
  registry.add_cast(
      TypeId::Interval, TypeId::Time, Coercion::Assignment,
      row_kernel([](Interval span) { return floor_mod(span.micros, micros_per_day); }),
      cast_never_fails);

  for (const TypeId type : {TypeId::Time, TypeId::Timestamp, TypeId::TimestampTz}) {
    registry.add_cast(type, type, Coercion::Implicit,
                      row_kernel([](const ScalarCall& call, int64_t micros) {
                        return round_to_precision(micros, call.result.typmod);
                      }));
  }
  registry.add_cast(TypeId::Interval, TypeId::Interval, Coercion::Implicit,
                    row_kernel([](const ScalarCall& call, Interval interval) {
                      return with_typmod(interval, call.result.typmod);
                    }));
}

}  // namespace asofdb
