#include "storage/merge/merge_plan.h"

#include <algorithm>

#include "storage/part/stored_part.h"
#include "storage/table/index_build.h"
#include "storage/table/table_cursor.h"

namespace asofdb {
namespace {

constexpr size_t max_overlapping_side_parts = 8;

struct LiveSize {
  uint64_t rows = 0;
  uint64_t bytes = 0;

  void add(const MarkedPart& entry) {
    const Part::Shape& part = entry.part->shape();
    rows += entry.unmarked_rows();
    bytes += part.raw_bytes / part.row_count * entry.unmarked_rows();
  }
};

const MarkedPart& entry_of(const TableVersion& table, const PartTree::Entry& in_tree) {
  return *table.parts().find(in_tree.second->id());
}

// The largest set of stored side parts whose id ranges all contain one id.
std::vector<const Part*> most_overlapping(const PartTree& side) {
  std::vector<std::pair<RowId, int>> changes;
  for (const auto& [key, part] : side) {
    if (!part->stored()) continue;
    changes.emplace_back(part->first_id(), 1);
    changes.emplace_back(part->last_id() + 1, -1);
  }
  std::ranges::sort(changes);
  std::pair<int, RowId> deepest;
  for (int depth = 0; const auto& [id, change] : changes) {
    deepest = std::max(deepest, {depth += change, id});
  }
  std::vector<const Part*> parts;
  for (const auto& [key, part] : side) {
    const bool spans = part->first_id() <= deepest.second && deepest.second <= part->last_id();
    if (part->stored() && spans) parts.push_back(part.get());
  }
  return parts;
}

// Each new row of a table with a scattered unique key is sought in every part, so those are made
// larger and fewer. The first part stands for all.
uint32_t part_scale_of(const TableVersion& table, const IndexSpecs& indexes) {
  constexpr uint32_t scale_for_scattered_keys = 8;
  const auto is_scattered = [&](const IndexSpecPtr& index) {
    return index->is_unique &&
           has_scattered_keys(*table.parts().begin()->second.part, *index, *table.columns());
  };
  return !table.parts().empty() && std::ranges::any_of(indexes, is_scattered)
             ? scale_for_scattered_keys
             : 1;
}

// `no_row_id` if there is none.
Task<RowId> least_side_id(const TableVersion& table, RowId first, RowId end, MemoryPool& memory) {
  RowId least = no_row_id;
  const ColumnTests tests = {
      {row_id_column, std::make_shared<ColumnFilter>(filter_for_id_range(first, end))}};
  TableCursor cursor({&table, 1}, Run::Side, tests);
  while (const std::optional<Segment> segment = co_await cursor.next()) {
    if (segment->stats(row_id_column).min.as<RowId>() >= least) continue;
    const std::vector<uint32_t> rows = co_await matching_rows(*segment, tests, &memory);
    const Vector ids = (co_await segment->load(row_id_column, &memory))->gather(rows);
    for (uint32_t i = 0; i < ids.size(); ++i) least = std::min(least, ids.at<RowId>(i));
  }
  co_return least;
}

}  // namespace

bool has_long_tail(const TableVersion& table, Run run, const PartLimits& limits) {
  const RunTotals& totals = table.totals(run);
  return totals.unsealed_rows >= limits.block_rows || totals.unsealed_bytes >= limits.block_bytes;
}

std::optional<MergePlan> plan_seal(const TableVersion& table, Run run, const PartLimits& limits) {
  const MarkedParts& parts = table.parts();
  const auto oldest =
      std::find_if(parts.lower_bound(first_chunk_id), parts.end(),
                   [&](const auto& each) { return each.second.part->run() == run; });
  if (oldest == parts.end()) return std::nullopt;
  MergePlan plan{run};
  LiveSize size;
  const PartTree& tree = table.tree(run);
  for (auto at = tree.lower_bound(PartKey::of(*oldest->second.part));
       at != tree.end() && at->second->chunk(); ++at) {
    plan.replaced.push_back(at->second->id());
    size.add(entry_of(table, *at));
    if (size.rows >= limits.part_rows() || size.bytes >= limits.part_bytes) break;
  }
  return plan;
}

// The sparsest go first, so that each row is rewritten a logarithmic number of times.
std::optional<MergePlan> plan_side_merge(const TableVersion& table) {
  if (table.tree(Run::Side).size() <= max_overlapping_side_parts) return std::nullopt;
  std::vector<const Part*> parts = most_overlapping(table.tree(Run::Side));
  if (parts.size() <= max_overlapping_side_parts) return std::nullopt;
  std::ranges::sort(parts, {}, [](const Part* part) {
    return static_cast<double>(part->row_count()) /
           static_cast<double>(part->last_id() - part->first_id() + 1);
  });
  MergePlan plan{Run::Side};
  for (size_t i = 0; i < max_overlapping_side_parts; ++i) plan.replaced.push_back(parts[i]->id());
  return plan;
}

bool is_side_run_due(const TableVersion& table, Thoroughness thoroughness,
                     const PartLimits& limits) {
  const uint64_t side_rows = table.totals(Run::Side).rows;
  return thoroughness == Thoroughness::Vacuum ||
         side_rows > std::max<uint64_t>(table.live_rows() / 16, limits.block_rows / 64);
}

MergePass::MergePass(const TableVersion& table, const IndexSpecs& indexes,
                     Thoroughness thoroughness, const PartLimits& limits)
    : thoroughness_(thoroughness),
      part_scale_(part_scale_of(table, indexes)),
      limits_(limits.scaled(part_scale_)),
      folds_side_run_(is_side_run_due(table, thoroughness, limits)),
      end_id_(table.next_row_id()) {}

bool MergePass::is_small(const MarkedPart& part) const {
  LiveSize size;
  size.add(part);
  return part.part->stored() && size.rows <= limits_.part_rows() / 2 &&
         size.bytes <= limits_.part_bytes / 2;
}

bool is_wasteful(const MarkedPart& part, const TableVersion& table, Thoroughness thoroughness) {
  const StoredPart* stored = part.part->stored();
  if (thoroughness == Thoroughness::Routine) {
    return stored && part.marks.count() * 4 >= stored->row_count();
  }
  return !stored || !part.marks.empty() || stored->may_hold_columns_beyond(*table.columns());
}

// The part at `at` and those after it that are to be merged with it, or none. Moves past them.
std::vector<PartId> MergePass::choose_neighbours(const TableVersion& table, Position& at,
                                                 bool is_due) const {
  std::vector<PartId> parts;
  size_t chosen = 0;
  LiveSize size;
  uint64_t largest = 0;
  for (Position next = at; next != Position() && parts.size() < max_merged_parts;) {
    const MarkedPart& entry = entry_of(table, *next++);
    if (!is_small(entry) && !(is_due && parts.empty())) break;
    size.add(entry);
    if (!parts.empty() && (size.rows > limits_.part_rows() || size.bytes > limits_.part_bytes))
      break;
    parts.push_back(entry.part->id());
    largest = std::max(largest, entry.unmarked_rows());
    // Merging only parts of like size rewrites each row a logarithmic number of times.
    const bool is_cheap = size.rows <= limits_.block_rows && size.bytes <= limits_.block_bytes;
    const bool pays = is_cheap || largest * 3 <= size.rows || thoroughness_ == Thoroughness::Vacuum;
    if (!is_due && !(pays && parts.size() > 1)) continue;
    chosen = parts.size();
    at = next;
  }
  parts.resize(chosen);
  return parts;
}

// For side rows whose place is between parts, as all that was there has been updated.
MergePlan MergePass::plan_gap(const TableVersion& table, Position after, RowId side_id) const {
  const RowId gap_end = after == Position() ? end_id_ : after->second->first_id();
  MergePlan plan{.first_id = side_id, .end_id = std::min(gap_end, side_id + limits_.part_rows())};
  // Seal a chunk that precedes the gap along with it, or its later rows' ids could overlap the new
  // part.
  const auto* before = table.tree(Run::Main).floor({side_id, no_row_id});
  if (before && before->second->chunk()) {
    plan.replaced = {before->second->id()};
    plan.first_id = before->second->first_id();
  }
  return plan;
}

std::optional<MergePlan> MergePass::plan(const TableVersion& table, RowId side_id) const {
  const PartTree& tree = table.tree(Run::Main);
  const auto* current = tree.floor({next_id_, no_row_id});
  const bool is_within = current && current->second->last_id() >= next_id_;
  Position at = tree.lower_bound(is_within ? current->first : PartKey{next_id_, 0});
  for (; at != tree.end() && at->second->first_id() < end_id_; ++at) {
    const Part& part = *at->second;
    if (side_id < part.first_id() && part.first_id() - side_id > limits_.block_rows) break;
    const bool is_due =
        side_id <= part.last_id() || is_wasteful(entry_of(table, *at), table, thoroughness_);
    std::vector<PartId> replaced = choose_neighbours(table, at, is_due);
    if (replaced.empty()) continue;
    const RowId last_id = table.parts().find(replaced.back())->part->last_id();
    const RowId gap_end = at == tree.end() ? table.next_row_id() : at->second->first_id();
    return MergePlan{.replaced = std::move(replaced),
                     .first_id = std::min(side_id, part.first_id()),
                     .end_id = std::min(gap_end, last_id + 1 + limits_.block_rows)};
  }
  return side_id == no_row_id ? std::nullopt : std::optional(plan_gap(table, at, side_id));
}

Task<std::optional<MergePlan>> MergePass::next(const TableVersion& table, MemoryPool& own_memory) {
  if (next_id_ >= end_id_) co_return std::nullopt;
  RowId side_id = no_row_id;
  if (folds_side_run_) side_id = co_await least_side_id(table, next_id_, end_id_, own_memory);
  std::optional<MergePlan> step = plan(table, side_id);
  next_id_ = step ? step->end_id : end_id_;
  if (step) {
    step->folds_side_run = true;
    step->part_scale = part_scale_;
  }
  co_return step;
}

}  // namespace asofdb
