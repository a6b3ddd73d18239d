#include <algorithm>
#include <numeric>

#include "functions/expr/side_effects.h"
#include "planner/binder/conflict_target.h"
#include "planner/binder/expression/deferred.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/generated_columns.h"
#include "planner/binder/key_watches.h"
#include "planner/binder/modify.h"
#include "planner/binder/query/query.h"
#include "planner/binder/restored_tables.h"
#include "planner/binder/row_subqueries.h"
#include "planner/plan/plan_edit.h"
#include "planner/plan/plan_effects.h"

namespace asofdb {
namespace {

using Positions = std::vector<size_t>;

Positions target_positions(const TableDefinition& table, const NodeList& names) {
  Positions positions(names.empty() ? table.columns.size() : 0);
  std::iota(positions.begin(), positions.end(), 0);
  for (const pg::Node& name : names) {
    const size_t position = target_position(table, name.res_target());
    if (std::ranges::count(positions, position) != 0) {
      throw SqlError(SqlState::DuplicateColumn, "column \"{}\" specified more than once",
                     name.res_target().name())
          .at(name.res_target().location());
    }
    positions.push_back(position);
  }
  return positions;
}

// With no list of columns, those beyond the values take their defaults.
void fit_positions(const NodeList& names, Positions& positions, size_t values,
                   SourceOffset first_extra) {
  if (values > positions.size()) {
    throw SqlError(SqlState::SyntaxError, "INSERT has more expressions than target columns")
        .at(first_extra);
  }
  if (values < positions.size() && !names.empty()) {
    throw SqlError(SqlState::SyntaxError, "INSERT has more target columns than expressions")
        .at(names[static_cast<int>(values)].res_target().location());
  }
  positions.resize(values);
}

// Whether a value that is given for the column is used. Throws if none may be given.
bool takes_given_value(pg::OverridingKind overriding, const ColumnDefinition& column) {
  if (column.is_generated) {
    throw generated_column_error(
        column, fmt::format("cannot insert a non-DEFAULT value into column \"{}\"", column.name));
  }
  if (column.identity == Identity::None) return true;
  if (column.identity == Identity::Always && overriding == pg::OVERRIDING_NOT_SET) {
    throw SqlError(SqlState::GeneratedAlways,
                   "cannot insert a non-DEFAULT value into column \"{}\"", column.name)
        .with_detail(fmt::format("Column \"{}\" is an identity column defined as GENERATED ALWAYS.",
                                 column.name))
        .with_hint("Use OVERRIDING SYSTEM VALUE to override.");
  }
  return overriding != pg::OVERRIDING_USER_VALUE;
}

bool is_plain_values(const pg::SelectStmt& query) {
  return !query.values_lists().empty() && query.sort_clause().empty() && !query.has_limit_count() &&
         !query.has_limit_offset() && !query.has_with_clause() && query.locking_clause().empty();
}

bool has_side_effects(const Binding& binding, const ExprList& row) {
  const auto in_subquery = [](const DeferredNode* deferred) {
    const auto* join = deferred->node->as<Join>();
    return join != nullptr && !effects_of_plan(join->right()).empty();
  };
  return !SideEffects(row).empty() ||
         std::ranges::any_of(needed_deferred(binding, row), in_subquery);
}

// Each item is assigned to its column on its own, so the rows need no common types.
BoundQuery bind_inserted_values(QueryScope& scope, const pg::InsertStmt& insert,
                                const TableDefinition& table, Positions& positions) {
  Binding& binding = scope.binding;
  const Override in_values(scope.clause, clause::values);
  const NodeList& lists = insert.select_stmt().select_stmt().values_lists();
  // A single row is a select list, as in PostgreSQL.
  scope.clause.set_functions = lists.size() == 1;
  ExprList defaults(table.columns.size());
  std::vector<ExprList> rows;
  for (const pg::Node& list : lists) {
    const NodeList& items = list.list().items();
    const auto start_of_item = [&](size_t i) {
      return start_of(items[std::min(static_cast<int>(i), items.size() - 1)]);
    };
    ExprList& row = rows.emplace_back(bind_items_or_defaults(scope, items));
    if (insert.cols().empty()) skip_left_out_columns(binding, table, row, positions);
    require_row_length(list, row.size(), rows[0].size());
    fit_positions(insert.cols(), positions, row.size(), start_of_item(positions.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      const ColumnDefinition& column = table.columns[positions[i]];
      if (row[i] && takes_given_value(insert.override(), column)) {
        row[i] = assign_to_column_type(binding, std::move(row[i]), column, "expression",
                                       start_of_item(i));
        continue;
      }
      if (!defaults[i]) defaults[i] = default_value(binding, column);
      row[i] = defaults[i];
    }
  }
  BoundQuery query;
  ColumnList columns;
  for (const size_t position : positions) {
    const ColumnDefinition& column = table.columns[position];
    columns.push_back(binding.columns.add(column.type, column.name));
    query.columns.push_back({columns.back(), column.name});
  }
  if (rows.size() == 1 && has_side_effects(binding, rows[0])) {
    // Left to the Modify, which evaluates them among the defaults, in the table's order.
    for (size_t i = 0; i < columns.size(); ++i) query.columns[i].untyped = rows[0][i];
    query.plan = attach_deferred(binding, make_one_row(), rows[0]);
  } else {
    query.plan = make_values(binding, columns, std::move(rows));
  }
  return query;
}

BoundQuery bind_inserted_query(QueryScope& scope, const pg::InsertStmt& insert,
                               const TableDefinition& table, Positions& positions) {
  BoundQuery query = bind_query(scope.binding, &scope, insert.select_stmt().select_stmt(),
                                {.keeps_untyped = true});
  const size_t count = query.columns.size();
  fit_positions(insert.cols(), positions, count,
                count > positions.size() ? query.columns[positions.size()].offset : no_offset);
  for (size_t i = count; i-- > 0;) {
    if (takes_given_value(insert.override(), table.columns[positions[i]])) continue;
    positions.erase(positions.begin() + static_cast<ptrdiff_t>(i));
    query.columns.erase(query.columns.begin() + static_cast<ptrdiff_t>(i));
  }
  return query;
}

BoundQuery bind_inserted_rows(QueryScope& scope, const pg::InsertStmt& insert,
                              const TableDefinition& table, Positions& positions) {
  if (!insert.has_select_stmt()) {
    positions.clear();
    return {make_one_row()};
  }
  return is_plain_values(insert.select_stmt().select_stmt())
             ? bind_inserted_values(scope, insert, table, positions)
             : bind_inserted_query(scope, insert, table, positions);
}

// A conflict tells that some row has the key.
void use_key_columns(Binding& binding, const TablePtr& table,
                     const std::vector<uint32_t>& indexes) {
  Positions positions;
  for (const uint32_t index : indexes) {
    for (const IndexKey& key : table->indexes[index].keys) {
      if (key.column != 0) positions.push_back(table->position_of(key.column));
    }
  }
  binding.use_columns(table, Privilege::Select, positions);
}

OnConflict bind_on_conflict(QueryScope& scope, const pg::OnConflictClause& conflict,
                            const TablePtr& table, const std::string& alias,
                            const ColumnList& row) {
  Binding& binding = scope.binding;
  const bool updates = conflict.action() == pg::ONCONFLICT_UPDATE;
  if (updates && !conflict.has_infer()) {
    throw SqlError(SqlState::SyntaxError,
                   "ON CONFLICT DO UPDATE requires inference specification or constraint name")
        .with_hint("For example, ON CONFLICT (column_name).")
        .at(conflict.location());
  }
  const Override in_conflict(scope.clause, clause::standalone("ON CONFLICT"));
  OnConflict bound{.keys = infer_arbiters(scope, conflict, table, row),
                   .has_target = conflict.has_infer()};
  if (conflict.has_infer()) use_key_columns(binding, table, bound.keys);
  if (!updates) return bound;

  bound.existing_columns = add_row_columns(binding, *table, alias);
  bound.excluded_columns = add_row_columns(binding, *table, "excluded");
  FromRange& existing = add_row_range(scope, table, alias, bound.existing_columns);
  FromRange& excluded = add_row_range(scope, table, "excluded", bound.excluded_columns);
  existing.needs_privileges = excluded.needs_privileges = true;
  const Override both_rows(scope.names, {{&existing}, {&excluded}});
  scope.clause.subqueries = true;
  bound.updated_row = bind_updated_row(scope, existing, conflict.target_list());
  if (conflict.has_where_clause()) {
    bound.condition = bind_condition(scope, conflict.where_clause(), "WHERE");
  }
  return bound;
}

}  // namespace

std::unique_ptr<Modify> make_insert(Binding& binding, const TablePtr& table,
                                    std::span<const size_t> positions, BoundQuery rows) {
  auto modify = make_node<Modify>(std::move(rows.plan));
  modify->table = table;
  ExprList& row = modify->new_row;
  row.resize(table->columns.size());
  for (size_t i = 0; i < positions.size(); ++i) {
    if (table->columns[positions[i]].is_generated) continue;
    row[positions[i]] =
        assign_to_column(binding, value_of(binding, rows.columns[i]), table->columns[positions[i]],
                         "expression", rows.columns[i].offset);
  }
  for (size_t i = 0; i < row.size(); ++i) {
    if (!row[i]) row[i] = default_value(binding, table->columns[i]);
  }
  add_written_row(binding, *modify);
  return modify;
}

ExprList bind_merged_insert(QueryScope& scope, const TablePtr& target,
                            const pg::MergeWhenClause& when) {
  const TableDefinition& table = *target;
  const Override in_values(scope.clause, clause::values);
  Positions positions = target_positions(table, when.target_list());
  const ExprList given = bind_items_or_defaults(scope, when.values());
  fit_positions(when.target_list(), positions, given.size(), no_offset);
  scope.binding.use_columns(target, Privilege::Insert, positions);
  ExprList row(table.columns.size());
  for (size_t i = 0; i < given.size(); ++i) {
    const ColumnDefinition& column = table.columns[positions[i]];
    if (!given[i] || !takes_given_value(when.override(), column)) continue;
    row[positions[i]] =
        assign_to_column(scope.binding, given[i], column, "expression", given[i]->offset);
  }
  for (size_t i = 0; i < row.size(); ++i) {
    if (!row[i]) row[i] = default_value(scope.binding, table.columns[i]);
  }
  return row;
}

BoundQuery bind_insert(QueryScope& scope, const pg::InsertStmt& insert) {
  Binding& binding = scope.binding;
  bind_ctes(scope, insert.with_clause());
  const TablePtr table = find_target(binding, insert.relation(), Privilege::Insert);
  Positions positions = target_positions(*table, insert.cols());
  BoundQuery rows = bind_inserted_rows(scope, insert, *table, positions);
  binding.use_columns(table, Privilege::Insert, positions);
  auto modify = make_insert(binding, table, positions, std::move(rows));

  const std::string& alias =
      insert.relation().has_alias() ? insert.relation().alias().aliasname() : table->name;
  FromRange& target = add_row_range(scope, table, alias, modify->written_columns);
  target.needs_privileges = true;
  target.is_read = insert.on_conflict_clause().has_infer();
  scope.names = {{&target}};
  if (insert.has_on_conflict_clause()) {
    modify->on_conflict =
        bind_on_conflict(scope, insert.on_conflict_clause(), table, alias, modify->written_columns);
  }
  PossibleChanges changes{.inserts = true};
  if (const auto& conflict = modify->on_conflict; conflict && conflict->updates()) {
    attach_conflict_subqueries(binding, *modify);
    ExprList existing;
    for (const ColumnId id : conflict->existing_columns)
      existing.push_back(binding.columns.ref(id));
    changes.add_update(existing, conflict->updated_row);
  }
  watch_foreign_keys(binding, *modify, changes);
  return finish_modify(scope, std::move(modify), target, insert.returning_list());
}

}  // namespace asofdb
