#include <gtest/gtest.h>
#include <sys/resource.h>

#include <ctime>

#include "common/error.h"
#include "common/types/datetime/arithmetic.h"
#include "common/types/datetime/datetime_text.h"
#include "common/types/datetime/time_zone.h"

namespace asofdb {
namespace {

TEST(Calendar, AgreesWithTheCLibrary) {
  for (int64_t day = julian_epoch_days; day < 3'000'000; day += 97) {
    const time_t seconds = (day - unix_epoch_days) * seconds_per_day;
    tm expected{};
    gmtime_r(&seconds, &expected);
    const CivilDate date = civil_from_days(day);
    ASSERT_EQ(std::tuple(date.year, date.month, date.day, day_of_week(day)),
              std::tuple(expected.tm_year + 1900, expected.tm_mon + 1, expected.tm_mday,
                         expected.tm_wday));
    ASSERT_EQ(days_from_civil(date.year, date.month, date.day), day);
  }
}

TEST(TimeZones, AWallClockTimeLeadsBackToItsInstantOrALaterOne) {
  for (const char* name :
       {"America/New_York", "Australia/Lord_Howe", "Pacific/Apia", "Africa/Casablanca"}) {
    const TimeZonePtr zone = find_time_zone(name);
    for (int64_t hour = -1'200'000; hour < 8'000'000; hour += 211) {
      const int64_t local = zone->to_local(hour * micros_per_hour);
      ASSERT_GE(zone->to_instant(local), hour * micros_per_hour) << name;
      ASSERT_EQ(zone->to_local(zone->to_instant(local)), local) << name;
    }
  }
}

TEST(TimeZones, ANameIsNeverAPath) {
  for (const char* name :
       {"/usr/share/zoneinfo/Japan", "../zoneinfo/Japan", "Asia/../Japan", "localtime", "Asia"}) {
    EXPECT_EQ(find_time_zone(name), nullptr) << name;
  }
  EXPECT_EQ(find_time_zone("jAPAN")->name(), "Japan");
}

// The sanitizer's check of virtual calls needs descriptors of its own.
#ifndef ASOFDB_SANITIZED
// No other test uses these zones, so neither has been read yet.
TEST(TimeZones, AreReadOnceDescriptorsAreFreeAgain) {
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &usual), 0);
  const rlimit none{0, usual.rlim_max};
  for (const char* name : {"Indian/Mahe", "Indian/Reunion"}) {
    ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &none), 0);
    EXPECT_THROW(find_time_zone(name), SqlError) << name;
    ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &usual), 0);
    const TimeZonePtr zone = find_time_zone(name);
    ASSERT_NE(zone, nullptr) << name;
    EXPECT_EQ(zone->offset_at(0), 4 * 3600) << name;
  }
}
#endif

TEST(Arithmetic, BoundsSaturateShortOfTheInfinities) {
  const TimeZonePtr berlin = find_time_zone("Europe/Berlin");
  const int64_t last = parse_timestamp("294276-12-31 23:59:59", {});
  for (const TimeZone* zone : {static_cast<const TimeZone*>(nullptr), berlin.get()}) {
    for (const Interval huge :
         {Interval{INT64_MAX, 0, 0}, {0, INT32_MAX, 0}, {INT64_MAX, INT32_MAX, INT32_MAX}}) {
      EXPECT_EQ(add_interval_saturating(last, huge, zone), timestamp_infinity - 1);
      EXPECT_EQ(subtract_interval_saturating(0, huge, zone), timestamp_minus_infinity + 1);
      EXPECT_EQ(subtract_interval_saturating(timestamp_infinity, huge, zone), timestamp_infinity);
    }
    EXPECT_EQ(add_interval_saturating(0, {1, 1, 1}, zone), 32 * micros_per_day + 1);
  }
}

}  // namespace
}  // namespace asofdb
