#include "storage/journal/row_changes.h"

#include <algorithm>

#include "storage/part/chunk.h"
#include "storage/table/partitions.h"

namespace asofdb {
namespace {

// Enough to tell a few late rows from the rest.
constexpr size_t max_spans_of_block = 32;
constexpr size_t max_spans_of_removal = 256;
constexpr size_t max_key_bytes = 256;
// A commit that removes more rows than this does not stop to list their keys.
constexpr uint64_t max_rows_with_listed_keys = 16'384;

TimeSpans times_within(const ColumnStats& stats, uint64_t row_count) {
  if (stats.null_count == row_count) return TimeSpans({}, true);
  std::vector<TimeBounds> spans;
  for (const auto [low, high] : stats.spans) spans.push_back({low, high});
  if (stats.min.is_null()) return TimeSpans::everything();
  if (spans.empty()) spans.push_back(time_bounds(stats));
  return TimeSpans(std::move(spans), stats.null_count > 0);
}

TimeSpans times_among(const Vector& values) {
  const std::vector<int64_t> times = times_in(values);
  std::vector<TimeBounds> spans;
  spans.reserve(times.size());
  for (uint32_t row = 0; row < values.size(); ++row) {
    if (!values.is_null(row)) spans.push_back({times[row], times[row]});
  }
  const bool has_null = spans.size() < times.size();
  TimeSpans found(std::move(spans), has_null);
  found.close_gaps(max_spans_of_block);
  return found;
}

TimeSpans expiring_times(const TableVersion& table, const JournalSubject& subject,
                         std::optional<int64_t> expired_before) {
  return expired_before && expires_by(table, subject) ? TimeSpans::before(*expired_before)
                                                      : TimeSpans();
}

Task<TimeSpans> read_marked_times(const Segment& segment, uint32_t column) {
  const RowMarks& marked = segment.deleted();
  if (marked.count() > segment.row_count() / 2) {
    co_return times_within(segment.stats(column), segment.row_count());
  }
  co_return times_among((co_await segment.load(column))->gather(marked.rows()));
}

Task<void> read_marked_keys(const Segment& segment, const StoredColumns& columns,
                            const JournalSubject& subject, RowChanges& changes) {
  const std::vector<uint32_t> rows = segment.deleted().rows();
  std::vector<Vector> values;
  for (const uint32_t id : subject.keys) {
    values.push_back((co_await segment.load(*find_column(columns, id)))->gather(rows));
  }
  for (uint32_t row = 0; row < rows.size() && !changes.has_unlisted_keys; ++row) {
    RowChanges::Key key;
    for (const Vector& column : values) key.push_back(column.value_at(row));
    changes.add_removed_key(std::move(key));
  }
}

}  // namespace

void RowChanges::add(const RowChanges& other) {
  times.add(other.times);
  has_unlisted_keys = has_unlisted_keys || other.has_unlisted_keys;
  for (const auto& [hash, key] : other.removed_keys) add_removed_key(key);
}

void RowChanges::add_removed_key(Key key) {
  uint64_t hash = 0;
  size_t bytes = 0;
  for (const Value& value : key) {
    hash = hash * 31 + value.hash();
    bytes += value.bytes().size();
  }
  if (const auto known = removed_keys.find(hash); known != removed_keys.end()) {
    has_unlisted_keys = has_unlisted_keys || known->second != key;
  } else if (removed_keys.size() == max_removed_keys || bytes > max_key_bytes) {
    has_unlisted_keys = true;
  } else {
    removed_keys.emplace(hash, std::move(key));
  }
}

bool expires_by(const TableVersion& table, const JournalSubject& subject) {
  return table.partitioning() && table.partitioning()->column == subject.time;
}

TimeSpans times_in_part(const Part& part, const StoredColumns& columns,
                        const JournalSubject& subject) {
  const std::optional<size_t> column = find_column(columns, subject.time);
  if (!column || !can_be_time_column(columns[*column].type)) return TimeSpans::everything();
  const std::optional<size_t> in_part = find_column(*part.columns(), subject.time);
  if (!part.chunk() || !in_part)
    return times_within(part.stats(columns[*column]), part.row_count());
  return times_among(part.chunk()->column_at(*in_part)->read(0, part.row_count()));
}

RowChanges removed_from_part(const Part& part, const TableVersion& table,
                             const JournalSubject& subject, std::optional<int64_t> expired_before) {
  TimeSpans times = times_in_part(part, *table.columns(), subject);
  times.remove(expiring_times(table, subject, expired_before));
  return times.empty() ? RowChanges() : RowChanges::removed_at(std::move(times));
}

Task<RowChanges> read_removed_rows(MarkedParts rows, const TableVersion& table,
                                   const JournalSubject& subject,
                                   std::optional<int64_t> expired_before) {
  const StoredColumns& columns = *table.columns();
  const auto is_present = [&](uint32_t id) { return find_column(columns, id).has_value(); };
  if (!is_present(subject.time) || !std::ranges::all_of(subject.keys, is_present)) {
    co_return rows.empty() ? RowChanges() : RowChanges::removed_at(TimeSpans::everything());
  }
  const TimeSpans expiring = expiring_times(table, subject, expired_before);
  RowChanges changes;
  uint64_t count = 0;
  for (const auto& [id, marked] : rows) {
    if (marked.unmarked_rows() == 0 && marked.marks.count() > max_rows_with_listed_keys) {
      changes.add(removed_from_part(*marked.part, table, subject, expired_before));
      continue;
    }
    const FooterPtr footer = co_await load_footer(*marked.part);
    for (uint32_t block = 0; block < marked.marks.block_count(); ++block) {
      if (marked.marks.of(block).empty()) continue;
      const Segment segment(marked, footer, block, table.columns());
      TimeSpans times = co_await read_marked_times(segment, *find_column(columns, subject.time));
      times.remove(expiring);
      if (times.empty()) continue;
      changes.times.add(times);
      changes.times.close_gaps(max_spans_of_removal);
      count += segment.deleted().count();
      changes.has_unlisted_keys = changes.has_unlisted_keys || count > max_rows_with_listed_keys;
      if (subject.keys.empty() || changes.has_unlisted_keys) continue;
      co_await read_marked_keys(segment, columns, subject, changes);
    }
  }
  co_return changes;
}

}  // namespace asofdb
