#pragma once

#include <utility>

#include "executor/pipeline/pipeline.h"

namespace asofdb {

// The state of an operator that makes one batch, which may be empty, from each that it is given.
class TransformState : public OperatorState {
 public:
  void push(Batch batch) final { output_ = transform(std::move(batch)); }
  std::optional<Batch> next() final { return std::exchange(output_, std::nullopt); }

 protected:
  virtual Batch transform(Batch batch) = 0;

 private:
  std::optional<Batch> output_;
};

// An operator whose workers share only a description, from which each makes its State.
template <typename State, typename Spec>
class OperatorOf final : public Operator {
 public:
  explicit OperatorOf(Spec spec, bool is_serial = false)
      : spec_(std::move(spec)), is_serial_(is_serial) {}

  std::unique_ptr<OperatorState> open() override { return std::make_unique<State>(spec_); }
  bool is_serial() const override { return is_serial_; }

 private:
  const Spec spec_;
  bool is_serial_;
};

// The spec outlives the states.
template <typename State, typename Spec>
std::shared_ptr<Operator> make_operator(Spec spec, bool is_serial = false) {
  return std::make_shared<OperatorOf<State, Spec>>(std::move(spec), is_serial);
}

}  // namespace asofdb
