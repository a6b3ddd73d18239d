#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "executor/temporal/sort_kernels.h"
#include "executor/temporal/splice_plan.h"

namespace asofdb {
namespace {

std::vector<uint64_t> jittered_values(size_t size, uint64_t places, std::mt19937& random) {
  std::vector<uint64_t> values(size);
  for (size_t i = 0; i < size; ++i) values[i] = (i + random() % (places + 1)) << 40 | i;
  return values;
}

std::vector<uint64_t> in_order(std::vector<uint64_t> values) {
  std::ranges::sort(values);
  return values;
}

TEST(JitterSort, SortsRowsThatAreNearTheirPlaces) {
  std::mt19937 random(1);
  for (const size_t size : {0, 1, 2, 9, 2048, 2049, 7001}) {
    std::vector<uint64_t> values = jittered_values(size, 8, random);
    const std::vector<uint64_t> expected = in_order(values);
    EXPECT_TRUE(sort_jittered(values));
    EXPECT_EQ(values, expected);
  }
}

TEST(JitterSort, GivesUpOnAFarRowAndLosesNone) {
  std::mt19937 random(2);
  for (const size_t place : {100, 2016, 2047, 2048, 4100}) {
    for (const uint64_t far : {uint64_t{0}, ~uint64_t{0}}) {
      std::vector<uint64_t> values = jittered_values(7001, 3, random);
      values[place] = far;
      const std::vector<uint64_t> expected = in_order(values);
      EXPECT_FALSE(sort_jittered(values));
      EXPECT_EQ(in_order(values), expected);
    }
  }
}

std::optional<SplicePlan> plan_for(const std::vector<uint64_t>& values, size_t max_strays) {
  std::vector<RowSpan> runs;
  for (uint32_t row = 0; row < values.size(); ++row) {
    if (row == 0 || values[row] < values[row - 1]) runs.push_back({row, row});
    ++runs.back().end;
  }
  return SplicePlan::make(runs, max_strays,
                          [&](uint32_t a, uint32_t b) { return values[a] < values[b]; });
}

TEST(SplicePlan, MovesAtMostTwoRowsForEachStray) {
  std::mt19937 random(3);
  for (size_t round = 0; round < 200; ++round) {
    std::vector<uint64_t> values = jittered_values(1 + random() % 80, 0, random);
    const size_t strays = round % 10;
    for (size_t i = 0; i < strays; ++i) {
      values[random() % values.size()] = uint64_t{random() % 90} << 40 | (100 + i);
    }
    const std::vector<uint64_t> expected = in_order(values);
    const std::optional<SplicePlan> plan = plan_for(values, 2 * strays);
    ASSERT_TRUE(plan);
    std::vector<uint64_t> by_stretches;
    for (const RowSpan rows : plan->stretches()) {
      by_stretches.insert(by_stretches.end(), values.begin() + rows.begin,
                          values.begin() + rows.end);
    }
    EXPECT_EQ(by_stretches, expected);
    plan->apply(values.data());
    EXPECT_EQ(values, expected);
  }
}

TEST(SplicePlan, RefusesTooManyStrays) {
  EXPECT_FALSE(plan_for({1, 3, 5, 7, 0, 2, 4, 6}, 3));
}

}  // namespace
}  // namespace asofdb
