#pragma once

#include <memory>
#include <span>
#include <vector>

#include "executor/operators/window/state_array.h"
#include "executor/pipeline/operator_context.h"
#include "planner/plan/nodes.h"

namespace asofdb {

// A state of each of some aggregate calls, for each of some groups of rows.
class CallStates {
 public:
  // The calls must outlive this.
  CallStates(std::span<const AggregateCall> calls, const OperatorContext& context);

  // Adds empty groups and returns the number of the first.
  uint32_t add_groups(size_t count);
  void clear();

  AggregateStates of(size_t call) const { return arrays_[call].states(); }
  AggregateContext context() const { return {*arena_, functions_}; }
  size_t byte_size() const;

  // Adds groups of `from`, which may be this object, to these.
  void merge(const StateMerges& merges, const CallStates& from);

 private:
  std::span<const AggregateCall> calls_;
  const FunctionContext& functions_;
  MemoryPool& memory_;
  std::vector<StateArray> arrays_;
  std::shared_ptr<Arena> arena_;
  // A state may refer to the memory of those that were merged into it.
  std::vector<std::shared_ptr<const Arena>> borrowed_;
};

}  // namespace asofdb
