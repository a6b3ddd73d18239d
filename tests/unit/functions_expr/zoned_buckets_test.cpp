#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "common/types/datetime/calendar.h"
#include "common/types/datetime/time_zone.h"
#include "functions/expr/evaluator.h"
#include "tests/unit/functions_expr/expr_fixture.h"

// Buckets near a zone's transitions, against a definition that watches its clock tick by tick.
namespace asofdb {
namespace {

// Every offset, transition, width and origin here is a multiple of it.
constexpr int64_t clock_tick = 5 * micros_per_minute;

// The instants from `begin` to `end` at which a bucket begins. `is_start` tests a wall-clock time.
std::vector<int64_t> watched_starts(const TimeZone& zone, int64_t begin, int64_t end, int64_t width,
                                    const std::function<bool(int64_t)>& is_start) {
  const bool is_short = width < micros_per_day;
  std::vector<int64_t> starts;
  int64_t previous = zone.to_local(begin - clock_tick);
  int64_t latest = previous;
  for (int64_t instant = begin; instant <= end; instant += clock_tick) {
    const int64_t shown = zone.to_local(instant);
    const bool keeps_step = (shown - previous - clock_tick) % width == 0;
    bool begins = is_short && is_start(shown);
    if (!is_short || !keeps_step) {
      for (int64_t passed = (is_short ? previous : latest) + clock_tick; passed <= shown;
           passed += clock_tick) {
        begins |= is_start(passed);
      }
    }
    if (begins) starts.push_back(instant);
    previous = shown;
    latest = std::max(latest, shown);
  }
  return starts;
}

class ZonedBuckets : public testing::TestWithParam<const char*> {
 protected:
  int64_t pick(std::initializer_list<int64_t> choices) {
    return choices.begin()[random_() % choices.size()];
  }
  int64_t ticks_within(int64_t span) {
    const int64_t count = span / clock_tick;
    return std::uniform_int_distribution<int64_t>(-count, count)(random_) * clock_tick;
  }

  std::vector<int64_t> transitions() const {
    std::vector<int64_t> found;
    const int64_t end = days_from_civil(2026, 1, 1) * micros_per_day;
    for (int64_t at = zone_->span_at(days_from_civil(1985, 1, 1) * micros_per_day).end; at < end;
         at = zone_->span_at(at).end) {
      found.push_back(at);
    }
    return found;
  }

  static ExprPtr instant_constant(int64_t instant) {
    return make_constant(Value::of(TypeId::TimestampTz, instant));
  }
  static ExprPtr interval_constant(int64_t micros) {
    return make_constant(Value::of(TypeId::Interval, Interval{micros, 0, 0}));
  }

  // `bucket` reads column 0, which takes times around the transition, also just before each tick.
  void expect_buckets(const ExprPtr& bucket, int64_t transition, int64_t width,
                      const std::function<bool(int64_t)>& is_start) {
    const int64_t reach = std::min(2 * width + 2 * micros_per_hour, 26 * micros_per_hour);
    const std::vector<int64_t> starts =
        watched_starts(*zone_, transition - reach - 2 * width - micros_per_hour, transition + reach,
                       width, is_start);
    constexpr uint32_t rows = 60;
    VectorBuilder builder(TypeId::TimestampTz, rows);
    for (uint32_t row = 0; row < rows; ++row) {
      builder.set<int64_t>(
          row, transition + ticks_within(row % 2 == 0 ? reach : micros_per_hour) - pick({0, 1}));
    }
    const Vector times = builder.finish();
    const ColumnId input[] = {0};
    const Vector found = Evaluator({bucket}, input, exprs_.context()).evaluate({{times}, rows})[0];
    for (uint32_t row = 0; row < rows; ++row) {
      const auto next = std::ranges::upper_bound(starts, times.at<int64_t>(row));
      ASSERT_NE(next, starts.begin());
      ASSERT_EQ(found.at<int64_t>(row), next[-1])
          << exprs_.print(Value::of(TypeId::TimestampTz, times.at<int64_t>(row))) << ", width "
          << width / micros_per_minute << " minutes";
    }
  }

  const TimeZonePtr zone_ = find_time_zone(GetParam());
  const ExprPtr time_ = make_column(0, TypeId::TimestampTz);
  Exprs exprs_;
  std::mt19937_64 random_{20'251'026};
};

TEST_P(ZonedBuckets, TimeBucketFollowsTheClock) {
  const std::vector<int64_t> changes = transitions();
  ASSERT_FALSE(changes.empty());
  for (size_t round = 0; round < std::max<size_t>(changes.size(), 40); ++round) {
    const int64_t transition = changes[round % changes.size()];
    const int64_t width = micros_per_minute * pick({5, 15, 20, 30, 45, 60, 60, 90, 120, 180, 420,
                                                    720, 1440, 1440, 2160});
    const int64_t origin = transition + pick({0, ticks_within(400 * micros_per_day)});
    const int64_t offset = pick({0, ticks_within(micros_per_hour), ticks_within(micros_per_day)});
    const ExprPtr bucket = exprs_.call(
        "time_bucket", {interval_constant(width), time_, exprs_.literal(GetParam(), TypeId::Text),
                        instant_constant(origin), interval_constant(offset)});
    const int64_t anchor = zone_->to_local(origin) + offset;
    ASSERT_NO_FATAL_FAILURE(expect_buckets(
        bucket, transition, width, [&](int64_t local) { return (local - anchor) % width == 0; }))
        << "origin " << origin << ", offset " << offset;
  }
}

TEST_P(ZonedBuckets, DateTruncFollowsTheClock) {
  for (const int64_t transition : transitions()) {
    for (const int64_t width : {micros_per_hour, micros_per_day}) {
      const ExprPtr bucket =
          exprs_.call("date_trunc", {exprs_.literal(width == micros_per_day ? "day" : "hour"),
                                     time_, exprs_.literal(GetParam())});
      ASSERT_NO_FATAL_FAILURE(expect_buckets(bucket, transition, width,
                                             [&](int64_t local) { return local % width == 0; }));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(OddZones, ZonedBuckets,
                         testing::Values("Australia/Lord_Howe", "Atlantic/Azores", "America/Havana",
                                         "America/Sao_Paulo", "Pacific/Apia", "Asia/Kathmandu",
                                         "Pacific/Chatham", "Antarctica/Troll", "Europe/Vienna",
                                         "America/Caracas", "Africa/Casablanca"));

}  // namespace
}  // namespace asofdb
