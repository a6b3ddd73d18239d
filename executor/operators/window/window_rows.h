#pragma once

#include <optional>
#include <vector>

#include "executor/operators/sort/sorted_batch.h"

// A place is a row's position in the window's order.
namespace asofdb {

// A function's argument: a column of the rows, or a constant, which is not stored with them.
struct Operand {
  Operand(const ExprPtr& expr, InputColumns& columns, const FunctionContext& functions);

  Vector read(const SortedBatch& rows, uint32_t first, uint32_t count) const {
    return constant ? Vector::constant(*constant, count) : rows.read(position, first, count);
  }

  std::optional<Value> constant;
  uint32_t position = 0;
};

// The partition and peer group of each of some consecutive places.
struct PlaceContext {
  uint32_t first = 0;
  uint32_t count = 0;
  PodArray<uint32_t> partition_begin;
  PodArray<uint32_t> partition_end;
  // These two number peer groups, and are filled only if those were found.
  PodArray<uint32_t> peer_group;
  PodArray<uint32_t> partition_first_group;
  // The first place of each peer group from `first_group` on. It belongs to the rows.
  const uint32_t* group_starts = nullptr;
  uint32_t first_group = 0;

  uint32_t peers_begin(size_t i) const { return group_starts[peer_group[i] - first_group]; }
  uint32_t peers_end(size_t i) const { return group_starts[peer_group[i] - first_group + 1]; }
};

// Sorted rows, divided into partitions and peer groups. Thread-safe once made.
class WindowRows {
 public:
  // Peer groups are found only if `order_keys` is given.
  static Task<WindowRows> make(SortedBatch sorted, Positions partition_keys,
                               std::optional<Positions> order_keys, OperatorContext context);

  const SortedBatch& sorted() const { return sorted_; }
  uint32_t size() const { return sorted_.size(); }
  uint32_t largest_partition() const;
  // The first place of a peer group. Numbers before or past the groups give the ends of the rows.
  uint32_t start_of_group(int64_t group) const {
    return group_starts_[std::clamp<int64_t>(group, 0, group_starts_.size() - 1)];
  }
  PlaceContext context_of(uint32_t first, uint32_t count) const;

  // NULL wherever the place is `null_row`. Overwrites `places`.
  Vector gather(const Operand& operand, std::span<uint32_t> places) const;

 private:
  SortedBatch sorted_;
  // Each ends with the number of rows.
  PodArray<uint32_t> partition_starts_;
  PodArray<uint32_t> group_starts_;
};

}  // namespace asofdb
