#pragma once

#include <compare>
#include <forward_list>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "common/persistent_map.h"
#include "storage/part/merged_stats.h"
#include "storage/part/part.h"

// The parts of one run, in order. Each node knows the bounds of all below it, so finding the parts
// that a filter may match takes logarithmic time.
namespace asofdb {

// A test that a wanted row passes. The column is numbered as for a Segment.
struct ColumnTest {
  uint32_t column;
  std::shared_ptr<const ColumnFilter> filter;
};
using ColumnTests = std::vector<ColumnTest>;

struct PartKey {
  // The first id in the main run, and the first time in a run that is in time order. Side parts are
  // in the order of their own ids alone.
  uint64_t place = 0;
  PartId part = 0;

  static uint64_t place_of_time(int64_t time) {
    return static_cast<uint64_t>(time) ^ (uint64_t{1} << 63);
  }
  static PartKey of(const Part& part) {
    if (is_in_time_order(part.run())) {
      // A part of one instant comes before a longer one that starts at it.
      const auto [first, last] = part.shape().times;
      return {place_of_time(first), part.id() + (first == last ? 0 : first_chunk_id)};
    }
    return {part.run() == Run::Main ? part.first_id() : 0, part.id()};
  }
  friend auto operator<=>(const PartKey&, const PartKey&) = default;
};

// A node's statistics, worked out for each column when a reader first asks, so that a commit pays
// nothing for them.
struct NodeBounds {
  mutable std::mutex mutex;
  // The whole column is the key, since a rolled-back ADD COLUMN leaves its id to another.
  mutable std::forward_list<std::pair<StoredColumn, MergedStats>> columns;
};

using PartTree = PersistentMap<PartKey, PartPtr, NodeBounds>;

// Thread-safe. The result lives as long as the node.
const MergedStats& stats_below(const PartTree::Node& node, const StoredColumn& column);

// Judged from statistics in memory. `columns` are the table's.
bool may_match(const PartTree::Node& node, const StoredColumns& columns,
               std::span<const ColumnTest> tests);
bool may_match(const Part& part, const StoredColumns& columns, std::span<const ColumnTest> tests);

}  // namespace asofdb
