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

// Works out the frames of one call. Thread-safe.
class FrameFinder {
 public:
  // Evaluates the offsets, and throws if one is NULL or counts fewer than no rows.
  FrameFinder(const WindowFrame& frame, const std::vector<SortKey>& order, InputColumns& columns,
              const FunctionContext& functions);

  bool needs_peer_groups() const;
  bool starts_with_partition() const { return start_.kind == FrameBound::Kind::UnboundedPreceding; }
  bool is_whole_partition() const {
    return start_.is_unbounded() && end_.is_unbounded() &&
           exclusion_ == WindowFrame::Exclusion::None;
  }
  // The most rows that a frame can have, if there is a limit.
  std::optional<uint64_t> max_rows() const;

  // Before exclusion.
  PlaceRanges find(const WindowRows& rows, const PlaceContext& places) const;
  // After exclusion: up to three ranges for each row, in order.
  std::vector<PlaceRanges> find_parts(const WindowRows& rows, const PlaceContext& places) const;

 private:
  struct Bound {
    FrameBound::Kind kind;
    int64_t distance = 0;  // in rows or peer groups, and negative if preceding
    std::optional<RangeBound> by_value;

    bool is_unbounded() const {
      return kind == FrameBound::Kind::UnboundedPreceding ||
             kind == FrameBound::Kind::UnboundedFollowing;
    }
  };

  Bound make_bound(const FrameBound& bound, bool is_start, const std::vector<SortKey>& order,
                   InputColumns& columns, const FunctionContext& functions) const;
  void find_bound(const Bound& bound, bool is_start, const WindowRows& rows,
                  const PlaceContext& places, uint32_t* found) const;

  WindowFrame::Unit unit_;
  WindowFrame::Exclusion exclusion_;
  Bound start_;
  Bound end_;
};

}  // namespace asofdb
