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
  void find(const WindowRows& rows, const PlaceContext& places, uint32_t* bounds) const;

 private:
  template <typename Key, typename TargetAt>
  void search(const WindowRows& rows, const PlaceContext& places, const Vector& targets,
              TargetAt target_at, uint32_t* bounds) const;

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
