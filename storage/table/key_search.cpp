#include "storage/table/key_search.h"

#include <algorithm>
#include <bit>

#include "common/vector/layout_dispatch.h"
#include "storage/encoding/vector_column.h"
#include "storage/index/index_cursor.h"
#include "storage/index/recent_keys.h"
#include "storage/part/chunk.h"
#include "storage/part/stored_part.h"
#include "storage/table/segment_keys.h"

namespace asofdb {
namespace {

// A scan tests encoded values so fast that an index must rule out nearly all rows to be faster.
constexpr uint64_t least_rows_per_match = 128;
constexpr size_t matches_always_worth_it = 16;
constexpr uint32_t max_unselective_parts = 3;

KeyProbe probe_of(std::span<const Vector> values, bool nulls_match) {
  EncodedKeys keys;
  keys.append(values);
  return {std::move(keys), nulls_match};
}

void find_in_chunk(const PartPtr& part, const KeySearch& search, const StoredColumnsPtr& columns,
                   Cancellation* cancellation, std::vector<KeyMatch>& matches) {
  const auto row_count = static_cast<uint32_t>(part->row_count());
  part->chunk()->use_keys(own_index_id(*columns, search.index->id), [&](RecentKeys& keys) {
    if (keys.row_count() < row_count) {
      const Segment segment({part}, nullptr, 0, columns);
      std::vector<ColumnDataPtr> data;
      for (const uint32_t column : search.index->columns) data.push_back(segment.cached(column));
      const Batch added = read_rows(data, keys.row_count(), row_count - keys.row_count());
      keys.add(stored_keys_of(*search.index, added, cancellation), added.size);
    }
    keys.find(search.probe, row_count, matches);
  });
}

// The distinct first values of the keys that lie within the bounds.
std::vector<int64_t> leading_values(const KeyProbe& probe, const ColumnStats& bounds) {
  const Int128 least = bounds.min.as_integer();
  const Int128 greatest = bounds.max.as_integer();
  const auto is_below = [&](const EncodedKey& key) {
    const std::optional<int64_t> value = key.leading_integer();
    return value && *value < least;
  };
  std::vector<int64_t> values;
  for (auto key = std::ranges::partition_point(probe.keys(), is_below); key != probe.keys().end();
       ++key) {
    const std::optional<int64_t> value = key->leading_integer();
    if (!value || *value > greatest) break;
    if (values.empty() || values.back() != *value) values.push_back(*value);
  }
  return values;
}

// The rows of a sorted column that hold one of the values. The binary searches for where each
// starts and ends go in step, so that a round reads the column once.
std::vector<uint32_t> rows_holding(const ColumnData& column, uint32_t row_count,
                                   std::span<const int64_t> values) {
  std::vector<uint32_t> edges(2 * values.size(), 0);
  std::vector<uint32_t> tried(edges.size());
  for (uint32_t step = std::bit_floor(row_count); step > 0; step /= 2) {
    for (size_t i = 0; i < edges.size(); ++i) tried[i] = std::min(edges[i] + step, row_count) - 1;
    const Vector found = column.gather(tried);
    dispatch_integer(found.layout(), [&]<typename T>(T) {
      for (uint32_t i = 0; i < edges.size(); ++i) {
        const T value = found.at<T>(i);
        if (i % 2 == 0 ? value < values[i / 2] : value <= values[i / 2]) edges[i] = tried[i] + 1;
      }
    });
  }
  std::vector<uint32_t> rows;
  for (size_t i = 0; i < edges.size(); i += 2) {
    for (uint32_t row = edges[i]; row < edges[i + 1]; ++row) rows.push_back(row);
  }
  return rows;
}

// Testing encoded values costs far less than making keys of them, unless the rows are far apart.
Task<void> keep_rows_within(const Segment& segment, std::span<const ColumnTest> bounds,
                            std::vector<uint32_t>& rows) {
  constexpr size_t few_rows = 16;
  if (rows.size() <= few_rows || rows.back() - rows.front() > rows.size() * few_rows) co_return;
  const uint32_t begin = rows.front();
  const uint32_t count = rows.back() + 1 - begin;
  std::vector<uint64_t> mask(bits::word_count(count) + buffer_padding / sizeof(uint64_t),
                             ~uint64_t{0});
  for (const ColumnTest& test : bounds) {
    (co_await segment.load(test.column))->filter(*test.filter, begin, count, mask.data());
  }
  std::erase_if(rows, [&](uint32_t row) { return !bits::get(mask.data(), row - begin); });
}

Task<std::vector<uint32_t>> candidate_rows(const Segment& segment, const KeySearch& search,
                                           bool is_in_order) {
  std::vector<uint32_t> rows;
  if (is_in_order) {
    const uint32_t first = *search.index->key_columns[0];
    const std::vector<int64_t> values = leading_values(search.probe, segment.stats(first));
    if (values.empty()) co_return rows;
    rows = rows_holding(*co_await segment.load(first), segment.row_count(), values);
  } else {
    rows = RowMarks().other_rows(segment.row_count());
  }
  co_await keep_rows_within(segment, search.bounds, rows);
  co_return rows;
}

Task<void> find_in_blocks(const PartPtr& part, const KeySearch& search,
                          const StoredColumnsPtr& columns, Cancellation* cancellation,
                          std::vector<KeyMatch>& matches) {
  const bool is_in_order = order_serves(*part, *search.index, *columns);
  const FooterPtr footer = co_await load_footer(*part);
  const MarkedPart whole{part};
  for (uint32_t block = 0; block < footer->size(); ++block) {
    const Segment segment(whole, footer, block, columns);
    const auto rules_out = [&](const ColumnTest& test) {
      return segment.test(test.column, *test.filter) == FilterOutcome::NoRows;
    };
    if (std::ranges::any_of(search.bounds, rules_out)) continue;
    co_await pause_before(segment, cancellation);
    const std::vector<uint32_t> rows = co_await candidate_rows(segment, search, is_in_order);
    if (rows.empty()) continue;
    const Batch values = gather_rows(co_await load_key_columns(segment, *search.index), rows);
    const IndexedRows indexed = stored_keys_of(*search.index, values, cancellation);
    EncodedKeys keys;
    keys.append(indexed.keys);
    for (uint32_t i = 0; i < keys.size(); ++i) {
      const uint32_t key = search.probe.find(keys[i]);
      if (key != null_row) matches.push_back({key, position_of(block, rows[indexed.row(i)])});
    }
  }
}

}  // namespace

Task<bool> read_part_index(const StoredPart& part, const IndexSpec& index,
                           const StoredColumns& columns, std::function<void(IndexCursor&)> read) {
  const PartFile& stored = *part.file();
  const IndexFilePtr file = stored.indexes().find(own_index_id(columns, index.id));
  if (!file) co_return false;
  try {
    co_await read_index(*file, stored.owner().scheduler(), std::move(read));
    co_return true;
  } catch (const SqlError& error) {
    if (error.state() != SqlState::DataCorrupted) throw;
    stored.give_up_index(*file, error);
  }
  co_return false;
}

KeySearch::KeySearch(IndexSpecPtr searched, std::span<const Vector> keys, bool nulls_match)
    : index(std::move(searched)), probe(probe_of(keys, nulls_match)) {
  for (size_t i = 0; i < keys.size() && !probe.empty(); ++i) {
    if (!index->key_columns[i]) continue;
    auto test =
        bounds_test(*index->key_columns[i], compute_stats(keys[i].flattened()), nulls_match);
    if (test) bounds.push_back(*std::move(test));
  }
}

KeySearch::KeySearch(IndexSpecPtr searched, EncodedKeys keys)
    : index(std::move(searched)), probe(std::move(keys), true) {}

std::optional<ColumnTest> bounds_test(uint32_t column, const ColumnStats& sought,
                                      bool nulls_match) {
  if (sought.min.is_null() || (nulls_match && sought.null_count > 0)) return std::nullopt;
  return ColumnTest{column, std::make_shared<const ColumnFilter>(
                                ColumnFilter{.lower = {{sought.min}}, .upper = {{sought.max}}})};
}

Task<std::vector<KeyMatch>> find_keys(const PartPtr& part, const KeySearch& search,
                                      const StoredColumnsPtr& columns, Cancellation* cancellation) {
  std::vector<KeyMatch> matches;
  if (part->chunk() != nullptr) {
    find_in_chunk(part, search, columns, cancellation, matches);
    co_return matches;
  }
  const bool has_file =
      co_await read_part_index(*part->stored(), *search.index, *columns, [&](IndexCursor& cursor) {
        matches.clear();
        cursor.find(search.probe, matches);
      });
  if (has_file) co_return matches;
  matches.clear();
  co_await find_in_blocks(part, search, columns, cancellation, matches);
  co_return matches;
}

Task<std::optional<std::vector<uint32_t>>> look_up(const PartPtr& part, IndexLookup& lookup,
                                                   const StoredColumnsPtr& columns) {
  const size_t limit = std::max(part->row_count() / least_rows_per_match, matches_always_worth_it);
  std::vector<uint32_t> positions;
  if (part->chunk() != nullptr) {
    if (!lookup.keys) co_return std::nullopt;
    std::vector<KeyMatch> matches;
    find_in_chunk(part, *lookup.keys, columns, nullptr, matches);
    for (const KeyMatch& match : matches) positions.push_back(match.position);
  } else {
    if (lookup.unselective_parts == max_unselective_parts) co_return std::nullopt;
    bool is_selective = false;
    const bool has_file = co_await read_part_index(
        *part->stored(), *lookup.index, *columns, [&](IndexCursor& cursor) {
          positions.clear();
          is_selective = std::ranges::all_of(lookup.ranges, [&](const KeyRange& range) {
            return cursor.collect(range, limit, positions);
          });
        });
    if (has_file) lookup.unselective_parts = is_selective ? 0 : lookup.unselective_parts + 1;
    if (!has_file || !is_selective) co_return std::nullopt;
  }
  std::ranges::sort(positions);
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  co_return positions;
}

}  // namespace asofdb
