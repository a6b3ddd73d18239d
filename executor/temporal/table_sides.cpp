#include "executor/temporal/table_sides.h"

#include <algorithm>
#include <bit>

#include "executor/temporal/union_side.h"
#include "executor/temporal/unordered_table_side.h"
#include "storage/table/table_snapshot.h"

namespace asofdb {
namespace {

struct StoredKey {
  const TableSnapshot& table;
  uint32_t column;
};

std::optional<StoredKey> stored_key(const InputChain& input, const ExprPtr& key,
                                    const ScannedRows& rows) {
  const auto* scan = input.base().as<Scan>();
  const ExprPtr stored = input.resolve(key);
  if (scan == nullptr || !stored->is(ExprKind::Column)) return std::nullopt;
  const auto columns = scan_columns_in(scan->columns, {stored->column});
  if (columns.empty()) return std::nullopt;
  return StoredKey{*rows.of(*scan), columns[0].index};
}

// Dividing rows by stripe costs time, so there are only as many as keep the workers from waiting.
int stripe_bits_for(double key_count, const QueryContext& query) {
  constexpr size_t max_stripes = 32;
  const double worthwhile = std::min<double>(key_count / query.batch_rows(), max_stripes);
  const size_t stripes =
      std::min(static_cast<size_t>(worthwhile), query.scheduler.worker_count() / 2);
  return static_cast<int>(std::bit_width(stripes / 2));
}

std::optional<std::pair<int64_t, int64_t>> dense_range_of(const StoredKey& key) {
  const ColumnStats stats = key.table.stats(key.column).stats;
  if (stats.min.is_null()) return std::nullopt;
  const OrdinalRange range{to_ordinal(stats.min), to_ordinal(stats.max)};
  const double max_span = std::min(key.table.estimated_distinct_count(key.column) * 4 + 1024, 1e9);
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
                                          const QueryContext& query) {
  const ScannedRows& rows = query.transaction.rows;
  std::vector<KeyColumn> columns = hashed_key_columns(node);
  double combinations = 1;
  for (size_t index = 0; index < columns.size(); ++index) {
    const std::optional<StoredKey> key = stored_key(right, node.keys[index].right, rows);
    if (key && node.keys[index].right->type.is_integer())
      columns[index].range = dense_range_of(*key);
    if (key) combinations *= key->table.estimated_distinct_count(key->column);
    columns[index].stripe_bits = stripe_bits_for(combinations, query);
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
