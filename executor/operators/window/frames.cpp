#include "executor/operators/window/frames.h"

#include <algorithm>

#include "functions/expr/evaluator.h"

namespace asofdb {

FrameFinder::FrameFinder(const WindowFrame& frame, const std::vector<SortKey>& order,
                         InputColumns& columns, const FunctionContext& functions)
    : unit_(frame.unit),
      exclusion_(frame.exclusion),
      start_(make_bound(frame.start, true, order, columns, functions)),
      end_(make_bound(frame.end, false, order, columns, functions)) {}

FrameEdge FrameFinder::make_bound(const FrameBound& bound, bool is_start,
                                  const std::vector<SortKey>& order, InputColumns& columns,
                                  const FunctionContext& functions) const {
  FrameEdge made{bound.kind, is_start, unit_ == WindowFrame::Unit::Rows};
  if (order.empty() && unit_ == WindowFrame::Unit::Range) {
    // Without ORDER BY all rows are peers, so a RANGE frame is the whole partition.
    made.kind =
        is_start ? FrameBound::Kind::UnboundedPreceding : FrameBound::Kind::UnboundedFollowing;
    return made;
  }
  const bool is_preceding = bound.kind == FrameBound::Kind::Preceding;
  if (!is_preceding && bound.kind != FrameBound::Kind::Following) return made;
  const Value offset = evaluate_constant(bound.offset, functions);
  const std::string_view which = is_start ? "starting" : "ending";
  if (offset.is_null()) {
    throw SqlError(SqlState::NullValueNotAllowed, "frame {} offset must not be null", which);
  }
  if (unit_ == WindowFrame::Unit::Range) {
    made.by_value.emplace(order[0], offset, is_preceding, is_start, columns, functions);
    return made;
  }
  if (offset.as<int64_t>() < 0) {
    throw SqlError(SqlState::InvalidPrecedingOrFollowingSize,
                   "frame {} offset must not be negative", which);
  }
  // Farther than any partition is long, and near enough to add to a place.
  constexpr int64_t max_distance = int64_t{1} << 40;
  made.distance = std::min(offset.as<int64_t>(), max_distance) * (is_preceding ? -1 : 1);
  return made;
}

bool FrameFinder::needs_peer_groups() const {
  return exclusion_ == WindowFrame::Exclusion::Group ||
         exclusion_ == WindowFrame::Exclusion::Ties ||
         (unit_ != WindowFrame::Unit::Rows && !(start_.is_unbounded() && end_.is_unbounded()));
}

std::optional<uint64_t> FrameFinder::max_rows() const {
  if (unit_ != WindowFrame::Unit::Rows || start_.is_unbounded() || end_.is_unbounded()) {
    return std::nullopt;
  }
  return std::max<int64_t>(end_.distance - start_.distance + 1, 0);
}

void FrameEdge::find(const WindowRows& rows, const PlaceContext& places, uint32_t* found) const {
  if (by_value) return by_value->find(rows.sorted(), places, found);
  if (!is_in_other_group()) return find_nearby(places, found);
  const int64_t groups = step();
  for (size_t i = 0; i < places.count; ++i) {
    found[i] = std::clamp(rows.start_of_group(places.peer_group[i] + groups),
                          places.partition_begin[i], places.partition_end[i]);
  }
}

void FrameEdge::find_nearby(const PlaceContext& places, uint32_t* __restrict found) const {
  const uint32_t* begins = places.partition_begin.data();
  const uint32_t* ends = places.partition_end.data();
  const size_t count = places.count;
  if (is_unbounded()) {
    std::copy_n(is_start ? begins : ends, count, found);
  } else if (counts_rows) {
    const int64_t first = places.first + step();
    for (size_t i = 0; i < count; ++i) {
      found[i] = std::clamp<int64_t>(first + static_cast<int64_t>(i), begins[i], ends[i]);
    }
  } else {
    for (size_t i = 0; i < count; ++i) {
      found[i] = is_start ? places.peers_begin(i) : places.peers_end(i);
    }
  }
}

std::vector<PlaceRanges> FrameFinder::find_parts(const WindowRows& rows,
                                                 const PlaceContext& places) const {
  PlaceRanges frames(places.count);
  start_.find(rows, places, frames.begin.data());
  end_.find(rows, places, frames.end.data());
  return parts_of(std::move(frames), places);
}

std::vector<PlaceRanges> FrameFinder::parts_of(PlaceRanges frames,
                                               const PlaceContext& places) const {
  std::ranges::transform(frames.begin, frames.end, frames.end.begin(),
                         [](uint32_t begin, uint32_t end) { return std::max(begin, end); });
  std::vector<PlaceRanges> parts;
  parts.push_back(std::move(frames));
  if (exclusion_ == WindowFrame::Exclusion::None) return parts;
  const bool keeps_current = exclusion_ == WindowFrame::Exclusion::Ties;
  if (keeps_current) parts.emplace_back(places.count);
  parts.emplace_back(places.count);
  for (uint32_t i = 0; i < places.count; ++i) {
    const auto within = [begin = parts[0].begin[i], end = parts[0].end[i]](uint32_t place) {
      return std::clamp(place, begin, end);
    };
    const uint32_t place = places.first + i;
    const bool is_one_row = exclusion_ == WindowFrame::Exclusion::CurrentRow;
    parts.back().end[i] = parts[0].end[i];
    parts[0].end[i] = within(is_one_row ? place : places.peers_begin(i));
    parts.back().begin[i] = within(is_one_row ? place + 1 : places.peers_end(i));
    if (!keeps_current) continue;
    parts[1].begin[i] = within(place);
    parts[1].end[i] = within(place + 1);
  }
  return parts;
}

}  // namespace asofdb
