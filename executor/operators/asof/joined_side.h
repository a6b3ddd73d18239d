#pragma once

#include <memory>

#include "executor/operators/asof/sliced_join.h"
#include "executor/temporal/input_chain.h"

namespace asofdb {

// A left input that is itself an ASOF join on the same left time. Both joins work through the same
// slices, so a chain of them stores nothing.
class JoinedSide final : public Side {
 public:
  // `columns` read the inner join's output.
  JoinedSide(std::unique_ptr<SlicedJoin> inner, const InputChain& input, SideColumns columns,
             const JoinContext& join);

  void add_samples(std::vector<TimeSample>& samples) const override {
    inner_->add_samples(samples);
  }
  OrdinalRange time_range() const override { return inner_->left->time_range(); }
  bool needs_sort() const override { return inner_->left->needs_sort(); }
  bool searches_backward() const override { return inner_->searches_backward(); }
  Task<void> divide(const TimeSlices& slices, SliceOrder slice_order) override;
  std::unique_ptr<SideReader> open() override;

 private:
  class Reader;

  std::unique_ptr<SlicedJoin> inner_;
  ExprList conjuncts_;
  SideColumns columns_;
  JoinContext join_;
  std::vector<OperatorStats*> stats_above_;
  const TimeSlices* slices_ = nullptr;
};

}  // namespace asofdb
