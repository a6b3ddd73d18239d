#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "functions/aggregate_function.h"

namespace asofdb {

// States of one aggregate, numbered from 0.
class StateArray {
 public:
  StateArray(const AggregateFunction& function, MemoryPool& pool)
      : stride_(function.state_size()), bytes_(&pool) {}

  // Adds empty states and returns the number of the first.
  uint32_t add(size_t count) {
    bytes_.resize((size_ + count) * stride_, std::byte{0});
    return std::exchange(size_, size_ + count);
  }
  void clear() {
    bytes_.clear();
    size_ = 0;
  }
  AggregateStates states() const { return {bytes_.data(), stride_}; }
  size_t byte_size() const { return bytes_.capacity(); }

 private:
  size_t stride_;
  size_t size_ = 0;
  PodArray<std::byte> bytes_;
};

// States to be added to others, in the order listed.
struct StateMerges {
  void add(uint32_t target, uint32_t source) {
    targets.push_back(target);
    sources.push_back(source);
  }
  void resize(size_t size) {
    targets.resize(size);
    sources.resize(size);
  }
  void apply(const AggregateFunction& function, AggregateStates into, AggregateStates from,
             AggregateContext& context) const {
    function.combine(into, {targets.data(), targets.size()}, from, {sources.data(), sources.size()},
                     context);
  }

  PodArray<uint32_t> targets;
  PodArray<uint32_t> sources;
};

// The places [begin, end), to be added to a state.
struct StateRange {
  uint32_t state;
  uint32_t begin;
  uint32_t end;
};

}  // namespace asofdb
