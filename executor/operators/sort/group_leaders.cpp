#include "executor/operators/sort/group_leaders.h"

#include <limits>

#include "common/memory/memory_budget.h"
#include "common/vector/indexed_loop.h"
#include "executor/rows/integer_range.h"
#include "executor/rows/select_rows.h"

namespace asofdb {
namespace {

constexpr size_t max_led_groups = size_t{1} << 18;
using StandingLimits = std::numeric_limits<int64_t>;

}  // namespace

GroupLeaders::GroupLeaders(const SortSpec& spec, OperatorContext context)
    : memory_(context.memory()),
      max_bytes_(budget::one_operator_when_short.of(context.query.memory_share()) /
                 context.query.scheduler.worker_count()),
      cache_(context.memory()),
      best_(&memory_),
      min_rows_to_prune_(context.task_rows() / 4) {
  for (size_t i = 0; i < spec.first_of_groups; ++i) group_keys_.push_back(spec.keys[i].position);
  if (spec.keys.size() > group_keys_.size()) next_key_ = spec.keys[group_keys_.size()];
  if (!next_key_ || is_word_integer(spec.types[next_key_->position].layout())) {
    groups_.emplace(pick(spec.types, group_keys_), memory_);
  }
}

// Lower is earlier. NULL may tie with an extreme value, which only keeps a row more.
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
  dispatch_word_integer(key.layout(), [&]<typename T>(T) {
    const T* __restrict values = key.values<T>();
    const int64_t inversion = next_key_->descending ? -1 : 0;
    for (size_t row = 0; row < count; ++row) standings[row] = values[row] ^ inversion;
  });
  for (size_t row = 0; key.may_have_nulls() && row < count; ++row) {
    if (!key.is_null(row)) continue;
    standings[row] = next_key_->nulls_first ? StandingLimits::min() : StandingLimits::max();
  }
}

void GroupLeaders::keep_leaders(const Batch& batch, MorselIndex morsel, BatchList& kept) {
  const uint32_t size = batch.size;
  group_ids_.resize(size);
  cache_.find(pick(batch, group_keys_).columns, size, group_ids_.data(),
              [&](auto keys, uint32_t count, uint32_t* ids) { groups_->add(keys, count, ids); });
  best_.resize(groups_->size(), StandingLimits::max());
  compute_standings(batch);
  const uint32_t* ids = group_ids_.data();
  const int64_t* standings = standings_.data();
  int64_t* best = best_.data();
  for_each_index({ids, size},
                 [=](size_t row, uint32_t id) { best[id] = std::min(best[id], standings[row]); });
  leaders_.resize(size);
  uint32_t* leaders = leaders_.data();
  const size_t count =
      select_rows(size, leaders, [=](size_t row) { return standings[row] == best[ids[row]]; });
  if (count > 0) kept.add(batch.take({leaders, count}), morsel);
}

void GroupLeaders::add(const Batch& batch, MorselIndex morsel, BatchList& kept) {
  if (groups_ && (groups_->size() > max_led_groups || memory_.used() > max_bytes_)) groups_.reset();
  if (!groups_) return kept.add(batch, morsel);
  keep_leaders(batch, morsel, kept);
  // With no next key the first row seen leads for good.
  if (!next_key_ || kept.rows() < min_rows_to_prune_ + 4 * rows_after_pruning_) return;
  const BatchList before = kept.take();
  for (const auto& entry : before.entries()) keep_leaders(entry.batch, entry.morsel, kept);
  rows_after_pruning_ = kept.rows();
}

}  // namespace asofdb
