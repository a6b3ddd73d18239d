#include "common/persistent_map.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace asofdb {
namespace {

using IntMap = PersistentMap<int, int>;
using PlainIntMap = std::map<int, int>;

void expect_same_entries(const IntMap& map, const PlainIntMap& model) {
  ASSERT_EQ(map.size(), model.size());
  auto expected = model.begin();
  for (const auto& [key, value] : map) {
    ASSERT_NE(expected, model.end());
    ASSERT_EQ(key, expected->first);
    ASSERT_EQ(value, expected++->second);
  }
  ASSERT_EQ(expected, model.end());
}

void expect_same_neighbours(const IntMap& map, const PlainIntMap& model, int key) {
  ASSERT_EQ(map.contains(key), model.contains(key));
  const auto next = model.lower_bound(key);
  ASSERT_EQ(map.lower_bound(key) == map.end() ? -1 : map.lower_bound(key)->first,
            next == model.end() ? -1 : next->first);
  const auto after = model.upper_bound(key);
  ASSERT_EQ(map.floor(key) ? map.floor(key)->first : -1,
            after == model.begin() ? -1 : std::prev(after)->first);
}

TEST(PersistentMaps, EveryVersionAgreesWithAPlainMap) {
  std::mt19937 random(1);
  IntMap map;
  PlainIntMap model;
  std::vector<std::pair<IntMap, PlainIntMap>> versions;
  constexpr int key_count = 700;
  for (int step = 0; step < 9000; ++step) {
    const int key = static_cast<int>(random() % key_count);
    const bool is_growing = step / 1500 % 3 == 0;
    if (is_growing && random() % 8 != 0) {
      map.put(key, step);
      model[key] = step;
    } else {
      map.erase(key);
      model.erase(key);
    }
    expect_same_neighbours(map, model, static_cast<int>(random() % key_count));
    if (step % 300 == 0) versions.emplace_back(map, model);
  }
  for (const auto& [key, value] : model) map.erase(key);
  expect_same_entries(map, {});
  for (const auto& [earlier, earlier_model] : versions) expect_same_entries(earlier, earlier_model);
}

}  // namespace
}  // namespace asofdb
