#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "executor/temporal/timed_segment.h"

namespace asofdb {

// Where the rows of a slice are stored. A *position* numbers the slice's rows, and a *piece* is
// consecutive positions that are ascending rows of one segment.
class SlicePieces {
 public:
  struct Source {
    const TimedSegment* timed;
    std::vector<ColumnDataPtr> payload;
    ColumnDataPtr ids;  // null until ties call for them
  };

  struct Piece {
    uint32_t source;
    RowSpan positions;
    // The first row, or if `is_listed` where the rows start in the list.
    uint32_t first;
    bool is_listed;
    bool is_sorted;  // by time
  };

  using Visitor = std::function<void(const Source& source, Rows rows, Rows indexes)>;

  explicit SlicePieces(MemoryPool& memory) : listed_rows_(&memory) {}

  void clear();
  // Gives the next positions to these rows. The segment must last until `clear`.
  void add(const TimedSegment& timed, Selection rows, bool is_sorted);
  // Renumbers the positions, so that these spans, which cover them all, follow one another.
  void rearrange(std::span<const RowSpan> stretches);

  std::span<Source> sources() { return sources_; }
  const std::vector<Piece>& pieces() const { return pieces_; }
  const Piece& piece_at(uint32_t position) const;
  // Whether rows with equal times are known to be in written order.
  bool has_ties_in_order() const { return has_ties_in_order_; }

  // The stored rows for some that are numbered within a piece. Valid until the next call.
  Selection stored_rows(const Piece& piece, Selection rows);
  // Calls `visit` for each source with its rows at `positions`, and their indexes there.
  void for_each_source(Rows positions, const Visitor& visit);

  Task<void> load_ids();
  // These need `load_ids`.
  Vector ids_at(Rows positions);
  int64_t id_at(uint32_t position) const;

 private:
  struct Bucket {
    std::vector<uint32_t> rows;
    std::vector<uint32_t> indexes;
  };

  uint32_t row_in(const Piece& piece, uint32_t offset) const {
    return piece.is_listed ? listed_rows_[piece.first + offset] : piece.first + offset;
  }

  std::vector<Source> sources_;
  std::vector<Piece> pieces_;
  PodArray<uint32_t> listed_rows_;
  bool has_ties_in_order_ = true;
  std::vector<uint32_t> stored_rows_;
  std::vector<Bucket> buckets_;
};

}  // namespace asofdb
