#pragma once

#include <map>
#include <optional>
#include <vector>

#include "executor/operators/aggregate/ascending_keys.h"
#include "executor/pipeline/operator_context.h"
#include "executor/rows/key_cache.h"
#include "executor/rows/key_table.h"
#include "executor/rows/positions.h"
#include "functions/aggregate_function.h"

namespace asofdb {

// What is kept for each group. A group is read as its keys, its carried values and its results.
struct GroupShape {
  std::vector<Type> keys;  // comparable
  // Taken from the group's first row, such as a key as it was before it was made comparable.
  std::vector<Type> carried;
  std::vector<AggregateFunctionPtr> functions;
};

// Where the parts of a GroupShape are in some batches, which may update only some functions.
struct GroupFeed {
  struct Call {
    uint32_t function;
    Positions args;
    std::optional<uint32_t> filter;
  };

  std::vector<Type> types;  // of the batches' columns
  Positions keys;
  Positions carried;
  std::vector<Call> calls;
  // A bool column without which a row does not even make a group.
  std::optional<uint32_t> filter;

  // The columns that the calls read, each once.
  Positions call_inputs() const;
};

// Groups and their aggregate states. With no keys it has one group from the start. Only const
// methods are thread-safe.
class GroupTable {
 public:
  // The shape must outlive the table.
  GroupTable(const GroupShape& shape, OperatorContext context);

  uint32_t size() const {
    if (ascending_) return ascending_->size();
    return shape_.keys.empty() ? 1 : keys_.size();
  }
  size_t bytes() const { return memory_.used(); }

  // Lets an empty table do without hashing, if its shape allows. Until `hash_keys`, it then takes
  // only keys that `ascending_keys` can add.
  void expect_ascending_keys();
  const std::optional<AscendingKeys>& ascending_keys() const { return ascending_; }
  Task<void> hash_keys();

  // Makes `add` work on this many rows at a time, and so keep smaller working arrays.
  void set_step_rows(uint32_t rows) { step_rows_ = rows; }
  void add(const Batch& batch, const GroupFeed& feed);
  // Whether the table is so large that the caller should `grow` it rather than let `add` do so.
  bool needs_growth() const {
    return size() > context_.task_rows() && size() + context_.query.batch_rows() > capacity();
  }
  Task<void> grow();
  // Divides the groups into 2^`bits` hash partitions. The table then takes no more rows.
  Task<void> partition(uint32_t bits);
  // Adds one partition of each table, as if their rows came in this order. They must have been
  // partitioned alike, and must outlive this.
  void merge(std::span<const std::unique_ptr<GroupTable>> tables, uint32_t partition);
  // Likewise for a few consecutive groups of a table with ascending keys.
  void merge(const GroupTable& source, uint32_t begin, uint32_t count);
  Batch read(uint32_t begin, uint32_t count) const;

  // The rest serve a caller that computes one function itself.
  const AggregateFunction& function(size_t index) const { return *shape_.functions[index]; }
  // A state of another table, and the group here that it belongs to.
  struct SourceState {
    const std::byte* state;
    uint32_t group;
  };
  // Makes `merge` list the function's states, rather than copy what they hold.
  void leave_to_caller(size_t function) {
    external_[function].states = PodArray<SourceState>(&memory_);
  }
  std::span<const SourceState> source_states(size_t function) const {
    return external_.at(function).states;
  }
  // The group of each row, valid until the next call.
  Rows find(const Batch& batch, const GroupFeed& feed);
  // One for each group.
  void set_results(size_t function, Vector results) {
    external_.at(function).results = std::move(results);
  }

 private:
  struct ExternalFunction {
    PodArray<SourceState> states;
    Vector results;
  };

  size_t capacity() const { return ascending_ ? ascending_->capacity() : keys_.capacity(); }
  void add_rows(const Batch& batch, const GroupFeed& feed);
  uint32_t rows_worth_a_call() const { return context_.query.batch_rows() / 16 + 1; }
  bool try_add_runs(const Batch& batch, const GroupFeed& feed);
  bool try_add_by_group(const Batch& batch, const GroupFeed& feed);
  void add_to_group(uint32_t group, const Batch& batch, const GroupFeed& feed);
  // Valid until the next call.
  std::span<uint32_t> select_true(const Vector& condition);
  void find_groups(const Batch& batch, const GroupFeed& feed);
  void update(const GroupFeed::Call& call, const Batch& batch);
  void merge_groups(const GroupTable& source, Rows source_ids, const uint32_t* hashes);
  void combine(const GroupTable& source, Rows source_ids);
  std::vector<Vector> read_keys(uint32_t begin, uint32_t count) const;
  void add_missing_states();
  void prefetch_states(Rows ids) const;
  AggregateStates states_of(size_t function) const {
    return {states_.data() + offsets_[function], offsets_.back()};
  }

  const GroupShape& shape_;
  const OperatorContext context_;
  uint32_t step_rows_ = max_batch_rows;
  std::vector<size_t> offsets_;  // of each function's state within a group's, and then their size
  mutable MemoryPool memory_;
  std::optional<AscendingKeys> ascending_;  // in place of `keys_`
  KeyTable keys_;
  std::optional<KeyPartitions> partitions_;
  KeyCache cache_;
  PackedRows carried_;
  PodArray<std::byte> states_;
  Arena arena_;
  PodArray<uint32_t> ids_;
  PodArray<uint32_t> selected_;
  std::map<size_t, ExternalFunction> external_;
};

}  // namespace asofdb
