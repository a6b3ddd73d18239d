#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "common/error.h"
#include "common/memory/arena.h"
#include "common/vector/vector.h"
#include "functions/function_context.h"

namespace asofdb {

// One aggregate's states for many groups, which may be interleaved with other aggregates'.
struct AggregateStates {
  std::byte* base;
  size_t stride;

  template <typename State>
  State& at(size_t group) const {
    return *reinterpret_cast<State*>(base + group * stride);
  }
};

struct AggregateContext {
  // For what does not fit in a state. It must outlive every state that `combine` feeds from it.
  Arena& arena;
  const FunctionContext& function;
};

// An aggregate, resolved for the exact types of its arguments. It has no state of its own, so
// workers share it. A state is aligned to 8, is empty when all zeros, may be moved with memcpy,
// and needs no destructor. DISTINCT, FILTER and ORDER BY are the caller's work; NULLs are not.
class AggregateFunction {
 public:
  AggregateFunction(std::string name, Type result) : name_(std::move(name)), result_(result) {}
  virtual ~AggregateFunction() = default;

  const std::string& name() const { return name_; }
  Type result_type() const { return result_; }

  // A multiple of 8.
  virtual size_t state_size() const = 0;
  // Whether the order of the input shows in the result, as in string_agg.
  virtual bool is_order_sensitive() const { return false; }
  // Whether it picks a row by its second argument, and rows can tie, as in `first` and `last`.
  virtual bool takes_tie_breakers() const { return false; }
  // For such a function: its form with `count` more arguments, each an int8 that is never NULL. Of
  // tied rows, the one in which those are less counts as earlier, whatever order they are fed in.
  virtual std::shared_ptr<const AggregateFunction> with_tie_breakers(size_t /*count*/) const {
    ASOFDB_UNREACHABLE();
  }
  // Whether it reads its rows as a series, as `ema` does, so that those that tie in the call's or
  // the window's order must be fed in written order.
  virtual bool reads_series() const { return false; }
  // Null unless it sorts its rows by the time in its second argument. Otherwise a form with small
  // states, for a caller that feeds them in that order.
  virtual std::shared_ptr<const AggregateFunction> for_rows_in_time_order() const {
    return nullptr;
  }
  // Whether its arguments are a fraction, which is the same throughout a group, and the floats or
  // intervals among which it finds that continuous percentile. Windows do so without states.
  virtual bool is_quantile() const { return false; }
  // Whether a state may take many kilobytes of the arena, so that a window should keep few.
  virtual bool has_large_states() const { return false; }

  // Adds row i of `args`, which have any shape and size, to the state of groups[i].
  virtual void update(AggregateStates states, Rows groups, std::span<const Vector> args,
                      AggregateContext& context) const = 0;
  // Adds all `size` rows to one state.
  virtual void update_one(std::byte* state, uint32_t size, std::span<const Vector> args,
                          AggregateContext& context) const = 0;
  // Like `update`, but returns for each row its group's result just after that row. It skips the
  // rows whose first argument is NULL.
  virtual bool can_accumulate() const { return false; }
  virtual Vector accumulate(AggregateStates /*states*/, Rows /*groups*/,
                            std::span<const Vector> /*args*/, AggregateContext& /*context*/) const {
    ASOFDB_UNREACHABLE();
  }
  // Adds sources[source_groups[i]] to targets[target_groups[i]], as if its rows came after the
  // target's, in the order listed. The sources stay valid and may be combined again. They may lie
  // in the same array as the targets, but no state is combined with itself.
  virtual void combine(AggregateStates targets, Rows target_groups, AggregateStates sources,
                       Rows source_groups, AggregateContext& context) const = 0;
  // The results of groups [begin, begin + count), in a vector that owns its strings. The states
  // stay valid and may be updated further.
  virtual Vector finalize(AggregateStates states, size_t begin, uint32_t count,
                          AggregateContext& context) const = 0;

 private:
  std::string name_;
  Type result_;
};

using AggregateFunctionPtr = std::shared_ptr<const AggregateFunction>;

}  // namespace asofdb
