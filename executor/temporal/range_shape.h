#pragma once

#include <optional>
#include <vector>

#include "executor/temporal/side.h"
#include "planner/plan/time_join_node.h"

namespace asofdb {

// Some left rows of a join on a TimeRange, in no particular order, with their ranges in ordinals.
struct LeftRun {
  explicit LeftRun(MemoryPool& memory)
      : keys(&memory), first_times(&memory), last_times(&memory), end_limits(&memory) {}

  uint32_t size() const { return payload.size; }
  OrdinalRange times_of(uint32_t row) const {
    return {first_times.empty() ? earliest_ordinal : first_times[row],
            last_times.empty() ? latest_ordinal : last_times[row]};
  }

  // The columns that were asked for, and perhaps more after them.
  Batch payload;
  // unmatched_left_key where a NULL, a left conjunct or an empty range rules out any match.
  PodArray<KeyId> keys;
  // A match has a time within these, and an end of at most the limit. Each is empty if no bound
  // sets it.
  PodArray<Ordinal> first_times;
  PodArray<Ordinal> last_times;
  PodArray<Ordinal> end_limits;
};

// What a join on a TimeRange reads from its sides, and how that becomes ordinals. Immutable.
class RangeShape {
 public:
  // The payloads are evaluated for all the rows that are read, matched or not.
  RangeShape(const TimeJoin& node, const TimeRange& range, ExprList left_payload,
             ExprList right_payload);

  // Those of the plan, but their operands never fail: they pass the bound instead.
  const std::vector<TimeBound>& bounds() const { return bounds_; }
  // Whether right rows are intervals. Their ends then come last in the right payload.
  bool has_ends() const { return has_ends_; }
  // The bound whose left operand is the left side's time: a lower one, if there is any.
  const TimeBound& leading_bound() const { return bounds_[leading_bound_]; }

  // As int8 ordinals that are turned, if need be, so that the lower ones pass the bound.
  Vector end_ordinals(const Vector& ends) const;
  // `payload` has the columns of `left.payload`.
  void fill_run(std::span<const KeyId> keys, Batch payload, LeftRun& run) const;

  SideColumns left;
  SideColumns right;

 private:
  void narrow(size_t bound, LeftRun& run) const;

  std::vector<TimeBound> bounds_;
  bool has_ends_ = false;
  size_t leading_bound_ = 0;
  std::vector<size_t> operand_positions_;  // in the left payload, for each bound
};

// The ordinals of minus infinity and infinity, for a date or timestamp.
std::optional<OrdinalRange> infinities_of(Type type);

}  // namespace asofdb
