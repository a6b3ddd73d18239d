#pragma once

#include <span>
#include <vector>

#include "executor/operators/asof/join_shape.h"
#include "executor/rows/sort_fields.h"
#include "executor/temporal/slice_payload.h"

// Which of several right rows with one key and time is the closest.
namespace asofdb {

// Compares rows of a right payload by the join's tie keys.
class TieOrder {
 public:
  TieOrder(const JoinShape& shape, const Batch& payload);

  bool precedes(uint32_t a, uint32_t b) const;

 private:
  std::vector<SortColumn> keys_;
};

// A sweep takes the last of tied rows. This finds the one that the join wants instead, at no cost
// but a search for ties where there are none. One for each worker.
class TiePicker {
 public:
  TiePicker(const JoinShape& shape, const JoinContext& join);

  // Tied rows must be in one run of equal times, in written order. `order` is the input row at each
  // position, or null for the position itself.
  void pick(SideReader& reader, const SliceRows& rows, const uint32_t* order, KeyId key_count);
  // For each input row, the one to match in its place. Null if each is its own.
  const uint32_t* winners() const { return tied_rows_.empty() ? nullptr : winners_.data(); }

 private:
  void list_ties(const SliceRows& rows, const uint32_t* order);
  void compare_ties(SideReader& reader, const SliceRows& rows);

  const JoinShape& shape_;
  SlicePayload payload_;
  PodArray<uint32_t> first_of_key_;  // all null_row between runs of equal times
  // Each row that ties with an earlier one, and the first row of its tie.
  PodArray<uint32_t> tied_rows_;
  PodArray<uint32_t> first_rows_;
  PodArray<uint32_t> winners_;
  PodArray<uint32_t> decoded_;
  PodArray<uint32_t> decoded_winners_;
};

}  // namespace asofdb
