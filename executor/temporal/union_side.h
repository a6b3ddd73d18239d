#pragma once

#include <memory>
#include <vector>

#include "executor/temporal/side.h"

namespace asofdb {

// Several sides as one. A slice has the rows of each in turn, which is their written order.
class UnionSide final : public Side {
 public:
  UnionSide(std::vector<std::unique_ptr<Side>> branches, const JoinContext& join)
      : branches_(std::move(branches)), join_(join) {}

  void add_samples(std::vector<TimeSample>& samples) const override;
  OrdinalRange time_range() const override;
  // Only the slices in which branches overlap are sorted if this is false, and nothing is stored.
  bool needs_sort() const override;
  Task<void> divide(const TimeSlices& slices, SliceOrder slice_order) override;
  std::unique_ptr<SideReader> open() override;

 private:
  class Reader;

  std::vector<std::unique_ptr<Side>> branches_;
  JoinContext join_;
};

}  // namespace asofdb
