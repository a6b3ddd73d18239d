#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "executor/operators/aggregate/hash_grouping.h"
#include "executor/operators/sort/sorted_batch.h"
#include "executor/rows/kept_rows.h"

namespace asofdb {

// A column as it is, and as it is compared. For most types the two are one.
struct ComparedColumn {
  uint32_t value;
  uint32_t comparable;
  friend bool operator==(ComparedColumn, ComparedColumn) = default;
};

// An AggregateCall, in positions of the input.
struct PlacedCall {
  AggregateFunctionPtr function;
  std::vector<ComparedColumn> args;  // comparable only for DISTINCT
  bool distinct = false;
  std::optional<uint32_t> filter;
  std::vector<SortBy> order;

  bool needs_order() const { return !order.empty() || function->is_order_sensitive(); }
};

// Computes all the calls for one grouping set. Plain calls are updated as the input arrives.
// DISTINCT ones are fed afterwards from groupings of their own, and ordered ones from sorted rows.
class SetAggregation {
 public:
  SetAggregation(const std::vector<ComparedColumn>& keys, std::vector<PlacedCall> calls,
                 const std::vector<Type>& input_types, OperatorContext context);

  // Thread-safe. Each batch of the input goes to all the writers of one worker.
  void add_writers(std::vector<HashGrouping::Writer>& writers);
  // For a call that needs order and is not DISTINCT, once the input has ended.
  Task<void> add_in_order(uint32_t call, const Batch& input, Rows order);
  // The same, for an input that cannot be fed from memory.
  Task<void> add_in_order(uint32_t call, const KeptRows& input);
  Task<std::shared_ptr<Source>> finish();

  // Where things are in the batches of that source.
  uint32_t position_of_key(size_t key) const { return key_positions_[key]; }
  uint32_t position_of_call(size_t call) const {
    return feed_.keys.size() + feed_.carried.size() + call;
  }

 private:
  // The distinct arguments of some calls within each group.
  struct DistinctRows {
    std::shared_ptr<HashGrouping> grouping;
    HashGrouping::Inlet* inlet;
    GroupFeed result_feed;  // from its groups to the calls
    std::optional<std::vector<SortBy>> order;
    uint32_t first_call;
  };

  void add_distinct_call(uint32_t index);
  Task<void> feed_distinct(DistinctRows rows);
  Task<void> drain_into_inlet(Stream stream, GroupFeed feed);
  GroupFeed feed_of(uint32_t call) const;
  Task<void> feed_in_order(GroupFeed feed, const Batch& input, Rows order);
  Task<void> feed_in_order(GroupFeed feed, const KeptRows& input, std::vector<SortBy> order);

  const OperatorContext context_;
  const std::vector<PlacedCall> calls_;
  GroupFeed feed_;  // with no calls
  Positions key_positions_;
  std::shared_ptr<HashGrouping> grouping_;
  HashGrouping::Inlet* inlet_ = nullptr;
  std::vector<DistinctRows> distinct_;
};

// Hands every batch to the writers that `add_writers` makes for each worker, and to the other sink
// if that is not null.
Task<void> drain_into_groups(Stream stream,
                             std::function<void(std::vector<HashGrouping::Writer>&)> add_writers,
                             Sink* other, OperatorContext context);

// Whether memory has room to sort the rows, and for this many states of each group to collect them.
bool can_feed_from_memory(const KeptRows& rows, size_t states, const QueryContext& query);

}  // namespace asofdb
