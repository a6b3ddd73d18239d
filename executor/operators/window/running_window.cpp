#include "executor/operators/window/running_window.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

#include "common/async/wait_list.h"
#include "common/types/comparable.h"
#include "common/vector/layout_dispatch.h"
#include "executor/operators/window/range_aggregator.h"
#include "executor/rows/extent_source.h"
#include "executor/rows/key_changes.h"
#include "executor/rows/spill_budget.h"
#include "executor/temporal/key_space.h"
#include "functions/expr/truth.h"

namespace asofdb {
namespace {

// For keys that are integers, ascending and never NULL.
bool rows_ascend(const Batch& batch, std::span<const SortBy> keys) {
  std::vector<uint8_t> are_tied(batch.size - 1, 1);
  for (const SortBy& key : keys) {
    const Vector column = batch.columns[key.position].flattened();
    uint8_t any_falls = 0;
    uint8_t any_ties = 0;
    dispatch_integer(column.layout(), [&]<typename T>(T) {
      const T* values = column.values<T>();
      uint8_t* __restrict tied = are_tied.data();
      uint8_t falls = 0;
      uint8_t ties = 0;
      for (size_t i = 0, count = are_tied.size(); i < count; ++i) {
        falls |= tied[i] & (values[i] > values[i + 1]);
        ties |= tied[i] &= values[i] == values[i + 1];
      }
      any_falls = falls;
      any_ties = ties;
    });
    if (any_falls != 0 || any_ties == 0) return any_falls == 0;
  }
  return true;
}

bool has_nulls(const Vector& column) {
  if (!column.may_have_nulls()) return false;
  return bits::count(column.flattened().validity(), column.size()) < column.size();
}

// How the last row of one batch compares with the first of the next.
std::weak_ordering compare_across(const Batch& earlier, const Batch& later,
                                  std::span<const SortBy> keys) {
  for (const SortBy& key : keys) {
    const auto order = compare_values(earlier.columns[key.position].value_at(earlier.size - 1),
                                      later.columns[key.position].value_at(0));
    if (order != 0) return order;
  }
  return std::weak_ordering::equivalent;
}

Task<bool> all_rows_ascend(const BatchList& rows, std::span<const SortBy> keys,
                           OperatorContext context) {
  const std::vector<BatchList::Entry>& entries = rows.entries();
  std::atomic<bool> ascend = true;
  constexpr size_t batches_per_task = 32;
  co_await context.for_ranges(entries.size(), batches_per_task, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end && ascend; ++i) {
      const Batch& batch = entries[i].batch;
      const auto is_ever_null = [&](SortBy key) { return has_nulls(batch.columns[key.position]); };
      if (std::ranges::any_of(keys, is_ever_null) || !rows_ascend(batch, keys)) ascend = false;
    }
  });
  for (size_t i = 1; i < entries.size() && ascend; ++i) {
    ascend = compare_across(entries[i - 1].batch, entries[i].batch, keys) <= 0;
  }
  co_return ascend;
}

// Workers number the partitions of a morsel side by side, and then take turns with the states.
class RunningWindow {
 public:
  RunningWindow(WindowLayout layout, BatchList rows, OperatorContext context)
      : layout_(std::move(layout)),
        rows_(std::move(rows)),
        context_(context),
        partitions_(key_columns(), context.memory(), context.query.cancellation),
        turn_changed_(context.query.scheduler),
        arena_(&context.memory()) {
    for (const PlacedWindowCall& call : layout_.calls) {
      states_.emplace_back(*call.aggregate, context.memory());
    }
    divide_into_morsels();
  }

  size_t morsel_count() const { return morsel_starts_.size() - 1; }

  Task<std::vector<Batch>> read(MorselIndex morsel) {
    const std::span entries =
        std::span(rows_.entries())
            .subspan(morsel_starts_[morsel], morsel_starts_[morsel + 1] - morsel_starts_[morsel]);
    PodArray<KeyId> ids(&context_.memory());
    std::vector<Batch> results;
    try {
      number_partitions(entries, ids);
      co_await turn_changed_.wait_until([&] { return turn_ == morsel || has_failed_; },
                                        &context_.query.cancellation);
      if (has_failed_) std::rethrow_exception(failure_);
      results = accumulate(entries, ids);
    } catch (...) {
      fail(std::current_exception());
      throw;
    }
    ++turn_;
    turn_changed_.notify_all();
    if (layout_.peer_keys) share_among_peers(entries, ids, results);
    co_return results;
  }

 private:
  using Entries = std::span<const BatchList::Entry>;

  std::vector<KeyColumn> key_columns() const {
    std::vector<KeyColumn> columns;
    for (const uint32_t position : layout_.partition_keys) {
      columns.push_back({.type = layout_.types[position], .matches_nulls = true});
    }
    return columns;
  }

  // Peers stay in one morsel.
  void divide_into_morsels() {
    std::vector<SortBy> peer_keys;
    for (const uint32_t key : layout_.peer_keys.value_or(Positions())) peer_keys.push_back({key});
    const Entries entries = rows_.entries();
    morsel_starts_.push_back(0);
    for (size_t i = 1, rows = 0; i < entries.size(); ++i) {
      rows += entries[i - 1].batch.size;
      if (rows < context_.task_rows()) continue;
      if (layout_.peer_keys &&
          compare_across(entries[i - 1].batch, entries[i].batch, peer_keys) == 0) {
        continue;
      }
      morsel_starts_.push_back(i);
      rows = 0;
    }
    morsel_starts_.push_back(entries.size());
  }

  // Releases the workers that wait for a turn.
  void fail(const std::exception_ptr& failure) {
    std::call_once(first_failure_, [&] { failure_ = failure; });
    has_failed_ = true;
    turn_changed_.notify_all();
  }

