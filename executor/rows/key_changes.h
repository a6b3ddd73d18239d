#pragma once

#include <vector>

#include "common/memory/buffer.h"
#include "executor/rows/positions.h"

namespace asofdb {

// Sets `changes[i]` to 1 if row i + 1 of a comparable vector differs from row i, where NULL equals
// NULL, and otherwise leaves it.
void mark_changes(const Vector& keys, uint8_t* changes);

// Finds where runs of equal keys start, in batches that follow one another.
class RunFinder {
 public:
  // The keys are comparable columns.
  explicit RunFinder(Positions keys) : keys_(std::move(keys)) {}

  // The rows that differ from the row before them, valid until the next call.
  Rows starts_in(const Batch& batch);

 private:
  Positions keys_;
  bool has_last_row_ = false;
  std::vector<Value> last_row_;
  PodArray<uint8_t> changes_;
  PodArray<uint32_t> starts_;
};

}  // namespace asofdb
