#include "storage/part/segment.h"

#include "storage/encoding/vector_column.h"
#include "storage/part/chunk.h"
#include "storage/part/stored_part.h"

namespace asofdb {

Segment::Segment(const MarkedPart& part, FooterPtr footer, uint32_t block, StoredColumnsPtr columns)
    : part_(part.part),
      footer_(std::move(footer)),
      columns_(std::move(columns)),
      deleted_(part.marks.of(block)),
      block_(block),
      row_count_(footer_ ? footer_->at(block).row_count : part_->row_count()) {}

std::optional<size_t> Segment::position_in_part(uint32_t column) const {
  if (column == row_address_column) return std::nullopt;
  if (column < row_id_column && columns_ == part_->columns()) return column;
  return find_column(*part_->columns(), column_at(*columns_, column).id);
}

const ColumnExtent* Segment::extent(uint32_t column) const {
  const std::optional<size_t> position = position_in_part(column);
  return footer_ && position ? &(*footer_)[block_].columns[*position] : nullptr;
}

const ColumnStats* Segment::kept_stats(uint32_t column) const {
  const std::optional<size_t> position = position_in_part(column);
  if (!position || is_shifted(column)) return nullptr;
  if (!footer_) return &part_->stats_at(*position);
  if ((*part_->columns())[*position].id == row_id_column) return nullptr;
  return &(*footer_)[block_].columns[*position].stats;
}

ColumnStats Segment::stats(uint32_t column) const {
  if (const ColumnStats* kept = kept_stats(column)) return *kept;
  if (column == row_address_column) return consecutive_stats(address(), row_count_);
  if (const ColumnExtent* ids = extent(column)) {
    const ColumnStats own = committed_stats(ids->stats, part_->stored()->description().id_shift);
    return is_shifted(column) ? shifted_stats(own, id_shift()) : own;
  }
  if (is_shifted(column)) return part_->stats(column_at(*columns_, column));
  return column_at(*columns_, column).missing_stats(row_count_);
}

FilterOutcome Segment::test(uint32_t column, const ColumnFilter& filter) const {
  const ColumnStats* kept = kept_stats(column);
  return kept ? test_stats(filter, *kept, row_count_)
              : test_stats(filter, stats(column), row_count_);
}

ColumnDataPtr Segment::as_seen(uint32_t column, ColumnDataPtr stored) const {
  if (stored && is_shifted(column)) return shifted_column(std::move(stored), id_shift());
  return stored;
}

ColumnDataPtr Segment::cached(uint32_t column) const {
  if (const std::optional<size_t> position = position_in_part(column)) {
    return as_seen(column, footer_ ? part_->stored()->cached_column(*footer_, block_, *position)
                                   : part_->chunk()->column_at(*position));
  }
  if (column == row_address_column) return consecutive_column(address());
  return wrap_vector(column_at(*columns_, column).missing_values(row_count_));
}

Task<ColumnDataPtr> Segment::load(uint32_t column, MemoryPool* own_memory) const {
  ColumnDataPtr data = cached(column);
  if (data) co_return data;
  const StoredPart& stored = *part_->stored();
  co_await run_blocking(stored.file()->owner().scheduler(), [&] {
    data = stored.read_column(*footer_, block_, *position_in_part(column), own_memory);
  });
  co_return as_seen(column, std::move(data));
}

Task<FooterPtr> load_footer(const Part& part) {
  const StoredPart* stored = part.stored();
  FooterPtr footer = stored ? stored->cached_footer() : nullptr;
  if (!stored || footer) co_return footer;
  co_await run_blocking(stored->file()->owner().scheduler(),
                        [&] { footer = stored->read_footer(); });
  co_return footer;
}

}  // namespace asofdb
