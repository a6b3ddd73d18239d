#include "storage/table/table_snapshot.h"

#include <algorithm>

#include "storage/part/stored_part.h"
#include "storage/table/row_lookup.h"
#include "storage/table/table_cursor.h"
#include "storage/table/table_group.h"

namespace asofdb {
namespace {

// A survey looks inside nodes, and then parts, while at most this many may match.
constexpr size_t max_surveyed_items = 24;

class Surveyor {
 public:
  Surveyor(const TableVersion& table, std::span<const ColumnTest> tests,
           TableSnapshot::Survey& survey)
      : table_(table), columns_(*table.columns()), tests_(tests), survey_(survey) {}

  void visit(const PartTree::Node& root) {
    std::vector<const PartTree::Node*> nodes = {&root};
    while (!nodes.empty() && !nodes[0]->is_leaf() && nodes.size() <= max_surveyed_items) {
      for (const PartTree::Node* node : std::exchange(nodes, {})) add_children(*node, nodes);
    }
    if (nodes.size() > max_surveyed_items) {
      for (const PartTree::Node* node : nodes) count_whole(*node);
      return;
    }
    std::vector<const Part*> parts;
    for (const PartTree::Node* node : nodes) {
      for (const auto& [key, part] : node->entries) {
        if (may_match(*part, columns_, tests_)) parts.push_back(part.get());
      }
    }
    for (const Part* part : parts) {
      const bool is_sampled = parts.size() <= max_surveyed_items;
      const std::optional<uint64_t> rows = is_sampled ? add_samples(*part, 1) : std::nullopt;
      survey_.possible_rows += rows.value_or(part->row_count());
      if (!is_sampled) add_samples(*part, part->shape().block_count);
    }
  }

 private:
  void add_children(const PartTree::Node& node, std::vector<const PartTree::Node*>& nodes) const {
    for (const auto& [key, child] : node.children) {
      if (may_match(*child, columns_, tests_)) nodes.push_back(child.get());
    }
  }

  void count_whole(const PartTree::Node& top) {
    survey_.possible_rows += stats_below(top, column_at(columns_, row_id_column)).row_count;
    const PartTree::Node* node = &top;
    while (!node->is_leaf()) node = node->children[node->children.size() / 2].second.get();
    const Part& part = *node->entries[node->entries.size() / 2].second;
    add_samples(part, part.shape().block_count);
  }

  // Of every `step`th block that may match. Returns their rows, if the footer is in memory.
  std::optional<uint64_t> add_samples(const Part& part, uint32_t step) {
    const FooterPtr footer = part.stored() ? part.stored()->cached_footer() : nullptr;
    if (part.stored() && !footer) return std::nullopt;
    uint64_t rows = 0;
    for (uint32_t block = 0; block < part.shape().block_count; block += step) {
      Segment segment(*table_.parts().find(part.id()), footer, block, table_.columns());
      if (!may_match(segment, tests_)) continue;
      rows += segment.row_count();
      survey_.samples.push_back(std::move(segment));
    }
    return rows;
  }

