#pragma once

#include <type_traits>
#include <utility>

#include "executor/pipeline/pipeline.h"

namespace asofdb {

// The state of an operator that makes one batch, which may be empty, from each that it is given.
// It has no more rows than that one.
class TransformState : public OperatorState {
 public:
  void push(Batch batch) final { output_ = transform(std::move(batch)); }
  std::optional<Batch> next() final { return std::exchange(output_, std::nullopt); }

 protected:
  virtual Batch transform(Batch batch) = 0;

 private:
  std::optional<Batch> output_;
};

// An operator whose workers share only a description, from which each makes its State. A State
// keeps nothing from one batch that changes the next one's rows.
template <typename State, typename Spec>
class OperatorOf final : public Operator {
 public:
  OperatorOf(Spec spec, SideEffects effects, bool is_serial)
      : spec_(std::move(spec)),
        effects_(std::move(effects)),
        is_serial_(is_serial || effects_.changes_state()) {}

  std::unique_ptr<OperatorState> open() override { return std::make_unique<State>(spec_); }
  bool is_serial() const override { return is_serial_; }
  uint64_t rows_wanted(uint64_t output_rows) const override {
    return std::is_base_of_v<TransformState, State> ? output_rows
                                                    : Operator::rows_wanted(output_rows);
  }
  SideEffects effects() const override { return effects_; }
  bool is_repeatable() const override { return !effects_.changes_state(); }

 private:
  const Spec spec_;
  SideEffects effects_;
  bool is_serial_;
};

// The spec outlives the states.
template <typename State, typename Spec>
std::shared_ptr<Operator> make_operator(Spec spec, SideEffects effects = {},
                                        bool is_serial = false) {
  return std::make_shared<OperatorOf<State, Spec>>(std::move(spec), std::move(effects), is_serial);
}

}  // namespace asofdb
