#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "common/vector/bits.h"
#include "common/vector/indexed_loop.h"
#include "common/vector/integer_runs.h"
#include "common/vector/vector_builder.h"

namespace asofdb {
namespace {

using ValueList = std::vector<Value>;

ValueList values_in(const Vector& vector) {
  ValueList values;
  for (uint32_t row = 0; row < vector.size(); ++row) values.push_back(vector.value_at(row));
  return values;
}

// Makes a vector of a random shape, and the values that it should hold.
std::pair<Vector, ValueList> random_vector(Type type, uint32_t size, std::mt19937& random) {
  ValueList entries;
  for (uint32_t i = 0; i < size; ++i) {
    const uint32_t number = random() % 30;
    const Value value = type.is(TypeId::Text) ? Value::text(std::string(number, 'a' + number % 26))
                                              : Value::of_integer(type, number);
    entries.push_back(random() % 5 == 0 ? Value::null(type) : value);
  }
  const auto shape = static_cast<Shape>(random() % 3);
  if (shape == Shape::Constant)
    return {Vector::constant(entries[0], size), ValueList(size, entries[0])};
  if (shape == Shape::Flat) return {vector_of(type, entries), entries};
  auto codes = std::make_shared<std::vector<uint32_t>>();
  ValueList values;
  while (codes->size() < size) values.push_back(entries[codes->emplace_back(random() % size)]);
  auto shared = std::make_shared<const Vector>(vector_of(type, entries));
  return {Vector::dictionary(shared, size, codes->data(), codes), values};
}

TEST(Vector, OperationsAgreeWithListsOfValues) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    const Type type = std::array{TypeId::Int2, TypeId::Int8, TypeId::Uuid, TypeId::Text}[round % 4];
    const uint32_t size = 1 + random() % 200;
    auto [vector, values] = random_vector(type, size, random);
    const uint32_t begin = random() % size;
    std::vector<uint32_t> rows;
    ValueList taken;
    while (random() % 90 != 0) {
      const uint32_t row = rows.emplace_back(random() % 20 == 0 ? null_row : random() % size);
      taken.push_back(row == null_row ? Value::null(type) : values[row]);
    }
    ValueList doubled = values;
    doubled.insert(doubled.end(), values.begin(), values.end());
    const std::pair<Vector, ValueList> results[] = {
        {vector.flattened(), values},
        {vector.compacted(), values},
        {vector.slice(begin, size - begin), ValueList(values.begin() + begin, values.end())},
        {vector.repeated(begin, 3), ValueList(3, values[begin])},
        {take_or_null(vector, rows), taken},
        {concatenate(type, std::array{vector, vector}), doubled}};
    vector = {};  // each result must keep alive what it needs
    for (const auto& [result, expected] : results)
      ASSERT_TRUE(values_in(result) == expected) << round;
  }
}

TEST(IndexedLoop, VisitsEachIndexInOrderWhetherOrNotItPrefetches) {
  std::mt19937 random(1);
  for (const size_t array_bytes : {cached_array_bytes, cached_array_bytes + 1}) {
    const std::vector<char> array(array_bytes);
    for (size_t count = 0; count < 80; ++count) {
      std::vector<uint32_t> indexes(count);
      for (uint32_t& index : indexes) index = random() % array.size();
      std::vector<uint32_t> visited;
      for_each_index(indexes, std::span(array), [&](size_t i, uint32_t index) {
        EXPECT_EQ(i, visited.size());
        visited.push_back(index);
      });
      EXPECT_EQ(visited, indexes);
    }
  }
}

TEST(Bits, IndexesAreThoseOfTheSetBits) {
  std::mt19937_64 random(1);
  for (uint32_t round = 0; round < 1200; ++round) {
    const uint32_t count = round / 4;
    const uint64_t percent_set = std::array{2, 50, 98, 100}[round % 4];
    std::vector<uint64_t> words(count / 64 + 1);
    std::vector<uint32_t> expected;
    for (uint32_t bit = 0; bit < 64 * words.size(); ++bit) {
      if (random() % 100 >= percent_set) continue;
      words[bit / 64] |= uint64_t{1} << bit % 64;
      if (bit < count) expected.push_back(7 + bit);
    }
    std::vector<uint32_t> indexes(expected.size());
    ASSERT_EQ(bits::to_indexes(words.data(), count, 7, indexes.data()), expected.size());
    EXPECT_EQ(indexes, expected);
  }
}

TEST(IntegerRuns, EndWhereverTheFirstOddValueIs) {
  for (size_t size = 2; size < 70; ++size) {
    for (size_t odd = 1; odd <= size; ++odd) {
      std::vector<uint32_t> keys(size, 5);
      std::vector<int64_t> times(size, 5);
      if (odd < size) times[odd] = keys[odd] = 4;
      EXPECT_EQ(equal_prefix(keys), odd);
      EXPECT_EQ(ascending_prefix(times), odd);
      EXPECT_EQ(extremes_of(times), std::pair(int64_t{odd < size ? 4 : 5}, int64_t{5}));
    }
  }
}

}  // namespace
}  // namespace asofdb
