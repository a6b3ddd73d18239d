#include "executor/scan/scan_filters.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "common/types/value_list.h"
#include "functions/expr/evaluator.h"
#include "functions/expr/expr_analysis.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

// The column that an operand is, looking through the cast from varchar that changes nothing.
const Expr* stored_operand(const Expr& operand) {
  const Expr& inner = without_relabeling(operand);
  return inner.is(ExprKind::Column) ? &inner : nullptr;
}

bool is_storable_constant(const Expr& constant, Type column) {
  return constant.is(ExprKind::Constant) && !constant.value.is_null() &&
         constant.type.layout() == column.layout() && constant.type.scale == column.scale;
}

std::optional<ColumnFilter> comparison_filter(CompareOp op, const Value& value) {
  ColumnFilter filter;
  const ColumnFilter::Bound bound{value, op != CompareOp::Less && op != CompareOp::Greater};
  if (op == CompareOp::NotEqual || op == CompareOp::Distinct) return std::nullopt;
  if (op != CompareOp::Less && op != CompareOp::LessEqual) filter.lower = bound;
  if (op != CompareOp::Greater && op != CompareOp::GreaterEqual) filter.upper = bound;
  return filter;
}

std::optional<ColumnFilter> list_filter(std::span<const ExprPtr> items, Type column) {
  ColumnFilter filter{ColumnFilter::Kind::In};
  for (const ExprPtr& item : items) {
    if (item->is(ExprKind::Constant) && item->value.is_null()) continue;
    if (!is_storable_constant(*item, column)) return std::nullopt;
    filter.values.push_back(item->value.retyped(column));
  }
  sort_distinct(filter.values);
  return filter;
}

// `conjunct` has `column` as its operand number `side`.
std::optional<ColumnFilter> filter_on(const Expr& conjunct, const Expr& column, size_t side) {
  if (conjunct.is(ExprKind::Compare)) {
    const Expr& other = *conjunct.args[1 - side];
    if (!is_storable_constant(other, column.type)) return std::nullopt;
    return comparison_filter(side == 0 ? conjunct.op : mirror(conjunct.op),
                             other.value.retyped(column.type));
  }
  if (side != 0) return std::nullopt;
  switch (conjunct.kind) {
    case ExprKind::IsNull: return ColumnFilter{ColumnFilter::Kind::IsNull};
    case ExprKind::IsNotNull: return ColumnFilter{ColumnFilter::Kind::IsNotNull};
    case ExprKind::Not: return comparison_filter(CompareOp::Equal, Value::boolean(false));
    case ExprKind::In: return list_filter(std::span(conjunct.args).subspan(1), column.type);
    default: return std::nullopt;
  }
}

// Joins `a < x` and `x < b` into one pass over the column.
bool merge_bounds(ColumnTests& stored, uint32_t column, const ColumnFilter& added) {
  if (added.kind != ColumnFilter::Kind::Range) return false;
  for (ColumnTest& known : stored) {
    if (known.column != column || known.filter->kind != ColumnFilter::Kind::Range) continue;
    if ((known.filter->lower && added.lower) || (known.filter->upper && added.upper)) continue;
    ColumnFilter merged = *known.filter;
    if (added.lower) merged.lower = added.lower;
    if (added.upper) merged.upper = added.upper;
    known.filter = std::make_shared<const ColumnFilter>(std::move(merged));
    return true;
  }
  return false;
}

ScanFilters::Sample evaluate_sample(const TableSample& sample, const FunctionContext& context) {
  const Value percent = evaluate_constant(sample.percent, context);
  if (percent.is_null()) {
    throw SqlError(SqlState::InvalidTablesampleArgument, "TABLESAMPLE parameter cannot be null");
  }
  const double share = percent.as<float>() / 100.0;
  if (std::isnan(share) || share < 0 || share > 1) {
    throw SqlError(SqlState::InvalidTablesampleArgument,
                   "sample percentage must be between 0 and 100");
  }
  uint64_t seed = std::random_device()();
  if (sample.seed) {
    const Value given = evaluate_constant(sample.seed, context);
    if (given.is_null()) {
      throw SqlError(SqlState::InvalidTablesampleRepeat,
                     "TABLESAMPLE REPEATABLE parameter cannot be null");
    }
    seed = std::bit_cast<uint64_t>(given.as<double>());
  }
  return {static_cast<uint64_t>(std::ldexp(share, 53)), seed, sample.whole_blocks};
}

const ScanColumn* find_scan_column(std::span<const ScanColumn> columns, ColumnId id) {
  const auto found = std::find_if(columns.begin(), columns.end(),
                                  [&](const ScanColumn& column) { return column.id == id; });
  return found == columns.end() ? nullptr : &*found;
}

}  // namespace

std::optional<std::pair<ColumnId, ColumnFilter>> as_column_filter(const Expr& conjunct) {
  if (conjunct.is(ExprKind::Column)) {
    return std::pair(conjunct.column, *comparison_filter(CompareOp::Equal, Value::boolean(true)));
  }
  for (size_t side = 0; side < std::min<size_t>(conjunct.args.size(), 2); ++side) {
    const Expr* column = stored_operand(*conjunct.args[side]);
    if (column == nullptr) continue;
    if (auto filter = filter_on(conjunct, *column, side)) {
      return std::pair(column->column, std::move(*filter));
    }
  }
  return std::nullopt;
}

ScanFilters::ScanFilters(const Scan& scan, const ExprList& more_conjuncts,
                         const RuntimeFilters& runtime, const FunctionContext& context)
    : columns(yielded_columns(scan)) {
  columns.insert(columns.end(), scan.filter_columns.begin(), scan.filter_columns.end());
  ColumnSet decoded;
  for (const ExprList* conjuncts : {&scan.filters, &more_conjuncts}) {
    for (const ExprPtr& conjunct : *conjuncts) {
      if (auto found = as_column_filter(*conjunct)) {
        add({found->first, std::make_shared<const ColumnFilter>(std::move(found->second))});
      } else {
        residual.push_back(conjunct);
        add_columns_of(*conjunct, decoded);
      }
    }
  }
  residual_columns = scan_columns_in(columns, decoded);
  for (const RuntimeFilter& filter : runtime) add(filter);
  if (scan.sample) sample = evaluate_sample(*scan.sample, context);
}

void ScanFilters::add(const RuntimeFilter& filter) {
  const ScanColumn* column = find_scan_column(columns, filter.column);
  if (column == nullptr) return;
  if (filter.range_or_list && !merge_bounds(stored, column->index, *filter.range_or_list)) {
    stored.push_back({column->index, filter.range_or_list});
  }
  if (filter.keys) keyed.push_back({column->index, filter.keys});
}

std::vector<ScanColumn> yielded_columns(const Scan& scan) {
  std::vector<ScanColumn> columns = scan.columns;
  if (scan.row_id) columns.push_back({*scan.row_id, row_id_column});
  if (scan.row_address) columns.push_back({*scan.row_address, row_address_column});
  return columns;
}

std::vector<ScanColumn> scan_columns_in(std::span<const ScanColumn> columns,
                                        const ColumnSet& wanted) {
  std::vector<ScanColumn> found;
  for (const ScanColumn& column : columns) {
    if (wanted.contains(column.id)) found.push_back(column);
  }
  return found;
}

ColumnList ids_of(std::span<const ScanColumn> columns) {
  ColumnList ids;
  for (const ScanColumn& column : columns) ids.push_back(column.id);
  return ids;
}

}  // namespace asofdb
