// A column of a block, below its checksum. Whatever opens must be safe to read and to filter, and
// the values that it yields must come back unchanged from every encoding.

#include <algorithm>

#include "common/types/comparable.h"
#include "common/vector/vector_builder.h"
#include "storage/encoding/column_codec.h"
#include "tests/fuzz/harness/fuzz_target.h"
#include "tests/unit/common_types/random_values.h"
#include "tests/unit/storage_encoding/sample_columns.h"

namespace asofdb::fuzz {
namespace {

// On both sides of the sizes of a mask's word, a packed group, a batch and a block.
constexpr uint32_t row_counts[] = {1, 2, 7, 63, 64, 65, 130, 300, 1024, 1100, 2049, max_block_rows};
// A larger allocation is refused, as it would be by a server's memory limit.
constexpr size_t memory_limit = 64 << 20;
// Rows that are compared one by one.
constexpr uint32_t max_window_rows = 130;

// The encodings' own samples, and the types that are serialized into strings.
std::vector<samples::ColumnPattern> list_patterns() {
  std::vector<samples::ColumnPattern> patterns = samples::column_patterns();
  for (const char* name : {"numeric", "jsonb", "_int4", "_text", "_numeric", "_jsonb"}) {
    const Type type = Type::from_name(name).value();
    patterns.push_back({name, type, Encoding::Plain, [type](uint32_t, samples::Random& random) {
                          return random_value(type, random);
                        }});
  }
  return patterns;
}

const std::vector<samples::ColumnPattern>& patterns() {
  static const std::vector<samples::ColumnPattern> all = list_patterns();
  return all;
}

Buffer buffer_of(std::string_view bytes) {
  Buffer buffer(bytes.size());
  bytes.copy(buffer.as<char>(), bytes.size());
  return buffer;
}

std::vector<Value> values_of(const Vector& vector) {
  std::vector<Value> values(vector.size());
  for (uint32_t row = 0; row < vector.size(); ++row) values[row] = vector.value_at(row);
  return values;
}

std::vector<ColumnFilter> filters_on(std::vector<Value> constants) {
  using enum ColumnFilter::Kind;
  std::vector<ColumnFilter> filters = {{IsNull}, {IsNotNull}};
  std::erase_if(constants, [](const Value& value) { return value.is_null(); });
  if (constants.empty()) return filters;
  filters.push_back({Range, {{constants.front(), true}}, {{constants.back(), false}}});
  filters.push_back({Range, {{constants.back(), false}}});

  constants.resize(std::min<size_t>(constants.size(), 12));
  std::ranges::sort(constants, [](auto& a, auto& b) { return compare_values(a, b) < 0; });
  const auto repeats =
      std::ranges::unique(constants, [](auto& a, auto& b) { return compare_values(a, b) == 0; });
  constants.erase(repeats.begin(), repeats.end());
  filters.push_back({.kind = In, .values = std::move(constants)});
  return filters;
}

bool passes(const ColumnFilter& filter, const Value& value) {
  using enum ColumnFilter::Kind;
  if (value.is_null() || filter.kind == IsNull) return value.is_null() && filter.kind == IsNull;
  if (filter.kind == In) {
    return std::ranges::any_of(filter.values,
                               [&](auto& listed) { return compare_values(value, listed) == 0; });
  }
  const auto is_ordered = [](const Value& low, const Value& high, bool inclusive) {
    return inclusive ? compare_values(low, high) <= 0 : compare_values(low, high) < 0;
  };
  return (!filter.lower || is_ordered(filter.lower->value, value, filter.lower->inclusive)) &&
         (!filter.upper || is_ordered(value, filter.upper->value, filter.upper->inclusive));
}

std::vector<uint64_t> filter_mask(const ColumnData& column, const ColumnFilter& filter,
                                  uint32_t begin, uint32_t count) {
  std::vector<uint64_t> mask(bits::word_count(count), ~uint64_t{0});
  column.filter(filter, begin, count, mask.data());
  return mask;
}

// Damaged bytes may contradict themselves, so nothing is asked of the answers.
void use_every_way(const ColumnData& column, uint32_t row_count,
                   const std::vector<ColumnFilter>& filters) {
  column.read(0, row_count).compacted();
  values_of(column.gather(std::vector{row_count - 1, 0U, row_count / 2, row_count / 2}));
  for (const ColumnFilter& filter : filters) {
    column.may_match(filter);
    filter_mask(column, filter, row_count / 3, row_count - row_count / 3);
  }
}

void check_round_trip(const Vector& vector, Encoding forced,
                      const std::vector<ColumnFilter>& filters) {
  const std::vector<Value> values = values_of(vector);
  EncodedColumn encoded = encode_column(vector, nullptr, forced);
  const auto column = open_column(std::move(encoded.bytes), vector.type(), vector.size()).data;
  require(values_of(column->read(0, vector.size())) == values, "a column reads back its values");
  for (const ColumnFilter& filter : filters) {
    const std::vector<uint64_t> mask = filter_mask(*column, filter, 0, vector.size());
    const bool is_skipped =
        !column->may_match(filter) ||
        test_stats(filter, encoded.stats, vector.size()) == FilterOutcome::NoRows;
    for (uint32_t row = 0; row < vector.size(); ++row) {
      const bool expected = passes(filter, values[row]);
      require(bits::get(mask.data(), row) == expected, "a filter keeps just the rows that pass");
      require(!expected || !is_skipped, "a column with a row that passes is not skipped");
    }
  }
}

}  // namespace

void run(std::string_view bytes) {
  Input input(bytes);
  const Type type = input.pick(patterns()).type;
  const uint32_t row_count = input.pick(row_counts);
  const auto next_encoding = static_cast<Encoding>(input.byte() % encoding_count);

  MemoryPool memory(memory_limit);
  OpenedColumn column;
  if (!accepts([&] { column = open_column(buffer_of(input.rest()), type, row_count, &memory); })) {
    return;
  }
  const uint32_t window_rows = std::min(row_count, max_window_rows);
  const Vector window = column.data->read(row_count - window_rows, window_rows);
  const std::vector<ColumnFilter> filters = filters_on(values_of(window));
  use_every_way(*column.data, row_count, filters);
  check_round_trip(window, next_encoding, filters);
}

std::vector<std::string> seeds() {
  constexpr size_t max_seed_bytes = 4096;
  samples::Random random(1);
  std::vector<std::string> seeds;
  for (size_t pattern = 0; pattern < patterns().size(); ++pattern) {
    for (size_t forced = 0; forced < encoding_count; ++forced) {
      const size_t size = random() % (std::size(row_counts) - 1);
      const double null_chance = random() % 2 == 0 ? 0 : 0.2;
      const Vector values = vector_of(
          patterns()[pattern].type,
          samples::sample_values(patterns()[pattern], row_counts[size], null_chance, random));
      const Buffer bytes = encode_column(values, nullptr, static_cast<Encoding>(forced)).bytes;
      if (bytes.size() > max_seed_bytes) continue;
      seeds.push_back(choices({pattern, size, forced}).append(bytes.as<char>(), bytes.size()));
    }
  }
  return seeds;
}

}  // namespace asofdb::fuzz
