#include "storage/encoding/column_codec.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "common/error.h"
#include "common/types/comparable.h"
#include "common/vector/vector_builder.h"
#include "storage/encoding/vector_column.h"
#include "tests/unit/storage_encoding/sample_columns.h"

namespace asofdb::samples {
namespace {

bool is_less(const Value& a, const Value& b) {
  return compare_values(a, b) < 0;
}

// The plainly correct filter.
bool passes(const ColumnFilter& filter, const Value& value) {
  if (filter.kind == ColumnFilter::Kind::IsNull) return value.is_null();
  if (value.is_null()) return false;
  if (filter.kind == ColumnFilter::Kind::In) {
    return std::ranges::binary_search(filter.values, value, is_less);
  }
  const auto& [kind, lower, upper, list] = filter;
  return (!lower ||
          (lower->inclusive ? !is_less(value, lower->value) : is_less(lower->value, value))) &&
         (!upper ||
          (upper->inclusive ? !is_less(upper->value, value) : is_less(value, upper->value)));
}

// One that occurs, lies next to one that does, or is far away.
Value random_constant(const ColumnPattern& pattern, const std::vector<Value>& values,
                      Random& random) {
  Value value = values[random() % values.size()];
  if (value.is_null() || random() % 4 == 0) value = pattern.value(random() % 3000, random);
  if (pattern.type.layout() == Layout::String || random() % 3 != 0) return value;
  const auto bits = value.as<UInt128>();
  const UInt128 mask = ~UInt128{0} >> (128 - 8 * pattern.type.width());
  const UInt128 others[] = {bits + 1, bits - 1, mask >> 1, ~(mask >> 1)};
  return Value::of(pattern.type, others[random() % 4] & mask);
}

std::vector<ColumnFilter> random_filters(const ColumnPattern& pattern,
                                         const std::vector<Value>& values, Random& random) {
  using Kind = ColumnFilter::Kind;
  const auto bound = [&] {
    return ColumnFilter::Bound{random_constant(pattern, values, random), random() % 2 == 0};
  };
  const ColumnFilter::Bound exact{bound().value};
  std::vector<ColumnFilter> filters = {{Kind::IsNull},
                                       {Kind::IsNotNull},
                                       {Kind::Range, bound()},
                                       {Kind::Range, {}, bound()},
                                       {Kind::Range, bound(), bound()},
                                       {Kind::Range, exact, exact}};
  for (const size_t size : {3, 30}) {
    std::set<Value, decltype(&is_less)> list(is_less);
    for (size_t i = 0; i < size; ++i) list.insert(bound().value);
    filters.push_back({Kind::In, {}, {}, {list.begin(), list.end()}});
  }
  return filters;
}

void expect_same_rows(const ColumnData& column, const std::vector<Value>& values, Random& random) {
  const uint32_t size = values.size();
  const uint32_t begin = random() % size;
  for (const auto& [from, count] : {std::pair(0U, size), {begin, random() % (size - begin + 1)}}) {
    const Vector read = column.read(from, count);
    ASSERT_EQ(read.size(), count);
    for (uint32_t i = 0; i < count; ++i) {
      if (read.value_at(i) != values[from + i]) FAIL() << "read row " << from + i;
    }
  }
  // Many rows near each other, and then a few far apart.
  for (const auto& [from, count] : {std::pair(begin, 100), {0, 12}}) {
    std::vector<uint32_t> rows = {size - 1, from};
    for (int i = 0; i < count; ++i) rows.push_back(from + random() % (size - from));
    const Vector gathered = column.gather(rows);
    for (uint32_t i = 0; i < rows.size(); ++i) {
      if (gathered.value_at(i) != values[rows[i]]) FAIL() << "gathered row " << rows[i];
    }
  }
}

// A filter, and the rows that the plain version passes.
struct FilterCase {
  ColumnFilter filter;
  std::vector<bool> passing;
};

void expect_same_filtering(const ColumnData& column, const FilterCase& test, Random& random) {
  const uint32_t size = test.passing.size();
  const uint32_t begin = random() % 2 == 0 ? 0 : random() % size;
  const uint32_t count = begin == 0 ? size : random() % (size - begin) + 1;
  std::vector<uint64_t> before(bits::word_count(count));
  for (uint64_t& word : before) word = ~(uint64_t{1} << random() % 64);
  std::vector<uint64_t> mask = before;
  column.filter(test.filter, begin, count, mask.data());
  for (uint32_t i = 0; i < count; ++i) {
    if (bits::get(mask.data(), i) != (test.passing[begin + i] && bits::get(before.data(), i))) {
      FAIL() << "filter of kind " << static_cast<int>(test.filter.kind) << ", row " << begin + i;
    }
  }
  if (!column.may_match(test.filter)) EXPECT_EQ(std::ranges::count(test.passing, true), 0);
}

void expect_true_stats(const ColumnStats& stats, std::vector<Value> values,
                       const std::vector<FilterCase>& cases) {
  const size_t size = values.size();
  EXPECT_EQ(stats.null_count, std::erase_if(values, [](const Value& v) { return v.is_null(); }));
  EXPECT_EQ(stats.is_sorted, values.size() == size && std::ranges::is_sorted(values, is_less));
  if (values.empty() || values[0].bytes().size() > 256) {
    EXPECT_TRUE(stats.min.is_null() && stats.max.is_null());
  } else {
    const auto [min, max] = std::ranges::minmax(values, is_less);
    EXPECT_TRUE(compare_values(stats.min, min) == 0 && compare_values(stats.max, max) == 0);
  }
  for (const FilterCase& test : cases) {
    const FilterOutcome outcome = test_stats(test.filter, stats, size);
    if (outcome == FilterOutcome::SomeRows) continue;
    EXPECT_EQ(std::ranges::count(test.passing, outcome == FilterOutcome::AllRows), size);
  }
}

void check_every_encoding(const ColumnPattern& pattern, const std::vector<Value>& values,
                          Random& random, std::set<Encoding>& seen) {
  std::vector<FilterCase> cases;
  for (const ColumnFilter& filter : random_filters(pattern, values, random)) {
    cases.push_back({filter});
    for (const Value& value : values) cases.back().passing.push_back(passes(filter, value));
  }
  const Vector vector = vector_of(pattern.type, values);
  expect_true_stats(compute_stats(vector), values, cases);
  std::set<std::string> distinct_bytes;
  for (int number = 0; number < encoding_count; ++number) {
    SCOPED_TRACE(encoding_name(static_cast<Encoding>(number)));
    EncodedColumn encoded = encode_column(vector, nullptr, static_cast<Encoding>(number));
    if (!distinct_bytes.emplace(encoded.bytes.as<char>(), encoded.bytes.size()).second) continue;
    seen.insert(encoded.encoding);
    const auto column = open_column(std::move(encoded.bytes), pattern.type, values.size()).data;
    expect_same_rows(*column, values, random);
    for (const FilterCase& test : cases) expect_same_filtering(*column, test, random);
  }
}

TEST(ColumnCodec, EveryEncodingRoundTripsAndFilters) {
  std::set<Encoding> seen;
  for (const ColumnPattern& pattern : column_patterns()) {
    for (const auto& [rows, null_chance] :
         {std::pair(1U, 0.0), {2U, 0.5}, {64U, 0.0}, {65U, 1.0}, {512U, 0.3}, {1100U, 0.0}}) {
      SCOPED_TRACE(fmt::format("{}, {} rows", pattern.name, rows));
      Random random(hash_bytes(pattern.name) + rows);
      check_every_encoding(pattern, sample_values(pattern, rows, null_chance, random), random,
                           seen);
    }
  }
  EXPECT_EQ(seen.size(), encoding_count);
}

TEST(ColumnCodec, ChoosesTheEncodingThatSuitsTheValues) {
  for (const ColumnPattern& pattern : column_patterns()) {
    Random random(1);
    const Vector values = vector_of(pattern.type, sample_values(pattern, 8192, 0, random));
    EXPECT_EQ(encoding_name(encode_column(values).encoding), encoding_name(pattern.expected))
        << pattern.name;
  }
}

const ColumnPattern& pattern_named(std::string_view name) {
  return *std::ranges::find(column_patterns(), name, &ColumnPattern::name);
}

TEST(ColumnCodec, FullBlocksRoundTripInFewBytes) {
  for (const auto& [name, bits_per_row] :
       {std::pair("ticks", 14), {"prices", 17}, {"symbols", 11}, {"runs", 1}, {"serial", 1}}) {
    const ColumnPattern& pattern = pattern_named(name);
    Random random(2);
    const std::vector<Value> values = sample_values(pattern, max_block_rows, 0, random);
    EncodedColumn encoded = encode_column(vector_of(pattern.type, values));
    EXPECT_LE(encoded.bytes.size() * 8, max_block_rows * bits_per_row) << name;
    expect_same_rows(*open_column(std::move(encoded.bytes), pattern.type, max_block_rows).data,
                     values, random);
  }
}

TEST(ColumnCodec, VectorsShareOneDictionaryAndOutliveTheirColumn) {
  const ColumnPattern& pattern = pattern_named("symbols");
  Random random(3);
  const std::vector<Value> values = sample_values(pattern, 4000, 0.1, random);
  MemoryPool pool;
  {
    OpenedColumn column = open_column(encode_column(vector_of(pattern.type, values), &pool).bytes,
                                      pattern.type, 4000, &pool);
    EXPECT_GE(column.memory_bytes, pool.used());
    const Vector read = column.data->read(100, 50);
    ASSERT_TRUE(read.is_dictionary());
    EXPECT_EQ(read.entries(), column.data->gather(std::vector<uint32_t>{7}).entries());
    EXPECT_FALSE(column.data->may_match({ColumnFilter::Kind::In, {}, {}, {Value::text("1.5")}}));
    column = {};
    for (uint32_t i = 0; i < 50; ++i) EXPECT_TRUE(read.value_at(i) == values[100 + i]);
  }
  EXPECT_EQ(pool.used(), 0);
}

// Returns whether the bytes were refused. The sanitizers see a read out of bounds.
bool is_refused(std::string_view bytes, Type type, uint32_t rows) {
  Buffer buffer(bytes.size());
  std::ranges::copy(bytes, buffer.as<char>());
  try {
    const auto column = open_column(std::move(buffer), type, rows).data;
    EXPECT_EQ(column->read(0, rows).compacted().size(), rows);
    EXPECT_EQ(column->gather(std::vector<uint32_t>{rows - 1}).compacted().size(), 1);
    return false;
  } catch (const SqlError& error) {
    EXPECT_EQ(error.state(), SqlState::DataCorrupted);
    return true;
  }
}

TEST(ColumnCodec, DamagedBytesAreRefusedOrSafeToRead) {
  constexpr uint32_t rows = 70;
  Random random(4);
  for (const char* name : {"ticks", "runs", "prices", "symbols", "one long text"}) {
    const ColumnPattern& pattern = pattern_named(name);
    const Vector values = vector_of(pattern.type, sample_values(pattern, rows, 0.02, random));
    for (int number = 0; number < encoding_count; ++number) {
      const Buffer encoded = encode_column(values, nullptr, static_cast<Encoding>(number)).bytes;
      const std::string bytes(encoded.as<char>(), encoded.size());
      EXPECT_TRUE(is_refused(bytes, pattern.type, rows + 1));
      EXPECT_TRUE(is_refused(bytes, TypeId::Int2, rows));
      EXPECT_TRUE(is_refused(bytes + '\0', pattern.type, rows));
      for (size_t i = 0; i < 150; ++i) {
        const size_t position = i < 100 && i < bytes.size() ? i : random() % bytes.size();
        if (i % 8 == 0) EXPECT_TRUE(is_refused(bytes.substr(0, position), pattern.type, rows));
        std::string damaged = bytes;
        damaged[position] = static_cast<char>(damaged[position] ^ 1 << random() % 8);
        is_refused(damaged, pattern.type, rows);
      }
    }
  }
}

TEST(ColumnStats, DecideFiltersAtTheirBounds) {
  using enum FilterOutcome;
  const ColumnStats stats{Value::int4(10), Value::int4(20)};
  const auto from = [&](int32_t value, bool inclusive) {
    return test_stats({.lower = ColumnFilter::Bound{Value::int4(value), inclusive}}, stats, 5);
  };
  EXPECT_EQ(from(10, true), AllRows);
  EXPECT_EQ(from(10, false), SomeRows);
  EXPECT_EQ(from(20, true), SomeRows);
  EXPECT_EQ(from(20, false), NoRows);
  EXPECT_EQ(
      test_stats({ColumnFilter::Kind::In, {}, {}, {Value::int4(9), Value::int4(21)}}, stats, 5),
      NoRows);
  EXPECT_EQ(test_stats({ColumnFilter::Kind::IsNull}, stats, 5), NoRows);
}

}  // namespace
}  // namespace asofdb::samples
