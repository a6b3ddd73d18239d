#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/async/cancellation.h"
#include "storage/index/index_file.h"
#include "storage/index/sorted_keys.h"

// Everything here blocks.
namespace asofdb {

struct IndexTarget {
  IndexFiles& files;
  // Both are zero for a run.
  uint64_t part = 0;
  uint32_t index = 0;
  bool has_filter = false;
  // Synced before it gets its name, so that a crash leaves it whole or not at all.
  bool is_durable = false;
};

// `positions` has one for each row of the keys that were sorted.
IndexFilePtr write_index(const IndexTarget& target, const SortedKeys& keys,
                         std::span<const uint32_t> positions);
// Equal keys keep the order of their files. The cancellation may be null.
IndexFilePtr merge_indexes(const IndexTarget& target, std::span<const IndexFilePtr> inputs,
                           const Cancellation* cancellation);
// To be called after each run is added. Merges the last `width` runs while they are alike in size,
// so that the number of runs, and of times that a key is written, stay logarithmic.
void merge_last_runs(const IndexTarget& target, std::vector<IndexFilePtr>& runs, size_t width,
                     const Cancellation* cancellation);

}  // namespace asofdb
