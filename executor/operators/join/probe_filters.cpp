#include "executor/operators/join/probe_filters.h"

#include <algorithm>
#include <optional>

#include "catalog/schema/definitions.h"
#include "common/types/comparable.h"
#include "common/types/datetime/precision.h"
#include "common/types/value_list.h"
#include "executor/operators/join/failed_keys.h"
#include "functions/expr/expr_analysis.h"
#include "functions/resolve/time_comparison.h"
#include "planner/plan/plan_analysis.h"
#include "planner/properties/failures.h"
#include "storage/table/table_snapshot.h"

namespace asofdb {
namespace {

constexpr uint32_t max_listed_keys = 256;

// The column whose values a key has, if any. The cast from varchar changes no bytes.
const Expr* column_under(const Expr& key) {
  const bool is_relabel =
      key.is(ExprKind::Cast) && key.type.is(TypeId::Text) && key.args[0]->type.is(TypeId::Varchar);
  const Expr& inner = is_relabel ? *key.args[0] : key;
  return inner.is(ExprKind::Column) && is_own_comparable(inner.type) ? &inner : nullptr;
}

std::shared_ptr<const ColumnFilter> range_filter(Type type, const IntegerRange& range) {
  auto filter = std::make_shared<ColumnFilter>();
  filter->lower = {Value::of_integer(type, range.min)};
  filter->upper = {Value::of_integer(type, range.max)};
  return filter;
}

// The column of microseconds that a key compares with nanoseconds, if any.
const Expr* micros_column_under(const ExprPtr& key) {
  const ExprPtr& inner = without_added_digits(key);
  return inner != key && inner->is(ExprKind::Column) ? inner.get() : nullptr;
}

// For such a column. Beyond the range of nanoseconds a key stands for many times, and bounds none.
std::optional<ColumnFilter::Bound> micros_bound(Type type, Int128 nanos) {
  if (!Nanos::is_in_range(nanos)) return std::nullopt;
  return ColumnFilter::Bound{Value::of(type, Nanos::micros_of(static_cast<int64_t>(nanos)))};
}

Task<RuntimeFilter> micros_filter_for(const Expr& column, Vector nanos, OperatorContext context) {
  const IntegerRange range = co_await find_range(nanos, context);
  if (range.is_empty()) co_return RuntimeFilter{column.column};
  auto filter = std::make_shared<ColumnFilter>();
  filter->lower = micros_bound(column.type, range.min);
  filter->upper = micros_bound(column.type, range.max);
  co_return RuntimeFilter{column.column, std::move(filter)};
}

std::shared_ptr<const ColumnFilter> list_of_values(Type type, const Vector& values) {
  auto filter = std::make_shared<ColumnFilter>(ColumnFilter::Kind::In);
  for (uint32_t row = 0; row < values.size(); ++row) {
    if (!values.is_null(row)) filter->values.push_back(values.value_at(row).retyped(type));
  }
  sort_distinct(filter->values);
  return filter;
}

bool leads_an_index(ColumnId id, const PlanNode& input) {
  return any_node(input, [id](const PlanNode& node) {
    const auto* scan = node.as<Scan>();
    if (!scan) return false;
    const auto column = std::ranges::find(scan->columns, id, &ScanColumn::id);
    return column != scan->columns.end() &&
           std::ranges::any_of(scan->table->indexes, [&](const IndexDefinition& index) {
             return index.keys[0].column == scan->table->columns[column->index].number;
           });
  });
}

// Storage tests a list of strings on a block's dictionary, and skips blocks by it. For other types
// a bitmap is as good, but only a list can be looked up in an index.
bool is_worth_listing(const Expr& column, const Vector& values, const PlanNode& probe_input) {
  return values.size() <= max_listed_keys &&
         (values.layout() == Layout::String || leads_an_index(column.column, probe_input));
}

// `known` is the set of the values, if there is one already. Others are made only if
// `is_selective`.
Task<RuntimeFilter> filter_for(const Expr& column, Vector values,
                               std::shared_ptr<const KeyBitmap> known, bool is_selective,
                               OperatorContext context) {
  RuntimeFilter filter{column.column};
  if (values.layout() == Layout::String) {
    if (is_selective) filter.keys = co_await build_bloom_filter(values, context);
    co_return filter;
  }
  const IntegerRange range =
      known ? IntegerRange{known->min(), known->min() + Int128{known->size() - 1}}
            : co_await find_range(values, context);
  if (range.is_empty()) co_return filter;
  filter.range_or_list = range_filter(column.type, range);
  if (!known && is_selective && KeyBitmap::suits(values.layout(), range, values.size())) {
    known = co_await KeyBitmap::build(values, range, context);
  }
  if (known) {
    if (!known->is_full()) filter.keys = known;
  } else if (is_selective) {
    filter.keys = co_await build_bloom_filter(values, context);
  }
  co_return filter;
}

// The greatest or least value of an expression of the build rows. NULL if it has none, or fails:
// the join may never evaluate it for the row at fault.
Value extreme_of(const ExprPtr& expr, bool greatest, const JoinTable& table) {
  Vector values;
  try {
    Evaluator evaluator({expr}, table.layout->build.ids(), table.context.query.functions);
    values = evaluator.evaluate(table.rows.batch)[0];
  } catch (const SqlError&) {
    return {};
  }
  Value extreme;
  for (uint32_t row = 0; row < values.size(); ++row) {
    if (values.is_null(row)) continue;
    Value value = values.value_at(row);
    if (extreme.is_null() || (compare_values(value, extreme) > 0) == greatest)
      extreme = std::move(value);
  }
  return extreme;
}

// For `column op bound`, where the bound is from the build side, as in `ts > (SELECT ...)`.
void add_inequality_filter(const ExprPtr& operand, CompareOp op, const ExprPtr& bound,
                           const JoinTable& table, RuntimeFilters& filters) {
  const Expr& column = *without_added_digits(operand);
  const bool is_upper = op == CompareOp::Less || op == CompareOp::LessEqual;
  if (!is_upper && op != CompareOp::Greater && op != CompareOp::GreaterEqual) return;
  if (!column.is(ExprKind::Column) || column.type.layout() == Layout::String) return;
  const ColumnSet build(table.layout->build.ids());
  if (build.contains(column.column) || !build.contains_all(columns_of(*bound)) ||
      is_volatile(*bound)) {
    return;
  }
  const Value extreme = extreme_of(bound, is_upper, table);
  if (extreme.is_null()) return;
  auto range = std::make_shared<ColumnFilter>();
  (is_upper ? range->upper : range->lower) =
      micros_column_under(operand) ? micros_bound(column.type, extreme.as_integer())
                                   : ColumnFilter::Bound{extreme.retyped(column.type)};
  filters.push_back({column.column, std::move(range)});
}

}  // namespace

Task<RuntimeFilters> make_probe_filters(const JoinTable& table, const PlanNode& probe_input) {
  const ScannedRows& rows = table.context.query.transaction.rows;
  uint64_t most_rows = 0;
  any_node(probe_input, [&](const PlanNode& node) {
    if (const auto* scan = node.as<Scan>())
      most_rows = std::max(most_rows, rows.of(*scan)->live_rows());
    return false;
  });
  RuntimeFilters filters;
  // After a key has failed to compute, filters could drop its row's partners and so hide the error.
  if (may_have_failed_keys(*table.layout)) co_return filters;
  const JoinMatch& match = table.layout->matches[0];
  const bool is_selective = uint64_t{table.rows.batch.size} * 4 <= most_rows;
  for (size_t i = 0; most_rows > 0 && i < match.build_keys.size(); ++i) {
    const Expr* column = column_under(*match.probe_key_exprs[i]);
    const Vector& values = table.rows.batch.columns[match.build_keys[i]];
    if (match.matches_nulls[i] && values.may_have_nulls()) continue;
    RuntimeFilter filter{};
    if (column != nullptr && is_worth_listing(*column, values, probe_input)) {
      filter = {column->column, list_of_values(column->type, values)};
    } else if (column != nullptr) {
      filter = co_await filter_for(*column, values, table.indexes[0]->bitmap(), is_selective,
                                   table.context);
    } else if (const Expr* micros = micros_column_under(match.probe_key_exprs[i])) {
      filter = co_await micros_filter_for(*micros, values, table.context);
    }
    if (filter.range_or_list || filter.keys) filters.push_back(std::move(filter));
  }
  if (most_rows == 0 || table.rows.batch.size > max_batch_rows) co_return filters;
  for (const ExprPtr& residual : match.residual) {
    const ExprPtr& conjunct = without_prefilter(residual);
    if (!conjunct->is(ExprKind::Compare)) continue;
    const ExprList& args = conjunct->args;
    add_inequality_filter(args[0], conjunct->op, args[1], table, filters);
    add_inequality_filter(args[1], mirror(conjunct->op), args[0], table, filters);
  }
  co_return filters;
}

}  // namespace asofdb
