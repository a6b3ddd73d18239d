#include "server/ddl/partition_constraints.h"

#include <algorithm>

#include "catalog/schema/partition_tree.h"
#include "server/ddl/foreign_keys.h"
#include "server/ddl/partition_indexes.h"
#include "server/ddl/partition_limits.h"
#include "server/ddl/table_parts.h"

namespace asofdb {
namespace {

void renumber_for(const TableDefinition& partition, const TableDefinition& parent,
                  std::vector<AttributeNumber>& columns) {
  for (AttributeNumber& number : columns) number = same_column_in(partition, parent, number);
}

const CheckConstraint* check_named(const TableDefinition& table, const std::string& name) {
  const auto found = std::ranges::find(table.checks, name, &CheckConstraint::name);
  return found == table.checks.end() ? nullptr : &*found;
}

void require_same_column(const TableDefinition& table, const ColumnDefinition& wanted) {
  const std::optional<size_t> position = table.find_column(wanted.name);
  if (!position) {
    throw SqlError(SqlState::DatatypeMismatch, "child table is missing column \"{}\"", wanted.name);
  }
  const ColumnDefinition& column = table.columns[*position];
  const bool is_type = column.type != wanted.type || column.domain.oid != wanted.domain.oid;
  if (is_type || column.collation != wanted.collation) {
    throw SqlError(is_type ? SqlState::DatatypeMismatch : SqlState::CollationMismatch,
                   "child table \"{}\" has different {} for column \"{}\"", table.name,
                   is_type ? "type" : "collation", wanted.name);
  }
  if (wanted.not_null && !column.not_null) {
    throw SqlError(SqlState::DatatypeMismatch,
                   "column \"{}\" in child table must be marked NOT NULL", wanted.name);
  }
}

void require_same_generation(Ddl& ddl, const TableDefinition& table,
                             const ColumnDefinition& wanted) {
  const ColumnDefinition& column = table.columns[*table.find_column(wanted.name)];
  if (column.is_generated != wanted.is_generated) {
    throw SqlError(SqlState::DatatypeMismatch,
                   "column \"{}\" in child table must {}be a generated column", wanted.name,
                   wanted.is_generated ? "" : "not ");
  }
  if (!column.is_generated ||
      is_same_table_sql(ddl, table, column.default_value->sql, wanted.default_value->sql))
    return;
  throw SqlError(SqlState::DatatypeMismatch,
                 "column \"{}\" in child table has a conflicting generation expression",
                 wanted.name);
}

void require_same_check(Ddl& ddl, const TableDefinition& table, const CheckConstraint& wanted) {
  const CheckConstraint* own = check_named(table, wanted.name);
  if (own == nullptr) {
    throw SqlError(SqlState::DatatypeMismatch, "child table is missing constraint \"{}\"",
                   wanted.name);
  }
  if (is_same_table_sql(ddl, table, own->condition.sql, wanted.condition.sql)) return;
  throw SqlError(SqlState::DatatypeMismatch,
                 "child table \"{}\" has different definition for check constraint \"{}\"",
                 table.name, wanted.name);
}

Task<void> inherit_check(Ddl& ddl, Oid oid, const TableDefinition& parent, CheckConstraint check) {
  const TablePtr table = ddl.table(oid);
  const CheckConstraint* own = check_named(*table, check.name);
  const bool must_validate = check.is_validated && (own == nullptr || !own->is_validated);
  // add_check refuses another constraint that has the name.
  if (own == nullptr || !is_same_table_sql(ddl, *table, own->condition.sql, check.condition.sql)) {
    renumber_for(*table, parent, check.columns);
    check.is_validated = false;
    check.comment.reset();
    add_check(ddl, oid, check);
  }
  if (must_validate) co_await validate_check(ddl, oid, check.name);
}

bool is_same_reference(const ForeignKey& a, const ForeignKey& b) {
  const auto meaning = [](const ForeignKey& key) {
    return std::tie(key.columns, key.referenced_table, key.referenced_columns, key.on_update,
                    key.on_delete, key.match, key.is_deferrable, key.is_initially_deferred,
                    key.columns_set_on_delete);
  };
  return meaning(a) == meaning(b);
}

// The partition's own form of the parent's key: the one that it has, one that means the same, or a
// new one.
ForeignKey& key_repeating(Ddl& ddl, TableDefinition& table, ForeignKey key) {
  std::vector<ForeignKey>& keys = table.foreign_keys;
  auto own = std::ranges::find(keys, key.oid, &ForeignKey::parent_key);
  if (own != keys.end()) return *own;
  own = std::ranges::find_if(keys, [&](const ForeignKey& each) {
    return each.parent_key == 0 && is_same_reference(each, key);
  });
  if (own != keys.end()) return *own;
  if (has_constraint(table, key.name)) key.name = constraint_name(table, "", key.columns, "fkey");
  key.oid = ddl.transaction().allocate_oid();
  key.is_validated = false;
  key.comment.reset();
  return keys.emplace_back(std::move(key));
}

Task<void> inherit_foreign_key(Ddl& ddl, Oid oid, const TableDefinition& parent, ForeignKey key) {
  const auto table = ddl.copy_of<TableDefinition>(oid);
  renumber_for(*table, parent, key.columns);
  renumber_for(*table, parent, key.columns_set_on_delete);
  ForeignKey& own = key_repeating(ddl, *table, key);
  if (own.parent_key != key.oid || !is_same_reference(own, key)) {
    own.parent_key = key.oid;
    own.is_deferrable = key.is_deferrable;
    own.is_initially_deferred = key.is_initially_deferred;
    ddl.put(table);
  }
  if (key.is_validated) co_await validate_reference(ddl, own.oid);
}

void drop_repeated_key(Ddl& ddl, const TableDefinition& table, Oid key) {
  for (const TablePtr& partition : partitions_of(ddl.catalog(), table)) {
    const auto edited = ddl.copy_of<TableDefinition>(partition->oid);
    const auto own = std::ranges::find(edited->foreign_keys, key, &ForeignKey::parent_key);
    if (own == edited->foreign_keys.end()) continue;
    drop_repeated_key(ddl, *partition, own->oid);
    edited->foreign_keys.erase(own);
    ddl.put(edited);
  }
}

}  // namespace

void append_parent_column(Ddl& ddl, TableDefinition& partition, const ColumnDefinition& column) {
  append_column(partition, column.name, column.declared_type(), column.collation);
  ColumnDefinition& own = partition.columns.back();
  const AttributeNumber number = own.number;
  own = column;
  own.number = number;
  if (column.identity != Identity::None) own.default_value.reset();
  own.default_oid = own.default_value ? ddl.transaction().allocate_oid() : 0;
  own.identity = Identity::None;
  own.missing_value = {};
  own.comment.reset();
  own.acl.clear();
}

void require_like_parent(Ddl& ddl, const TableDefinition& table, const TableDefinition& parent) {
  for (const ColumnDefinition& column : table.columns) {
    if (parent.find_column(column.name)) continue;
    throw SqlError(SqlState::DatatypeMismatch,
                   "table \"{}\" contains column \"{}\" not found in parent \"{}\"", table.name,
                   column.name, parent.name);
  }
  for (const ColumnDefinition& column : parent.columns) require_same_column(table, column);
  for (const ColumnDefinition& column : parent.columns) require_same_generation(ddl, table, column);
  for (const CheckConstraint& check : parent.checks) require_same_check(ddl, table, check);
}

Task<void> inherit_constraints(Ddl& ddl, Oid oid) {
  const TablePtr table = ddl.table(oid);
  const TablePtr parent = partitioned_parent(ddl.catalog(), *table);
  for (const ColumnDefinition& column : parent->columns) {
    if (column.not_null) co_await set_not_null(ddl, oid, column.name);
  }
  for (const CheckConstraint& check : parent->checks)
    co_await inherit_check(ddl, oid, *parent, check);
  for (const ForeignKey& key : parent->foreign_keys) {
    co_await inherit_foreign_key(ddl, oid, *parent, key);
  }
  for (const TablePtr& below : partitions_of(ddl.catalog(), *table)) {
    co_await inherit_constraints(ddl, below->oid);
  }
}

// Indexes come first, since a foreign key may refer to its own table.
Task<void> pass_changes_down(Ddl& ddl, TablePtr before, bool is_only) {
  const TablePtr table = ddl.table(before->oid);
  if (is_only) require_not_null_below(ddl.catalog(), *table);
  for (const IndexDefinition& index : table->indexes) {
    if (!is_only && before->find_index(index.oid) == nullptr)
      co_await pass_index_down(ddl, index.oid);
  }
  for (const TablePtr& partition : partitions_of(ddl.catalog(), *table)) {
    co_await inherit_constraints(ddl, partition->oid);
  }
}

void drop_inherited_constraint(Ddl& ddl, const TableDefinition& table, const std::string& name) {
  const auto key = std::ranges::find(table.foreign_keys, name, &ForeignKey::name);
  if (key != table.foreign_keys.end()) return drop_repeated_key(ddl, table, key->oid);
  if (check_named(table, name) == nullptr) return;
  for (const TablePtr& partition : descendants_of(ddl.catalog(), table)) {
    const auto edited = ddl.copy_of<TableDefinition>(partition->oid);
    std::erase_if(edited->checks, [&](const CheckConstraint& check) { return check.name == name; });
    ddl.put(edited);
  }
}

}  // namespace asofdb
