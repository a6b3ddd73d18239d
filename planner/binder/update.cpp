#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/binder/expression/deferred.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/generated_columns.h"
#include "planner/binder/key_watches.h"
#include "planner/binder/modify.h"
#include "planner/binder/query/policies.h"
#include "planner/binder/query/query.h"

namespace asofdb {
namespace {

// The values of SET (a, b) = source. A null pointer stands for DEFAULT.
ExprList bind_assigned_row(QueryScope& scope, const pg::MultiAssignRef& assignment) {
  const pg::Node& source = assignment.source();
  ExprList values;
  if (source.sub_link().sub_link_type() == pg::EXPR_SUBLINK) {
    values = bind_row_subquery(scope, source.sub_link());
  } else if (!source.has_row_expr()) {
    throw SqlError(SqlState::FeatureNotSupported,
                   "source for a multiple-column UPDATE item must be a sub-SELECT or ROW() "
                   "expression")
        .at(start_of(source));
  } else {
    values = bind_items_or_defaults(scope, source.row_expr().args());
  }
  if (values.size() != static_cast<size_t>(assignment.ncolumns())) {
    throw SqlError(SqlState::SyntaxError, "number of columns does not match number of values")
        .at(start_of(source));
  }
  return values;
}

// `value` is a null pointer for DEFAULT.
ExprPtr updated_value(Binding& binding, const ColumnDefinition& column, ExprPtr value,
                      SourceOffset offset) {
  if (!value) return default_value(binding, column);
  if (column.is_generated) {
    throw generated_column_error(
        column, fmt::format("column \"{}\" can only be updated to DEFAULT", column.name));
  }
  if (column.identity == Identity::Always) {
    throw SqlError(SqlState::GeneratedAlways, "column \"{}\" can only be updated to DEFAULT",
                   column.name)
        .with_detail(fmt::format("Column \"{}\" is an identity column defined as GENERATED ALWAYS.",
                                 column.name));
  }
  return assign_to_column(binding, std::move(value), column, "expression", offset);
}

// The Modify of an UPDATE or DELETE over the rows that it finds. The target becomes the scope's
// first name.
std::unique_ptr<Modify> bind_changed_rows(QueryScope& scope, const pg::RangeVar& name,
                                          const NodeList& from, const pg::Node& where,
                                          ModifyAction action) {
  Binding& binding = scope.binding;
  const TablePtr table = find_target(
      binding, name, action == ModifyAction::Update ? Privilege::Update : Privilege::Delete);
  FromItem target = scan_as_named(scope, table, name);
  const ColumnId row_address = add_row_address(binding, *target.range);
  // SET and RETURNING are bound once the plan is built, which is too late to add it for ctid.
  target.range->scan->row_id = binding.columns.add(TypeId::Int8, "ctid", target.range->alias);

  guard_scan(binding, target);
  scope.names = {{.range = target.range, .is_usable = false}};
  PlanPtr rows = bind_from(scope, from, std::move(target.plan));
  scope.names[0].is_usable = true;
  if (where.node_case() != pg::Node::NODE_NOT_SET) {
    const Override in_where(scope.clause, clause::where);
    const ExprList conjuncts = bind_conjuncts(scope, where, "WHERE");
    rows = filter_with_deferred(binding, std::move(rows), conjuncts);
  }
  auto modify = make_node<Modify>(std::move(rows));
  modify->action = action;
  modify->table = table;
  modify->row_address = row_address;
  modify->may_repeat_rows = !from.empty();
  return modify;
}

}  // namespace

ExprList bind_updated_row(QueryScope& scope, const FromRange& old_row,
                          const NodeList& assignments) {
  const RelationDefinition& table = *old_row.relation;
  ExprList row(table.columns.size());
  ExprList assigned_together;
  for (const pg::Node& node : assignments) {
    const pg::ResTarget& target = node.res_target();
    const pg::Node& source = target.val();
    ExprPtr value;
    if (source.has_multi_assign_ref()) {
      const pg::MultiAssignRef& part = source.multi_assign_ref();
      if (part.colno() == 1) assigned_together = bind_assigned_row(scope, part);
      value = assigned_together[part.colno() - 1];
    } else if (!source.has_set_to_default()) {
      value = bind_expr(scope, source);
    }
    const size_t position = target_position(table, target);
    if (row[position]) {
      throw SqlError(SqlState::SyntaxError, "multiple assignments to same column \"{}\"",
                     target.name());
    }
    scope.binding.use_columns(old_row.relation, Privilege::Update, {&position, 1});
    row[position] = updated_value(scope.binding, table.columns[position], value, start_of(source));
  }
  for (size_t i = 0; i < row.size(); ++i) {
    if (!row[i]) row[i] = old_row.columns[i].expr;
  }
  clear_stale_generated(scope.binding, table, row_of(old_row), row);
  return row;
}

BoundQuery bind_update(QueryScope& scope, const pg::UpdateStmt& update) {
  Binding& binding = scope.binding;
  bind_ctes(scope, update.with_clause());
  auto modify = bind_changed_rows(scope, update.relation(), update.from_clause(),
                                  update.where_clause(), ModifyAction::Update);
  FromRange& target = *scope.names[0].range;
  scope.clause = clause::update;
  modify->new_row = bind_updated_row(scope, target, update.target_list());
  std::vector<uint32_t>& assigned = modify->assigned_columns.emplace();
  for (const pg::Node& node : update.target_list()) {
    assigned.push_back(modify->table->find_column(node.res_target().name()).value());
  }
  for (uint32_t i = 0; i < modify->new_row.size(); ++i) {
    const bool is_stale =
        modify->table->columns[i].is_generated && modify->new_row[i] != target.columns[i].expr;
    if (is_stale && std::ranges::count(assigned, i) == 0) assigned.push_back(i);
  }
  modify->input() = attach_deferred(binding, std::move(modify->input()), modify->new_row);
  add_written_row(binding, *modify);
  PossibleChanges changes;
  changes.add_update(row_of(target), modify->new_row);
  watch_foreign_keys(binding, *modify, changes, row_of(target));
  return finish_modify(scope, std::move(modify), target, update.returning_list());
}

BoundQuery bind_delete(QueryScope& scope, const pg::DeleteStmt& remove) {
  bind_ctes(scope, remove.with_clause());
  auto modify = bind_changed_rows(scope, remove.relation(), remove.using_clause(),
                                  remove.where_clause(), ModifyAction::Delete);
  FromRange& target = *scope.names[0].range;
  watch_foreign_keys(scope.binding, *modify, {.deletes = true}, row_of(target));
  return finish_modify(scope, std::move(modify), target, remove.returning_list());
}

}  // namespace asofdb
