#pragma once

#include <memory>
#include <vector>

#include "executor/rows/batch_list.h"
#include "executor/rows/positions.h"
#include "executor/spill/spill_file.h"

namespace asofdb {

// Rows that can be read any number of times, in order: in memory, or else all on disk.
struct KeptRows {
  std::shared_ptr<BatchList> list;
  std::shared_ptr<SpillFile> file;
  std::vector<SpillExtent> extents;
  size_t rows = 0;

  // A source of some of the columns. It may outlive this object.
  std::shared_ptr<Source> open(Positions positions) const;
};

// Like `collect`, but spills if there are more than `least_rows`.
Task<KeptRows> keep_rows(Stream stream, OperatorContext context, size_t least_rows = 0);
// The same, as a sink that fills `kept`.
std::unique_ptr<Sink> make_keeping_sink(KeptRows& kept, OperatorContext context);

}  // namespace asofdb