  const TableVersion& table_;
  const StoredColumns& columns_;
  std::span<const ColumnTest> tests_;
  TableSnapshot::Survey& survey_;
};

template <typename Visit>
void for_each_root(std::span<const TableVersion> versions, Visit visit) {
  for (size_t run = 0; run < run_count; ++run) {
    for (const TableVersion& version : versions) {
      if (const auto& root = version.tree(static_cast<Run>(run)).root()) visit(version, *root);
    }
  }
}

double distinct_count_in(std::span<const TableVersion> versions, uint32_t column) {
  double count = 0;
  for (const TableVersion& version : versions) {
    count = std::max(count, version.sketches().estimate(column_at(*version.columns(), column).id));
  }
  return count;
}

uint64_t count_marks(const MarkedParts& parts) {
  uint64_t count = 0;
  for (const auto& [id, part] : parts) count += part.marks.count();
  return count;
}

}  // namespace

TableSnapshot::TableSnapshot(std::vector<TableVersion> versions, MarkedParts moved, OwnChanges own)
    : versions_(std::move(versions)), moved_(std::move(moved)), own_(std::move(own)) {
  live_rows_ = total(&RunTotals::live_rows);
  live_rows_ -= std::min(live_rows_, count_marks(moved_));
}

TableSnapshot::TableSnapshot(Resolver resolve, std::vector<TableVersion> versions)
    : TableSnapshot(std::move(versions)) {
  resolve_ = std::move(resolve);
}

Task<std::span<const TableVersion>> TableSnapshot::versions() const {
  if (!has_moved_rows()) co_return versions_;
  {
    const std::lock_guard lock(mutex_);
    if (without_moved_) co_return *without_moved_;
  }
  std::vector<TableVersion> versions = versions_;
  if (resolve_) versions = co_await resolve_();
  const RelocatedMarks relocated = co_await relocate(moved_, versions[0]);
  for (const auto& [id, part] : relocated.marks) versions[0].delete_rows(id, part.marks);
  const std::lock_guard lock(mutex_);
  if (!without_moved_) without_moved_ = std::move(versions);
  if (count_marks(relocated.marks) == count_marks(moved_)) places_of_moved_ = relocated.marks;
  co_return *without_moved_;
}

std::optional<MarkedParts> TableSnapshot::places_of_moved() const {
  const std::lock_guard lock(mutex_);
  return places_of_moved_;
}

const TableVersion* TableSnapshot::committed() const {
  return versions_.front().next_row_id() < first_uncommitted_row_id ? &versions_.front() : nullptr;
}

const TableVersion* TableSnapshot::uncommitted() const {
  return versions_.back().next_row_id() >= first_uncommitted_row_id ? &versions_.back() : nullptr;
}

const ViewState* TableSnapshot::view_state() const {
  return (own_.view_state ? own_.view_state : versions_.front().view_state()).get();
}

uint64_t TableSnapshot::total(uint64_t RunTotals::* figure) const {
  uint64_t sum = 0;
  for (const TableVersion& version : versions_) sum += version.total(figure);
  return sum;
}

bool TableSnapshot::has_side_rows() const {
  return std::ranges::any_of(
      versions_, [](const TableVersion& version) { return !version.tree(Run::Side).empty(); });
}

bool TableSnapshot::is_time_column(uint32_t column) const {
  const TableVersion& first = versions_[0];
  return first.partitioning() &&
         first.partitioning()->column == column_at(*first.columns(), column).id;
}

MergedStats TableSnapshot::stats(uint32_t column) const {
  MergedStats all;
  for_each_root(versions_, [&](const TableVersion& version, const PartTree::Node& root) {
    const MergedStats& below = stats_below(root, column_at(*version.columns(), column));
    all.add(below.stats, below.row_count);
  });
  return all;
}

double TableSnapshot::estimated_distinct_count(uint32_t column) const {
  const TableVersion& first = versions_[0];
  const double count = id_shift_of(*first.columns()) != 0
                           ? distinct_count_in_group(versions_, column)
                           : distinct_count_in(versions_, column);
  // Uncommitted rows in the tail are in no sketch yet, and are taken to be distinct.
  const bool is_unsketched =
      first.next_row_id() >= first_uncommitted_row_id || first.live_rows() == 0;
  const auto rows = static_cast<double>(live_rows_);
  return count == 0 && is_unsketched ? rows : std::min(std::max(count, 1.0), rows);
}

TableSnapshot::Survey TableSnapshot::survey(std::span<const ColumnTest> tests,
                                            size_t max_samples) const {
  Survey survey;
  for_each_root(versions_, [&](const TableVersion& version, const PartTree::Node& root) {
    Surveyor(version, tests, survey).visit(root);
  });
  const std::vector<Segment> found = std::exchange(survey.samples, {});
  const size_t count = std::min(found.size(), max_samples);
  for (size_t i = 0; i < count; ++i) {
    survey.samples.push_back(found[(2 * i + 1) * found.size() / (2 * count)]);
  }
  return survey;
}

}  // namespace asofdb
