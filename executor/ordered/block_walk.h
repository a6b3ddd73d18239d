#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "executor/ordered/leading_search.h"
#include "executor/rows/key_cache.h"
#include "executor/rows/key_table.h"

namespace asofdb {

// Offers a search the rows of blocks that its probes want. It reads a block from its better end,
// and tests the rest, still encoded, against the ranks and the groups that are then still wanted.
class BlockWalk {
 public:
  explicit BlockWalk(LeadingSearch& search) : search_(search) {}

  // The block has no wanted rank outside `ranks`, and no later block one before them.
  Task<void> read_block(const Segment& segment, RankRange ranks);
  // Just these rows, which ascend.
  Task<void> read_rows(const Segment& segment, std::vector<uint32_t> rows);

 private:
  // From the values of the keys to the first probe of their group.
  struct GroupIndex {
    GroupIndex(std::span<const Type> types, MemoryPool& memory)
        : numbers(types, memory), cache(memory), probes(&memory) {}

    KeyTable numbers;
    KeyCache cache;
    PodArray<uint32_t> probes;
  };

  using FilterPtr = std::shared_ptr<const ColumnFilter>;

  // A test of the first key that the rows of all open groups pass. Null if there is none.
  Task<FilterPtr> test_for_open_groups(const Segment& segment, Rank first);
  FilterPtr test_for_open_probes();
  Task<std::optional<Vector>> possible_keys(const Segment& segment);
  void find_probes(std::vector<Vector> keys, uint32_t count);
  // Returns the worst rank among the rows.
  Task<Rank> offer_selection(const Segment& segment, Selection selection);

  LeadingSearch& search_;
  std::optional<GroupIndex> groups_;
  FilterPtr open_keys_;
  size_t open_keys_count_ = SIZE_MAX;
  // Integer keys between these are known to want no more rows.
  std::optional<std::pair<Value, Value>> settled_keys_;

  std::vector<Rank> ranks_;
  std::vector<uint32_t> probes_;
  std::vector<RankedRow> wanted_;
  std::string spelled_;
};

}  // namespace asofdb
