#include "storage/table/row_lookup.h"

#include <algorithm>
#include <numeric>

#include "common/vector/vector_builder.h"
#include "storage/table/partitions.h"
#include "storage/table/table_cursor.h"

namespace asofdb {
namespace {

bool are_in_one_block(RowAddress a, RowAddress b) {
  return a - row_at(a) == b - row_at(b);
}

template <typename T>
std::vector<uint32_t> ascending_order(std::span<const T> values) {
  std::vector<uint32_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  if (!std::ranges::is_sorted(values)) {
    std::ranges::sort(order, {}, [&](uint32_t i) { return values[i]; });
  }
  return order;
}

// The rows of one segment, among those that were asked for.
struct WantedRows {
  Segment segment;
  std::vector<uint32_t> rows;
  std::vector<uint32_t> targets;
};

// How many of these rows, which `table` lacks, are old enough for retention to have dropped them.
Task<size_t> count_expired(const Segment& block, Rows rows, const TableVersion& table) {
  if (rows.empty() || !table.partitioning()) co_return 0;
  const std::vector<int64_t> times = co_await read_times(block, Partitions(table).column(), rows);
  co_return std::ranges::count_if(times,
                                  [&](int64_t time) { return time < table.expired_before(); });
}

// Appends the addresses in `table` of the marked rows of one block that are unchanged there.
// Returns how many of the others have expired.
Task<size_t> relocate_block(Segment block, const TableVersion& table,
                            std::vector<RowAddress>& moved) {
  const std::vector<uint32_t> rows = block.deleted().rows();
  const Vector ids = (co_await block.load(row_id_column))->gather(rows).flattened();
  const Vector versions = (co_await block.load(row_version_column))->gather(rows);
  const std::vector<RowAddress> found =
      co_await find_rows({&table, 1}, {ids.values<RowId>(), ids.size()});
  std::vector<RowAddress> live;
  std::ranges::remove_copy(found, std::back_inserter(live), no_row_address);
  std::vector<uint32_t> gone;
  for (size_t i = 0; i < found.size(); ++i) {
    if (found[i] == no_row_address) gone.push_back(rows[i]);
  }
  const size_t expired = co_await count_expired(block, gone, table);
  if (live.empty()) co_return expired;
  const Batch now = co_await fetch_rows({&table, 1}, live, {&row_version_column, 1});
  for (uint32_t i = 0, next = 0; i < found.size(); ++i) {
    if (found[i] == no_row_address) continue;
    if (now.columns[0].at<uint64_t>(next++) == versions.at<uint64_t>(i)) moved.push_back(found[i]);
  }
  co_return expired;
}

}  // namespace

const MarkedPart* find_part(std::span<const TableVersion> versions, PartId part) {
  for (const TableVersion& version : versions) {
    if (const MarkedPart* found = version.parts().find(part)) return found;
  }
  return nullptr;
}

Task<Batch> fetch_rows(std::span<const TableVersion> versions, std::span<const RowAddress> rows,
                       std::span<const uint32_t> columns) {
  std::vector<WantedRows> wanted;
  for (const uint32_t target : ascending_order(rows)) {
    const RowAddress row = rows[target];
    if (wanted.empty() || !are_in_one_block(wanted.back().segment.address(), row)) {
      const MarkedPart* part = find_part(versions, part_at(row));
      ASOFDB_CHECK(part != nullptr);
      FooterPtr footer = co_await load_footer(*part->part);
      wanted.push_back({{*part, std::move(footer), block_at(row), versions.back().columns()}});
    }
    wanted.back().rows.push_back(row_at(row));
    wanted.back().targets.push_back(target);
  }
  Batch batch{{}, static_cast<uint32_t>(rows.size())};
  for (const uint32_t column : columns) {
    std::optional<VectorBuilder> builder;
    for (const WantedRows& block : wanted) {
      Vector values = (co_await block.segment.load(column))->gather(block.rows);
      // A few strings from each of many blocks would keep them all in memory.
      if (wanted.size() > 1 && values.layout() == Layout::String) values = values.compacted();
      if (!builder) builder.emplace(values.type(), batch.size);
      builder->scatter(values, block.targets);
    }
    batch.columns.push_back(builder->finish());
  }
  co_return batch;
}

Task<std::vector<RowAddress>> find_rows(std::span<const TableVersion> versions,
                                        std::span<const RowId> ids) {
  const std::vector<uint32_t> order = ascending_order(ids);
  std::vector<RowId> sorted;
  sorted.reserve(ids.size());
  for (const uint32_t position : order) sorted.push_back(ids[position]);
  const ColumnTests tests = {
      {row_id_column, std::make_shared<ColumnFilter>(filter_for_ids(sorted))}};
  std::vector<RowAddress> addresses(ids.size(), no_row_address);
  for (size_t run = 0; run < run_count; ++run) {
    TableCursor cursor(versions, static_cast<Run>(run), tests);
    while (const std::optional<Segment> segment = co_await cursor.next()) {
      const ColumnDataPtr column = co_await segment->load(row_id_column);
      const std::vector<uint32_t> rows = rows_with_ids(*segment, *column, sorted);
      const Vector found = column->gather(rows);
      for (uint32_t i = 0; i < rows.size(); ++i) {
        const auto rank = std::ranges::lower_bound(sorted, found.at<RowId>(i)) - sorted.begin();
        addresses[order[rank]] = segment->address(rows[i]);
      }
    }
  }
  co_return addresses;
}

std::vector<uint32_t> rows_with_ids(const Segment& segment, const ColumnData& column,
                                    std::span<const RowId> ids) {
  const ColumnStats stats = segment.stats(row_id_column);
  const auto first = stats.min.as<RowId>();
  const auto last = stats.max.as<RowId>();
  ids = {std::ranges::lower_bound(ids, first), std::ranges::upper_bound(ids, last)};
  const uint32_t size = segment.row_count();
  std::vector<uint32_t> rows;
  if (stats.is_sorted && segment.part()->run() == Run::Main && last - first + 1 == size) {
    for (const RowId id : ids) rows.push_back(id - first);
  } else if (!ids.empty()) {
    std::vector<uint64_t> mask(bits::word_count(size) + buffer_padding / sizeof(uint64_t),
                               ~uint64_t{0});
    column.filter(filter_for_ids(ids), 0, size, mask.data());
    rows.resize(bits::count(mask.data(), size));
    bits::to_indexes(mask.data(), size, 0, rows.data());
  }
  std::erase_if(rows, [&](uint32_t row) { return segment.deleted().contains(row); });
  return rows;
}

void mark_rows(std::span<const TableVersion> versions, std::vector<RowAddress> rows,
               MarkedParts& marks) {
  if (!std::ranges::is_sorted(rows)) std::ranges::sort(rows);
  std::vector<uint32_t> in_block;
  for (size_t i = 0; i < rows.size(); ++i) {
    in_block.push_back(row_at(rows[i]));
    if (i + 1 < rows.size() && are_in_one_block(rows[i], rows[i + 1])) continue;
    RowMarks block;
    block.add(std::exchange(in_block, {}));
    MarkedPart marked{find_part(versions, part_at(rows[i]))->part};
    marked.marks.add(block_at(rows[i]), block);
    add_marks(marks, marked);
  }
}

bool has_part_of(const TableVersion& table, const MarkedPart& marked) {
  const MarkedPart* now = table.parts().find(marked.part->id());
  return now != nullptr && now->part->row_count() >= marked.part->row_count() &&
         !now->marks.intersects(marked.marks);
}

bool have_moved(const MarkedParts& marks, const TableVersion& table) {
  return !std::ranges::all_of(marks,
                              [&](const auto& each) { return has_part_of(table, each.second); });
}

Task<RelocatedMarks> relocate(MarkedParts marks, TableVersion table) {
  RelocatedMarks relocated;
  for (const auto& [id, marked] : marks) {
    if (has_part_of(table, marked)) {
      add_marks(relocated.marks, marked);
      continue;
    }
    const FooterPtr footer = co_await load_footer(*marked.part);
    for (uint32_t block = 0; block < marked.marks.block_count(); ++block) {
      if (marked.marks.of(block).empty()) continue;
      std::vector<RowAddress> moved;
      const size_t expired =
          co_await relocate_block({marked, footer, block, table.columns()}, table, moved);
      relocated.is_whole &= moved.size() + expired == marked.marks.of(block).count();
      mark_rows({&table, 1}, std::move(moved), relocated.marks);
    }
  }
  co_return relocated;
}

}  // namespace asofdb
