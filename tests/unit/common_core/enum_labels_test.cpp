#include "common/enum_labels.h"

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <random>

namespace asofdb {
namespace {

// Rows hold the keys, so a key must never change, wherever later labels go.
TEST(EnumLabels, KeysKeepTheirOrderAndNeverChange) {
  std::mt19937_64 random(7);
  const std::function<size_t(size_t)> places[] = {
      [](size_t) { return 0; },
      [](size_t size) { return size; },
      [](size_t size) { return std::min<size_t>(size, 1); },
      [](size_t size) { return size - std::min<size_t>(size, 1); },
      [](size_t size) { return size / 2; },
      [&](size_t size) { return random() % (size + 1); }};
  for (const auto& place : places) {
    EnumLabels labels;
    std::vector<std::string> texts;
    std::map<std::string, std::string> first_keys;
    for (Oid i = 0; i < 600; ++i) {
      const size_t position = place(texts.size());
      const std::string text = std::to_string(random());
      texts.insert(texts.begin() + static_cast<ptrdiff_t>(position), text);
      labels.insert(position, text, i);
      first_keys[text] = labels.in_order()[position].key;
    }
    for (size_t i = 0; i < texts.size(); ++i) {
      const EnumLabel& label = labels.in_order()[i];
      ASSERT_EQ(labels.with_text(texts[i]), &label);
      ASSERT_EQ(labels.with_key(first_keys[texts[i]]), &label);
      if (i == 0) continue;
      ASSERT_LT(labels.in_order()[i - 1].key, label.key);
      ASSERT_LT(labels.in_order()[i - 1].sort_order, label.sort_order);
    }
    EXPECT_EQ(labels.with_text("none"), nullptr);
  }
}

}  // namespace
}  // namespace asofdb
