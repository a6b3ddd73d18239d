#pragma once

#include <cstring>
#include <memory>
#include <string>

#include "common/vector/indexed_loop.h"
#include "functions/aggregate_function.h"
#include "functions/registry/function_registry.h"

namespace asofdb {

// A member of a state that would otherwise need more than 8-byte alignment.
template <typename T>
class Unaligned {
 public:
  T get() const {
    T value;
    std::memcpy(&value, bytes_, sizeof(T));
    return value;
  }
  void set(const T& value) { std::memcpy(bytes_, &value, sizeof(T)); }

 private:
  alignas(8) std::byte bytes_[sizeof(T)];
};

// An aggregate that skips rows with a NULL argument. Its loops see flat vectors without them.
class StrictAggregate : public AggregateFunction {
 public:
  // NULLs in the arguments before `first_strict` are passed on.
  StrictAggregate(std::string name, Type result, size_t first_strict = 0)
      : AggregateFunction(std::move(name), result), first_strict_(first_strict) {}

  void update(AggregateStates states, Rows groups, std::span<const Vector> args,
              AggregateContext& context) const final;
  void update_one(std::byte* state, uint32_t size, std::span<const Vector> args,
                  AggregateContext& context) const final;
  Vector finalize(AggregateStates states, size_t begin, uint32_t count,
                  AggregateContext& context) const override;

 protected:
  // These two get at least one row.
  virtual void add_rows(AggregateStates states, Rows groups, std::span<const Vector> args,
                        AggregateContext& context) const = 0;
  virtual void add_rows_to_one(std::byte* state, std::span<const Vector> args,
                               AggregateContext& context) const;
  virtual void set_result(const std::byte* state, VectorBuilder& out, uint32_t row,
                          AggregateContext& context) const = 0;

 private:
  size_t first_strict_;
};

// A strict aggregate from an `Op` that is written for one value:
//   types State and Input; `static constexpr bool takes_pairs` if there are two Inputs;
//   add(State&, Input..., Arena&), merge(State&, const State&, Arena&),
//   finish(const State&, VectorBuilder&, row), and optionally add_all(State&, span<const Input>).
template <typename Op>
class OpAggregate final : public StrictAggregate {
  using State = typename Op::State;
  using Input = typename Op::Input;
  static_assert(alignof(State) <= 8 && std::is_trivially_copyable_v<State>);

 public:
  OpAggregate(std::string name, Type result, Op op)
      : StrictAggregate(std::move(name), result), op_(op) {}

  size_t state_size() const override { return (sizeof(State) + 7) / 8 * 8; }

  void combine(AggregateStates targets, Rows target_groups, AggregateStates sources,
               Rows source_groups, AggregateContext& context) const override {
    const Op op = op_;
    for_each_index(target_groups, [=, &arena = context.arena](size_t i, uint32_t target) {
      op.merge(targets.at<State>(target), sources.at<State>(source_groups[i]), arena);
    });
  }

  // Without a virtual call for each state, of which a window has one for each row.
  Vector finalize(AggregateStates states, size_t begin, uint32_t count,
                  AggregateContext&) const override {
    VectorBuilder out(result_type(), count);
    for (uint32_t row = 0; row < count; ++row) op_.finish(states.at<State>(begin + row), out, row);
    return out.finish();
  }

 private:
  [[gnu::always_inline]] static void add_row(const Op& op, State& state, const Input* first,
                                             [[maybe_unused]] const Input* last, size_t row,
                                             Arena& arena) {
    if constexpr (requires { Op::takes_pairs; }) {
      op.add(state, first[row], last[row], arena);
    } else {
      op.add(state, first[row], arena);
    }
  }

  void add_rows(AggregateStates states, Rows groups, std::span<const Vector> args,
                AggregateContext& context) const override {
    const Op op = op_;
    const auto* first = args[0].values<Input>();
    const auto* last = args.back().values<Input>();
    for_each_index(groups, [&, states](size_t i, uint32_t group) {
      add_row(op, states.at<State>(group), first, last, i, context.arena);
    });
  }

  void add_rows_to_one(std::byte* state, std::span<const Vector> args,
                       AggregateContext& context) const override {
    if constexpr (requires { &Op::add_all; }) {
      op_.add_all(*reinterpret_cast<State*>(state), {args[0].values<Input>(), args[0].size()});
    } else {
      // A copy can stay in registers.
      State local = *reinterpret_cast<State*>(state);
      for (uint32_t row = 0, size = args[0].size(); row < size; ++row) {
        add_row(op_, local, args[0].values<Input>(), args.back().values<Input>(), row,
                context.arena);
      }
      *reinterpret_cast<State*>(state) = local;
    }
  }

  void set_result(const std::byte* state, VectorBuilder& out, uint32_t row,
                  AggregateContext&) const override {
    op_.finish(*reinterpret_cast<const State*>(state), out, row);
  }

  Op op_;
};

template <typename Op>
AggregateFunctionPtr make_aggregate(const std::string& name, Type result, Op op = {}) {
  return std::make_shared<OpAggregate<Op>>(name, result, op);
}

template <typename Op>
void add_op_aggregate(FunctionRegistry& registry, std::string_view name, Signature signature,
                      Op op = {}) {
  registry.add_aggregate(name, {std::move(signature), [op](const std::string& as, BoundCall& call) {
                                  return make_aggregate(as, call.result, op);
                                }});
}

}  // namespace asofdb
