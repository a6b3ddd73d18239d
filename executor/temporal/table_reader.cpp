#include "executor/temporal/table_reader.h"

#include <algorithm>

#include "common/types/comparable.h"
#include "common/vector/vector_builder.h"

namespace asofdb {

TableReader::TableReader(TableSide& side)
    : side_(side),
      selector_(side.filters_, side.join_.query.functions),
      match_(side.columns_.match_exprs(), ids_of(side.match_columns_), side.join_.query.functions),
      payload_(side.columns_.payload, ids_of(side.payload_columns_), side.join_.query.functions),
      encoder_(side.columns_, side.join_.keys),
      pieces_(side.join_.memory()),
      merger_(pieces_, side.join_) {
  ColumnList payload;
  for (const ExprPtr& expr : side.columns_.payload) {
    if (!expr->is(ExprKind::Column)) return;
    payload.push_back(expr->column);
  }
  payload_positions_ = positions_of(payload, ids_of(side.payload_columns_));
}

Task<void> TableReader::end_spans(SliceRows& rows) {
  if (!side_.has_ties_in_order()) co_return co_await merger_.merge(rows, false);
  merger_.leave_unmerged(rows);
}

Task<void> TableReader::read(size_t slice, SliceRows& rows) {
  clear(rows);
  const OrdinalRange times = side_.slices_->range(slice);
  for (const TimedSegment* timed : side_.segments_of_slice_[slice]) {
    co_await append(*timed, co_await timed->find_core_rows(times), times, {}, rows);
  }
  co_await merger_.merge(rows, false);
}

void TableReader::clear(SliceRows& rows) {
  rows.clear();
  pieces_.clear();
}

// The segment's rows stay in their stored order.
Task<void> TableReader::append(const TimedSegment& timed, RowSpan core_rows, OrdinalRange times,
                               std::span<const ColumnTest> also, SliceRows& rows) {
  side_.join_.query.cancellation.check();
  std::vector<uint32_t> outliers;
  for (const Outlier& outlier : timed.outliers_within(times)) outliers.push_back(outlier.row);
  std::ranges::sort(outliers);
  const auto inner = std::ranges::lower_bound(outliers, core_rows.begin);
  const auto later = std::ranges::lower_bound(outliers, core_rows.end);
  const uint32_t old_size = rows.size();
  if (inner != outliers.begin()) {
    co_await append_outliers(timed, {outliers.begin(), inner}, also, rows);
  }
  if (!core_rows.empty()) {
    co_await append_core(timed, core_rows, times, also, timed.is_sorted() && inner == later, rows);
  }
  if (later != outliers.end()) co_await append_outliers(timed, {later, outliers.end()}, also, rows);
  if (core_rows.empty() && outliers.empty()) co_return;
  co_await finish_segment(timed, old_size, rows);
}

Task<void> TableReader::append_span(const TimedSegment& timed, RowSpan span, OrdinalRange times,
                                    SliceRows& rows) {
  side_.join_.query.cancellation.check();
  const uint32_t old_size = rows.size();
  co_await append_core(timed, span, times, {}, false, rows);
  co_await finish_segment(timed, old_size, rows);
}

Task<void> TableReader::finish_segment(const TimedSegment& timed, uint32_t old_size,
                                       const SliceRows& rows) {
  side_.count_read(timed.segment, rows.size() - old_size);
  if (rows.size() == old_size) co_return;
  rows.check_size();
  pieces_.sources().back().payload = co_await load_columns(timed.segment, side_.payload_columns_);
}

Task<void> TableReader::append_core(const TimedSegment& timed, RowSpan core_rows,
                                    OrdinalRange times, std::span<const ColumnTest> also,
                                    bool is_sorted, SliceRows& rows) {
  std::vector<ColumnTest> tests(also.begin(), also.end());
  if (!times.contains(timed.core) && !timed.is_searchable_for(times)) {
    if (auto test = side_.test_for_times(timed, times)) tests.push_back(std::move(*test));
  }
  if (!co_await selector_.start(timed.segment, core_rows.begin, core_rows.end, tests)) co_return;
  const auto columns = co_await load_columns(timed.segment, side_.match_columns_);
  while (auto selection = selector_.next(side_.join_.query.batch_rows())) {
    if (selection->count == 0) continue;
    const uint32_t first = rows.size();
    encoder_.append(match_.evaluate(read_match_columns(columns, *selection, rows)),
                    timed.core.first, rows);
    const RowSpan stored{(*selection)[0], (*selection)[selection->count - 1] + 1};
    if (!timed.is_surely_within(stored, rows.times[first], rows.times.back(), times)) {
      selection = keep_within(*selection, times, rows);
    }
    if (selection->count > 0) pieces_.add(timed, *selection, is_sorted);
  }
}

// Times that are their own ordinals are decoded straight to the end of `rows`.
Batch TableReader::read_match_columns(std::span<const ColumnDataPtr> columns, Selection selection,
                                      SliceRows& rows) const {
  const TimeColumn& time = side_.time();
  const bool is_in_place =
      selection.rows == nullptr && !time.is_computed() && is_own_comparable(time.stored_type());
  Ordinal* const end = rows.times.extend(selection.count);
  rows.times.resize(rows.times.size() - selection.count);
  Batch batch{{}, selection.count};
  batch.columns.reserve(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    const bool is_read = is_in_place && side_.match_columns_[i].id == time.id() &&
                         columns[i]->try_read_into(selection.begin, selection.count, end);
    batch.columns.push_back(
        is_read ? Vector::flat(time.stored_type(), selection.count, end, nullptr, nullptr)
                : read_selection(*columns[i], selection));
  }
  return batch;
}

Task<void> TableReader::append_outliers(const TimedSegment& timed, std::vector<uint32_t> outliers,
                                        std::span<const ColumnTest> also, SliceRows& rows) {
  co_await keep_matching(timed.segment, also, outliers);
  co_await keep_matching(timed.segment, side_.filters_.stored, outliers);
  if (!outliers.empty()) co_await selector_.keep_passing(timed.segment, outliers);
  if (outliers.empty()) co_return;
  static_assert(max_outliers <= max_batch_rows);
  const Selection selection{0, static_cast<uint32_t>(outliers.size()), outliers.data()};
  const auto columns = co_await load_columns(timed.segment, side_.match_columns_);
  encoder_.append(match_.evaluate(read_selection(columns, selection)), timed.core.first, rows);
  pieces_.add(timed, selection, false);
}

// Drops those of the rows just added that have other times, and returns the rest.
Selection TableReader::keep_within(Selection selection, OrdinalRange times, SliceRows& rows) {
  const uint32_t first = rows.size() - selection.count;
  Ordinal* added_times = rows.times.data() + first;
  KeyId* added_keys = rows.keys.empty() ? nullptr : rows.keys.data() + first;
  scratch_rows_.resize(selection.count);
  uint32_t* listed = scratch_rows_.data();
  uint32_t kept = 0;
  for (uint32_t i = 0; i < selection.count; ++i) {
    const Ordinal time = added_times[i];
    listed[kept] = selection[i];
    added_times[kept] = time;
    if (added_keys != nullptr) added_keys[kept] = added_keys[i];
    kept += static_cast<uint32_t>(time >= times.first) & static_cast<uint32_t>(time <= times.last);
  }
  rows.times.resize(first + kept);
  if (added_keys != nullptr) rows.keys.resize(first + kept);
  if (kept > 0 && listed[kept - 1] - listed[0] == kept - 1) return {listed[0], kept};
  return {0, kept, listed};
}

Batch TableReader::payload(size_t piece, Selection rows) {
  return merger_.order().empty() ? payload_in(pieces_.pieces()[piece], rows) : payload_at(rows);
}

void TableReader::copy_payload(size_t index, Selection rows, std::span<VectorBuilder> out,
                               uint32_t begin) {
  if (!merger_.order().empty() || payload_positions_.empty()) {
    return SideReader::copy_payload(index, rows, out, begin);
  }
  const SlicePieces::Piece& piece = pieces_.pieces()[index];
  const Selection stored = pieces_.stored_rows(piece, rows);
  for (size_t i = 0; i < out.size(); ++i) {
    const ColumnData& column = *pieces_.sources()[piece.source].payload[payload_positions_[i]];
    void* slots = out[i].values<std::byte>() + begin * out[i].type().width();
    if (stored.rows == nullptr && column.try_read_into(stored.begin, stored.count, slots)) continue;
    out[i].copy(read_selection(column, stored), begin);
  }
}

Batch TableReader::payload_in(const SlicePieces::Piece& piece, Selection rows) {
  const auto& columns = pieces_.sources()[piece.source].payload;
  return {payload_.evaluate(read_selection(columns, pieces_.stored_rows(piece, rows))), rows.count};
}

Rows TableReader::slice_positions(Selection rows) {
  const Rows order = merger_.order();
  scratch_rows_.resize(rows.count);
  for (uint32_t i = 0; i < rows.count; ++i) {
    scratch_rows_[i] = order.empty() ? rows[i] : order[rows[i]];
  }
  return scratch_rows_;
}

Batch TableReader::payload_at(Selection rows) {
  const SlicePieces::Piece& piece = pieces_.piece_at(rows.begin);
  if (merger_.order().empty() && rows.rows == nullptr &&
      rows.begin + rows.count <= piece.positions.end) {
    return payload_in(piece, {rows.begin - piece.positions.begin, rows.count});
  }
  Batch inputs{{}, rows.count};
  std::vector<VectorBuilder> merged;
  const auto add = [&](const SlicePieces::Source& source, Rows stored, Rows indexes) {
    for (size_t column = 0; column < source.payload.size(); ++column) {
      Vector values = source.payload[column]->gather(stored);
      if (stored.size() == rows.count) {
        inputs.columns.push_back(std::move(values));
        continue;
      }
      if (merged.size() == column) merged.emplace_back(values.type(), rows.count);
      merged[column].scatter(values, indexes);
    }
  };
  pieces_.for_each_source(slice_positions(rows), add);
  for (VectorBuilder& column : merged) inputs.columns.push_back(column.finish());
  return {payload_.evaluate(inputs), rows.count};
}

Task<Vector> TableReader::ids_at(Selection rows) {
  co_await pieces_.load_ids();
  co_return pieces_.ids_at(slice_positions(rows));
}

}  // namespace asofdb
