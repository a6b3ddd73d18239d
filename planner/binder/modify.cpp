#include "planner/binder/modify.h"

#include "catalog/context/type_lookup.h"
#include "planner/binder/domains.h"
#include "planner/binder/expression/deferred.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/generated_columns.h"
#include "planner/binder/partitions.h"
#include "planner/binder/query/policies.h"
#include "planner/binder/query/query.h"
#include "planner/binder/query/select_list.h"
#include "planner/binder/row_subqueries.h"
#include "planner/binder/write_policies.h"

namespace asofdb {
namespace {

std::string_view verb_of(Privilege privilege) {
  if (privilege == Privilege::Insert) return "insert into";
  if (privilege == Privilege::Delete) return "delete from";
  return "update";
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
  if (relation->kind == ObjectKind::Sequence || relation->kind == ObjectKind::MaterializedView) {
    throw SqlError(SqlState::WrongObjectType, "cannot change {} \"{}\"", kind_name(relation->kind),
                   relation->name);
  }
  if (relation->kind != ObjectKind::Table) {
    throw SqlError(SqlState::InsufficientPrivilege, "permission denied: \"{}\" is a system catalog",
                   relation->name);
  }
  if (relation->as<TableDefinition>()->history_of != 0 && privilege != Privilege::Insert) {
    throw SqlError(SqlState::WrongObjectType, "cannot {} history table \"{}\"", verb_of(privilege),
                   relation->name)
        .with_hint(
            "Give its view a retention, or insert the rows that are to replace the history and "
            "REFRESH the view.");
  }
  binding.use_columns(relation, privilege);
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
  if (column.is_generated) return make_constant(Value::null(column.type));
  const bool inherits = !column.default_value && column.domain.oid != 0 && !column.domain.is_array;
  const TypePtr domain =
      inherits ? binding.catalog().catalog().find<TypeDefinition>(column.domain.oid) : nullptr;
  const std::optional<StoredExpression>& given = (domain ? domain->value : column).default_value;
  if (!given) return enter_domain(binding, make_constant(Value::null(column.type)), column.domain);
  const Statement stored = parse_stored_expression(given->sql);
  ExprPtr value;
  bind_in_stored_text(binding, stored, [&] {
    QueryScope scope(binding, nullptr);
    value = assign_to_column(binding, bind_expr_in(scope, clause::default_value, stored.tree()),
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
    if (column.domain.oid != 0) binding.set_domain(columns.back(), column.domain);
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

ExprList row_of(const FromRange& range) {
  ExprList row;
  for (const RangeColumn& column : range.columns) row.push_back(column.expr);
  return row;
}

ColumnId add_row_address(Binding& binding, const FromRange& table) {
  return table.scan->row_address.emplace(
      binding.columns.add(TypeId::Int8, "row_address", table.alias));
}

ExprPtr bind_row_value(Binding& binding, const std::string& sql, const RelationDefinition& table,
                       const ColumnList& columns) {
  const Statement stored = parse_stored_expression(sql);
  ExprPtr value;
  bind_in_stored_text(binding, stored, [&] {
    QueryScope scope(binding, nullptr);
    scope.names = {{&add_row_range(scope, unowned(table), table.name, columns)}};
    value = bind_expr_in(scope, clause::standalone("check constraint"), stored.tree());
  });
  return value;
}

ExprPtr bind_row_expression(Binding& binding, const std::string& sql,
                            const RelationDefinition& table, const ColumnList& columns) {
  ExprPtr value = bind_row_value(binding, sql, table, columns);
  // An expression that is still untyped is a bare literal as a CHECK or a predicate, so a boolean.
  if (!value->type.is(TypeId::Unknown)) return value;
  return coerce(value, TypeId::Bool, Coercion::Implicit, binding.resolve);
}

void add_written_row(Binding& binding, Modify& modify, bool is_routed) {
  const TableDefinition& table = *modify.table;
  modify.written_columns = add_row_columns(binding, table, table.name);
  add_generated_columns(binding, modify);
  for (const CheckConstraint& check : table.checks) {
    if (table.is_partitioned()) break;
    modify.checks.push_back({check.name, bind_row_expression(binding, check.condition.sql, table,
                                                             modify.written_columns)});
  }
  if (table.partition_of && !is_routed) modify.checks.push_back(partition_check(binding, modify));
}

BoundQuery finish_modify(QueryScope& scope, std::unique_ptr<Modify> modify, FromRange& target,
                         const NodeList& returning) {
  Binding& binding = scope.binding;
  for (size_t i = 0; i < modify->written_columns.size(); ++i) {
    target.columns[i].expr = binding.columns.ref(modify->written_columns[i]);
  }
  target.is_written_row = !modify->written_columns.empty();
  scope.clause = clause::returning;
  BoundQuery query;
  std::vector<Assignment> results;
  ExprList values;
  for (const SelectTarget& item : bind_targets(scope, returning)) {
    values.push_back(with_known_type(binding, item.expr));
    results.push_back({binding.add_column_for(values.back(), item.name), values.back()});
    query.columns.push_back({results.back().column, item.name});
  }
  if (target.is_read) binding.use_columns(modify->table, Privilege::Select);
  if (has_active_policies(binding, *modify->table)) apply_write_policies(binding, *modify, target);
  if (needed_deferred(binding, values).empty()) {
    modify->returning = std::move(results);
    query.plan = std::move(modify);
  } else {
    query.plan = return_with_subqueries(binding, std::move(modify), std::move(results));
  }
  query.plan = with_ctes(scope, std::move(query.plan));
  return query;
}

BoundQuery bind_write(Binding& binding, QueryScope* parent, const pg::Node& statement) {
  QueryScope scope(binding, parent);
  switch (statement.node_case()) {
    case pg::Node::kInsertStmt: return bind_insert(scope, statement.insert_stmt());
    case pg::Node::kUpdateStmt: return bind_update(scope, statement.update_stmt());
    case pg::Node::kDeleteStmt: return bind_delete(scope, statement.delete_stmt());
    case pg::Node::kMergeStmt: return bind_merge(scope, statement.merge_stmt());
    default: throw unsupported("this kind of statement in place of a query");
  }
}

}  // namespace asofdb
