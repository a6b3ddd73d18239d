#include "storage/table/part_tree.h"

#include <algorithm>

namespace asofdb {
namespace {

template <typename TestColumn>
bool may_pass_all(const StoredColumns& columns, std::span<const ColumnTest> tests,
                  TestColumn outcome_of) {
  return std::ranges::none_of(tests, [&](const ColumnTest& test) {
    return test.column != row_address_column &&
           outcome_of(column_at(columns, test.column), *test.filter) == FilterOutcome::NoRows;
  });
}

}  // namespace

const MergedStats& stats_below(const PartTree::Node& node, const StoredColumn& column) {
  const std::lock_guard lock(node.note.mutex);
  for (const auto& [known, stats] : node.note.columns) {
    if (known == column) return stats;
  }
  MergedStats all;
  for (const auto& [key, part] : node.entries) all.add(part->stats(column), part->row_count());
  for (const auto& [key, child] : node.children) {
    const MergedStats& below = stats_below(*child, column);
    all.add(below.stats, below.row_count);
  }
  return node.note.columns.emplace_front(column, std::move(all)).second;
}

bool may_match(const PartTree::Node& node, const StoredColumns& columns,
               std::span<const ColumnTest> tests) {
  return may_pass_all(columns, tests, [&](const StoredColumn& column, const ColumnFilter& filter) {
    const MergedStats& below = stats_below(node, column);
    return test_stats(filter, below.stats, below.row_count);
  });
}

bool may_match(const Part& part, const StoredColumns& columns, std::span<const ColumnTest> tests) {
  return may_pass_all(columns, tests, [&](const StoredColumn& column, const ColumnFilter& filter) {
    const uint64_t rows = part.row_count();
    const std::optional<size_t> position = find_column(*part.columns(), column.id);
    return position && column.id_shift == 0 ? test_stats(filter, part.stats_at(*position), rows)
                                            : test_stats(filter, part.stats(column), rows);
  });
}

}  // namespace asofdb
