#include "common/types/datetime/zoned_time.h"
#include "functions/datetime/zones.h"
#include "functions/registry/builtins.h"
#include "functions/registry/function_registry.h"

// The casts, operators and functions of time with time zone, but for extract and OVERLAPS.
namespace asofdb {

template <>
struct RowType<ZonedTime> {
  using Stored = int64_t;
  static constexpr TypeId sql_type = TypeId::TimeTz;
  static ZonedTime read(int64_t stored) { return ZonedTime::from_stored(stored); }
  static void write(VectorBuilder& out, uint32_t row, ZonedTime value) {
    out.set(row, value.stored());
  }
};

namespace {

ZonedTime at_offset(int64_t at_greenwich, int32_t offset) {
  return {floor_mod(at_greenwich + offset * micros_per_second, micros_per_day), offset};
}

ZonedTime with_todays_offset(const ScalarCall& call, int64_t time) {
  const TimeZone& zone = session_zone(call);
  const int64_t today = timestamp_to_date(call.context.transaction_start, &zone);
  return {time, zone.offset_for_local(today * micros_per_day + time)};
}

template <typename P>
std::optional<ZonedTime> zoned_time_of(const ScalarCall& call, int64_t timestamp) {
  if (!is_finite_timestamp(timestamp)) return std::nullopt;
  const int64_t instant = P::micros_of(timestamp);
  return at_offset(instant, session_zone(call).offset_at(instant));
}

template <int Sign>
ZonedTime shift_zoned_time(ZonedTime value, Interval interval) {
  return at_offset(value.at_greenwich() + Sign * (interval.ticks % micros_per_day), value.offset);
}

int64_t date_at_zoned_time(int32_t date, ZonedTime value) {
  return add_interval(date_to_timestamp(date), {value.at_greenwich(), 0, 0});
}

ZonedTime time_at_named_zone(const ScalarCall& call, std::string_view name, ZonedTime value) {
  return at_offset(value.at_greenwich(),
                   time_zone_for_conversion(name)->offset_at(call.context.transaction_start));
}

ZonedTime time_at_zone_offset(Interval offset, ZonedTime value) {
  if (offset.months != 0 || offset.days != 0) {
    throw SqlError(SqlState::InvalidParameterValue,
                   "interval time zone must not include months or days");
  }
  const int64_t seconds = offset.ticks / micros_per_second;
  if (seconds <= -ZonedTime::offset_limit || seconds >= ZonedTime::offset_limit) {
    throw SqlError(SqlState::InvalidTimeZoneDisplacement, "time zone displacement out of range");
  }
  return at_offset(value.at_greenwich(), static_cast<int32_t>(seconds));
}

void add_zoned_time_casts(FunctionRegistry& registry) {
  using enum TypeId;
  registry.add_cast(Time, TimeTz, Coercion::Implicit, row_kernel(with_todays_offset), false,
                    Volatility::Stable);
  registry.add_cast(TimeTz, Time, Coercion::Assignment,
                    row_kernel([](ZonedTime value) { return value.time; }), false);
  registry.add_cast(
      TimeTz, TimeTz, Coercion::Implicit, row_kernel([](const ScalarCall& call, ZonedTime value) {
        return ZonedTime{round_to_precision(value.time, call.result.typmod), value.offset};
      }),
      false);
  for_each_precision([&]<typename P>(P) {
    registry.add_cast(P::timestamptz, TimeTz, Coercion::Assignment, row_kernel(zoned_time_of<P>),
                      false, Volatility::Stable);
  });
}

}  // namespace

void register_zoned_times(FunctionRegistry& registry) {
  add_zoned_time_casts(registry);
  registry.add_operator("+", shift_zoned_time<1>);
  registry.add_operator("+", [](Interval a, ZonedTime b) { return shift_zoned_time<1>(b, a); });
  registry.add_operator("-", shift_zoned_time<-1>);
  registry.add_operator("+", {{TypeId::Date, TypeId::TimeTz}, TypeId::TimestampTz},
                        date_at_zoned_time);
  registry.add_operator(
      "+", {{TypeId::TimeTz, TypeId::Date}, TypeId::TimestampTz},
      [](ZonedTime time, int32_t date) { return date_at_zoned_time(date, time); });
  registry.add_scalar("timezone", time_at_named_zone).stable();
  registry.add_scalar("timezone", time_at_zone_offset);
}

}  // namespace asofdb
