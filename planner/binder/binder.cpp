#include "planner/binder/binder.h"

#include <numeric>

#include "planner/binder/expression/expression.h"
#include "planner/binder/incremental_views.h"
#include "planner/binder/key_watches.h"
#include "planner/binder/modify.h"
#include "planner/binder/query/policies.h"
#include "planner/binder/query/query.h"

namespace asofdb {
namespace {

BoundStatement finish_query(Binding& binding, BoundQuery query) {
  std::vector<ResultColumn> result;
  for (const QueryColumn& column : query.columns) {
    const ExprPtr value = binding.columns.ref(column.id);
    const Dependency origin = binding.origin_of(*value);
    result.push_back(
        {column.id, column.name, origin.object, origin.column, binding.domain_of(*value)});
  }
  return binding.finish(std::move(query.plan), std::move(result));
}

BoundStatement read_table(Binding& binding, const TablePtr& table,
                          std::span<const size_t> columns) {
  QueryScope scope(binding, nullptr);
  binding.use_columns(table, Privilege::Select, columns);
  FromItem item = scan_relation(scope, table, pg::Alias::default_instance());
  // A table that is rewritten or dumped must keep its written order, which settles ties.
  item.range->scan->keeps_written_order = true;
  guard_scan(binding, item);
  hide_rows(binding, *item.range->scan, PolicyCommand::Select);
  show_view_history(binding, item);
  BoundQuery query{std::move(item.plan)};
  for (const size_t position : columns) {
    const RangeColumn& column = item.range->columns[position];
    query.columns.push_back({column.expr->column, column.name});
  }
  return finish_query(binding, std::move(query));
}

}  // namespace

BoundStatement bind_statement(const Statement& statement, const BindContext& context,
                              const BindParameters& parameters) {
  Binding binding(&statement, context, parameters);
  const pg::Node& tree = statement.tree();
  return finish_query(binding, tree.has_select_stmt()
                                   ? bind_query(binding, nullptr, tree.select_stmt())
                                   : bind_write(binding, nullptr, tree));
}

BoundStatement bind_source_query(const Statement& query, const BindContext& context,
                                 const BindParameters& parameters) {
  if (!query.tree().has_select_stmt()) {
    throw unsupported("creating a table from a statement other than SELECT or VALUES");
  }
  Binding binding(&query, context, parameters);
  return finish_query(
      binding, bind_query(binding, nullptr, query.tree().select_stmt(), {.ignores_into = true}));
}

Plan describe_stored_query(const Statement& query, const BindContext& context) {
  Binding binding(&query, context, {});
  binding.only_checks = true;
  return finish_query(binding, bind_query(binding, nullptr, query.tree().select_stmt())).plan;
}

BoundStatement bind_defining_query(const TableDefinition& view, const BindContext& context) {
  Binding binding(nullptr, context, {});
  binding.role = view.owner;
  const Statement stored = parse_stored_query(view.materialized->sql);
  BoundQuery query;
  bind_in_stored_text(binding, stored,
                      [&] { query = bind_query(binding, nullptr, stored.tree().select_stmt()); });
  return finish_query(binding, std::move(query));
}

BoundStatement bind_table_read(const TablePtr& table, std::span<const size_t> columns,
                               const BindContext& context) {
  Binding binding(nullptr, context, {});
  return read_table(binding, table, columns);
}

Plan bind_stored_rows(const TablePtr& table, const BindContext& context) {
  Binding binding(nullptr, context, {});
  binding.applies_policies = false;
  std::vector<size_t> positions(table->columns.size());
  std::iota(positions.begin(), positions.end(), 0);
  return read_table(binding, table, positions).plan;
}

BoundStatement bind_insert_from(const TablePtr& table, std::span<const size_t> columns,
                                std::shared_ptr<const TableFunction> source,
                                const BindContext& context) {
  Binding binding(nullptr, context, {});
  binding.use_columns(table, Privilege::Insert, columns);
  if (has_active_policies(binding, *table)) {
    throw SqlError(SqlState::FeatureNotSupported, "COPY FROM not supported with row-level security")
        .with_hint("Use INSERT statements instead.");
  }
  BoundQuery rows = scan_function(binding, std::move(source), "copy", "copy");
  std::unique_ptr<Modify> insert = make_insert(binding, table, columns, std::move(rows));
  watch_foreign_keys(binding, *insert, {.inserts = true});
  return binding.finish(std::move(insert), {});
}

Plan bind_insert_from(const TablePtr& table, Plan query, const BindContext& context) {
  Binding binding(nullptr, context, {});
  binding.columns = std::move(query.columns);
  BoundQuery rows{std::move(query.root)};
  for (const ResultColumn& column : query.result) {
    rows.columns.push_back({column.column, column.name});
    binding.set_domain(column.column, column.domain);
  }
  std::vector<size_t> positions(rows.columns.size());
  std::iota(positions.begin(), positions.end(), 0);
  return binding.finish(make_insert(binding, table, positions, std::move(rows)), {}).plan;
}

ExprPtr bind_standalone_expression(const Statement& expression, Type type,
                                   const BindContext& context, const BindParameters& parameters) {
  Binding binding(&expression, context, parameters);
  QueryScope scope(binding, nullptr);
  const pg::Node& tree = expression.tree();
  ExprPtr value = bind_expr_in(scope, clause::standalone("a statement's argument"), tree);
  if (type.is(TypeId::Unknown)) return with_known_type(binding, std::move(value));
  return require_type(binding, std::move(value), type, "the statement", start_of(tree));
}

ExprPtr bind_default(const ColumnDefinition& column, const BindContext& context) {
  Binding binding(nullptr, context, {});
  return default_value(binding, column);
}

ExprPtr bind_stored_value(const std::string& sql, const RelationDefinition& table,
                          const BindContext& context) {
  Binding binding(nullptr, context, {});
  return bind_row_value(binding, sql, table, add_row_columns(binding, table, table.name));
}

ExprPtr bind_stored_expression(const std::string& sql, const RelationDefinition& table,
                               const BindContext& context) {
  Binding binding(nullptr, context, {});
  return bind_row_expression(binding, sql, table, add_row_columns(binding, table, table.name));
}

}  // namespace asofdb
