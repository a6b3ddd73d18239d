#include "executor/operators/asof/walker.h"

#include <algorithm>
#include <numeric>

namespace asofdb {

Walker::Walker(const AsofJoin& node, SlicedJoin& join, Search search,
               const TimeSlices& right_slices, HistoryCache& histories)
    : node_(node),
      join_(join),
      search_(search),
      right_slices_(right_slices),
      histories_(histories),
      reader_(join.right->open()),
      right_(join.context.memory()),
      wanted_(&join.context.memory()),
      waiting_(&join.context.memory()),
      waiting_keys_(&join.context.memory()),
      matches_(&join.context.memory()) {
  if (!node.extra_conjuncts.empty()) {
    filter_ = join.shape.make_filter(node.extra_conjuncts, join.context.query.functions);
  }
  while (limits_.size() < join.shape.bounds.size()) limits_.emplace_back(&join.context.memory());
}

Task<std::span<const Walker::Match>> Walker::run(const WalkingRows& left, BatchList& found) {
  start(left);
  // Going back from the first slice wraps around, to beyond the last.
  for (size_t slice = node_.bounds_time ? left.slice : 0; slice < right_slices_.count();
       search_.is_forward ? ++slice : --slice) {
    join_.context.query.check_in();
    if (join_.shape.reach) give_up_beyond_reach(slice);
    if (waiting_.empty()) break;
    if (!histories_.may_have_any(slice, waiting_keys_)) continue;
    const std::shared_ptr<const SliceHistory> history = co_await history_of(slice);
    co_await visit(*history, found);
    drop_finished_rows();
    co_await YieldPoint{join_.context.query.scheduler};
  }
  co_return matches_;
}

void Walker::start(const WalkingRows& left) {
  left_ = &left;
  matches_.clear();
  wanted_.clear();
  for (const KeyId key : left.keys) {
    wanted_.push_back(key == unmatched_left_key ? 0 : node_.offset + node_.limit);
  }
  for (size_t i = 0; i < limits_.size(); ++i) set_limits(join_.shape.bounds[i], limits_[i]);
  MemoryPool& memory = join_.context.memory();
  const PodArray<Ordinal> keys(&memory, left.keys.size());
  std::ranges::copy(left.keys, keys.begin());
  TimeSorter(memory).sort(keys, waiting_);
  drop_finished_rows();
}

void Walker::set_limits(const JoinShape::Bound& bound, PodArray<Ordinal>& limits) {
  const Vector& values = left_->payload.columns[bound.left_position];
  limits.resize(values.size());
  to_ordinals(values, limits.data());
  for (uint32_t row = 0; row < values.size(); ++row) {
    if (values.is_null(row)) {
      limits[row] = bound.left_can_fail ? latest_ordinal : earliest_ordinal;
      if (!bound.left_can_fail && !bound.holds_at_equal_times_only) wanted_[row] = 0;
      continue;
    }
    const Ordinal limit = oriented(limits[row], bound.is_upper);
    limits[row] = bound.is_strict && limit > earliest_ordinal ? limit - 1 : limit;
  }
}

void Walker::drop_finished_rows() {
  waiting_keys_.clear();
  size_t count = 0;
  for (const uint32_t row : waiting_) {
    if (wanted_[row] == 0) continue;
    waiting_[count++] = row;
    const KeyId key = left_->keys[row];
    if (waiting_keys_.empty() || waiting_keys_.back() != key) waiting_keys_.push_back(key);
  }
  waiting_.resize(count);
}

void Walker::give_up_beyond_reach(size_t slice) {
  const OrdinalRange range = right_slices_.range(slice);
  const Ordinal nearest = search_.is_forward ? range.first : ~range.last;
  for (const uint32_t row : waiting_) {
    if (nearest > time_of(row) + *join_.shape.reach) wanted_[row] = 0;
  }
  drop_finished_rows();
}

Task<std::shared_ptr<const SliceHistory>> Walker::history_of(size_t slice) {
  std::shared_ptr<const SliceHistory> history = histories_.find(slice, left_->slice);
  if (history) co_return history;
  co_await reader_->read(slice, right_);
  history = std::make_shared<SliceHistory>(*reader_, right_, search_, join_.shape, join_.context);
  histories_.add(slice, history, left_->slice);
  co_return history;
}

Task<void> Walker::visit(const SliceHistory& history, BatchList& found) {
  const QueryContext& query = join_.context.query;
  const std::span<const KeyId> keys = history.keys();
  auto key = keys.begin();
  for (size_t next = 0; next < waiting_.size() && key != keys.end();) {
    for (; next < waiting_.size() && walks_.size() < query.batch_rows(); ++next) {
      const uint32_t row = waiting_[next];
      if (*key < left_->keys[row]) key = std::lower_bound(key, keys.end(), left_->keys[row]);
      if (key == keys.end()) break;
      if (*key != left_->keys[row]) continue;
      Walk walk = walk_from(row, history.rows_of(key - keys.begin()), history);
      if (skip_rejected(walk, history)) walks_.push_back(walk);
    }
    for (stride_ = node_.offset + node_.limit; !walks_.empty();) {
      test_next_candidates(history, found);
      query.check_in();
      co_await YieldPoint{query.scheduler};
    }
  }
}

Walker::Walk Walker::walk_from(uint32_t row, SliceHistory::Range range,
                               const SliceHistory& history) const {
  if (!node_.bounds_time) return {row, range.begin, range.end};
  const Ordinal time = time_of(row);
  const Ordinal* first = history.times() + range.begin;
  const Ordinal* last = history.times() + range.end;
  if (*first <= time) {
    first = search_.is_strict ? std::upper_bound(first, last, time)
                              : std::lower_bound(first, last, time);
  }
  if (join_.shape.reach) last = std::upper_bound(first, last, time + *join_.shape.reach);
  return {row, static_cast<uint32_t>(first - history.times()),
          static_cast<uint32_t>(last - history.times())};
}

// Moves on to the next candidate that every bound lets pass. False if this slice has none.
bool Walker::skip_rejected(Walk& walk, const SliceHistory& history) {
  for (size_t i = 0; i < limits_.size() && walk.next < walk.end;) {
    const JoinShape::Bound& bound = join_.shape.bounds[i];
    const MinimumTree& values = history.bounded_values(i);
    const Ordinal limit = limits_[i++][walk.left_row];
    if (values[walk.next] <= limit) continue;
    uint32_t end = walk.end;
    if (bound.holds_at_equal_times_only) {
      const Ordinal* times = history.times();
      if (times[walk.next] != time_of(walk.left_row)) continue;
      end = static_cast<uint32_t>(
          std::upper_bound(times + walk.next, times + end, times[walk.next]) - times);
    } else if (bound.rises_with_time && bound.is_upper == search_.is_forward) {
      wanted_[walk.left_row] = 0;  // every further row is too far as well
      return false;
    }
    walk.next = values.first_at_most(limit, walk.next, end);
    i = 0;
  }
  return walk.next < walk.end;
}

// Tests one batch of pairs. As rows find their matches, the rest try more candidates at a time.
void Walker::test_next_candidates(const SliceHistory& history, BatchList& found) {
  const auto room = static_cast<uint32_t>(join_.context.query.batch_rows() / walks_.size());
  const uint32_t stride = std::min(room, stride_);
  stride_ = stride * 2;
  pair_left_.clear();
  pair_right_.clear();
  for (Walk& walk : walks_) {
    for (const uint32_t end = std::min(walk.end, walk.next + stride); walk.next < end;
         ++walk.next) {
      pair_left_.push_back(walk.left_row);
      pair_right_.push_back(history.payload_row(walk.next));
    }
  }
  taken_.clear();
  const auto take = [&](size_t pair) {
    uint32_t& wanted = wanted_[pair_left_[pair]];
    if (wanted == 0 || --wanted >= node_.limit) return;
    matches_.push_back({pair_left_[pair], static_cast<uint32_t>(found.rows() + taken_.size())});
    taken_.push_back(pair_right_[pair]);
  };
  if (filter_) {
    std::ranges::for_each(
        filter_->passing(left_->payload, pair_left_, history.payload(), pair_right_), take);
  } else {
    for (size_t pair = 0; pair < pair_left_.size(); ++pair) take(pair);
  }
  if (found.rows() + taken_.size() >= null_row) {
    throw SqlError(SqlState::ProgramLimitExceeded,
                   "ASOF join has more than 2^32 matches at a time");
  }
  if (!taken_.empty()) found.add(history.payload().take(taken_));
  size_t count = 0;
  for (Walk& walk : walks_) {
    if (wanted_[walk.left_row] > 0 && skip_rejected(walk, history)) walks_[count++] = walk;
  }
  walks_.resize(count);
}

}  // namespace asofdb
