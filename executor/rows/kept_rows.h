#pragma once

#include <memory>
#include <vector>

#include "executor/rows/batch_list.h"
#include "executor/rows/positions.h"
#include "executor/spill/spill_file.h"

namespace asofdb {

// Rows that can be read any number of times, in order: in memory, or else all on disk.
struct KeptRows {
  std::shared_ptr<const BatchList> list;
  std::shared_ptr<SpillFile> file;
  std::vector<SpillExtent> extents;

  // A source of some of the columns. It may outlive this object.
  std::shared_ptr<Source> open(Positions positions) const;
};

// Like `collect`, but spills.
Task<KeptRows> keep_rows(Stream stream, OperatorContext context);

}  // namespace asofdb
