#include <limits>
#include <utility>

#include "functions/datetime/bucket_starts.h"
#include "functions/datetime/datetime_groups.h"
#include "functions/datetime/text_memo.h"
#include "functions/datetime/zones.h"

// PostgreSQL's date_bin and TimescaleDB's time_bucket.
namespace asofdb {
namespace {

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

// Times mostly come in order, so the last row's bucket is tried before dividing.
template <typename P>
Vector bucket_runs(const ScalarCall& call, Interval width) {
  const int64_t* times = call.args[1].values<int64_t>();
  VectorBuilder out(call.result, call.size);
  int64_t* starts = out.values<int64_t>();
  const Int128 length = interval_span<P>(width);
  uint64_t known_length = 0;
  int64_t start = 0;
  for (uint32_t row = 0; row < call.size; ++row) {
    const int64_t time = times[row];
    // Unsigned, so that a time before the bucket is far beyond it, and one test decides.
    if (static_cast<uint64_t>(time) - static_cast<uint64_t>(start) >= known_length) {
      start = bucket_from_origin<P>(width, time, default_bucket_origin<P>);
      const bool is_safe = is_finite_timestamp(start) && start < timestamp_infinity - length;
      known_length = is_safe ? static_cast<uint64_t>(length) : 0;
    }
    starts[row] = start;
  }
  return out.finish();
}

template <typename P>
Vector bucket_from_default_origin(const ScalarCall& call) {
  const Vector& widths = call.args[0];
  const Vector& times = call.args[1];
  if (widths.is_constant() && !widths.is_null(0) && widths.at<Interval>(0).months == 0 &&
      times.is_flat() && !times.may_have_nulls()) {
    return bucket_runs<P>(call, widths.at<Interval>(0));
  }
  return map_rows(call, [](Interval width, int64_t timestamp) {
    return bucket_from_origin<P>(width, timestamp, default_bucket_origin<P>);
  });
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
    add_time_buckets(registry, type, bucket_from_default_origin<P>,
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
