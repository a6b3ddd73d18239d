#include "executor/ordered/rank_cursor.h"

#include <algorithm>
#include <tuple>

#include "storage/table/table_cursor.h"

namespace asofdb {
namespace {

// Where ranks tie, the deepest item comes first, which opens the fewest parts, and then the table's
// own order, in which blocks are cheapest to read.
constexpr auto ranks_later = [](const auto& a, const auto& b) {
  return std::tuple(a.rows.ranks.first, -a.depth, a.number) >
         std::tuple(b.rows.ranks.first, -b.depth, b.number);
};

}  // namespace

RankCursor::RankCursor(std::span<const TableVersion> versions, std::span<const ColumnTest> tests,
                       uint32_t column, const Ranking& ranking, RankRange wanted)
    : tests_(tests), column_(column), ranking_(ranking), wanted_(wanted) {
  constexpr size_t usual_items = 32;
  heap_.reserve(usual_items);
  for (const TableVersion& version : versions) {
    for (size_t run = 0; run < run_count; ++run) {
      if (const auto& root = version.tree(static_cast<Run>(run)).root()) add_node(version, *root);
    }
  }
}

std::optional<RankedRows> RankCursor::next(Rank last) {
  while (!heap_.empty() && heap_.front().rows.ranks.first <= last) {
    std::ranges::pop_heap(heap_, ranks_later);
    auto [rows, node, depth, number] = std::move(heap_.back());
    depth_ = depth + 1;
    heap_.pop_back();
    if (node != nullptr) {
      open_node(*rows.version, *node);
    } else if (rows.block ? may_match(rows.segment(), tests_)
                          : may_match(*rows.part->part, *rows.version->columns(), tests_)) {
      return std::move(rows);
    }
  }
  return std::nullopt;
}

Task<void> RankCursor::add_blocks(RankedRows part) {
  part.footer = co_await load_footer(*part.part->part);
  for (uint32_t block = 0; block < part.part->part->shape().block_count; ++block) {
    part.block = block;
    const Segment segment = part.segment();
    push({part}, segment.stats(column_), segment.row_count());
  }
}

void RankCursor::push(Item item, const ColumnStats& stats, uint64_t row_count) {
  item.rows.ranks = ranking_.of_rows(stats, row_count, wanted_);
  if (item.rows.ranks.empty()) return;
  item.depth = depth_;
  item.number = pushed_++;
  heap_.push_back(std::move(item));
  std::ranges::push_heap(heap_, ranks_later);
}

void RankCursor::add_node(const TableVersion& version, const PartTree::Node& node) {
  const MergedStats& below = stats_below(node, column_at(*version.columns(), column_));
  push({{.version = &version}, &node}, below.stats, below.row_count);
}

void RankCursor::open_node(const TableVersion& version, const PartTree::Node& node) {
  if (!may_match(node, *version.columns(), tests_)) return;
  for (const auto& [key, child] : node.children) add_node(version, *child);
  for (const auto& [key, part] : node.entries) {
    push({{.version = &version, .part = version.parts().find(part->id())}},
         part->stats(column_at(*version.columns(), column_)), part->row_count());
  }
}

}  // namespace asofdb
