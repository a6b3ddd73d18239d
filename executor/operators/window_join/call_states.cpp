#include "executor/operators/window_join/call_states.h"

namespace asofdb {

CallStates::CallStates(std::span<const AggregateCall> calls, const OperatorContext& context)
    : calls_(calls),
      functions_(context.query.functions),
      memory_(context.memory()),
      arena_(std::make_shared<Arena>(&memory_)) {
  for (const AggregateCall& call : calls) arrays_.emplace_back(*call.function, memory_);
}

uint32_t CallStates::add_groups(size_t count) {
  uint32_t first = 0;
  for (StateArray& array : arrays_) first = array.add(count);
  return first;
}

void CallStates::clear() {
  for (StateArray& array : arrays_) array.clear();
  arena_ = std::make_shared<Arena>(&memory_);
  borrowed_.clear();
}

size_t CallStates::byte_size() const {
  size_t bytes = arena_->allocated_bytes();
  for (const StateArray& array : arrays_) bytes += array.byte_size();
  for (const auto& arena : borrowed_) bytes += arena->allocated_bytes();
  return bytes;
}

void CallStates::merge(const StateMerges& merges, const CallStates& from) {
  if (&from != this) {
    borrowed_.insert(borrowed_.end(), from.borrowed_.begin(), from.borrowed_.end());
    if (from.arena_->allocated_bytes() > 0) borrowed_.push_back(from.arena_);
  }
  AggregateContext aggregate = context();
  for (size_t call = 0; call < calls_.size(); ++call) {
    merges.apply(*calls_[call].function, of(call), from.of(call), aggregate);
  }
}

}  // namespace asofdb
