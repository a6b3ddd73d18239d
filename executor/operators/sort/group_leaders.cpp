#include "executor/operators/sort/group_leaders.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "common/memory/memory_budget.h"
#include "common/vector/indexed_loop.h"
#include "common/vector/layout_dispatch.h"
#include "executor/rows/select_rows.h"

namespace asofdb {
namespace {

constexpr size_t max_led_groups = size_t{1} << 18;
using StandingLimits = std::numeric_limits<int64_t>;

// A *standing* is a sort key reduced to 64 bits. It keeps the order, but may make values equal.
int64_t standing_of(Int128 value) {
  return static_cast<int64_t>(
      std::clamp<Int128>(value, StandingLimits::min(), StandingLimits::max()));
}

int64_t standing_of(const StringRef& value) {
  uint64_t bytes = 0;
  std::memcpy(&bytes, value.data(), std::min<size_t>(value.size(), sizeof(bytes)));
  return static_cast<int64_t>(__builtin_bswap64(bytes)) ^ StandingLimits::min();
}

}  // namespace

GroupLeaders::GroupLeaders(const SortSpec& spec, OperatorContext context)
    : memory_(context.memory()),
      max_bytes_(budget::one_operator_when_short.of(context.query.memory_share()) /
                 context.query.scheduler.worker_count()),
      rows_per_group_(spec.rows_per_group),
      cache_(context.memory()),
      best_(&memory_),
      min_rows_to_prune_(context.task_rows() / 4) {
  for (size_t i = 0; i < spec.first_of_groups; ++i) group_keys_.push_back(spec.keys[i].position);
  if (spec.keys.size() > group_keys_.size()) next_key_ = spec.keys[group_keys_.size()];
  groups_.emplace(pick(spec.types, group_keys_), memory_);
}

// A lower standing sorts earlier. NULL may tie with an extreme value, which only keeps extra rows.
void GroupLeaders::compute_standings(const Batch& batch) {
  standings_.resize(batch.size);
  int64_t* __restrict standings = standings_.data();
  const size_t count = batch.size;
  if (!next_key_) {
    for (size_t row = 0; row < count; ++row) standings[row] = rows_seen_ + row;
    rows_seen_ += count;
    return;
  }
  const Vector key = batch.columns[next_key_->position].flattened();
  dispatch_comparable(key.layout(), [&]<typename T>(T) {
    const T* __restrict values = key.values<T>();
    const int64_t inversion = next_key_->descending ? -1 : 0;
    for (size_t row = 0; row < count; ++row) {
      if constexpr (sizeof(T) <= sizeof(int64_t)) {
        standings[row] = values[row] ^ inversion;
      } else {
        standings[row] = key.is_null(row) ? 0 : standing_of(values[row]) ^ inversion;
      }
    }
  });
  for (size_t row = 0; key.may_have_nulls() && row < count; ++row) {
    if (!key.is_null(row)) continue;
    standings[row] = next_key_->nulls_first ? StandingLimits::min() : StandingLimits::max();
  }
}

void GroupLeaders::find_groups(const Batch& batch) {
  group_ids_.resize(batch.size);
  cache_.find(pick(batch, group_keys_).columns, batch.size, group_ids_.data(),
              [&](auto keys, uint32_t count, uint32_t* ids) { groups_->add(keys, count, ids); });
  compute_standings(batch);
}

void GroupLeaders::note_standings() {
  best_.resize(groups_->size() * rows_per_group_, StandingLimits::max());
  const int64_t* standings = standings_.data();
  int64_t* best = best_.data();
  if (rows_per_group_ == 1) {
    return for_each_index(group_ids_, [=](size_t row, uint32_t id) {
      best[id] = std::min(best[id], standings[row]);
    });
  }
  for (size_t row = 0; row < group_ids_.size(); ++row) {
    const std::span heap(best + group_ids_[row] * rows_per_group_, rows_per_group_);
    if (standings[row] >= heap.front()) continue;
    std::ranges::pop_heap(heap);
    heap.back() = standings[row];
    std::ranges::push_heap(heap);
  }
}

void GroupLeaders::keep_leaders(const Batch& batch, MorselIndex morsel, BatchList& kept) {
  const uint32_t* ids = group_ids_.data();
  const int64_t* standings = standings_.data();
  const int64_t* best = best_.data();
  leaders_.resize(batch.size);
  uint32_t* leaders = leaders_.data();
  const size_t count = select_rows(batch.size, leaders, [=, step = rows_per_group_](size_t row) {
    return standings[row] <= best[ids[row] * step];
  });
  if (count > 0) kept.add(batch.take({leaders, count}), morsel);
}

void GroupLeaders::add(const Batch& batch, MorselIndex morsel, BatchList& kept) {
  if (groups_) find_groups(batch);
  if (groups_ && (groups_->size() > max_led_groups ||
                  std::max(memory_.used(), groups_->size() * rows_per_group_ * sizeof(int64_t)) >
                      max_bytes_)) {
    groups_.reset();
  }
  if (!groups_) return kept.add(batch, morsel);
  note_standings();
  keep_leaders(batch, morsel, kept);
  // With no sort key after the group's, a kept row is never overtaken, so there is nothing to
  // prune.
  if (!next_key_ || kept.rows() < min_rows_to_prune_ + 4 * rows_after_pruning_) return;
  const BatchList before = kept.take();
  for (const auto& entry : before.entries()) {
    find_groups(entry.batch);
    keep_leaders(entry.batch, entry.morsel, kept);
  }
  rows_after_pruning_ = kept.rows();
}

}  // namespace asofdb
