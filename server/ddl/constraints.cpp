#include <fmt/ranges.h>

#include <algorithm>

#include "catalog/schema/bound_index.h"
#include "catalog/schema/error_subjects.h"
#include "functions/resolve/expr_collation.h"
#include "planner/binder/binding.h"
#include "server/ddl/foreign_keys.h"
#include "server/ddl/index_files.h"
#include "server/ddl/key_collation.h"
#include "server/ddl/partition_bounds.h"
#include "server/ddl/partition_indexes.h"
#include "server/ddl/restoring.h"
#include "server/ddl/statements.h"
#include "server/ddl/storage_hints.h"
#include "server/ddl/table_parts.h"
#include "server/ddl/tree_locks.h"

namespace asofdb {
namespace {

std::string joined_names(const TableDefinition& table,
                         const std::vector<AttributeNumber>& columns) {
  std::string joined;
  for (const AttributeNumber column : columns) {
    if (!joined.empty()) joined += '_';
    joined += table.columns[table.position_of(column)].name;
  }
  return joined;
}

AttributeNumber number_in_key(const TableDefinition& table, const std::string& name) {
  if (const auto position = table.find_column(name)) return table.columns[*position].number;
  throw SqlError(SqlState::UndefinedColumn, "column \"{}\" named in key does not exist", name);
}

bool repeats_inherited_check(Ddl& ddl, const TableDefinition& table, const std::string& name,
                             const std::string& sql) {
  const auto check = std::ranges::find(table.checks, name, &CheckConstraint::name);
  return check != table.checks.end() && is_inherited(ddl.catalog(), table, *check) &&
         is_same_table_sql(ddl, table, check->condition.sql, sql);
}

Task<void> add_written_check(Ddl& ddl, Oid oid, const pg::Constraint& tree) {
  StoredTableExpression stored;
  try {
    stored = store_table_expression(ddl.part(tree.raw_expr()), TableExpressionKind::Check,
                                    *ddl.table(oid), ddl.host().bind_context());
  } catch (const SqlError& error) {
    leave_out_or_fail(ddl, error,
                      fmt::format("check constraint \"{}\" of table \"{}\"", tree.conname(),
                                  ddl.table(oid)->name));
    co_return;
  }
  if (repeats_inherited_check(ddl, *ddl.table(oid), tree.conname(), stored.expression.sql)) {
    co_return ddl.notice(
        fmt::format("merging constraint \"{}\" with inherited definition", tree.conname()));
  }
  const std::string name = constraint_name(
      *ddl.table(oid), tree.conname(),
      stored.columns.size() == 1 ? stored.columns : std::vector<AttributeNumber>(), "check");
  add_check(ddl, oid, {0, name, std::move(stored.expression), std::move(stored.columns), false});
  if (!tree.skip_validation()) co_await validate_check(ddl, oid, name);
}

IndexDefinition index_of_key(const TableDefinition& table, const WrittenConstraint& key) {
  const pg::Constraint& tree = *key.tree;
  if (key.is_deferrable || tree.deferrable()) throw unsupported("a DEFERRABLE unique key");
  check_storage_options(tree.options(), tree.indexspace());
  const bool is_primary = tree.contype() == pg::CONSTR_PRIMARY;
  IndexDefinition index{
      .name = tree.conname(),
      .is_unique = true,
      .nulls_are_distinct = !tree.nulls_not_distinct(),
      .constraint = is_primary ? KeyConstraint::PrimaryKey : KeyConstraint::Unique,
      .included = numbers_in_key(table, tree.including())};
  for (const AttributeNumber number : numbers_in_key(table, tree.keys(), key.column)) {
    if (std::ranges::count(index.keys, number, &IndexKey::column) > 0) {
      throw SqlError(SqlState::DuplicateColumn, "column \"{}\" appears twice in {} constraint",
                     joined_names(table, {number}), is_primary ? "primary key" : "unique");
    }
    index.keys.push_back({number});
  }
  return index;
}

// The primary key first, and a key that repeats an earlier one left out.
std::vector<IndexDefinition> indexes_of_keys(const TableDefinition& table,
                                             const std::vector<WrittenConstraint>& constraints) {
  std::vector<IndexDefinition> indexes;
  for (const pg::ConstrType type : {pg::CONSTR_PRIMARY, pg::CONSTR_UNIQUE}) {
    for (const WrittenConstraint& constraint : constraints) {
      if (constraint.tree->contype() != type || !constraint.tree->indexname().empty()) continue;
      IndexDefinition index = index_of_key(table, constraint);
      const auto twin = std::ranges::find_if(indexes, [&](const IndexDefinition& earlier) {
        return type == pg::CONSTR_UNIQUE && key_numbers(earlier) == key_numbers(index) &&
               earlier.included == index.included &&
               earlier.nulls_are_distinct == index.nulls_are_distinct;
      });
      if (twin == indexes.end()) {
        indexes.push_back(std::move(index));
      } else if (twin->name.empty()) {
        twin->name = index.name;
      }
    }
  }
  return indexes;
}

// An expression has the name that it would have in a select list. Those that repeat are numbered.
std::string joined_key_names(const TableDefinition& table, const IndexDefinition& index) {
  std::vector<std::string> names;
  const auto add = [&](const std::string& name) {
    std::string numbered = name;
    for (int i = 1; std::ranges::count(names, numbered) > 0; ++i)
      numbered = name + std::to_string(i);
    names.push_back(std::move(numbered));
  };
  for (const IndexKey& key : index.keys) {
    if (key.column != 0) {
      add(joined_names(table, {key.column}));
      continue;
    }
    const std::string name =
        implied_column_name(parse_stored_expression(key.expression).tree(), {});
    add(name == "?column?" ? "expr" : name);
  }
  for (const AttributeNumber column : index.included) add(joined_names(table, {column}));
  return fmt::format("{}", fmt::join(names, "_"));
}

Task<std::string> claim_index_name(Ddl& ddl, const TableDefinition& table,
                                   const IndexDefinition& index) {
  std::string name = index.name;
  if (name.empty()) {
    const bool is_primary = index.constraint == KeyConstraint::PrimaryKey;
    name = choose_name(table.name, is_primary ? "" : joined_key_names(table, index),
                       is_primary                                ? "pkey"
                       : index.constraint == KeyConstraint::None ? "idx"
                                                                 : "key",
                       [&](const std::string& candidate) {
                         return ddl.catalog().is_name_taken(table.parent, candidate) ||
                                has_constraint(table, candidate);
                       });
  }
  co_await ddl.claim_free_name(table.parent, name);
  if (index.constraint != KeyConstraint::None) require_free_constraint_name(table, name);
  co_return name;
}

std::string index_sql(Ddl& ddl, const TableDefinition& table, const pg::Node& written,
                      TableExpressionKind kind, IndexDefinition& index) {
  const BindContext context = ddl.host().bind_context();
  StoredExpression stored =
      store_table_expression(ddl.part(written), kind, table, context).expression;
  for (const Dependency used : stored.dependencies) {
    if (std::ranges::count(index.dependencies, used) == 0) index.dependencies.push_back(used);
  }
  const ExprPtr bound = bind_stored_expression(stored.sql, table, context);
  if (index.is_unique) require_immutable(*bound, kind);
  if (index.method == "btree") require_btree_order(bound->type);
  return std::move(stored.sql);
}

// Nothing if it is the one that the key has anyway.
std::optional<Collation> other_collation(Ddl& ddl, const TableDefinition& table,
                                         const IndexKey& key, const NodeList& name) {
  const auto unless_own = [&](Type type, Collation own) {
    const Collation named = named_collation(name, type);
    return named == own ? std::nullopt : std::optional(named);
  };
  if (key.column != 0) {
    const ColumnDefinition& column = table.columns[table.position_of(key.column)];
    return unless_own(column.type, own_collation(column));
  }
  const ExprPtr bound = bind_stored_expression(key.expression, table, ddl.host().bind_context());
  return unless_own(bound->type, collation_of(*bound).id);
}

IndexKey index_key_of(Ddl& ddl, const TableDefinition& table, const pg::IndexElem& element,
                      IndexDefinition& index) {
  IndexKey key{.descending = element.ordering() == pg::SORTBY_DESC,
               .operator_class = operator_class_name(element.opclass())};
  key.nulls_first = element.nulls_ordering() == pg::SORTBY_NULLS_DEFAULT
                        ? key.descending
                        : element.nulls_ordering() == pg::SORTBY_NULLS_FIRST;
  const std::string* column = element.has_expr() ? bare_name(element.expr()) : &element.name();
  if (column) {
    key.column = table.columns[column_position(table, *column)].number;
  } else {
    key.expression = index_sql(ddl, table, element.expr(), TableExpressionKind::IndexKey, index);
  }
  if (!element.collation().empty())
    key.collation = other_collation(ddl, table, key, element.collation());
  return key;
}

IndexDefinition index_of_statement(Ddl& ddl, const TableDefinition& table,
                                   const pg::IndexStmt& statement) {
  constexpr std::array<std::string_view, 6> methods = {"btree", "brin", "hash",
                                                       "gin",   "gist", "spgist"};
  if (std::ranges::count(methods, statement.access_method()) == 0) {
    throw SqlError(SqlState::UndefinedObject, "access method \"{}\" does not exist",
                   statement.access_method());
  }
  check_storage_options(statement.options(), statement.table_space());
  IndexDefinition index{.name = statement.idxname(),
                        .is_unique = statement.unique(),
                        .nulls_are_distinct = !statement.nulls_not_distinct(),
                        .method = statement.access_method()};
  for (const pg::Node& node : statement.index_params()) {
    index.keys.push_back(index_key_of(ddl, table, node.index_elem(), index));
  }
  for (const pg::Node& node : statement.index_including_params()) {
    index.included.push_back(index_key_of(ddl, table, node.index_elem(), index).column);
    if (index.included.back() == 0) throw unsupported("an expression among included columns");
  }
  if (statement.has_where_clause()) {
    index.predicate =
        index_sql(ddl, table, statement.where_clause(), TableExpressionKind::IndexPredicate, index);
  }
  return index;
}

}  // namespace

std::vector<AttributeNumber> key_numbers(const IndexDefinition& index) {
  std::vector<AttributeNumber> numbers;
  for (const IndexKey& key : index.keys) numbers.push_back(key.column);
  return numbers;
}

std::vector<AttributeNumber> numbers_in_key(const TableDefinition& table, const NodeList& names,
                                            const std::string& own_column) {
  std::vector<AttributeNumber> numbers;
  for (const pg::Node& name : names) numbers.push_back(number_in_key(table, string_of(name)));
  if (!own_column.empty()) numbers.push_back(number_in_key(table, own_column));
  return numbers;
}

std::string constraint_name(const TableDefinition& table, const std::string& given,
                            const std::vector<AttributeNumber>& columns, std::string_view label) {
  require_free_constraint_name(table, given);
  if (!given.empty()) return given;
  return choose_name(table.name, joined_names(table, columns), label,
                     [&](const std::string& name) { return has_constraint(table, name); });
}

void require_no_primary_key(const TableDefinition& table) {
  if (!table.primary_key()) return;
  throw SqlError(SqlState::InvalidTableDefinition,
                 "multiple primary keys for table \"{}\" are not allowed", table.name);
}

bool has_constraint(const TableDefinition& table, const std::string& name) {
  const auto index = std::ranges::find(table.indexes, name, &IndexDefinition::name);
  return std::ranges::count(table.checks, name, &CheckConstraint::name) > 0 ||
         std::ranges::count(table.foreign_keys, name, &ForeignKey::name) > 0 ||
         (index != table.indexes.end() && index->constraint != KeyConstraint::None);
}

void require_free_constraint_name(const TableDefinition& table, const std::string& name) {
  if (!has_constraint(table, name)) return;
  throw SqlError(SqlState::DuplicateObject, "constraint \"{}\" for relation \"{}\" already exists",
                 name, table.name);
}

SqlError no_such_constraint(const TableDefinition& table, const std::string& name) {
  return {SqlState::UndefinedObject, "constraint \"{}\" of relation \"{}\" does not exist", name,
          table.name};
}

void add_check(Ddl& ddl, Oid oid, CheckConstraint check) {
  const auto table = ddl.copy_of<TableDefinition>(oid);
  require_free_constraint_name(*table, check.name);
  check.oid = ddl.transaction().allocate_oid();
  table->checks.push_back(std::move(check));
  std::ranges::sort(table->checks, {}, &CheckConstraint::name);
  ddl.put(table);
}

Task<void> validate_check(Ddl& ddl, Oid oid, std::string name) {
  const auto table = ddl.copy_of<TableDefinition>(oid);
  CheckConstraint& check = *std::ranges::find(table->checks, name, &CheckConstraint::name);
  const ExprPtr test =
      bind_stored_expression(check.condition.sql, *table, ddl.host().bind_context());
  if (co_await has_row_where(ddl, ddl.table(oid), make_not(test))) {
    throw SqlError(SqlState::CheckViolation,
                   "check constraint \"{}\" of relation \"{}\" is violated by some row", name,
                   table->name)
        .about(constraint_subject(ddl.catalog(), *table, name));
  }
  check.is_validated = true;
  ddl.put(table);
}

Task<void> add_index(Ddl& ddl, Oid oid, IndexDefinition index) {
  const TablePtr before = ddl.table(oid);
  if (index.constraint == KeyConstraint::PrimaryKey) require_no_primary_key(*before);
  index.name = co_await claim_index_name(ddl, *before, index);
  require_time_in_key(*before, index);
  require_partition_key_in(*before, index);
  index.parent_index = 0;
  index.is_valid = partitions_of(ddl.catalog(), *before).empty();
  for (const IndexKey& key : index.keys) {
    if (key.column == 0) continue;
    const ColumnDefinition& column = before->columns[before->position_of(key.column)];
    if (index.method == "btree") require_btree_order(column.type);
    if (index.constraint == KeyConstraint::PrimaryKey) co_await set_not_null(ddl, oid, column.name);
  }
  index.oid = ddl.transaction().allocate_oid();
  if (index.constraint != KeyConstraint::None)
    index.constraint_oid = ddl.transaction().allocate_oid();
  const auto table = ddl.copy_of<TableDefinition>(oid);
  table->indexes.push_back(index);
  ddl.put(table);
  if (index.is_unique && index.method != "btree") {
    throw unsupported(fmt::format("a unique {} index", index.method));
  }
  if (!table->is_partitioned()) co_await check_new_index(ddl, oid);
}

Task<void> add_constraints(Ddl& ddl, Oid table, std::vector<WrittenConstraint> constraints) {
  for (const WrittenConstraint& constraint : constraints) {
    const pg::Constraint& tree = *constraint.tree;
    if (tree.contype() == pg::CONSTR_EXCLUSION) {
      throw unsupported("an exclusion constraint (EXCLUDE)").at(tree.location());
    }
    if (tree.contype() == pg::CONSTR_CHECK) co_await add_written_check(ddl, table, tree);
    if (!tree.indexname().empty()) co_await adopt_index(ddl, table, tree);
  }
  for (IndexDefinition& index : indexes_of_keys(*ddl.table(table), constraints)) {
    co_await add_index(ddl, table, std::move(index));
  }
  for (const WrittenConstraint& constraint : constraints) {
    if (constraint.tree->contype() == pg::CONSTR_FOREIGN)
      co_await add_foreign_key(ddl, table, constraint);
  }
}

Task<void> create_index(Ddl& ddl, const pg::IndexStmt& statement) {
  if (statement.concurrent()) ddl.require_own_transaction("CREATE INDEX CONCURRENTLY");
  const RelationPtr relation = co_await ddl.lock_owned_relation(ddl.name_of(statement.relation()));
  require_stored_rows(*relation);
  IndexDefinition index = index_of_statement(ddl, *relation->as<TableDefinition>(), statement);
  if (!index.name.empty() && !co_await ddl.claim_name(relation->parent, index.name)) {
    ddl.fail_or_skip(statement.if_not_exists(), relation_exists(index.name));
    co_return;
  }
  co_await add_index(ddl, relation->oid, std::move(index));
  const TablePtr table = ddl.table(relation->oid);
  if (!table->is_partitioned() || !statement.relation().inh()) co_return;
  co_await lock_descendants(ddl, table->oid);
  co_await pass_index_down(ddl, table->indexes.back().oid);
}

}  // namespace asofdb
