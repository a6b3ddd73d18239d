#include "storage/merge/partition_pass.h"

#include <algorithm>
#include <limits>
#include <map>

namespace asofdb {
namespace {

constexpr size_t max_moves_in_step = 1024;
// A step reads a whole block of each chain, however few of its rows it takes.
constexpr size_t max_merged_chains = 16;
// Late rows are merged into a chain once they are this share of it. Until then they are merged only
// with one another, so each row is rewritten a logarithmic number of times.
constexpr uint64_t late_share_of_chain = 8;

using PartList = std::vector<const MarkedPart*>;

// Parts in order of time that do not overlap. One may start at the time at which another ends.
struct PartChain {
  PartList parts;
  uint64_t rows = 0;
};

const TimeBounds& bounds_of(const MarkedPart* entry) {
  return entry->part->shape().times;
}

// Those from `at` on whose first times are at most `last`.
PartList parts_through(const TableVersion& table, PartTree::Iterator at, int64_t last) {
  PartList parts;
  for (; at != PartTree::Iterator() && at->second->shape().times.first <= last; ++at) {
    parts.push_back(table.parts().find(at->second->id()));
  }
  return parts;
}

// As few as can be, the lightest first. A part joins the chain that ends nearest before it.
std::vector<PartChain> chains_of(std::span<const MarkedPart* const> parts) {
  std::vector<PartChain> chains;
  std::multimap<int64_t, size_t> by_end;
  for (const MarkedPart* entry : parts) {
    size_t chain = chains.size();
    if (const auto after = by_end.upper_bound(bounds_of(entry).first); after != by_end.begin()) {
      chain = by_end.extract(std::prev(after)).mapped();
    } else {
      chains.emplace_back();
    }
    chains[chain].parts.push_back(entry);
    chains[chain].rows += entry->unmarked_rows();
    by_end.emplace(bounds_of(entry).last, chain);
  }
  std::ranges::sort(chains, {}, &PartChain::rows);
  return chains;
}

std::vector<PartId> ids_of_parts(std::span<const MarkedPart* const> parts) {
  std::vector<PartId> ids;
  for (const MarkedPart* entry : parts) ids.push_back(entry->part->id());
  return ids;
}

std::vector<PartId> ids_in_chains(std::span<const PartChain> chains) {
  std::vector<PartId> ids;
  for (const PartChain& chain : chains) {
    std::ranges::copy(ids_of_parts(chain.parts), std::back_inserter(ids));
  }
  return ids;
}

}  // namespace

PartitionPass::PartitionPass(const TableVersion& table, Thoroughness thoroughness, PartFiles& files)
    : thoroughness_(thoroughness), files_(files) {
  for (const auto& [key, part] : table.tree(Run::Main)) {
    if (part->stored()) to_move_.push_back(part->id());
  }
  if (!is_side_run_due(table, thoroughness, files.limits())) return;
  for (const auto& [key, part] : table.tree(Run::Side)) {
    if (part->stored()) to_sort_.push_back(part->id());
  }
}

std::vector<PartMove> PartitionPass::next_moves(const TableVersion& table) {
  const Partitions partitions(table);
  std::vector<PartMove> moves;
  for (; !to_move_.empty() && moves.size() < max_moves_in_step; to_move_.pop_front()) {
    const MarkedPart* entry = table.parts().find(to_move_.front());
    if (!entry) continue;
    const ColumnStats stats = entry->part->stats((*table.columns())[partitions.column()]);
    const TimeBounds times = time_bounds(stats);
    const TimeBounds partition = partitions.at(times.first);
    if (stats.is_sorted && times.last <= partition.last) {
      moves.push_back({to_move_.front(), {Run::Partitioned, times, partition}});
    } else {
      to_sort_.push_back(to_move_.front());
    }
  }
  return moves;
}

Task<std::optional<TimeMergePlan>> PartitionPass::sort_next_blocks(const TableVersion& table,
                                                                   MemoryPool& own_memory) {
  TimeMergePlanner planner(table, files_, own_memory);
  for (; !to_sort_.empty(); to_sort_.pop_front()) {
    const MarkedPart* entry = table.parts().find(to_sort_.front());
    if (entry && !co_await planner.add_blocks(*entry)) break;
  }
  if (planner.empty()) co_return std::nullopt;
  co_return planner.fits_in_partitions() ? planner.into_partitions() : planner.into_spanning_run();
}

Task<std::optional<TimeMergePlan>> PartitionPass::next(const TableVersion& table,
                                                       MemoryPool& own_memory) {
  if (auto plan = co_await sort_next_blocks(table, own_memory)) co_return plan;
  while (!groups_.empty() || choose_groups(table)) {
    co_await YieldPoint{files_.scheduler()};
    if (groups_.empty()) continue;
    PartList left;
    for (const PartId part : groups_.front().parts) {
      if (const MarkedPart* entry = table.parts().find(part)) left.push_back(entry);
    }
    if (left.empty()) {
      groups_.pop_front();
      continue;
    }
    TimeMergePlanner planner(table, files_, own_memory);
    co_await planner.add_earliest_rows(left);
    const bool is_last_round = groups_.front().output == Run::Partitioned;
    co_return is_last_round ? planner.into_partitions() : planner.into_spanning_run();
  }
  co_return std::nullopt;
}

bool PartitionPass::choose_groups(const TableVersion& table) {
  if (const PartTree& spanning = table.tree(Run::Spanning); !spanning.empty()) {
    std::vector<PartChain> chains =
        chains_of(parts_through(table, spanning.begin(), std::numeric_limits<int64_t>::max()));
    const bool is_last_round = chains.size() <= max_merged_chains;
    if (!is_last_round) {
      chains.resize(std::min(max_merged_chains, chains.size() - max_merged_chains + 1));
    }
    groups_.push_back({ids_in_chains(chains), is_last_round ? Run::Partitioned : Run::Spanning});
    return true;
  }
  if (!next_partition_) return false;
  const PartTree::Iterator first = table.tree(Run::Partitioned).lower_bound(*next_partition_);
  if (first == PartTree::Iterator()) return false;
  const int64_t last = first->second->shape().partition.last;
  const PartList partition = parts_through(table, first, last);
  choose_overlapping(partition);
  // What those merges leave may be worth merging again.
  if (!groups_.empty()) return true;
  for (const PartChain& chain : chains_of(partition)) choose_neighbours(chain.parts, table);
  next_partition_.reset();
  if (last < std::numeric_limits<int64_t>::max()) {
    next_partition_ = PartKey{PartKey::place_of_time(last + 1), 0};
  }
  return true;
}

// Each set of parts that are linked by overlaps is judged alone.
void PartitionPass::choose_overlapping(std::span<const MarkedPart* const> partition) {
  while (!partition.empty()) {
    size_t linked = 1;
    for (int64_t end = bounds_of(partition[0]).last;
         linked < partition.size() && bounds_of(partition[linked]).first < end; ++linked) {
      end = std::max(end, bounds_of(partition[linked]).last);
    }
    const std::vector<PartChain> chains = chains_of(partition.first(linked));
    partition = partition.subspan(linked);
    size_t chosen = 0;
    uint64_t lighter = chains[0].rows;
    for (size_t i = 1; i < std::min(chains.size(), max_merged_chains); ++i) {
      const bool is_cheap = lighter + chains[i].rows <= files_.limits().block_rows;
      const bool pays = is_cheap || lighter * late_share_of_chain >= chains[i].rows;
      if (pays || thoroughness_ == Thoroughness::Vacuum) chosen = i + 1;
      lighter += chains[i].rows;
    }
    if (chosen > 0) groups_.push_back({ids_in_chains(std::span(chains).first(chosen))});
  }
}

void PartitionPass::choose_neighbours(std::span<const MarkedPart* const> chain,
                                      const TableVersion& table) {
  const PartLimits& limits = files_.limits();
  while (!chain.empty()) {
    size_t chosen = is_wasteful(*chain[0], table, thoroughness_) ? 1 : 0;
    uint64_t rows = 0;
    uint64_t largest = 0;
    for (size_t i = 0; i < std::min(chain.size(), max_merged_parts); ++i) {
      const uint64_t most = sortable_rows(*chain[i]->part, limits);
      rows += chain[i]->unmarked_rows();
      largest = std::max(largest, chain[i]->unmarked_rows());
      if (largest > most / 2 || rows > most) break;
      const bool pays = rows <= limits.block_rows || largest * 3 <= rows;
      if (i > 0 && (pays || thoroughness_ == Thoroughness::Vacuum)) chosen = i + 1;
    }
    if (chosen > 0) groups_.push_back({ids_of_parts(chain.first(chosen))});
    chain = chain.subspan(std::max<size_t>(chosen, 1));
  }
}

}  // namespace asofdb
