#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <string>
#include <string_view>
#include <tuple>

#include "common/types/datetime/calendar.h"
#include "common/types/datetime/zone_rules.h"

namespace asofdb {
namespace {

// The C library reads the file that TZ names.
void expect_same_period(const TimeZone& zone, int64_t instant) {
  const time_t seconds = floor_div(instant - unix_epoch_micros, micros_per_second);
  tm expected{};
  localtime_r(&seconds, &expected);
  const TimeZone::Period period = zone.period_at(instant);
  ASSERT_EQ(std::tuple(long{period.offset}, period.abbreviation),
            std::tuple(expected.tm_gmtoff, std::string_view(expected.tm_zone)))
      << zone.name() << " at Unix time " << seconds;
}

// At both ends of each span, and every 50 days in case a transition is missing.
void expect_same_years(const TimeZone& zone, int first_year, int end_year) {
  const int64_t end = days_from_civil(end_year, 1, 1) * micros_per_day;
  for (int64_t instant = days_from_civil(first_year, 1, 1) * micros_per_day; instant < end;) {
    ASSERT_NO_FATAL_FAILURE(expect_same_period(zone, instant - 1));
    ASSERT_NO_FATAL_FAILURE(expect_same_period(zone, instant));
    instant = std::min(zone.span_at(instant).end, instant + 50 * micros_per_day);
  }
}

class ZoneFiles : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    std::string pattern = testing::TempDir() + "zones.XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    directory_ = pattern;
    for (const char* format : {"slim", "fat"}) {
      const std::string compile = fmt::format(
          "/usr/sbin/zic -b {0} -d '{1}/{0}' /usr/share/zoneinfo/tzdata.zi", format, pattern);
      ASSERT_EQ(std::system(compile.c_str()), 0);
    }
  }
  void TearDown() override {
    std::filesystem::remove_all(directory_);
    unsetenv("TZ");
    tzset();
  }

  std::filesystem::path directory_;
};

TEST_P(ZoneFiles, EveryZoneAgreesWithTheCLibraryOnItsFatFile) {
  const std::filesystem::path root = directory_ / GetParam();
  int count = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(root)) {
    if (!file.is_regular_file()) continue;
    const auto rules = TimeZone::Rules::read(file.path());
    ASSERT_NE(rules, nullptr) << file;
    const TimeZone zone(file.path(), rules);
    setenv("TZ", (directory_ / "fat" / file.path().lexically_relative(root)).c_str(), 1);
    tzset();
    expect_same_years(zone, 1900, 2040);
    // Where the listed years of slim and of fat files run out.
    expect_same_years(zone, 2395, 2399);
    expect_same_years(zone, 2421, 2426);
    expect_same_years(zone, 2436, 2440);
    ++count;
  }
  EXPECT_GT(count, 400);
}

INSTANTIATE_TEST_SUITE_P(Formats, ZoneFiles, testing::Values("slim", "fat"));

}  // namespace
}  // namespace asofdb
