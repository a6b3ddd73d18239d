#pragma once

#include <vector>

#include "executor/operators/asof/join_shape.h"
#include "executor/temporal/minimum_tree.h"

namespace asofdb {

// The right rows of one slice by key, and within a key in the order in which one search meets them.
// Immutable.
class SliceHistory {
 public:
  struct Range {
    uint32_t begin = 0;
    uint32_t end = 0;
  };

  // `rows` is what the reader last read, and is spoilt.
  SliceHistory(SideReader& reader, SliceRows& rows, Search search, const JoinShape& shape,
               const JoinContext& join);

  // Those that have rows, ascending.
  std::span<const KeyId> keys() const { return keys_; }
  // The positions of the rows of keys()[index].
  Range rows_of(size_t index) const { return {key_starts_[index], key_starts_[index + 1]}; }

  // These are by position. Times are oriented along the search, and the right operands of the
  // shape's bounds so that lower ones pass.
  const Ordinal* times() const { return times_.data(); }
  const MinimumTree& bounded_values(size_t bound) const { return bounded_values_[bound]; }
  uint32_t payload_row(uint32_t position) const { return rows_[position]; }

  const Batch& payload() const { return payload_; }
  size_t byte_size() const;

 private:
  void arrange(SliceRows& rows, Search search, MemoryPool& memory);
  void order_ties(Search search, const JoinShape& shape);
  void index_bound(const JoinShape::Bound& bound, MemoryPool& memory);

  PodArray<KeyId> keys_;
  PodArray<uint32_t> key_starts_;
  PodArray<Ordinal> times_;
  PodArray<uint32_t> rows_;
  std::vector<MinimumTree> bounded_values_;
  Batch payload_;
};

}  // namespace asofdb
