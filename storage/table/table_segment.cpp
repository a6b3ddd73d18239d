#include "storage/table/table_segment.h"

#include <algorithm>

#include "common/vector/vector_builder.h"
#include "storage/encoding/vector_column.h"

namespace asofdb {
namespace {

Vector missing_values(const StoredColumn& column, uint32_t row_count) {
  const bool is_null = column.missing_value.is_null();
  return Vector::constant(is_null ? Value::null(column.type) : column.missing_value, row_count);
}

}  // namespace

TableSegment::TableSegment(std::shared_ptr<const RowSource> source, RowIdSet ids,
                           StoredColumnsPtr columns)
    : source_(std::move(source)), ids_(std::move(ids)) {
  ASOFDB_CHECK(row_count() > 0 && row_count() <= max_block_rows && ids_.size() == row_count());
  map_columns(std::move(columns));
}

void TableSegment::map_columns(StoredColumnsPtr columns) {
  columns_ = std::move(columns);
  mapping_ = nullptr;
  const StoredColumns& stored = *source_->columns();
  if (&stored == columns_.get() || stored == *columns_) return;
  auto mapping = std::make_shared<std::vector<MappedColumn>>();
  for (const StoredColumn& column : *columns_) {
    const auto found = std::ranges::lower_bound(stored, column.id, {}, &StoredColumn::id);
    if (found != stored.end() && found->id == column.id) {
      if (found->type != column.type) {
        throw SqlError(SqlState::DataCorrupted, "stored column {} has changed its type", column.id);
      }
      mapping->push_back({static_cast<size_t>(found - stored.begin())});
    } else {
      const Vector constant = missing_values(column, row_count());
      mapping->push_back({std::nullopt, wrap_vector(constant), compute_stats(constant)});
    }
  }
  mapping_ = std::move(mapping);
}

std::optional<size_t> TableSegment::source_column(size_t column) const {
  return mapping_ ? (*mapping_)[column].source_column : column;
}

const ColumnStats& TableSegment::stats(size_t column) const {
  const auto stored = source_column(column);
  return stored ? source_->stats(*stored) : (*mapping_)[column].stats;
}

std::shared_ptr<const ColumnData> TableSegment::cached(size_t column) const {
  const auto stored = source_column(column);
  return stored ? source_->cached(*stored) : (*mapping_)[column].constant;
}

std::shared_ptr<const ColumnData> TableSegment::read(size_t column) const {
  const auto stored = source_column(column);
  return stored ? source_->read(*stored) : (*mapping_)[column].constant;
}

Task<std::shared_ptr<const ColumnData>> TableSegment::load(size_t column) const {
  const auto stored = source_column(column);
  if (!stored) co_return (*mapping_)[column].constant;
  co_return co_await source_->load(*stored);
}

Batch TableSegment::tail_batch() const {
  const TailRows& rows = *tail();
  Batch batch{{}, row_count()};
  batch.columns.reserve(columns_->size());
  for (size_t column = 0; column < columns_->size(); ++column) {
    const auto stored = source_column(column);
    batch.columns.push_back(stored ? rows.values(*stored)
                                   : missing_values((*columns_)[column], row_count()));
  }
  return batch;
}

Vector TableSegment::row_ids(Rows rows) const {
  VectorBuilder builder(TypeId::Int8, rows.size());
  auto* ids = builder.values<RowId>();
  if (ids_.end() - ids_.first() == ids_.size()) {
    for (size_t i = 0; i < rows.size(); ++i) ids[i] = ids_.first() + rows[i];
    return builder.finish();
  }
  RowIdSet::Cursor cursor(ids_);
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] < cursor.position()) cursor = RowIdSet::Cursor(ids_);
    cursor.skip_to_position(rows[i]);
    ids[i] = cursor.first();
  }
  return builder.finish();
}

RowIdSet TableSegment::deleted_ids() const {
  RowIdSet ids;
  if (!deleted_) return ids;
  std::vector<uint32_t> rows(row_count());
  rows.resize(bits::to_indexes(deleted_->data(), row_count(), 0, rows.data()));
  RowIdSet::Cursor cursor(ids_);
  for (const uint32_t row : rows) {
    cursor.skip_to_position(row);
    ids.add(cursor.first());
  }
  return ids;
}

std::vector<uint32_t> TableSegment::live_rows() const {
  std::vector<uint32_t> rows;
  rows.reserve(live_count());
  for (uint32_t row = 0, count = row_count(); row < count; ++row) {
    if (!is_deleted(row)) rows.push_back(row);
  }
  return rows;
}

TableSegmentPtr TableSegment::with_columns(StoredColumnsPtr columns) const {
  auto segment = std::make_shared<TableSegment>(*this);
  segment->map_columns(std::move(columns));
  return segment;
}

TableSegmentPtr TableSegment::with_ids_shifted(uint64_t offset) const {
  auto segment = std::make_shared<TableSegment>(*this);
  segment->ids_ = ids_.shifted(offset);
  return segment;
}

TableSegmentPtr TableSegment::with_rows_appended(const Batch& rows) const {
  ASOFDB_CHECK(!mapping_);
  auto segment = std::make_shared<TableSegment>(*this);
  segment->source_ = tail()->extended(rows);
  segment->ids_.add(ids_.end(), rows.size);
  return segment;
}

TableSegmentPtr TableSegment::with_rows_deleted(RowIdSet::Cursor& doomed) const {
  // A tail chunk's bitmap also serves for the rows appended later.
  const size_t word_count = bits::word_count(tail() ? max_tail_chunk_rows : row_count());
  auto words = deleted_ ? std::make_shared<std::vector<uint64_t>>(*deleted_)
                        : std::make_shared<std::vector<uint64_t>>(word_count);
  for (RowIdSet::Cursor own(ids_); !own.done() && !doomed.done();) {
    if (own.first() != doomed.first()) {
      doomed.skip_to(own.first());
      own.skip_to(doomed.first());
      continue;
    }
    const uint64_t count = std::min(own.count(), doomed.count());
    for (uint64_t i = 0; i < count; ++i) bits::set(words->data(), own.position() + i);
    const RowId end = own.first() + count;
    own.skip_to(end);
    doomed.skip_to(end);
  }
  auto segment = std::make_shared<TableSegment>(*this);
  segment->deleted_count_ = bits::count(words->data(), row_count());
  if (segment->deleted_count_ > 0) segment->deleted_ = std::move(words);
  return segment;
}

}  // namespace asofdb
