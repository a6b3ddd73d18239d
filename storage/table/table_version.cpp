#include "storage/table/table_version.h"

#include <algorithm>
#include <numeric>

#include "common/vector/vector_builder.h"

namespace asofdb {
namespace {

constexpr uint32_t min_tail_chunk_rows = 16;

const TableSegment& as_table_segment(const Segment& segment) {
  return static_cast<const TableSegment&>(segment);
}

// The first segment that has the id or a later one.
template <typename Segments>
auto segment_from(Segments& segments, RowId id) {
  return std::ranges::partition_point(
      segments, [&](const auto& segment) { return as_table_segment(*segment).ids().end() <= id; });
}

// The rows of one segment, among those that were asked for.
struct LocatedRows {
  const TableSegment* segment;
  std::vector<uint32_t> rows;
  std::vector<uint32_t> request_positions;
};

std::optional<std::vector<LocatedRows>> locate_rows(const TableSnapshot& snapshot,
                                                    std::span<const RowId> ids) {
  std::vector<uint32_t> order(ids.size());
  std::iota(order.begin(), order.end(), 0);
  if (!std::ranges::is_sorted(ids))
    std::ranges::sort(order, {}, [&](uint32_t i) { return ids[i]; });
  std::vector<LocatedRows> located;
  std::optional<RowIdSet::Cursor> cursor;
  for (const uint32_t position : order) {
    const RowId id = ids[position];
    if (located.empty() || id >= located.back().segment->ids().end()) {
      const auto found = segment_from(snapshot.segments, id);
      if (found == snapshot.segments.end()) return std::nullopt;
      located.push_back({&as_table_segment(**found)});
      cursor.emplace(located.back().segment->ids());
    }
    cursor->skip_to(id);
    const auto row = static_cast<uint32_t>(cursor->position());
    if (cursor->first() != id || located.back().segment->is_deleted(row)) return std::nullopt;
    located.back().rows.push_back(row);
    located.back().request_positions.push_back(position);
  }
  return located;
}

}  // namespace

TableVersion::TableVersion(StoredColumnsPtr columns, RowId first_row_id, bool is_temporary)
    : columns_(std::move(columns)),
      closed_(std::make_shared<TableSegments>()),
      next_row_id_(first_row_id),
      sketches_(std::make_shared<TableSketches>()),
      is_temporary_(is_temporary) {}

TableSegments TableVersion::segments() const {
  TableSegments segments = *closed_;
  if (growing_) segments.push_back(growing_);
  return segments;
}

void TableVersion::close_tail() {
  if (!growing_) return;
  closed_ = std::make_shared<TableSegments>(segments());
  growing_ = nullptr;
}

void TableVersion::set_columns(StoredColumnsPtr columns) {
  if (*columns == *columns_) return;
  columns_ = std::move(columns);
  auto mapped = std::make_shared<TableSegments>(segments());
  for (TableSegmentPtr& segment : *mapped) segment = segment->with_columns(columns_);
  closed_ = std::move(mapped);
  growing_ = nullptr;
}

// Chunks grow with the table, so that a small table takes little memory.
uint32_t TableVersion::next_chunk_capacity(uint32_t row_count) const {
  return std::clamp<uint64_t>(row_count + 4 * live_rows_, min_tail_chunk_rows, max_tail_chunk_rows);
}

void TableVersion::append_rows(const Batch& rows, MemoryPool* pool) {
  for (uint32_t done = 0; done < rows.size;) {
    const uint32_t room = growing_ ? growing_->tail()->room() : 0;
    const uint32_t capacity = room > 0 ? room : next_chunk_capacity(rows.size - done);
    const uint32_t count = std::min(capacity, rows.size - done);
    const Batch piece = count == rows.size ? rows : rows.slice(done, count);
    if (room > 0) {
      growing_ = growing_->with_rows_appended(piece);
    } else {
      close_tail();
      growing_ = std::make_shared<TableSegment>(TailRows::create(columns_, piece, capacity, pool),
                                                RowIdSet::range(next_row_id_, count), columns_);
    }
    done += count;
    live_rows_ += count;
    next_row_id_ += count;
  }
}

void TableVersion::append_block(const TableSegmentPtr& segment) {
  ASOFDB_CHECK(segment->ids().first() >= next_row_id_);
  close_tail();
  // A list that no other version shares can grow in place, as it does during a load.
  auto list = closed_.use_count() == 1 ? std::const_pointer_cast<TableSegments>(closed_)
                                       : std::make_shared<TableSegments>(*closed_);
  list->push_back(segment);
  closed_ = std::move(list);
  live_rows_ += segment->live_count();
  next_row_id_ = segment->ids().end();
}

void TableVersion::skip_to_row_id(RowId id) {
  ASOFDB_CHECK(id >= next_row_id_);
  if (id > next_row_id_) close_tail();
  next_row_id_ = id;
}

uint64_t TableVersion::delete_rows(const RowIdSet& ids) {
  const uint64_t live_before = live_rows_;
  RowIdSet::Cursor doomed(ids);
  const auto delete_from = [&](TableSegmentPtr& segment) {
    doomed.skip_to(segment->ids().first());
    if (doomed.done() || doomed.first() >= segment->ids().end()) return;
    live_rows_ -= segment->live_count();
    segment = segment->with_rows_deleted(doomed);
    live_rows_ += segment->live_count();
    if (segment->live_count() == 0) segment = nullptr;
  };
  if (!ids.empty() && !closed_->empty() && ids.first() < closed_->back()->ids().end()) {
    auto list = std::make_shared<TableSegments>(*closed_);
    for (auto at = segment_from(*list, ids.first()); at != list->end() && !doomed.done(); ++at) {
      delete_from(*at);
    }
    std::erase(*list, nullptr);
    closed_ = std::move(list);
  }
  if (growing_) delete_from(growing_);
  return live_before - live_rows_;
}

void TableVersion::replace(const TableSegments& originals, const TableSegments& rewritten) {
  const auto begin = segment_from(*closed_, originals.front()->ids().first());
  const auto end = segment_from(*closed_, originals.back()->ids().end());
  std::vector<RowIdSet> deleted_since;
  auto current = begin;
  for (const TableSegmentPtr& original : originals) {
    if (current == end || (*current)->ids().first() != original->ids().first()) {
      deleted_since.push_back(original->ids());
      continue;
    }
    if ((*current)->live_count() != original->live_count()) {
      deleted_since.push_back((*current)->deleted_ids());
    }
    live_rows_ -= (*current++)->live_count();
  }
  ASOFDB_CHECK(current == end);
  auto list = std::make_shared<TableSegments>(closed_->begin(), begin);
  for (const TableSegmentPtr& segment : rewritten) {
    list->push_back(segment->with_columns(columns_));
    live_rows_ += segment->live_count();
  }
  list->insert(list->end(), end, closed_->end());
  closed_ = std::move(list);
  for (const RowIdSet& ids : deleted_since) delete_rows(ids);
}

TableSnapshot make_snapshot(const TableVersion* committed, const TableVersion* uncommitted) {
  TableSnapshot snapshot;
  const StoredColumns& columns = *(uncommitted ? uncommitted : committed)->columns();
  snapshot.distinct_counts.resize(columns.size());
  for (const TableVersion* version : {committed, uncommitted}) {
    if (!version) continue;
    for (TableSegmentPtr& segment : version->segments()) {
      snapshot.segments.push_back(std::move(segment));
    }
    snapshot.live_rows += version->live_rows();
    for (size_t i = 0; i < columns.size(); ++i) {
      double& count = snapshot.distinct_counts[i];
      count = std::max(count, version->sketches().estimate(columns[i].id));
    }
  }
  // Uncommitted rows in the tail are in no sketch yet, and are taken to be distinct.
  const auto rows = static_cast<double>(snapshot.live_rows);
  const bool is_unsketched = !committed || committed->live_rows() == 0;
  for (double& count : snapshot.distinct_counts) {
    count = count == 0 && is_unsketched ? rows : std::min(std::max(count, 1.0), rows);
  }
  return snapshot;
}

bool has_live_rows(const TableSnapshot& snapshot, std::span<const RowId> ids) {
  return locate_rows(snapshot, ids).has_value();
}

Task<Batch> fetch_rows(const TableSnapshot& snapshot, std::span<const RowId> ids,
                       std::span<const size_t> columns) {
  const auto located = locate_rows(snapshot, ids);
  ASOFDB_CHECK(located && !ids.empty());
  Batch batch{{}, static_cast<uint32_t>(ids.size())};
  for (const size_t column : columns) {
    std::optional<VectorBuilder> builder;
    for (const LocatedRows& part : *located) {
      const Vector values = (co_await part.segment->load(column))->gather(part.rows);
      if (!builder) builder.emplace(values.type(), batch.size);
      builder->scatter(values, part.request_positions);
    }
    batch.columns.push_back(builder->finish());
  }
  co_return batch;
}

}  // namespace asofdb
