#include <algorithm>
#include <limits>
#include <utility>

#include "functions/datetime/datetime_groups.h"
#include "functions/datetime/text_memo.h"
#include "functions/datetime/zoned_buckets.h"
#include "functions/datetime/zones.h"

// PostgreSQL's date_bin and TimescaleDB's time_bucket.
namespace asofdb {
namespace {

// A Monday, so that weeks start on one. Buckets of months count from its month.
template <typename P>
constexpr int64_t default_bucket_origin = P::ticks_of(days_from_civil(2000, 1, 3) * micros_per_day);

// The last point at or before `value` of a grid through `origin`.
Int128 grid_floor(int64_t value, int64_t width, int64_t origin) {
  int64_t distance = 0;
  if (__builtin_sub_overflow(value, origin, &distance)) [[unlikely]] {
    distance = floor_mod(value, width) - floor_mod(origin, width);
  }
  return Int128{value} - floor_mod(distance, width);
}

template <typename P>
int64_t length_without_months(Interval width) {
  return checked_interval(0, 0, interval_span<P>(width)).ticks;
}

template <typename P>
int64_t date_bin(Interval stride, int64_t timestamp, int64_t origin) {
  if (!is_finite_timestamp(timestamp)) return timestamp;
  if (!is_finite_timestamp(origin))
    throw SqlError(SqlState::DatetimeFieldOverflow, "origin out of range");
  if (stride.months != 0) {
    throw SqlError(SqlState::FeatureNotSupported,
                   "timestamps cannot be binned into intervals containing months or years");
  }
  const int64_t width = stride.days == 0 ? stride.ticks : length_without_months<P>(stride);
  if (width <= 0)
    throw SqlError(SqlState::DatetimeFieldOverflow, "stride must be greater than zero");
  return checked_timestamp<P>(grid_floor(timestamp, width, origin));
}

void check_bucket_width(int64_t width) {
  if (width <= 0) throw SqlError(SqlState::InvalidParameterValue, "period must be greater than 0");
}

template <typename P>
int64_t month_bucket(Interval width, int64_t timestamp, int64_t origin) {
  if (width.days != 0 || width.ticks != 0) {
    throw SqlError(SqlState::FeatureNotSupported,
                   "month intervals cannot have day or time component");
  }
  check_bucket_width(width.months);
  const auto month_number = [](int64_t ticks) {
    const CivilDate date = civil_from_days(floor_div(P::micros_of(ticks), micros_per_day));
    return int64_t{date.year} * 12 + date.month - 1;
  };
  const auto month =
      static_cast<int64_t>(grid_floor(month_number(timestamp), width.months, month_number(origin)));
  const int64_t day =
      days_from_civil(floor_div(month, 12), static_cast<int>(floor_mod(month, 12)) + 1, 1);
  return checked_timestamp<P>(P::ticks_of(Int128{day} * micros_per_day));
}

template <typename P>
int64_t bucket_from_origin(Interval width, int64_t timestamp, int64_t origin) {
  if (!is_finite_timestamp(timestamp)) return timestamp;
  if (!is_finite_timestamp(origin))
    throw SqlError(SqlState::InvalidParameterValue, "origin must be finite");
  if (width.months != 0) return month_bucket<P>(width, timestamp, origin);
  const int64_t length = width.days == 0 ? width.ticks : length_without_months<P>(width);
  check_bucket_width(length);
  return checked_timestamp<P>(grid_floor(timestamp, length, origin));
}

template <typename P>
int64_t shifted_bucket(Interval width, int64_t timestamp, int64_t origin, Interval offset) {
  // Months move the origin: taken from the time and added again, they may lose days.
  if (offset.months != 0) origin = add_interval<P>(origin, {0, 0, std::exchange(offset.months, 0)});
  return add_interval<P>(
      bucket_from_origin<P>(width, subtract_interval<P>(timestamp, offset), origin), offset);
}

int32_t date_bucket(Interval width, int32_t date, int64_t origin, Interval offset) {
  if (width.ticks % micros_per_day != 0) {
    throw SqlError(SqlState::InvalidParameterValue, "interval must be a multiple of a day");
  }
  return timestamp_to_date(shifted_bucket<Micros>(width, date_to_timestamp(date), origin, offset));
}

// `origin` is a wall-clock time. A bucket of a day or more begins only once, however often the
// clock shows its start.
template <typename P>
int64_t bucket_in_zone(Interval width, int64_t instant, const TimeZone& zone, int64_t origin,
                       Interval offset) {
  if (!is_finite_timestamp(instant)) return instant;
  const auto floor = [&](int64_t local) {
    return shifted_bucket<P>(width, checked_timestamp<P>(local), origin, offset);
  };
  const Int128 length = interval_span<P>(width);
  return checked_timestamp<P>(
      length < P::per_day
          ? short_bucket_start<P>(instant, static_cast<int64_t>(length), zone, floor)
          : first_instant_from<P>(floor(latest_time_shown<P>(instant, zone)), zone));
}

// Buckets on the wall clock of a zone. A NULL origin or offset means the default.
template <typename P>
Vector bucket_in_zones(const ScalarCall& call) {
  const std::span<const Vector> args = call.args;
  TextMemo<TimeZonePtr> zones;
  VectorBuilder out(call.result, call.size);
  for (uint32_t row = 0; row < call.size; ++row) {
    if (args[0].is_null(row) || args[1].is_null(row) || args[2].is_null(row)) {
      out.set_null(row);
      continue;
    }
    const TimeZone& zone = *zones.get(args[2].string_at(row), time_zone_for_conversion);
    const int64_t origin = args[3].is_null(row) ? default_bucket_origin<P>
                                                : local_in_zone<P>(args[3].at<int64_t>(row), zone);
    const Interval offset = args[4].is_null(row) ? Interval{} : args[4].at<Interval>(row);
    out.set(row, bucket_in_zone<P>(args[0].at<Interval>(row), args[1].at<int64_t>(row), zone,
                                   origin, offset));
  }
  return out.finish();
}

template <typename T>
T integer_bucket(T width, T value, T offset) {
  check_bucket_width(width);
  const Int128 start = grid_floor(value, width, offset);
  if (start < std::numeric_limits<T>::min()) throw_timestamp_out_of_range();
  return static_cast<T>(start);
}

template <typename T>
void add_integer_bucket(FunctionRegistry& registry) {
  registry.add_scalar("time_bucket", integer_bucket<T>)
      .with_names({"bucket_width", "ts", "offset"})
      .with_defaults({Value::of_integer(RowType<T>::sql_type, 0)});
}

// The forms with neither an origin nor an offset, and with one of them.
void add_time_buckets(FunctionRegistry& registry, TypeId type, ScalarKernel plain,
                      ScalarKernel with_origin, ScalarKernel with_offset) {
  const TypeId interval = Type(type).has_nanoseconds() ? Nanos::interval : Micros::interval;
  registry.add_kernel("time_bucket", {{interval, type}, type}, std::move(plain))
      .with_names({"bucket_width", "ts"});
  registry.add_kernel("time_bucket", {{interval, type, type}, type}, std::move(with_origin))
      .with_names({"bucket_width", "ts", "origin"});
  registry.add_kernel("time_bucket", {{interval, type, interval}, type}, std::move(with_offset))
      .with_names({"bucket_width", "ts", "offset"});
}

template <typename P>
void add_timestamp_buckets(FunctionRegistry& registry) {
  for (const TypeId type : {P::timestamp, P::timestamptz}) {
    registry.add_scalar("date_bin", {{P::interval, type, type}, type},
                        [](Interval stride, int64_t timestamp, int64_t origin) {
                          return date_bin<P>(stride, timestamp, origin);
                        });
    add_time_buckets(registry, type, row_kernel([](Interval width, int64_t timestamp) {
                       return bucket_from_origin<P>(width, timestamp, default_bucket_origin<P>);
                     }),
                     row_kernel(bucket_from_origin<P>),
                     row_kernel([](Interval width, int64_t timestamp, Interval offset) {
                       return shifted_bucket<P>(width, timestamp, default_bucket_origin<P>, offset);
                     }));
  }
  constexpr TypeId instant = P::timestamptz;
  registry
      .add_kernel("time_bucket",
                  {{P::interval, instant, TypeId::Text, instant, P::interval}, instant},
                  bucket_in_zones<P>)
      .accepts_nulls()
      .with_names({"bucket_width", "ts", "timezone", "origin", "offset"})
      .with_defaults({Value::null(instant), Value::null(P::interval)});
}

}  // namespace

void register_time_buckets(FunctionRegistry& registry) {
  add_timestamp_buckets<Micros>(registry);
  add_timestamp_buckets<Nanos>(registry);
  add_time_buckets(registry, TypeId::Date, row_kernel([](Interval width, int32_t date) {
                     return date_bucket(width, date, default_bucket_origin<Micros>, {});
                   }),
                   row_kernel([](Interval width, int32_t date, int32_t origin) {
                     return date_bucket(width, date, date_to_timestamp(origin), {});
                   }),
                   row_kernel([](Interval width, int32_t date, Interval offset) {
                     return date_bucket(width, date, default_bucket_origin<Micros>, offset);
                   }));
  add_integer_bucket<int16_t>(registry);
  add_integer_bucket<int32_t>(registry);
  add_integer_bucket<int64_t>(registry);
}

}  // namespace asofdb
