#include "planner/binder/modify.h"

#include "functions/expr/expr_analysis.h"
#include "planner/binder/expression/deferred.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/query/query.h"
#include "planner/binder/query/select_list.h"

namespace asofdb {
namespace {

std::string_view verb_of(Privilege privilege) {
  if (privilege == Privilege::Insert) return "insert into";
  return privilege == Privilege::Update ? "update" : "delete from";
}

// Subqueries run below the Modify, where the row as it is written does not exist yet.
void attach_returning_subqueries(Binding& binding, Modify& modify, const ExprList& results) {
  for (const DeferredNode* deferred : needed_deferred(binding, results)) {
    const ColumnSet read = columns_behind(binding, binding.columns.ref(deferred->column));
    if (modify.action == ModifyAction::Insert) {
      throw unsupported("a subquery in the RETURNING list of INSERT");
    }
    if (read.intersects(ColumnSet(modify.written_columns))) {
      throw unsupported("a subquery in RETURNING that reads the updated row");
    }
  }
  modify.input() = attach_deferred(binding, std::move(modify.input()), results);
}

}  // namespace

TablePtr find_target(Binding& binding, const pg::RangeVar& name, Privilege privilege) {
  const RelationPtr relation = find_relation(binding, name);
  if (relation->kind == ObjectKind::View) {
    throw SqlError(SqlState::FeatureNotSupported, "cannot {} view \"{}\"", verb_of(privilege),
                   relation->name)
        .with_detail("Views are not updatable.")
        .at(name.location());
  }
  if (relation->kind == ObjectKind::Sequence) {
    throw SqlError(SqlState::WrongObjectType, "cannot change sequence \"{}\"", relation->name);
  }
  if (relation->kind != ObjectKind::Table) {
    throw SqlError(SqlState::InsufficientPrivilege, "permission denied: \"{}\" is a system catalog",
                   relation->name);
  }
  binding.use(relation, privilege);
  return object_cast<TableDefinition>(relation);
}

size_t target_position(const RelationDefinition& table, const pg::ResTarget& target) {
  const std::optional<size_t> position = table.find_column(target.name());
  if (!position) {
    throw SqlError(SqlState::UndefinedColumn, "column \"{}\" of relation \"{}\" does not exist",
                   target.name(), table.name)
        .at(target.location());
  }
  if (!target.indirection().empty()) {
    throw unsupported("assignment to an element or field of a column").at(target.location());
  }
  return *position;
}

ExprPtr default_value(Binding& binding, const ColumnDefinition& column) {
  if (!column.default_value) return make_constant(Value::null(column.type));
  const Statement stored = parse_stored_expression(column.default_value->sql);
  ExprPtr value;
  bind_in_stored_text(binding, stored, [&] {
    QueryScope scope(binding, nullptr);
    value = assign_to_column(
        binding, bind_expr_in(scope, clause::standalone("DEFAULT expression"), stored.tree()),
        column, "default expression", no_offset);
  });
  return value;
}

ColumnList add_row_columns(Binding& binding, const RelationDefinition& table,
                           const std::string& alias) {
  ColumnList columns;
  for (const ColumnDefinition& column : table.columns) {
    columns.push_back(binding.columns.add(column.type, column.name, alias,
                                          DerivedCollation::of_column(column.collation)));
    binding.set_origin(columns.back(), {table.oid, column.number});
  }
  return columns;
}

FromRange& add_row_range(QueryScope& scope, RelationPtr table, const std::string& alias,
                         const ColumnList& columns) {
  FromRange& range = scope.ranges.emplace_back(
      FromRange{.alias = alias, .is_aliased = alias != table->name, .relation = std::move(table)});
  for (size_t i = 0; i < columns.size(); ++i) {
    const ColumnDefinition& column = range.relation->columns[i];
    range.columns.push_back(
        {column.name, scope.binding.columns.ref(columns[i]), &range, column.number});
  }
  return range;
}

ExprPtr bind_row_expression(Binding& binding, const std::string& sql,
                            const RelationDefinition& table, const ColumnList& columns) {
  const Statement stored = parse_stored_expression(sql);
  ExprPtr value;
  bind_in_stored_text(binding, stored, [&] {
    QueryScope scope(binding, nullptr);
    scope.names = {{&add_row_range(scope, unowned(table), table.name, columns)}};
    value = bind_expr_in(scope, clause::standalone("check constraint"), stored.tree());
    // Only a CHECK or a predicate can be a bare literal.
    if (value->type.is(TypeId::Unknown)) {
      value = coerce(value, TypeId::Bool, Coercion::Implicit, binding.resolve);
    }
  });
  return value;
}

void add_written_row(Binding& binding, Modify& modify) {
  const TableDefinition& table = *modify.table;
  modify.written_columns = add_row_columns(binding, table, table.name);
  for (const CheckConstraint& check : table.checks) {
    modify.checks.push_back({check.name, bind_row_expression(binding, check.condition.sql, table,
                                                             modify.written_columns)});
  }
}

BoundStatement finish_modify(QueryScope& scope, std::unique_ptr<Modify> modify, FromRange& target,
                             const NodeList& returning) {
  Binding& binding = scope.binding;
  for (size_t i = 0; i < modify->written_columns.size(); ++i) {
    target.columns[i].expr = binding.columns.ref(modify->written_columns[i]);
  }
  scope.clause = clause::returning;
  std::vector<ResultColumn> result;
  ExprList values;
  for (const SelectTarget& item : bind_targets(scope, returning)) {
    values.push_back(with_known_type(binding, item.expr));
    const Dependency origin = binding.origin_of(*item.expr);
    const ColumnId column = binding.add_column_for(values.back(), item.name);
    modify->returning.push_back({column, values.back()});
    result.push_back({column, item.name, origin.object, origin.column});
  }
  attach_returning_subqueries(binding, *modify, values);
  if (target.is_read) binding.use(modify->table, Privilege::Select);
  modify->input() = with_ctes(scope, std::move(modify->input()));
  return binding.finish(std::move(modify), std::move(result));
}

}  // namespace asofdb
