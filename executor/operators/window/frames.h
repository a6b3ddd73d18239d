#pragma once

#include <optional>
#include <vector>

#include "executor/operators/window/range_bound.h"

namespace asofdb {

// Places [begin[i], end[i]) for each of some rows. No end is less than its begin.
struct PlaceRanges {
  explicit PlaceRanges(size_t count) : begin(nullptr, count), end(nullptr, count) {}

  PodArray<uint32_t> begin;
  PodArray<uint32_t> end;
};

// The start or the end of a frame.
struct FrameEdge {
  FrameBound::Kind kind;
  bool is_start;
  bool counts_rows;      // rather than peer groups
  int64_t distance = 0;  // negative if preceding
  std::optional<RangeBound> by_value;

  bool is_unbounded() const {
    return kind == FrameBound::Kind::UnboundedPreceding ||
           kind == FrameBound::Kind::UnboundedFollowing;
  }
  // How many rows or groups lie from the current one to the frame's first, or the first past it.
  int64_t step() const { return distance + (is_start ? 0 : 1); }
  bool is_in_other_group() const { return !counts_rows && distance != 0; }

  // These write the frame's first place, or the place past its last, for each row.
  void find(const WindowRows& rows, const PlaceContext& places, uint32_t* found) const;
  // For an edge that is neither by value nor in another group, and so needs no other rows.
  void find_nearby(const PlaceContext& places, uint32_t* found) const;
};

// Works out the frames of one call. Thread-safe.
class FrameFinder {
 public:
  // Evaluates the offsets, and throws if one is NULL or counts fewer than no rows.
  FrameFinder(const WindowFrame& frame, const std::vector<SortKey>& order, InputColumns& columns,
              const FunctionContext& functions);

  bool needs_peer_groups() const;
  const FrameEdge& start() const { return start_; }
  const FrameEdge& end() const { return end_; }
  // The most rows that a frame can have, if there is a limit.
  std::optional<uint64_t> max_rows() const;

  // After exclusion: up to three ranges for each row, in order.
  std::vector<PlaceRanges> find_parts(const WindowRows& rows, const PlaceContext& places) const;
  // The same, for a caller that has found the edges itself.
  std::vector<PlaceRanges> parts_of(PlaceRanges frames, const PlaceContext& places) const;

 private:
  FrameEdge make_bound(const FrameBound& bound, bool is_start, const std::vector<SortKey>& order,
                       InputColumns& columns, const FunctionContext& functions) const;

  WindowFrame::Unit unit_;
  WindowFrame::Exclusion exclusion_;
  FrameEdge start_;
  FrameEdge end_;
};

}  // namespace asofdb
