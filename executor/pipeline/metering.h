#pragma once

#include <memory>
#include <vector>

#include "executor/pipeline/pipeline.h"

namespace asofdb {

// Makes a pipeline's batches behave as single rows would, where anyone could tell. An operator with
// side effects is given only rows that are sure to be read, and one at a time if calls affect each
// other. Where reading may stop early, one that fails first yields the rows before the bad one.
// The pipeline and the sink must outlive it, and it must outlive the states that it opens.
class Metering {
 public:
  Metering(const Pipeline& pipeline, const Sink& sink, const FunctionContext& functions);

  std::unique_ptr<OperatorState> open_operator(size_t index) const;

  bool has_side_effects() const { return changes_state_; }
  bool is_row_by_row() const { return effects_.depends_on_order(); }
  // Whether single rows are best gathered into batches again before the sink.
  bool regroups() const { return is_row_by_row() && !sink_takes_turns_ && !sink_may_stop_; }

 private:
  class MeteredState;

  uint64_t rows_wanted_by(size_t index) const;

  const Pipeline& pipeline_;
  const Sink& sink_;
  const FunctionContext& functions_;
  SideEffects effects_;
  bool sink_takes_turns_;
  bool sink_may_stop_;
  bool changes_state_ = false;
};

}  // namespace asofdb
