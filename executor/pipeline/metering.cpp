#include "executor/pipeline/metering.h"

#include <algorithm>
#include <optional>

#include "executor/pipeline/row_error.h"

namespace asofdb {

// Feeds an operator its input a slice at a time.
class Metering::MeteredState final : public OperatorState {
 public:
  MeteredState(const Metering& metering, size_t index)
      : metering_(metering),
        index_(index),
        operator_(*metering.pipeline_.operators[index].part),
        takes_single_rows_(metering.is_row_by_row() && !operator_.effects().empty()),
        changes_state_(operator_.effects().changes_state()),
        state_(operator_.open()) {}

  void begin_morsel(MorselIndex morsel) override { state_->begin_morsel(morsel); }

  void push(Batch batch) override {
    input_ = std::move(batch);
    position_ = 0;
  }

  std::optional<Batch> next() override {
    if (position_ == input_.size) {
      push({});
      return std::nullopt;
    }
    try {
      return next_of_slice();
    } catch (const SqlError& error) {
      const bool can_retry = slice_rows_ > 1 && !has_yielded_ && operator_.is_repeatable();
      if (!can_retry || !is_row_error(error, metering_.functions_)) throw;
    }
    // Halving closes in on the bad row, which fails for good once it is alone.
    max_slice_rows_ = std::exchange(slice_rows_, 0) / 2;
    state_ = operator_.open();
    return Batch();
  }

 private:
  Batch next_of_slice() {
    if (slice_rows_ == 0) start_slice();
    std::optional<Batch> output = state_->next();
    if (!output) {
      position_ += std::exchange(slice_rows_, 0);
      return {};
    }
    has_yielded_ = has_yielded_ || output->size > 0;
    return *std::move(output);
  }

  void start_slice() {
    uint64_t rows = std::min(input_.size - position_, max_slice_rows_);
    if (changes_state_) rows = std::min(rows, metering_.rows_wanted_by(index_));
    if (takes_single_rows_) rows = 1;
    slice_rows_ = static_cast<uint32_t>(std::max<uint64_t>(rows, 1));
    has_yielded_ = false;
    state_->push(slice_rows_ == input_.size ? input_ : input_.slice(position_, slice_rows_));
  }

  const Metering& metering_;
  const size_t index_;
  Operator& operator_;
  const bool takes_single_rows_;
  const bool changes_state_;
  std::unique_ptr<OperatorState> state_;
  Batch input_;
  uint32_t position_ = 0;
  uint32_t slice_rows_ = 0;  // none between slices
  uint32_t max_slice_rows_ = UINT32_MAX;
  bool has_yielded_ = false;
};

Metering::Metering(const Pipeline& pipeline, const Sink& sink, const FunctionContext& functions)
    : pipeline_(pipeline),
      sink_(sink),
      functions_(functions),
      effects_(sink.effects()),
      sink_takes_turns_(!effects_.empty()),
      sink_may_stop_(sink.rows_wanted() != all_rows) {
  for (const Stage<Operator>& stage : pipeline.operators) effects_.add(stage.part->effects());
  changes_state_ = effects_.changes_state();
}

std::unique_ptr<OperatorState> Metering::open_operator(size_t index) const {
  Operator& op = *pipeline_.operators[index].part;
  const bool may_stop = rows_wanted_by(index) != all_rows;
  const bool is_metered =
      op.effects().empty() ? may_stop && op.is_repeatable() : may_stop || is_row_by_row();
  if (!is_metered) return op.open();
  return std::make_unique<MeteredState>(*this, index);
}

uint64_t Metering::rows_wanted_by(size_t index) const {
  uint64_t rows = sink_.rows_wanted();
  for (size_t i = pipeline_.operators.size(); i-- > index;) {
    rows = pipeline_.operators[i].part->rows_wanted(rows);
  }
  return rows;
}

}  // namespace asofdb
