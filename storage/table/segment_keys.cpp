#include "storage/table/segment_keys.h"

#include <numeric>

#include "common/types/comparable.h"
#include "storage/part/stored_part.h"

namespace asofdb {
namespace {

std::optional<IndexedRows> try_keys_of(const IndexSpec& index, const Batch& values,
                                       Cancellation* cancellation) {
  try {
    return index.keys_of(values, cancellation);
  } catch (const SqlError& error) {
    if (cancellation != nullptr) cancellation->check();
    if (error.state() == SqlState::OutOfMemory) throw;
    return std::nullopt;
  }
}

// Of the rows [begin, end), of which some fail.
void find_sound_rows(const IndexSpec& index, const Batch& values, uint32_t begin, uint32_t end,
                     Cancellation* cancellation, std::vector<uint32_t>& sound) {
  if (end - begin == 1) return;
  const uint32_t middle = std::midpoint(begin, end);
  for (const auto& [from, to] : {std::pair(begin, middle), std::pair(middle, end)}) {
    if (try_keys_of(index, values.slice(from, to - from), cancellation)) {
      for (uint32_t row = from; row < to; ++row) sound.push_back(row);
    } else {
      find_sound_rows(index, values, from, to, cancellation, sound);
    }
  }
}

}  // namespace

Task<void> pause_before(const Segment& segment, const Cancellation* cancellation) {
  if (const StoredPart* part = segment.part()->stored()) {
    co_await YieldPoint{part->file()->owner().scheduler()};
  }
  if (cancellation != nullptr) cancellation->check();
}

Task<std::vector<ColumnDataPtr>> load_key_columns(const Segment& segment, const IndexSpec& index,
                                                  MemoryPool* own_memory) {
  std::vector<ColumnDataPtr> columns;
  for (const uint32_t column : index.columns) {
    columns.push_back(co_await segment.load(column, own_memory));
  }
  co_return columns;
}

Batch read_rows(std::span<const ColumnDataPtr> columns, uint32_t begin, uint32_t count) {
  Batch values{{}, count};
  for (const ColumnDataPtr& column : columns) values.columns.push_back(column->read(begin, count));
  return values;
}

Batch gather_rows(std::span<const ColumnDataPtr> columns, Rows rows) {
  Batch values{{}, static_cast<uint32_t>(rows.size())};
  for (const ColumnDataPtr& column : columns) values.columns.push_back(column->gather(rows));
  return values;
}

Batch read_live_rows(std::span<const ColumnDataPtr> columns, const Segment& segment) {
  return segment.deleted().empty() ? read_rows(columns, 0, segment.row_count())
                                   : gather_rows(columns, segment.live_rows());
}

IndexedRows stored_keys_of(const IndexSpec& index, const Batch& values,
                           Cancellation* cancellation) {
  if (auto indexed = try_keys_of(index, values, cancellation)) return *std::move(indexed);
  std::vector<uint32_t> sound;
  find_sound_rows(index, values, 0, values.size, cancellation, sound);
  IndexedRows indexed = index.keys_of(values.take(sound), cancellation);
  std::vector<uint32_t> rows(indexed.size());
  for (uint32_t i = 0; i < rows.size(); ++i) rows[i] = sound[indexed.row(i)];
  indexed.rows = std::move(rows);
  return indexed;
}

bool order_serves(const Part& part, const IndexSpec& index, const StoredColumns& columns) {
  if (!index.key_columns[0]) return false;
  const StoredColumn& first = columns[*index.key_columns[0]];
  if (!is_own_comparable(first.type) || first.type.width() > sizeof(int64_t)) return false;
  const ColumnStats stats = part.stats(first);
  return stats.is_sorted &&
         (index.key_columns.size() == 1 || (first.type.is_timestamp() && stats.min != stats.max));
}

}  // namespace asofdb