  void number_partitions(Entries entries, PodArray<KeyId>& ids) {
    const NodeTimer timer(context_.query, &context_.stats);
    KeyEncoder encoder(partitions_, unmatched_left_key);
    ids.reserve(context_.task_rows() + context_.query.batch_rows());
    for (const auto& [batch, morsel] : entries) {
      encoder.encode(pick(batch, layout_.partition_keys).columns, batch.size,
                     ids.extend(batch.size));
    }
  }

  std::vector<Batch> accumulate(Entries entries, Rows ids) {
    const NodeTimer timer(context_.query, &context_.stats);
    const KeyId known =
        std::exchange(partition_count_, std::max(partitions_.size(), first_matching_key + 1));
    for (StateArray& states : states_) states.add(partition_count_ - known);
    AggregateContext aggregate{arena_, context_.query.functions};
    std::vector<Batch> results;
    for (const auto& [batch, morsel] : entries) {
      context_.query.cancellation.check();
      Batch& result = results.emplace_back(pick(batch, layout_.output));
      for (size_t i = 0; i < states_.size(); ++i) {
        const PlacedWindowCall& call = layout_.calls[i];
        result.columns.push_back(call.aggregate->accumulate(
            states_[i].states(), ids.first(batch.size), arguments_of(call, batch), aggregate));
      }
      ids = ids.subspan(batch.size);
    }
    return results;
  }

  static std::vector<Vector> arguments_of(const PlacedWindowCall& call, const Batch& batch) {
    const auto read = [&](const Operand& operand) {
      return operand.constant ? Vector::constant(*operand.constant, batch.size)
                              : batch.columns[operand.position];
    };
    std::vector<Vector> args;
    for (const Operand& arg : call.args) args.push_back(read(arg));
    if (call.filter) args[0] = null_unless(read(*call.filter), args[0]);
    return args;
  }

  // A frame of RANGE or GROUPS ends with the row's last peer, so it has the result of that.
  void share_among_peers(Entries entries, Rows ids, std::vector<Batch>& results) const {
    const NodeTimer timer(context_.query, &context_.stats);
    const PodArray<uint32_t> sources = last_peers(entries, ids);
    if (sources.empty()) return;
    for (size_t i = 0; i < layout_.calls.size(); ++i) {
      if (!layout_.calls[i].needs_peer_groups()) continue;
      const size_t column = layout_.output.size() + i;
      std::vector<Vector> parts;
      for (const Batch& result : results) parts.push_back(result.columns[column]);
      const Vector own = concatenate(parts[0].type(), parts);
      const uint32_t* next = sources.data();
      for (Batch& result : results) {
        result.columns[column] = own.take({std::exchange(next, next + result.size), result.size});
      }
    }
  }

  // For each of the morsel's rows. Empty if no two have the same order keys.
  PodArray<uint32_t> last_peers(Entries entries, Rows ids) const {
    PodArray<uint32_t> starts(&context_.memory());
    RunFinder runs(*layout_.peer_keys);
    uint32_t count = 0;
    for (const auto& [batch, morsel] : entries) {
      const Rows found = runs.starts_in(batch);
      std::ranges::transform(found, starts.extend(found.size()),
                             [count](uint32_t row) { return count + row; });
      count += batch.size;
    }
    if (starts.size() == count) return {};
    starts.push_back(count);
    PodArray<uint32_t> sources(&context_.memory(), count);
    const PodArray<uint32_t> last_of_partition(&context_.memory(), std::ranges::max(ids) + 1);
    for (size_t run = 0; run + 1 < starts.size(); ++run) {
      const uint32_t end = starts[run + 1];
      for (uint32_t row = starts[run]; row < end; ++row) last_of_partition[ids[row]] = row;
      for (uint32_t row = starts[run]; row < end; ++row) sources[row] = last_of_partition[ids[row]];
    }
    return sources;
  }

  const WindowLayout layout_;
  const BatchList rows_;
  const OperatorContext context_;
  std::vector<size_t> morsel_starts_;  // among the batches, and then their number
  KeySpace partitions_;

  std::atomic<MorselIndex> turn_ = 0;
  WaitList turn_changed_;
  std::once_flag first_failure_;
  std::exception_ptr failure_;
  std::atomic<bool> has_failed_ = false;

  // These belong to whoever has the turn.
  KeyId partition_count_ = 0;
  std::vector<StateArray> states_;  // for each call
  Arena arena_;
};

// Assumes the worst case, a partition for each row, and so allows three times the spill budget.
bool do_states_fit(const WindowLayout& layout, size_t rows, const QueryContext& query) {
  size_t bytes_per_partition = 64;
  for (const PlacedWindowCall& call : layout.calls) {
    bytes_per_partition += 2 * call.aggregate->state_size();
  }
  return rows * bytes_per_partition / 3 <= spill_budget(query);
}

}  // namespace

Task<std::optional<Stream>> try_running_window(const WindowLayout& layout, std::vector<SortBy> keys,
                                               BatchList& rows, OperatorContext context) {
  const auto is_ascending_integer = [&](const SortBy& key) {
    return !key.descending && layout.types[key.position].layout() != Layout::String;
  };
  if (rows.rows() == 0 || !std::ranges::all_of(keys, is_ascending_integer) ||
      !do_states_fit(layout, rows.rows(), context.query) ||
      !co_await all_rows_ascend(rows, keys, context)) {
    co_return std::nullopt;
  }
  const auto window = std::make_shared<RunningWindow>(layout, rows.take(), context);
  const auto read = [window](MorselIndex morsel) { return window->read(morsel); };
  co_return Stream::from(make_morsel_source(window->morsel_count(), read), {}, &context.stats);
}

}  // namespace asofdb
