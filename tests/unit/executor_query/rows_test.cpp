#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>

#include "common/async/thread_pool.h"
#include "common/types/comparable.h"
#include "common/vector/vector_builder.h"
#include "executor/rows/key_cache.h"
#include "executor/rows/key_table.h"
#include "executor/rows/sort_order.h"
#include "planner/plan/nodes.h"

namespace asofdb {
namespace {

class RandomKeys {
 public:
  explicit RandomKeys(uint32_t seed) : random_(seed) {}

  uint32_t below(uint32_t limit) { return random_() % limit; }

  Type type() {
    const Type types[] = {TypeId::Int2, TypeId::Int4, TypeId::Int8, TypeId::Uuid, TypeId::Bytea};
    return types[below(std::size(types))];
  }

  // Of any spread and with or without NULLs. Strings are sometimes a dictionary.
  Vector column(Type type, uint32_t size) {
    const bool is_string = type.layout() == Layout::String;
    const uint32_t spread = below(type.width() * 8);
    const uint32_t null_period = below(2) == 0 ? 5 : 0;
    std::vector<Value> pool(1 + below(below(2) == 0 ? 6 : size));
    for (Value& value : pool) {
      const auto bits = static_cast<Int128>(UInt128{random_()} << 64 | random_());
      value = is_string ? Value::of_bytes(type, text(spread / 4))
                        : Value::of_integer(type, bits >> (127 - spread));
      if (null_period > 0 && below(null_period) == 0) value = Value::null(type);
    }
    auto codes = std::make_shared<std::vector<uint32_t>>(size);
    for (uint32_t& code : *codes) code = below(pool.size());
    const Vector values = Vector::dictionary(std::make_shared<Vector>(vector_of(type, pool)), size,
                                             codes->data(), codes);
    return is_string && below(2) == 0 ? values : values.flattened();
  }

 private:
  // Mostly zero bytes, so that strings share prefixes and differ only in length.
  std::string text(uint32_t longest) {
    std::string bytes(below(longest + 1), '\0');
    for (char& byte : bytes) byte = below(6) == 0 ? static_cast<char>(below(2) * 254 + 1) : '\0';
    return bytes;
  }

  std::mt19937_64 random_;
};

bool precedes(const std::vector<SortColumn>& keys, uint32_t a, uint32_t b) {
  for (const auto& [values, descending, nulls_first] : keys) {
    if (values.is_null(a) != values.is_null(b)) return values.is_null(a) == nulls_first;
    if (values.is_null(a)) continue;
    const auto order = compare_values(values.value_at(a), values.value_at(b));
    if (order != 0) return (order < 0) != descending;
  }
  return a < b;
}

class RowsTest : public testing::Test {
 protected:
  RowsTest() { settings.debug_batch_rows = 2; }

  ThreadPool pool{3};
  Settings settings;
  const FunctionContext functions{settings};
  const ColumnTable columns{};
  const Sort node{};
  Cancellation cancellation;
  MemoryPool memory;
  PlanStats stats{memory};
  QueryContext query{pool, cancellation, functions, columns, memory, stats};
};

TEST_F(RowsTest, SortOrderAgreesWithComparingValues) {
  for (uint32_t seed = 0; seed < 300; ++seed) {
    RandomKeys random(seed);
    const uint32_t size = 1 + random.below(700);
    std::vector<SortColumn> keys(1 + random.below(3));
    for (SortColumn& key : keys) {
      key = {random.column(random.type(), size), random.below(2) == 0, random.below(2) == 0};
    }
    const PodArray<uint32_t> order = sync_wait(sort_order(keys, size, {query, node}));
    ASSERT_EQ(order.size(), size);
    for (uint32_t i = 1; i < size; ++i) {
      ASSERT_TRUE(order[i] < size && precedes(keys, order[i - 1], order[i])) << "seed " << seed;
    }
  }
}

std::string spell_key(std::span<const Vector> keys, uint32_t row) {
  std::string spelt;
  for (const Vector& key : keys) spelt += std::to_string(key.value_at(row).hash()) + ' ';
  return spelt;
}

TEST(KeyTableTest, NumbersKeysInOrderOfArrivalThroughACache) {
  MemoryPool memory;
  for (uint32_t seed = 0; seed < 200; ++seed) {
    RandomKeys random(seed);
    std::vector<Type> types(1 + random.below(3));
    for (Type& type : types) type = random.type();
    KeyTable table(types, memory);
    KeyCache cache(memory);
    std::map<std::string, uint32_t> expected;
    std::vector<Vector> keys(types.size());
    std::vector<uint32_t> ids(100);
    for (int batch = 0; batch < 8; ++batch) {
      for (size_t i = 0; i < keys.size(); ++i) {
        if (batch == 0 || random.below(2) == 0) keys[i] = random.column(types[i], ids.size());
      }
      cache.find(keys, ids.size(), ids.data(),
                 [&](auto missed, uint32_t count, uint32_t* to) { table.add(missed, count, to); });
      for (uint32_t row = 0; row < ids.size(); ++row) {
        const auto [found, is_new] = expected.try_emplace(spell_key(keys, row), expected.size());
        ASSERT_EQ(ids[row], found->second) << "seed " << seed;
      }
    }
  }
}

// Any other order would let one table's slots decide the order in which the next is filled.
TEST_F(RowsTest, PartitionsListEachKeyOnceInOrderOfArrival) {
  constexpr uint32_t size = 70'000;
  const std::vector<Type> types{TypeId::Int8};
  std::vector<int64_t> values(size);
  std::iota(values.begin(), values.end(), 0);
  const Vector keys = Vector::flat(types[0], size, values.data(), nullptr, nullptr);
  for (const uint32_t bits : {0, 6}) {
    KeyTable table(types, memory);
    std::vector<uint32_t> ids(size);
    table.add({&keys, 1}, size, ids.data());
    const KeyPartitions partitions = sync_wait(table.partition(bits, {query, node}));
    std::vector<std::vector<uint32_t>> expected(1 << bits);
    for (uint32_t id = 0; id < size; ++id)
      expected[hash_integer(id) % expected.size()].push_back(id);
    for (uint32_t partition = 0; partition < expected.size(); ++partition) {
      const KeyPartitions::Members members = partitions.members_of(partition);
      ASSERT_TRUE(std::ranges::equal(members.ids, expected[partition])) << partition;
      for (size_t i = 0; i < members.ids.size(); ++i) {
        ASSERT_EQ(members.hashes[i], HashTable::short_hash(hash_integer(members.ids[i])));
      }
    }
  }
}

}  // namespace
}  // namespace asofdb
