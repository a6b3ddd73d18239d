#include "executor/temporal/table_sides.h"

#include <algorithm>

#include "executor/temporal/union_side.h"
#include "executor/temporal/unordered_table_side.h"
#include "storage/table/table_snapshot.h"

namespace asofdb {
namespace {

std::optional<std::pair<int64_t, int64_t>> dense_key_range(const InputChain& input,
                                                           const ExprPtr& key,
                                                           const ScannedRows& rows) {
  const auto* scan = input.base().as<Scan>();
  const ExprPtr stored = input.resolve(key);
  if (scan == nullptr || !stored->is(ExprKind::Column) || !key->type.is_integer())
    return std::nullopt;
  const auto columns = scan_columns_in(scan->columns, {stored->column});
  if (columns.empty()) return std::nullopt;
  const TableSnapshot& table = *rows.of(*scan);
  const ColumnStats stats = table.stats(columns[0].index).stats;
  if (stats.min.is_null()) return std::nullopt;
  const OrdinalRange range{to_ordinal(stats.min), to_ordinal(stats.max)};
  const double max_span =
      std::min(table.estimated_distinct_count(columns[0].index) * 4 + 1024, 1e9);
  if (static_cast<double>(Int128{range.last} - range.first) > max_span) {
    return std::nullopt;
  }
  return std::pair(range.first, range.last);
}

}  // namespace

std::vector<KeyColumn> hashed_key_columns(const TimeJoin& node) {
  std::vector<KeyColumn> columns;
  for (const TimeJoinKey& key : node.keys) columns.push_back({key.right->type, key.matches_nulls});
  return columns;
}

std::vector<KeyColumn> ranged_key_columns(const TimeJoin& node, const InputChain& right,
                                          const ScannedRows& rows) {
  std::vector<KeyColumn> columns = hashed_key_columns(node);
  for (size_t index = 0; index < columns.size(); ++index) {
    columns[index].range = dense_key_range(right, node.keys[index].right, rows);
  }
  return columns;
}

void add_key_filters(const SideColumns& side, const KeySpace& keys, RuntimeFilters& filters) {
  for (size_t index = 0; index < side.keys.size(); ++index) {
    const Expr& key = *side.keys[index];
    if (!key.is(ExprKind::Column)) continue;
    if (auto values = keys.known_values(index)) {
      filters.push_back({key.column, std::make_shared<const ColumnFilter>(std::move(*values))});
    }
  }
}

double rows_to_scan(const PlanNode& input, const ScannedRows& rows) {
  const auto* scan = InputChain(input).base().as<Scan>();
  return scan != nullptr ? static_cast<double>(rows.of(*scan)->live_rows()) : input.estimated_rows;
}

Task<std::unique_ptr<Side>> sliceable_side(std::unique_ptr<TableSide> table,
                                           const SideColumns& columns, const JoinContext& join) {
  const bool must_sort = join.query.settings().debug_asof_strategy == AsofStrategy::Sort;
  if (!must_sort && table->overlaps_little()) co_return table;
  auto side = std::make_unique<UnorderedTableSide>(std::move(table), columns, join);
  co_await side->sample();
  co_return side;
}

std::unique_ptr<Side> as_one_side(std::vector<std::unique_ptr<Side>> branches,
                                  const JoinContext& join) {
  if (branches.size() == 1) return std::move(branches[0]);
  return std::make_unique<UnionSide>(std::move(branches), join);
}

Task<std::unique_ptr<GatheredSide>> gather_side(Stream stream, const SideColumns& columns,
                                                const JoinContext& join) {
  auto side = std::make_unique<GatheredSide>(columns, join);
  co_await side->rows().read(std::move(stream), columns);
  co_return side;
}

std::string sweep_name(const Side& left, const Side& right) {
  const bool sorts_left = left.needs_sort();
  const bool sorts_right = right.needs_sort();
  if (!sorts_left && !sorts_right) return "sweep";
  return sorts_left && sorts_right ? "sort both" : sorts_left ? "sort left" : "sort right";
}

}  // namespace asofdb
