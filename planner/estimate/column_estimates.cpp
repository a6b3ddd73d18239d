#include "planner/estimate/column_estimates.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "common/types/numeric/numeric.h"
#include "functions/expr/expr_analysis.h"
#include "planner/properties/failures.h"
#include "planner/simplify/expr_numbering.h"
#include "planner/simplify/expr_traits.h"
#include "planner/simplify/value_range.h"

namespace asofdb {
namespace {

// Guesses, for predicates that neither statistics nor a sample cover.
constexpr double inequality_share = 1.0 / 3;
constexpr double pattern_share = 0.1;
constexpr double unknown_share = 0.5;
constexpr double least_null_share = 0.001;

struct TestedRange {
  ExprPtr tested;
  ValueRange range;
};

// Merges the conjuncts that compare one expression with constants, and leaves the rest in `others`.
std::vector<TestedRange> ranges_in(const ExprList& conjuncts, ExprList& others) {
  ExprNumbering numbers;
  std::vector<TestedRange> ranges;
  for (const ExprPtr& written : conjuncts) {
    if (is_recheck(written)) continue;
    const ExprPtr& conjunct = without_prefilter(written);
    const ExprPtr tested = tested_expr(*conjunct);
    if (!tested) {
      others.push_back(conjunct);
    } else if (const size_t number = numbers.number_of(tested); number < ranges.size()) {
      ranges[number].range.intersect(range_of(*conjunct));
    } else {
      ranges.push_back({tested, range_of(*conjunct)});
    }
  }
  return ranges;
}

std::optional<ValueSpan> span_within(const ValueRange& range, const ColumnEstimate& column) {
  std::optional<ValueSpan> span = column.span;
  if (!span) return span;
  // Half the gap between two values, so that a bound on a value takes it in or leaves it out whole.
  const double margin = (span->high - span->low) / std::max(column.domain - 1, 1.0) / 2;
  const double half = margin > 0 ? margin : 0.5;
  span = {span->low - half, span->high + half};
  if (const auto low = range.lower ? position_of(range.lower->value) : std::nullopt) {
    span->low = std::max(span->low, *low + (range.lower->inclusive ? -half : half));
  }
  if (const auto high = range.upper ? position_of(range.upper->value) : std::nullopt) {
    span->high = std::min(span->high, *high + (range.upper->inclusive ? half : -half));
  }
  return span;
}

// The share of the column's values, NULL apart, that are in the range.
double share_in(const ValueRange& range, const ColumnEstimate& column) {
  const double one_value = 1 / std::max(column.distinct, 1.0);
  if (range.values) return std::min(1.0, range.values->size() * one_value);
  double share = (range.lower ? inequality_share : 1) * (range.upper ? inequality_share : 1);
  if (const auto kept = span_within(range, column)) {
    const ValueSpan all = *span_within({}, column);
    share = std::max(0.0, kept->high - kept->low) / (all.high - all.low);
    if (!std::isfinite(share)) share = inequality_share;
  }
  return share * std::max(1 - range.excluded.size() * one_value, one_value / 2);
}

// The product of the sizes, of which those from one source cannot exceed that source's rows.
template <typename Size>
double combined_size(const std::vector<ColumnEstimate>& columns, Size size) {
  std::map<ColumnId, double> by_source;
  for (const ColumnEstimate& column : columns) {
    double& product = by_source.try_emplace(column.source, 1.0).first->second;
    product = std::min(product * std::max(size(column), 1.0), std::max(column.source_rows, 1.0));
  }
  double product = 1;
  for (const auto& [source, part] : by_source) product = std::min(product * part, 1e30);
  return product;
}

}  // namespace

std::optional<double> position_of(const Value& value) {
  if (value.is_null()) return std::nullopt;
  double position = NAN;
  switch (value.type().layout()) {
    case Layout::F32: position = value.as<float>(); break;
    case Layout::F64: position = value.as<double>(); break;
    case Layout::Span: break;
    case Layout::String:
      if (value.type().is(TypeId::Numeric)) position = numeric_of(value).to_double();
      break;
    default: position = static_cast<double>(value.as_integer());
  }
  return std::isfinite(position) ? std::optional(position) : std::nullopt;
}

// A calendar table spans far more than the facts that refer to it. When a filter leaves few of its
// rows, those are taken to be within the facts' span, as nobody asks for a year that has no data.
double joined_domain(const ColumnEstimate& key, const ColumnEstimate& other) {
  if (!key.span || !other.span) return key.domain;
  const double overlap = (other.span->high - other.span->low) / (key.span->high - key.span->low);
  const double within = std::max(key.domain * overlap, other.domain);
  const bool is_calendar = overlap < 0.25 && key.distinct <= within && within < key.domain;
  return is_calendar ? within : key.domain;
}

bool are_filtered_alike(const ColumnEstimate& a, const ColumnEstimate& b) {
  return (a.stored && a.stored == b.matched_with) || (b.stored && b.stored == a.matched_with);
}

ColumnEstimate& ColumnEstimates::operator[](ColumnId id) {
  if (id >= columns_.size()) columns_.resize(id + 1);
  return columns_[id];
}

ColumnEstimate ColumnEstimates::of(const Expr& expr) const {
  if (expr.is(ExprKind::Column)) {
    return expr.column < columns_.size() ? columns_[expr.column] : ColumnEstimate{};
  }
  ColumnEstimate result{.distinct = 1, .domain = 1};
  if (is_volatile(expr)) return {.distinct = 1e9, .domain = 1e9};
  for (const ColumnId id : columns_of(expr)) {
    if (id < columns_.size() && columns_[id].distinct >= result.distinct) result = columns_[id];
  }
  const bool keeps_values = is_widening_cast(expr) && expr.type.is_integer();
  if (!keeps_values) result.span.reset();
  if (expr.is(ExprKind::Coalesce)) result.null_share = 0;
  if (expr.type.is(TypeId::Bool)) result.distinct = result.domain = 2;
  return result;
}

double ColumnEstimates::selectivity(const ExprList& conjuncts) const {
  ExprList others;
  double share = 1;
  for (const auto& [tested, range] : ranges_in(conjuncts, others)) {
    const ColumnEstimate column = of(*tested);
    share *= range.is_null ? std::max(column.null_share, least_null_share)
                           : share_in(range, column) * (1 - column.null_share);
  }
  for (const ExprPtr& conjunct : others) share *= selectivity(*conjunct);
  return share;
}

double ColumnEstimates::selectivity(const Expr& predicate) const {
  switch (predicate.kind) {
    case ExprKind::Constant: return predicate.value.is_true() ? 1 : 0;
    case ExprKind::And: return selectivity(predicate.args);
    case ExprKind::Not: return 1 - selectivity(predicate.args);
    case ExprKind::Or: {
      double missed = 1;
      for (const ExprPtr& arm : predicate.args) missed *= 1 - selectivity(ExprList{arm});
      return 1 - missed;
    }
    case ExprKind::Compare: {
      const CompareOp op = predicate.op;
      const bool is_unequal = op == CompareOp::NotEqual || op == CompareOp::Distinct;
      if (!is_equality(predicate) && !is_unequal) return inequality_share;
      const double equal =
          key_selectivity({{predicate.args[0], predicate.args[1], op == CompareOp::NotDistinct}});
      return is_unequal ? std::max(1 - equal, unknown_share) : equal;
    }
    case ExprKind::Call:
      if (predicate.function->name.starts_with('~')) return pattern_share;
      return predicate.function->name.starts_with("!~") ? 1 - pattern_share : unknown_share;
    default: return unknown_share;
  }
}

void ColumnEstimates::restrict_by(const ExprList& conjuncts) {
  ExprList others;
  for (const auto& [tested, range] : ranges_in(conjuncts, others)) {
    if (!tested->is(ExprKind::Column)) continue;
    ColumnEstimate& column = (*this)[tested->column];
    const double share = range.is_null ? 0 : share_in(range, column);
    if (const auto kept = span_within(range, column); kept && kept->low < kept->high) {
      column.span = {std::max(kept->low, column.span->low),
                     std::min(kept->high, column.span->high)};
    }
    column.distinct = std::max(column.distinct * share, 1.0);
    column.domain = range.values ? column.distinct : std::max(column.domain * share, 1.0);
    column.null_share = range.is_null ? 1 : 0;
  }
}

void ColumnEstimates::thin_out(const ColumnList& columns, double rows_before, double rows_after) {
  if (rows_after >= rows_before) return;
  const double log_removed = std::log1p(-rows_after / rows_before);
  for (const ColumnId id : columns) {
    double& distinct = (*this)[id].distinct;
    // A value is lost only if all of its rows are.
    const double lost = std::exp(log_removed * std::max(rows_before / distinct, 1.0));
    distinct = std::clamp(distinct * (1 - lost), 1.0, std::max(rows_after, 1.0));
  }
}

// One side's combinations of keys are taken to be among the other's. That other is the side whose
// domains are larger; or, if they are alike, the one with fewer rows, which is the referenced
// table.
double ColumnEstimates::key_selectivity(const std::vector<EquatedColumns>& keys) const {
  std::vector<ColumnEstimate> left;
  std::vector<ColumnEstimate> right;
  double non_null = 1;
  double widest = 1;
  double log_ratio = 0;
  for (const EquatedColumns& key : keys) {
    ColumnEstimate a = of(*key.left);
    ColumnEstimate b = of(*key.right);
    // A null-safe join pairs a subquery with the very values that it was run for.
    const bool is_paired = key.matches_nulls || are_filtered_alike(a, b);
    const double a_domain = is_paired ? a.distinct : joined_domain(a, b);
    const double b_domain = is_paired ? b.distinct : joined_domain(b, a);
    if (!key.matches_nulls) non_null *= (1 - a.null_share) * (1 - b.null_share);
    log_ratio += std::log(a_domain / b_domain);
    a.domain = b.domain = std::max(a_domain, b_domain);
    widest = std::max(widest, a.domain);
    left.push_back(a);
    right.push_back(b);
  }
  const auto domain = [](const ColumnEstimate& column) { return column.domain; };
  const double left_size = combined_size(left, domain);
  const double right_size = combined_size(right, domain);
  constexpr double alike = 0.15;
  const double size = log_ratio > alike    ? left_size
                      : log_ratio < -alike ? right_size
                                           : std::min(left_size, right_size);
  return non_null / std::max(size, widest);
}

double ColumnEstimates::share_with_match(const std::vector<EquatedColumns>& keys,
                                         double right_rows) const {
  ExprList right;
  for (const EquatedColumns& key : keys) right.push_back(key.right);
  return std::min(1.0, combinations(right, right_rows) * key_selectivity(keys));
}

double ColumnEstimates::combinations(const ExprList& exprs, double rows) const {
  std::vector<ColumnEstimate> columns;
  for (const ExprPtr& expr : exprs) columns.push_back(of(*expr));
  const double size = combined_size(columns, [](const ColumnEstimate& c) { return c.distinct; });
  return std::min(size, std::max(rows, 1.0));
}

}  // namespace asofdb
