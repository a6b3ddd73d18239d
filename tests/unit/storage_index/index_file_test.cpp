#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "common/types/comparable.h"
#include "storage/index/index_cursor.h"
#include "storage/index/index_writer.h"
#include "storage/index/recent_keys.h"

namespace asofdb {
namespace {

using Key = std::vector<Value>;

// SQL's order, with NULLs last, over as many values as both have.
std::weak_ordering compare_keys(const Key& a, const Key& b) {
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    const std::weak_ordering order = a[i].is_null() || b[i].is_null()
                                         ? a[i].is_null() <=> b[i].is_null()
                                         : compare_values(a[i], b[i]);
    if (order != 0) return order;
  }
  return std::weak_ordering::equivalent;
}

// `spread` is about how many different values there are.
Value random_key_value(Type type, uint32_t spread, std::mt19937_64& random) {
  if (random() % 16 == 0) return Value::null(type);
  const int64_t number = static_cast<int64_t>(random() % spread) - spread / 2;
  switch (type.id) {
    case TypeId::Int2: return Value::of_integer(type, number);
    case TypeId::Int8:
      return Value::int8(number == 1 ? INT64_MAX : number == 2 ? INT64_MIN : number);
    case TypeId::Float8: return Value::float8(number == 1 ? -0.0 : static_cast<double>(number) / 4);
    case TypeId::Uuid: return Value::of_integer(type, Int128{number} * (Int128{1} << 62));
    default: break;
  }
  std::string text(number % 5 == 0 ? 300 : 0, 'p');
  for (auto rest = static_cast<uint64_t>(number + spread / 2); rest > 0; rest /= 4) {
    text += std::string_view("\0\1a\xff", 4)[rest % 4];
  }
  return Value::of_bytes(type, text);
}

std::vector<Vector> columns_of(std::span<const Key> keys) {
  std::vector<Vector> columns;
  for (size_t i = 0; i < keys[0].size(); ++i) {
    std::vector<Value> values;
    for (const Key& key : keys) values.push_back(key[i]);
    columns.push_back(vector_of(values[0].type(), values));
  }
  return columns;
}

EncodedKeys encoded(std::span<const Key> keys) {
  EncodedKeys all;
  all.append(columns_of(keys));
  return all;
}

class IndexFileTest : public testing::Test {
 protected:
  IndexFileTest() { create_directories(directory_.files(), directory_.folder_of(FileKind::Index)); }

  std::vector<Key> random_keys(const std::vector<Type>& types, size_t count, uint32_t spread) {
    std::vector<Key> keys(count);
    for (Key& key : keys) {
      for (const Type type : types) key.push_back(random_key_value(type, spread, random_));
    }
    return keys;
  }

  // A key's position is its place in `keys`, plus `first`.
  IndexFilePtr write(std::span<const Key> keys, uint32_t first = 0) {
    std::vector<uint32_t> positions(keys.size());
    std::iota(positions.begin(), positions.end(), first);
    const EncodedKeys unsorted = encoded(keys);
    return write_index({files_, 7, 9, true, true}, SortedKeys(unsorted, nullptr), positions);
  }

