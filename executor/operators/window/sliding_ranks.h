#pragma once

#include <array>
#include <bit>
#include <span>
#include <utility>
#include <vector>

#include "common/vector/vector_builder.h"
#include "executor/operators/window/frames.h"
#include "executor/operators/window/nth_set_bit.h"

namespace asofdb {

// The values of a moving frame, in order. All that may enter it are sorted beforehand, so the frame
// is a bitmap over their ranks. A row that enters or leaves, and a look-up, take logarithmic time,
// and constant time where the answer lies near the last.
class SlidingRanks {
 public:
  // `values` are flat floats or intervals, at the places from `first` on. NULLs are in no frame.
  SlidingRanks(const Vector& values, uint32_t first, MemoryPool& pool);

  // To frame `index` of these, as FrameFinder gives them.
  [[gnu::always_inline]] void move_to(std::span<const PlaceRanges> parts, uint32_t index) {
    for (size_t part = 0; part < parts.size(); ++part) {
      move_edge(edges_[2 * part], parts[part].begin[index] - first_);
      move_edge(edges_[2 * part + 1], parts[part].end[index] - first_);
    }
  }

  uint32_t size() const { return size_; }

  // The row of `values` that has `rank` lesser ones in the frame.
  uint32_t row_at(uint32_t rank) { return sorted_rows_[bit_at(rank)]; }

  // The rows at `rank` and at the rank after it, for little more than the cost of one.
  [[gnu::always_inline]] std::pair<uint32_t, uint32_t> rows_from(uint32_t rank) {
    const size_t bit = bit_at(rank);
    const uint64_t above = words_[word_] >> bit % 64 >> 1;
    const size_t next = above != 0 ? bit + 1 + std::countr_zero(above) : bit_at(rank + 1);
    return {sorted_rows_[bit], sorted_rows_[next]};
  }

 private:
  static constexpr int fanout_bits = 6;

  uint32_t count_in(size_t word) const { return std::popcount(words_[word]); }
  void find_word(uint32_t rank);

  [[gnu::always_inline]] size_t bit_at(uint32_t rank) {
    if (rank - below_word_ >= count_in(word_)) find_word(rank);
    return word_ * 64 + nth_set_bit(words_[word_], rank - below_word_);
  }

  // Moves one edge of the frame, toggling the bit of each row that it passes. A row is in the frame
  // if an odd number of edges lie past it.
  void move_edge(uint32_t& edge, uint32_t row) {
    const uint32_t end = std::max(edge, row);
    for (uint32_t passed = std::min(edge, row); passed < end; ++passed)
      toggle(rank_of_row_[passed]);
    edge = row;
  }

  void toggle(uint32_t rank) {
    if (rank == null_row) return;
    size_t node = rank / 64;
    const uint32_t change = 1 - 2 * (words_[node] >> rank % 64 & 1);
    words_[node] ^= uint64_t{1} << rank % 64;
    size_ += change;
    below_word_ += node < word_ ? change : 0;
    for (const PodArray<uint32_t>& counts : levels_) counts[node >>= fanout_bits] += change;
  }

  uint32_t first_;
  PodArray<uint32_t> sorted_rows_;
  PodArray<uint32_t> rank_of_row_;
  PodArray<uint64_t> words_;
  // A tree of the number of set bits under each node, from the words' parents up.
  std::vector<PodArray<uint32_t>> levels_;
  std::array<uint32_t, 6> edges_{};
  uint32_t size_ = 0;
  // The word of the last look-up, and the set bits before it.
  size_t word_ = 0;
  uint32_t below_word_ = 0;
};

}  // namespace asofdb
