#include "functions/datetime/bucket_grid.h"

#include <algorithm>
#include <limits>
#include <string_view>

#include "functions/datetime/bucket_starts.h"

namespace asofdb {
namespace {

SqlError bad_grid_argument(std::string_view name, std::string_view what) {
  return {SqlState::InvalidParameterValue, "the {} of time_bucket_gapfill cannot be {}", name,
          what};
}

int64_t grid_bound(const Value& bound, std::string_view name) {
  if (bound.is_null()) throw bad_grid_argument(name, "NULL");
  const auto time = static_cast<int64_t>(bound.as_integer());
  if (!is_finite_time(bound.type(), time)) throw bad_grid_argument(name, "infinite");
  return time;
}

// The first day of the month that is so many after that of `day`.
int64_t month_start_after(int64_t day, int32_t months) {
  const CivilDate date = civil_from_days(day);
  const int64_t month = int64_t{date.year} * 12 + date.month - 1 + months;
  return days_from_civil(floor_div(month, 12), static_cast<int>(floor_mod(month, 12)) + 1, 1);
}

// The start of the next bucket on a clock with no zone, or infinity.
template <typename P>
int64_t next_plain_bucket(Interval width, int64_t bucket) {
  Int128 next = bucket + interval_span<P>(width);
  if (width.months != 0) {
    const int64_t day = floor_div(P::micros_of(bucket), micros_per_day);
    next = P::ticks_of(Int128{month_start_after(day, width.months)} * micros_per_day);
  }
  return P::is_in_range(next) ? static_cast<int64_t>(next) : timestamp_infinity;
}

template <typename P>
int64_t next_bucket_in_zone(Interval width, int64_t bucket, const TimeZone& zone) {
  const auto floor = [&](int64_t local) {
    return bucket_from_origin<P>(width, checked_timestamp<P>(local), default_bucket_origin<P>);
  };
  if (const Int128 length = interval_span<P>(width); length < P::per_day) {
    return next_short_bucket_start<P>(bucket, static_cast<int64_t>(length), zone, floor);
  }
  const int64_t local = next_plain_bucket<P>(width, floor(latest_time_shown<P>(bucket, zone)));
  return is_finite_timestamp(local) ? first_instant_from<P>(local, zone) : local;
}

}  // namespace

bool is_finite_time(Type type, int64_t time) {
  if (type.is(TypeId::Date)) return is_finite_date(static_cast<int32_t>(time));
  return type.is_integer() || is_finite_timestamp(time);
}

BucketGrid::BucketGrid(Type time, const Arguments& arguments) {
  const auto& [width, zone, start, finish] = arguments;
  if (width.is_null()) throw bad_grid_argument("bucket width", "NULL");
  if (zone.is_null() && zone.type().is_text_like()) {
    throw bad_grid_argument("time zone", "NULL");
  }
  first_ = grid_bound(start, "start");
  finish_ = grid_bound(finish, "finish");
  if (time.is_integer()) {
    set_up_integers(time, arguments);
  } else if (time.is(TypeId::Date)) {
    set_up_dates(width.as<Interval>(), start.as<int32_t>());
  } else if (time.has_nanoseconds()) {
    set_up_timestamps<Nanos>(width.as<Interval>(), first_, zone);
  } else {
    set_up_timestamps<Micros>(width.as<Interval>(), first_, zone);
  }
}

// Buckets that the type cannot hold are left out.
void BucketGrid::set_up_integers(Type time, const Arguments& arguments) {
  stride_ = static_cast<int64_t>(arguments.width.as_integer());
  check_bucket_width(stride_);
  const int64_t greatest = std::numeric_limits<int64_t>::max() >> (64 - 8 * time.width());
  const int64_t least = -greatest - 1;
  const Int128 first = grid_floor(std::max(first_, least), stride_, 0);
  first_ = static_cast<int64_t>(first < least ? first + stride_ : first);
  if (finish_ > greatest) finish_ = greatest + 1;
}

void BucketGrid::set_up_dates(Interval width, int32_t start) {
  first_ = date_bucket(width, start, default_bucket_origin<Micros>, {});
  if (width.months == 0) stride_ = length_without_months<Micros>(width) / micros_per_day;
  next_on_calendar_ = [width](int64_t day) { return month_start_after(day, width.months); };
}

template <typename P>
void BucketGrid::set_up_timestamps(Interval width, int64_t start, const Value& zone_name) {
  if (zone_name.is_null()) {
    first_ = bucket_from_origin<P>(width, start, default_bucket_origin<P>);
    if (width.months == 0) stride_ = length_without_months<P>(width);
    next_on_calendar_ = [width](int64_t bucket) { return next_plain_bucket<P>(width, bucket); };
    return;
  }
  const TimeZonePtr zone = time_zone_for_conversion(zone_name.bytes());
  first_ = bucket_in_zone<P>(width, start, *zone, default_bucket_origin<P>, {});
  next_on_calendar_ = [width, zone](int64_t bucket) {
    return next_bucket_in_zone<P>(width, bucket, *zone);
  };
}

}  // namespace asofdb