  static std::vector<uint32_t> in_key_order(const std::vector<Key>& keys) {
    std::vector<uint32_t> order(keys.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(
        order, [&](uint32_t a, uint32_t b) { return compare_keys(keys[a], keys[b]) < 0; });
    return order;
  }

  static std::vector<uint32_t> walk(const IndexFile& file) {
    std::vector<uint32_t> positions;
    IndexCursor cursor(file, IndexAccess::Blocking);
    for (bool has_entry = cursor.seek_first(); has_entry; has_entry = cursor.next()) {
      positions.push_back(cursor.position());
    }
    return positions;
  }

  static void expect_matches(const std::vector<KeyMatch>& matches, const KeyProbe& probe,
                             const std::vector<Key>& sought, const std::vector<Key>& keys) {
    for (uint32_t row = 0; row < sought.size(); ++row) {
      std::vector<uint32_t> expected;
      for (uint32_t position = 0; position < keys.size(); ++position) {
        if (compare_keys(keys[position], sought[row]) == 0) expected.push_back(position);
      }
      std::vector<uint32_t> found;
      for (const KeyMatch& match : matches) {
        if (match.key == probe.number_at(row)) found.push_back(match.position);
      }
      std::ranges::sort(found);
      EXPECT_EQ(found, expected);
    }
  }

  const std::vector<std::vector<Type>> shapes_ = {
      {TypeId::Int8},
      {TypeId::Uuid},
      {TypeId::Bytea},
      {TypeId::Bytea, TypeId::Int8},
      {TypeId::Int2, TypeId::Float8},
      {TypeId::Int8, TypeId::Uuid, TypeId::Bytea},
  };
  std::mt19937_64 random_{1};
  MemoryPool memory_;
  DataDirectory directory_{make_memory_file_system(), "/data"};
  BlockCache cache_{memory_, 1 << 20};
  IndexFiles files_{directory_, cache_};
};

TEST_F(IndexFileTest, WalksInSqlOrderBothWays) {
  for (const std::vector<Type>& types : shapes_) {
    const std::vector<Key> keys = random_keys(types, types.size() == 1 ? 17'000 : 3000, 4000);
    const IndexFilePtr file = write(keys);
    const std::vector<uint32_t> expected = in_key_order(keys);
    ASSERT_EQ(walk(*file), expected);

    IndexCursor cursor(*file, IndexAccess::Streaming);
    cursor.seek_first();
    for (size_t i = 1; i < keys.size(); ++i) cursor.next();
    std::vector<uint32_t> backward = {cursor.position()};
    while (cursor.previous()) backward.push_back(cursor.position());
    std::ranges::reverse(backward);
    EXPECT_EQ(backward, expected);
  }
}

TEST_F(IndexFileTest, FindsEveryRowOfEachKeyOnDiskAndInMemory) {
  for (const std::vector<Type>& types : shapes_) {
    const uint32_t spread = types.size() == 1 ? 2000 : 12;
    const std::vector<Key> keys = random_keys(types, 1500, spread);
    const std::vector<Key> sought = random_keys(types, 30, spread);
    const KeyProbe probe(encoded(sought), true);

    std::vector<KeyMatch> matches;
    const IndexFilePtr file = write(keys);
    IndexCursor(*file, IndexAccess::Blocking).find(probe, matches);
    expect_matches(matches, probe, sought, keys);

    RecentKeys recent(nullptr);
    for (const std::vector<Key>* added : {&keys, &sought}) {
      recent.add({columns_of(*added)}, added->size());
    }
    matches.clear();
    recent.find(probe, keys.size(), matches);
    expect_matches(matches, probe, sought, keys);
  }
}

TEST_F(IndexFileTest, CollectsRangesOfLeadingKeys) {
  for (const std::vector<Type>& types : shapes_) {
    const std::vector<Key> keys = random_keys(types, 1500, 40);
    const IndexFilePtr file = write(keys);
    for (int round = 0; round < 20; ++round) {
      std::vector<Key> bounds = random_keys(types, 2, 40);
      for (Key& bound : bounds) bound.resize(random_() % (types.size() + 1));
      std::vector<uint32_t> expected;
      for (uint32_t row = 0; row < keys.size(); ++row) {
        if (compare_keys(keys[row], bounds[0]) >= 0 && compare_keys(keys[row], bounds[1]) <= 0) {
          expected.push_back(row);
        }
      }
      Arena arena;
      const KeyRange range = key_range(bounds[0], bounds[1], types.size(), arena);
      IndexCursor cursor(*file, IndexAccess::Blocking);
      std::vector<uint32_t> found;
      ASSERT_TRUE(cursor.collect(range, expected.size(), found));
      std::ranges::sort(found);
      EXPECT_EQ(found, expected);
      found.clear();
      EXPECT_TRUE(expected.empty() || !cursor.collect(range, expected.size() - 1, found));
    }
  }
}

TEST_F(IndexFileTest, MergedRunsStayFewAndKeepTheOrderOfEqualKeys) {
  const std::vector<Key> keys = random_keys({TypeId::Bytea, TypeId::Int8}, 4000, 30);
  std::vector<IndexFilePtr> runs;
  for (uint32_t first = 0; first < keys.size(); first += 100) {
    runs.push_back(write(std::span(keys).subspan(first, 100), first));
    merge_last_runs({files_}, runs, 4, nullptr);
    EXPECT_LE(runs.size(), 12U);
  }
  EXPECT_EQ(walk(*merge_indexes({files_}, runs, nullptr)), in_key_order(keys));
}

TEST_F(IndexFileTest, NotesEqualKeysAcrossTheEndOfALeaf) {
  std::vector<Key> keys;
  for (int64_t i = 0; i < index_layout::max_leaf_entries; ++i) keys.push_back({Value::int8(i)});
  EXPECT_FALSE(IndexCursor(*write(keys), IndexAccess::Streaming).has_equal_keys());
  keys.push_back(keys.back());
  EXPECT_TRUE(IndexCursor(*write(keys), IndexAccess::Streaming).has_equal_keys());
}

TEST_F(IndexFileTest, ReportsEveryDamagedByteAndEveryCut) {
  const IndexFilePtr file = write(random_keys({TypeId::Int2, TypeId::Int8}, 40, 10));
  const std::string sound = read_whole_file(directory_.files(), file->path());
  const auto expect_damaged = [&](const std::string& bytes) {
    directory_.files().open(file->path(), OpenMode::Replace)->write(0, bytes);
    try {
      IndexCursor(*file, IndexAccess::Streaming).verify();
      ADD_FAILURE() << "the damage went unseen";
    } catch (const SqlError& error) {
      EXPECT_EQ(error.state(), SqlState::DataCorrupted);
    }
  };
  for (size_t at = 0; at < sound.size(); ++at) {
    std::string changed = sound;
    changed[at] ^= 0x10;
    expect_damaged(changed);
    expect_damaged(sound.substr(0, at));
  }
}

TEST(BloomFilterTest, PassesEveryKeyAndFewOthers) {
  constexpr uint64_t count = 16384;
  std::vector<uint64_t> hashes;
  for (uint64_t i = 0; i < count; ++i) hashes.push_back(EncodedKey{StringRef("k"), i}.hash());
  std::string written;
  BloomFilter::write(hashes, written);
  Buffer bytes(written.size());
  written.copy(bytes.as<char>(), written.size());
  const BloomFilter filter(std::move(bytes), written.size());
  uint64_t wrongly_passed = 0;
  for (uint64_t i = 0; i < count; ++i) {
    ASSERT_TRUE(filter.may_contain(hashes[i]));
    wrongly_passed += filter.may_contain(EncodedKey{StringRef("k"), count + i}.hash()) ? 1 : 0;
  }
  EXPECT_LT(wrongly_passed, count / 400);
}

}  // namespace
}  // namespace asofdb
