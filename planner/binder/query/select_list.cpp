#include "planner/binder/query/select_list.h"

#include "functions/expr/expr_analysis.h"
#include "functions/resolve/expr_collation.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/expression/names.h"
#include "planner/parser/tree_walk.h"

namespace asofdb {
namespace {

SelectTarget bind_target(QueryScope& scope, const pg::ResTarget& item) {
  const size_t aggregate_calls = scope.aggregate_calls.count;
  const size_t window_calls = scope.window_calls.count;
  SelectTarget target{bind_expr(scope, item.val()), item.name(), &item.val(), item.location()};
  if (scope.aggregate_calls.count != aggregate_calls) {
    target.aggregate_call = scope.aggregate_calls.last;
  }
  if (scope.window_calls.count != window_calls) target.window_call = scope.window_calls.last;
  if (target.name.empty()) {
    target.name = implied_column_name(item.val(), scope.subquery_names);
    if (scope.binding.notes) scope.binding.notes->unnamed_targets.push_back({&item, target.name});
  }
  return target;
}

}  // namespace

std::vector<SelectTarget> bind_targets(QueryScope& scope, const NodeList& items) {
  std::vector<SelectTarget> targets;
  for (const pg::Node& node : items) {
    const pg::ResTarget& item = node.res_target();
    if (is_star(item.val())) {
      for (NamedExpr& column : expand_star(scope, item.val())) {
        targets.push_back({column.expr, std::move(column.name), nullptr, item.location()});
      }
    } else {
      targets.push_back(bind_target(scope, item));
    }
    if (targets.size() > max_list_columns) {
      throw SqlError(SqlState::TooManyColumns, "target lists can have at most {} entries",
                     max_list_columns);
    }
  }
  return targets;
}

std::optional<size_t> SelectList::find_by_name(const std::string& name,
                                               std::string_view construct) const {
  std::optional<size_t> found;
  for (size_t i = 0; i < result_count_; ++i) {
    if (targets_[i].name != name) continue;
    if (found && !same_expr(*targets_[*found].expr, *targets_[i].expr)) {
      throw SqlError(SqlState::AmbiguousColumn, "{} \"{}\" is ambiguous", construct, name);
    }
    if (!found) found = i;
  }
  return found;
}

std::optional<size_t> SelectList::find_by_label(const pg::Node& item,
                                                std::string_view construct) const {
  try {
    if (const std::string* name = bare_name(item)) {
      if (construct == clause::group_by.name && has_input_column(scope_, *name)) return {};
      return find_by_name(*name, construct);
    }
    if (!item.has_a_const()) return {};
    if (!item.a_const().has_ival()) {
      throw SqlError(SqlState::SyntaxError, "non-integer constant in {}", construct);
    }
    const int position = item.a_const().ival().ival();
    if (position < 1 || static_cast<size_t>(position) > result_count_) {
      throw SqlError(SqlState::InvalidColumnReference, "{} position {} is not in select list",
                     construct, position);
    }
    return position - 1;
  } catch (const SqlError& error) {
    throw error.at(start_of(item));
  }
}

std::optional<size_t> SelectList::find_repeated(const pg::Node& item, const ExprPtr& expr) const {
  for (size_t i = 0; i < targets_.size(); ++i) {
    const Expr& target = *targets_[i].expr;
    if (same_expr(target, *expr) && collation_of(target).id == collation_of(*expr).id) return i;
  }
  // Subqueries and some calls get a new column each time, so only their text shows the repetition.
  for (size_t i = 0; i < targets_.size() && !item.has_column_ref(); ++i) {
    const pg::Node* syntax = targets_[i].syntax;
    if (syntax && syntax->node_case() == item.node_case() && targets_[i].expr->type == expr->type &&
        same_tree(*syntax, item)) {
      return i;
    }
  }
  return {};
}

size_t SelectList::find_or_add(const pg::Node& item, std::string_view construct) {
  if (const std::optional<size_t> labeled = find_by_label(item, construct)) return *labeled;
  ExprPtr expr = bind_expr_in(scope_, clause::select_list, item);
  if (const std::optional<size_t> repeated = find_repeated(item, expr)) return *repeated;
  if (targets_.size() == max_list_columns) {
    throw SqlError(SqlState::TooManyColumns, "target lists can have at most {} entries",
                   max_list_columns);
  }
  targets_.push_back(
      {std::move(expr), implied_column_name(item, scope_.subquery_names), &item, start_of(item)});
  return targets_.size() - 1;
}

GroupingKey SelectList::grouping_key(const pg::Node& item) {
  std::optional<size_t> index = find_by_label(item, clause::group_by.name);
  if (index && bare_name(item) && scope_.binding.notes) {
    scope_.binding.notes->grouping_labels[start_of(item)] = *index + 1;
  }
  if (!index) {
    ExprPtr expr = bind_expr_in(scope_, clause::group_by, item);
    index = find_repeated(item, expr);
    if (!index) return {require_equality(scope_.binding, std::move(expr), start_of(item))};
  }
  SelectTarget& target = targets_[*index];
  if (target.aggregate_call != no_offset) {
    throw SqlError(SqlState::GroupingError, "aggregate functions are not allowed in GROUP BY")
        .at(target.aggregate_call);
  }
  if (target.window_call != no_offset) {
    throw SqlError(SqlState::WindowingError, "window functions are not allowed in GROUP BY")
        .at(target.window_call);
  }
  target.expr = require_equality(scope_.binding, target.expr, start_of(item));
  return {target.expr, index};
}

}  // namespace asofdb
