#pragma once

#include <optional>
#include <span>
#include <vector>

#include "executor/ordered/ranking.h"
#include "storage/table/table_version.h"

namespace asofdb {

// A part, or one of its blocks.
struct RankedRows {
  // Covers those of its ranks that the cursor was asked for.
  RankRange ranks;
  const TableVersion* version;
  const MarkedPart* part = nullptr;
  // For a block.
  FooterPtr footer;
  std::optional<uint32_t> block;

  Segment segment() const { return {*part, footer, *block, version->columns()}; }
};

// Yields the parts of a table that its tests do not rule out, by the first rank that each may have.
// It opens only the nodes of the tree that come before the last part taken. Unlike a TimeCursor, it
// serves any type, NULLs too, and leaves it to the caller whether to look at a part's blocks.
class RankCursor {
 public:
  // The versions, the tests and the ranking must outlive it.
  RankCursor(std::span<const TableVersion> versions, std::span<const ColumnTest> tests,
             uint32_t column, const Ranking& ranking, RankRange wanted);

  // Nothing if all that is left comes after `last`.
  std::optional<RankedRows> next(Rank last);
  // The blocks of this part will be yielded too, each in its turn.
  Task<void> add_blocks(RankedRows part);

 private:
  struct Item {
    RankedRows rows;
    const PartTree::Node* node = nullptr;
    int depth = 0;
    uint32_t number = 0;
  };

  void push(Item item, const ColumnStats& stats, uint64_t row_count);
  void add_node(const TableVersion& version, const PartTree::Node& node);
  void open_node(const TableVersion& version, const PartTree::Node& node);

  std::span<const ColumnTest> tests_;
  uint32_t column_;
  const Ranking& ranking_;
  RankRange wanted_;
  std::vector<Item> heap_;
  int depth_ = 0;  // of what lies within the last item taken
  uint32_t pushed_ = 0;
};

}  // namespace asofdb
