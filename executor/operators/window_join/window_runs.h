#pragma once

#include "executor/operators/range/range_inputs.h"

namespace asofdb {

// How a window join cuts its sides. Any cuts give the same answer.
struct WindowRuns {
  static WindowRuns plan(const WindowJoin& node, const RangeSides& sides);

  TimeSlices left;  // each is a run of rows for one worker
  TimeSlices right;
  size_t run_bytes;  // about the most that a run takes
};

}  // namespace asofdb
