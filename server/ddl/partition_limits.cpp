#include "server/ddl/partition_limits.h"

#include <algorithm>

#include "server/ddl/tree_locks.h"

namespace asofdb {
namespace {

SqlError must_apply_to_partitions(const TableDefinition& table) {
  return SqlError(SqlState::InvalidTableDefinition,
                  "cannot change only partitioned table \"{}\" and not its partitions", table.name)
      .with_hint("Do not specify the ONLY keyword.");
}

bool has_inherited_check(const Catalog& catalog, const TableDefinition& table,
                         const std::string& name) {
  const auto check = std::ranges::find(table.checks, name, &CheckConstraint::name);
  return check != table.checks.end() && is_inherited(catalog, table, *check);
}

bool has_inherited_constraint(const Catalog& catalog, const TableDefinition& table,
                              const std::string& name) {
  const auto is_repeated_key = [&](const ForeignKey& key) {
    return key.name == name && key.parent_key != 0;
  };
  const auto is_attached_index = [&](const IndexDefinition& index) {
    return index.name == name && index.parent_index != 0;
  };
  return has_inherited_check(catalog, table, name) ||
         std::ranges::any_of(table.foreign_keys, is_repeated_key) ||
         std::ranges::any_of(table.indexes, is_attached_index);
}

std::string_view verb_for_column(const pg::AlterTableCmd& command) {
  return command.subtype() == pg::AT_DropColumn ? "drop" : "alter";
}

void check_action_on_partition(const Catalog& catalog, const TableDefinition& table,
                               const pg::AlterTableCmd& command) {
  const TablePtr parent = partitioned_parent(catalog, table);
  const std::optional<size_t> position = parent->find_column(command.name());
  switch (command.subtype()) {
    case pg::AT_AddColumn:
      throw SqlError(SqlState::WrongObjectType, "cannot add column to a partition");
    case pg::AT_DropColumn:
    case pg::AT_AlterColumnType:
      if (!position) return;
      throw SqlError(SqlState::InvalidTableDefinition, "cannot {} inherited column \"{}\"",
                     verb_for_column(command), command.name());
    case pg::AT_DropNotNull:
      if (!position || !parent->columns[*position].not_null) return;
      throw SqlError(SqlState::InvalidTableDefinition,
                     "column \"{}\" is marked NOT NULL in parent table", command.name());
    case pg::AT_DropConstraint:
      if (!has_inherited_constraint(catalog, table, command.name())) return;
      throw SqlError(SqlState::InvalidTableDefinition,
                     "cannot drop inherited constraint \"{}\" of relation \"{}\"", command.name(),
                     table.name);
    case pg::AT_AlterConstraint: {
      const std::string& name = command.def().constraint().conname();
      if (!has_inherited_constraint(catalog, table, name)) return;
      throw SqlError(SqlState::ObjectNotInPrerequisiteState,
                     "cannot alter inherited constraint \"{}\" of relation \"{}\"", name,
                     table.name);
    }
    default: return;
  }
}

void require_outside_key(const TableDefinition& table, const pg::AlterTableCmd& command) {
  const std::optional<size_t> position = table.find_column(command.name());
  if (!table.is_partitioned() || !position ||
      std::ranges::count(table.partition_scheme->columns, table.columns[*position].number) == 0) {
    return;
  }
  throw SqlError(
      SqlState::InvalidTableDefinition,
      "cannot {} column \"{}\" because it is part of the partition key of relation \"{}\"",
      verb_for_column(command), command.name(), table.name);
}

void check_new_constraint(const TableDefinition& table, const pg::Constraint& tree, bool is_only) {
  if (!tree.indexname().empty()) throw unsupported("USING INDEX on a partitioned table");
  if (tree.is_no_inherit()) {
    throw SqlError(SqlState::InvalidTableDefinition,
                   "cannot add NO INHERIT constraint to partitioned table \"{}\"", table.name);
  }
  if (tree.contype() != pg::CONSTR_FOREIGN || !(is_only || tree.skip_validation())) return;
  throw SqlError(SqlState::WrongObjectType, "cannot {} foreign key on partitioned table \"{}\"",
                 is_only ? "use ONLY for" : "add NOT VALID", table.name);
}

bool adds_identity(const pg::AlterTableCmd& command) {
  return std::ranges::any_of(command.def().column_def().constraints(), [](const pg::Node& node) {
    return node.constraint().contype() == pg::CONSTR_IDENTITY;
  });
}

bool cannot_leave_partitions_out(const TableDefinition& table, const pg::AlterTableCmd& command) {
  switch (command.subtype()) {
    case pg::AT_AddColumn:
    case pg::AT_DropColumn:
    case pg::AT_AlterColumnType:
    case pg::AT_DropNotNull: return true;
    case pg::AT_AddConstraint: return command.def().constraint().contype() == pg::CONSTR_CHECK;
    case pg::AT_ValidateConstraint:
    case pg::AT_DropConstraint:
      return std::ranges::count(table.checks, command.name(), &CheckConstraint::name) > 0;
    default: return false;
  }
}

}  // namespace

void check_action_in_tree(const Catalog& catalog, const TableDefinition& table,
                          const pg::AlterTableCmd& command, bool is_only) {
  if (table.partition_of) check_action_on_partition(catalog, table, command);
  if (!table.is_partitioned()) return;
  const pg::AlterTableType action = command.subtype();
  const std::vector<TablePtr> below = descendants_of(catalog, table);
  if (action == pg::AT_DropColumn || action == pg::AT_AlterColumnType) {
    require_outside_key(table, command);
    for (const TablePtr& partition : below) require_outside_key(*partition, command);
  }
  if (action == pg::AT_AddConstraint)
    check_new_constraint(table, command.def().constraint(), is_only);
  if (below.empty()) return;
  if (is_only && cannot_leave_partitions_out(table, command)) throw must_apply_to_partitions(table);
  if (action == pg::AT_AddColumn && adds_identity(command)) {
    throw SqlError(SqlState::InvalidTableDefinition,
                   "cannot add an identity column to a table that has partitions");
  }
}

void require_not_null_below(const Catalog& catalog, const TableDefinition& table) {
  for (const TablePtr& partition : descendants_of(catalog, table)) {
    for (const ColumnDefinition& column : table.columns) {
      if (column.not_null &&
          !partition->columns[column_position(*partition, column.name)].not_null) {
        throw must_apply_to_partitions(table).with_detail(
            fmt::format("Column \"{}\" of relation \"{}\" is not already NOT NULL.", column.name,
                        partition->name));
      }
    }
  }
}

Task<std::vector<Oid>> partitions_to_rename_in(Ddl& ddl, Oid oid, const pg::RenameStmt& statement) {
  const TablePtr table = ddl.table(oid);
  const std::string& name = statement.subname();
  const bool is_column = statement.rename_type() == pg::OBJECT_COLUMN;
  if (!table ||
      (is_column ? !table->find_column(name)
                 : std::ranges::count(table->checks, name, &CheckConstraint::name) == 0)) {
    co_return std::vector<Oid>();
  }
  if (table->partition_of && (is_column || has_inherited_check(ddl.catalog(), *table, name))) {
    throw SqlError(SqlState::InvalidTableDefinition, "cannot rename inherited {} \"{}\"",
                   is_column ? "column" : "constraint", name);
  }
  std::vector<Oid> below = co_await lock_descendants(ddl, oid);
  if (!below.empty() && !statement.relation().inh()) throw must_apply_to_partitions(*table);
  co_return below;
}

}  // namespace asofdb
