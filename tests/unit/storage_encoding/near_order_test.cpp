#include "storage/encoding/near_order.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "common/vector/vector_builder.h"
#include "storage/encoding/vector_column.h"

namespace asofdb {
namespace {

constexpr int64_t first_tick = 1'000'000'000;

std::vector<int64_t> steady_ticks(uint32_t count, int64_t first = first_tick) {
  std::vector<int64_t> ticks(count);
  for (uint32_t row = 0; row < count; ++row) ticks[row] = first + int64_t{row} * 10;
  return ticks;
}

ColumnStats stats_of_ticks(const std::vector<int64_t>& ticks) {
  VectorBuilder builder(TypeId::Int8, ticks.size());
  std::ranges::copy(ticks, builder.values<int64_t>());
  return compute_stats(builder.finish());
}

bool may_hold(const ColumnStats& stats, int64_t first, int64_t last) {
  const ColumnFilter filter{ColumnFilter::Kind::Range, ColumnFilter::Bound{Value::int8(first)},
                            ColumnFilter::Bound{Value::int8(last)}};
  return test_stats(filter, stats, max_block_rows) != FilterOutcome::NoRows;
}

ColumnStats united(const ColumnStats& a, const ColumnStats& b) {
  return {.min = a.min.as_integer() < b.min.as_integer() ? a.min : b.min,
          .max = a.max.as_integer() > b.max.as_integer() ? a.max : b.max,
          .spans = merged_spans(a, b)};
}

void expect_true_order(const NearOrder& order, const std::vector<int64_t>& ticks) {
  for (const Outlier& outlier : order.outliers) EXPECT_EQ(ticks[outlier.row], outlier.value);
  ComparableSpan core{INT64_MAX, INT64_MIN};
  uint64_t lag = 0;
  for (uint32_t row = 0; row < ticks.size(); ++row) {
    if (std::ranges::binary_search(order.outlier_rows, row)) continue;
    core = {std::min(core.low, ticks[row]), std::max(core.high, ticks[row])};
    lag = std::max(lag, ComparableSpan{ticks[row], core.high}.extent());
  }
  EXPECT_EQ(order.core, core);
  EXPECT_EQ(order.lag, lag);
}

TEST(NearOrder, TidyAndRandomColumnsHaveNone) {
  std::vector<int64_t> ticks = steady_ticks(20'000);
  const ColumnStats tidy = stats_of_ticks(ticks);
  EXPECT_EQ(tidy.near_order, nullptr);
  EXPECT_TRUE(merged_spans(tidy, stats_of_ticks(steady_ticks(5, ticks.back() + 10))).empty());
  std::ranges::shuffle(ticks, std::mt19937(1));
  EXPECT_EQ(stats_of_ticks(ticks).near_order, nullptr);
}

TEST(NearOrder, BadClocksAreOutliersWhereverTheyStand) {
  for (const uint32_t row : {0U, 1U, 39U, 10'000U, 19'998U, 19'999U}) {
    for (const int64_t clock : {INT64_MIN, int64_t{0}, first_tick * 2, INT64_MAX}) {
      std::vector<int64_t> ticks = steady_ticks(20'000);
      ticks[row] = clock;
      const ColumnStats stats = stats_of_ticks(ticks);
      ASSERT_NE(stats.near_order, nullptr);
      EXPECT_EQ(stats.near_order->outlier_rows, std::vector{row});
      EXPECT_EQ(stats.near_order->lag, 0);
      EXPECT_TRUE(may_hold(stats, clock, clock));
      EXPECT_FALSE(may_hold(stats, 1, first_tick - 1));
      EXPECT_FALSE(may_hold(stats, first_tick + 200'000, first_tick * 2 - 1));
    }
  }
}

TEST(NearOrder, ABatchOfLateRowsLeavesTheCoreNarrow) {
  for (const uint32_t begin : {0U, 7'000U, 19'000U}) {
    std::vector<int64_t> ticks = steady_ticks(20'000);
    for (uint32_t i = 0; i < 1'000; ++i) ticks[begin + i] = int64_t{i ^ 1} * 900'000;
    const ColumnStats stats = stats_of_ticks(ticks);
    ASSERT_NE(stats.near_order, nullptr);
    EXPECT_EQ(stats.near_order->outliers.size(), 1'000);
    EXPECT_GE(stats.near_order->core.low, first_tick);
  }
}

TEST(NearOrder, JitterIsALag) {
  std::vector<int64_t> ticks = steady_ticks(20'000);
  for (uint32_t row = 0; row + 3 < ticks.size(); row += 4) std::swap(ticks[row], ticks[row + 3]);
  const ColumnStats stats = stats_of_ticks(ticks);
  ASSERT_NE(stats.near_order, nullptr);
  EXPECT_TRUE(stats.near_order->outliers.empty());
  EXPECT_EQ(stats.near_order->lag, 30);
}

TEST(NearOrder, StatisticsHoldEveryValueHoweverTheyAreMerged) {
  std::mt19937_64 random(7);
  ColumnStats whole = stats_of_ticks({first_tick});
  std::vector<int64_t> all;
  for (int64_t block = 0; block < 60; ++block) {
    std::vector<int64_t> ticks = steady_ticks(1 + random() % 600, first_tick + block * 6'000);
    const uint64_t jitter = uint64_t{1} << random() % 12;
    for (int64_t& tick : ticks) {
      tick += static_cast<int64_t>(random() % jitter);
      if (random() % 30 == 0) tick = static_cast<int64_t>(random()) >> random() % 40;
    }
    const ColumnStats stats = stats_of_ticks(ticks);
    if (stats.near_order) expect_true_order(*stats.near_order, ticks);
    for (const int64_t tick : ticks) ASSERT_TRUE(may_hold(stats, tick, tick));
    whole = united(whole, stats);
    ASSERT_LE(whole.spans.size(), max_value_spans);
    all.insert(all.end(), ticks.begin(), ticks.end());
  }
  for (const int64_t tick : all) ASSERT_TRUE(may_hold(whole, tick, tick));
}

TEST(NearOrder, MergingKeepsWideGapsOpen) {
  const ColumnStats merged = united(stats_of_ticks(steady_ticks(100)), stats_of_ticks({5}));
  EXPECT_EQ(merged.spans, (ValueSpans{{5, 5}, {first_tick, first_tick + 990}}));
  ColumnFilter list{.kind = ColumnFilter::Kind::In, .values = {Value::int8(6), Value::int8(70)}};
  EXPECT_EQ(test_stats(list, merged, 101), FilterOutcome::NoRows);
  list.values.push_back(Value::int8(first_tick));
  EXPECT_EQ(test_stats(list, merged, 101), FilterOutcome::SomeRows);
  const ColumnFilter between{ColumnFilter::Kind::Range, ColumnFilter::Bound{Value::int8(5), false},
                             ColumnFilter::Bound{Value::int8(first_tick), false}};
  EXPECT_EQ(test_stats(between, merged, 101), FilterOutcome::NoRows);
}

}  // namespace
}  // namespace asofdb
