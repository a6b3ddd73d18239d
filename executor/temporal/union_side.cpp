#include "executor/temporal/union_side.h"

#include <algorithm>

namespace asofdb {

class UnionSide::Reader final : public SideReader {
 public:
  explicit Reader(UnionSide& side) : branch_rows_(side.join_.memory()) {
    for (const auto& branch : side.branches_) readers_.push_back(branch->open());
  }

  Task<void> read(size_t slice, SliceRows& rows) override {
    rows.clear();
    pieces_.clear();
    for (const auto& reader : readers_) {
      const uint32_t first = rows.size();
      SliceRows& read = first == 0 ? rows : branch_rows_;
      co_await reader->read(slice, read);
      for (size_t piece = 0; piece < read.piece_ends.size(); ++piece) {
        pieces_.push_back({reader.get(), piece});
      }
      if (first > 0 && read.size() > 0) append_branch(rows);
    }
  }

  Batch payload(size_t piece, Selection rows) override {
    return pieces_[piece].reader->payload(pieces_[piece].number, rows);
  }

 private:
  struct Piece {
    SideReader* reader;
    size_t number;
  };

  void append_branch(SliceRows& rows) const {
    rows.is_known_sorted = rows.is_known_sorted && branch_rows_.is_known_sorted &&
                           rows.times.back() <= branch_rows_.times[0];
    for (const uint32_t end : branch_rows_.piece_ends) rows.piece_ends.push_back(rows.size() + end);
    rows.times.append(branch_rows_.times);
    rows.keys.append(branch_rows_.keys);
    rows.end_piece();
  }

  std::vector<std::unique_ptr<SideReader>> readers_;
  SliceRows branch_rows_;
  std::vector<Piece> pieces_;
};

void UnionSide::add_samples(std::vector<TimeSample>& samples) const {
  for (const auto& branch : branches_) branch->add_samples(samples);
}

OrdinalRange UnionSide::time_range() const {
  OrdinalRange range;
  for (const auto& branch : branches_) range.include(branch->time_range());
  return range;
}

bool UnionSide::needs_sort() const {
  return std::ranges::any_of(branches_, [](const auto& branch) { return branch->needs_sort(); });
}

Task<void> UnionSide::divide(const TimeSlices& slices, SliceOrder slice_order) {
  for (const auto& branch : branches_) co_await branch->divide(slices, slice_order);
}

std::unique_ptr<SideReader> UnionSide::open() {
  return std::make_unique<Reader>(*this);
}

}  // namespace asofdb
