#include "executor/temporal/slice_pieces.h"

#include <algorithm>

#include "common/vector/vector_builder.h"

namespace asofdb {

void SlicePieces::clear() {
  sources_.clear();
  pieces_.clear();
  listed_rows_.clear();
  has_ties_in_order_ = true;
}

// Consecutive rows are read much faster than listed ones, so a gap such as a deleted row lists only
// its own batch.
void SlicePieces::add(const TimedSegment& timed, Selection rows, bool is_sorted) {
  constexpr uint32_t rows_worth_a_piece = 256;
  const TimedSegment* previous = sources_.empty() ? nullptr : sources_.back().timed;
  if (previous != &timed) {
    has_ties_in_order_ &= continues_written_order(previous, timed);
    sources_.push_back({&timed});
  }
  Piece* last =
      previous == &timed && pieces_.back().is_sorted == is_sorted ? &pieces_.back() : nullptr;
  const bool follows_on = last != nullptr && !last->is_listed && rows.rows == nullptr &&
                          last->first + last->positions.size() == rows.begin;
  const bool is_listed =
      rows.rows != nullptr || (!follows_on && last != nullptr && rows.count < rows_worth_a_piece);
  if (follows_on || (is_listed && last != nullptr && last->is_listed)) {
    last->positions.end += rows.count;
  } else {
    const uint32_t position = pieces_.empty() ? 0 : pieces_.back().positions.end;
    pieces_.push_back({static_cast<uint32_t>(sources_.size() - 1),
                       {position, position + rows.count},
                       is_listed ? static_cast<uint32_t>(listed_rows_.size()) : rows.begin,
                       is_listed,
                       is_sorted});
  }
  if (!is_listed) return;
  uint32_t* listed = listed_rows_.extend(rows.count);
  for (uint32_t i = 0; i < rows.count; ++i) listed[i] = rows[i];
}

void SlicePieces::rearrange(std::span<const RowSpan> stretches) {
  std::vector<Piece> cut;
  uint32_t position = 0;
  for (RowSpan stretch : stretches) {
    for (const Piece* piece = &piece_at(stretch.begin); !stretch.empty(); ++piece) {
      const uint32_t count = std::min(stretch.end, piece->positions.end) - stretch.begin;
      cut.push_back({piece->source,
                     {position, position + count},
                     piece->first + stretch.begin - piece->positions.begin,
                     piece->is_listed,
                     true});
      position += count;
      stretch.begin += count;
    }
  }
  pieces_ = std::move(cut);
}

const SlicePieces::Piece& SlicePieces::piece_at(uint32_t position) const {
  return *std::ranges::upper_bound(pieces_, position, {},
                                   [](const Piece& piece) { return piece.positions.end; });
}

Selection SlicePieces::stored_rows(const Piece& piece, Selection rows) {
  if (rows.rows != nullptr) {
    stored_rows_.resize(rows.count);
    for (uint32_t i = 0; i < rows.count; ++i) stored_rows_[i] = row_in(piece, rows.rows[i]);
    return {0, rows.count, stored_rows_.data()};
  }
  if (piece.is_listed) return {0, rows.count, listed_rows_.data() + piece.first + rows.begin};
  return {piece.first + rows.begin, rows.count};
}

void SlicePieces::for_each_source(Rows positions, const Visitor& visit) {
  buckets_.resize(sources_.size());
  for (Bucket& bucket : buckets_) {
    bucket.rows.clear();
    bucket.indexes.clear();
  }
  const Piece* piece = pieces_.data();
  for (uint32_t i = 0; i < positions.size(); ++i) {
    if (positions[i] - piece->positions.begin >= piece->positions.size()) {
      piece = &piece_at(positions[i]);
    }
    Bucket& bucket = buckets_[piece->source];
    bucket.rows.push_back(row_in(*piece, positions[i] - piece->positions.begin));
    bucket.indexes.push_back(i);
  }
  for (size_t source = 0; source < sources_.size(); ++source) {
    const Bucket& bucket = buckets_[source];
    if (!bucket.rows.empty()) visit(sources_[source], bucket.rows, bucket.indexes);
  }
}

Task<void> SlicePieces::load_ids() {
  for (Source& source : sources_) {
    if (!source.ids) source.ids = co_await source.timed->segment.load(row_id_column);
  }
}

Vector SlicePieces::ids_at(Rows positions) {
  VectorBuilder ids(TypeId::Int8, positions.size());
  for_each_source(positions, [&](const Source& source, Rows rows, Rows indexes) {
    ids.scatter(source.ids->gather(rows), indexes);
  });
  return ids.finish();
}

int64_t SlicePieces::id_at(uint32_t position) const {
  const Piece& piece = piece_at(position);
  const uint32_t row = row_in(piece, position - piece.positions.begin);
  return sources_[piece.source].ids->read(row, 1).at<int64_t>(0);
}

}  // namespace asofdb
