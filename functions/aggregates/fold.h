#pragma once

#include "functions/aggregates/strict_aggregate.h"
#include "functions/expr/compare.h"

namespace asofdb {

// An Op whose result is all the values joined by `Join`, which is associative.
template <typename T, typename Join>
struct Fold {
  using Input = T;
  struct State {
    Unaligned<T> value;
    bool has_value;
  };

  // Where groups have a few rows each, as a window's pieces do, a branch would be mispredicted.
  static T joined_with(const State& state, T value) {
    const auto joined = static_cast<T>(Join()(state.value.get(), value));
    return __builtin_unpredictable(state.has_value) ? joined : value;
  }
  static void include(State& state, T value) {
    state.value.set(joined_with(state, value));
    state.has_value = true;
  }
  void add(State& state, T value, Arena&) const { include(state, value); }
  void add_all(State& state, std::span<const T> values) const {
    T joined = values[0];
    for (const T value : values.subspan(1)) joined = Join()(joined, value);
    include(state, joined);
  }
  void merge(State& state, const State& other, Arena&) const {
    const T held = state.value.get();
    const T joined = joined_with(state, other.value.get());
    state.value.set(__builtin_unpredictable(other.has_value) ? joined : held);
    state.has_value |= other.has_value;
  }
  void finish(const State& state, VectorBuilder& out, uint32_t row) const {
    state.has_value ? out.set(row, state.value.get()) : out.set_null(row);
  }
};

template <bool Greatest>
struct PickExtreme {
  template <typename T>
  static bool beats(const T& a, const T& b) {
    return Greatest ? sql_less(b, a) : sql_less(a, b);
  }
  template <typename T>
  T operator()(T a, T b) const {
    return beats(b, a) ? b : a;
  }
};

}  // namespace asofdb
