#include "functions/datetime/datetime_groups.h"
#include "functions/datetime/text_memo.h"
#include "functions/datetime/zoned_buckets.h"
#include "functions/datetime/zones.h"

// date_trunc
namespace asofdb {
namespace {

TimeUnit truncation_unit(std::string_view name, Type type) {
  const std::optional<TimeUnit> unit = find_time_unit(name);
  if (!unit || (*unit > TimeUnit::Millennium && *unit < TimeUnit::Zone))
    throw_unknown_unit(name, type);
  if (*unit >= TimeUnit::Zone || (unit == TimeUnit::Week && type.is_interval())) {
    throw_unsupported_unit(name, type);
  }
  return *unit;
}

int64_t first_day_of(TimeUnit unit, int64_t day) {
  if (unit == TimeUnit::Day) return day;
  if (unit == TimeUnit::Week) return monday_of_week(day);
  const CivilDate date = civil_from_days(day);
  if (unit == TimeUnit::Month) return day - date.day + 1;
  if (unit == TimeUnit::Quarter) return days_from_civil(date.year, (date.month - 1) / 3 * 3 + 1, 1);
  // Centuries and millennia begin with their year 1.
  const int first = unit > TimeUnit::Decade ? 1 : 0;
  return days_from_civil(date.year - floor_mod(date.year - first, months_per_unit(unit) / 12), 1,
                         1);
}

// Dividing by a constant is much the faster.
template <int64_t Width>
int64_t truncate_below_day(int64_t timestamp, const TimeZone* zone) {
  const auto floor = [](int64_t local) { return local - floor_mod(local, Width); };
  return checked_timestamp(zone ? short_bucket_start(timestamp, Width, *zone, floor)
                                : floor(timestamp));
}

int64_t truncate_micros(TimeUnit unit, int64_t timestamp, const TimeZone* zone) {
  if (!is_finite_timestamp(timestamp)) return timestamp;
  switch (unit) {
    case TimeUnit::Microsecond: return timestamp;
    // Offsets are whole seconds.
    case TimeUnit::Millisecond: return timestamp - floor_mod(timestamp, 1000);
    case TimeUnit::Second: return timestamp - floor_mod(timestamp, micros_per_second);
    case TimeUnit::Minute: return truncate_below_day<micros_per_minute>(timestamp, zone);
    case TimeUnit::Hour: return truncate_below_day<micros_per_hour>(timestamp, zone);
    default: break;
  }
  const int64_t day = floor_div(wall_clock(timestamp, zone), micros_per_day);
  const int64_t midnight = first_day_of(unit, day) * micros_per_day;
  return checked_timestamp(zone ? first_instant_from(midnight, *zone) : midnight);
}

template <typename P>
int64_t truncate_timestamp(TimeUnit unit, int64_t ticks, const TimeZone* zone) {
  if (unit == TimeUnit::Nanosecond) return ticks;
  return timestamp_from_micros<P>(truncate_micros(unit, P::micros_of(ticks), zone));
}

// Here, as in PostgreSQL, an abbreviation that has a history stands for its whole zone.
TimeZonePtr zone_for_truncation(std::string_view name) {
  const ZoneAbbreviation* abbreviation = find_zone_abbreviation(name);
  return time_zone_for_conversion(abbreviation && !abbreviation->zone.empty() ? abbreviation->zone
                                                                              : name);
}

template <typename P>
Interval truncate_interval(TimeUnit unit, Interval interval) {
  if (unit == TimeUnit::Nanosecond) return interval;
  if (unit > TimeUnit::Day)
    return {0, 0, interval.months - interval.months % months_per_unit(unit)};
  interval.ticks = unit == TimeUnit::Day
                       ? 0
                       : interval.ticks - interval.ticks % (P::per_micro * micros_per_unit(unit));
  return interval;
}

class TruncationUnits {
 public:
  explicit TruncationUnits(Type type) : type_(type) {}

  TimeUnit operator[](std::string_view name) {
    return memo_.get(name, [&](std::string_view text) { return truncation_unit(text, type_); });
  }

 private:
  Type type_;
  TextMemo<TimeUnit> memo_;
};

template <typename P>
Vector truncate_timestamps(const ScalarCall& call) {
  const TimeZone* zone = zone_for(call.result, call);
  TruncationUnits units(call.result);
  return map_rows(call, [&](std::string_view unit, int64_t timestamp) {
    return truncate_timestamp<P>(units[unit], timestamp, zone);
  });
}

template <typename P>
Vector truncate_in_zones(const ScalarCall& call) {
  TruncationUnits units(call.result);
  TextMemo<TimeZonePtr> zones;
  return map_rows(call, [&](std::string_view unit, int64_t timestamp, std::string_view zone) {
    return truncate_timestamp<P>(units[unit], timestamp,
                                 zones.get(zone, zone_for_truncation).get());
  });
}

template <typename P>
Vector truncate_intervals(const ScalarCall& call) {
  TruncationUnits units(call.result);
  return map_rows(call, [&](std::string_view unit, Interval interval) {
    return truncate_interval<P>(units[unit], interval);
  });
}

}  // namespace

void register_truncation(FunctionRegistry& registry) {
  for_each_precision([&]<typename P>(P) {
    constexpr TypeId text = TypeId::Text;
    constexpr TypeId instant = P::timestamptz;
    registry.add_kernel("date_trunc", {{text, P::timestamp}, P::timestamp}, truncate_timestamps<P>);
    registry.add_kernel("date_trunc", {{text, instant}, instant}, truncate_timestamps<P>).stable();
    registry.add_kernel("date_trunc", {{text, instant, text}, instant}, truncate_in_zones<P>);
    registry.add_kernel("date_trunc", {{text, P::interval}, P::interval}, truncate_intervals<P>);
  });
}

}  // namespace asofdb
