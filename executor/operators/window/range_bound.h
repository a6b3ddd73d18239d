#pragma once

#include "executor/operators/window/window_rows.h"
#include "planner/plan/window_node.h"

namespace asofdb {

// One end of a RANGE frame that lies an offset from the current row's key. Thread-safe.
class RangeBound {
 public:
  // `offset` is not NULL. Asks `columns` for what it needs to search.
  RangeBound(const SortKey& key, const Value& offset, bool is_preceding, bool is_start,
             InputColumns& columns, const FunctionContext& functions);

  // Writes the frame's first place, or the place past its last, for each row. Throws 22013 if the
  // offset is negative or NaN.
  void find(const SortedBatch& rows, const PlaceContext& places, uint32_t* bounds) const;

  // The functions below are the steps of `find`, for a caller whose rows are not all in memory.

  // The value at the bound, for each of some places.
  Vector targets_of(const SortedBatch& rows, uint32_t first, uint32_t count) const;
  // Finds the bound of each target that is not NULL, within [begins[i], ends[i]). Of the rows, it
  // reads only the column at `searched_position`.
  void search(const SortedBatch& rows, const Vector& targets, const uint32_t* begins,
              const uint32_t* ends, uint32_t* bounds) const;
  uint32_t searched_position() const { return searched_position_; }
  void set_for_null_targets(const Vector& targets, const PlaceContext& places,
                            uint32_t* bounds) const;

 private:
  const FunctionContext& functions_;
  bool descending_;
  bool nulls_first_;
  bool is_start_;
  bool is_offset_valid_;
  uint32_t key_position_;
  // The value at the bound, from the key as column 0.
  ExprPtr target_;
  // The key, in a form that compares with the target's comparable form.
  uint32_t searched_position_;
};

}  // namespace asofdb
