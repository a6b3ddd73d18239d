#include "server/ddl/partition_statements.h"

#include <algorithm>

#include "catalog/schema/error_subjects.h"
#include "catalog/schema/references.h"
#include "planner/binder/partitions.h"
#include "server/ddl/foreign_keys.h"
#include "server/ddl/partition_bounds.h"
#include "server/ddl/partition_constraints.h"
#include "server/ddl/partition_indexes.h"
#include "server/ddl/restoring.h"
#include "server/ddl/table_parts.h"
#include "server/ddl/tree_locks.h"

namespace asofdb {
namespace {

void require_partitioned(const RelationDefinition& relation) {
  require_kind(relation, ObjectKind::Table);
  if (relation.as<TableDefinition>()->is_partitioned()) return;
  throw SqlError(SqlState::InvalidObjectDefinition, "table \"{}\" is not partitioned",
                 relation.name);
}

size_t levels_from(const Catalog& catalog, const TableDefinition& table) {
  size_t below = 0;
  for (const TablePtr& partition : partitions_of(catalog, table)) {
    below = std::max(below, levels_from(catalog, *partition));
  }
  return below + 1;
}

void require_fit_as_partition(const Catalog& catalog, const TableDefinition& table,
                              const TableDefinition& parent) {
  if (table.is_temporary != parent.is_temporary) {
    throw SqlError(SqlState::WrongObjectType,
                   "cannot make a {} relation a partition of {} relation \"{}\"",
                   table.is_temporary ? "temporary" : "permanent",
                   parent.is_temporary ? "temporary" : "permanent", parent.name);
  }
  if (table.time || table.history_of != 0) throw time_column_in_partitions();
  if (table.on_commit != OnCommit::PreserveRows) throw unsupported("ON COMMIT for a partition");
  if (ancestors_of(catalog, parent).size() + levels_from(catalog, table) > max_partition_depth) {
    throw SqlError(SqlState::ProgramLimitExceeded, "partitions can be nested at most {} deep",
                   max_partition_depth);
  }
}

// Locks all below the partition, and returns a leaf with a row that does not belong in it, if any.
Task<TablePtr> find_leaf_with_stray_row(Ddl& ddl, Oid partition) {
  std::vector<Oid> tables = co_await lock_descendants(ddl, partition);
  tables.push_back(partition);
  for (const Oid oid : tables) {
    const TablePtr table = ddl.table(oid);
    if (!may_have_rows(ddl, *table)) continue;
    const ExprPtr belongs =
        bind_partition_constraint(*ddl.table(partition), *table, ddl.host().bind_context());
    if (co_await has_row_where(ddl, table, make_not(belongs))) co_return table;
  }
  for (const Oid oid : tables) renew_definition(ddl, oid);
  co_return nullptr;
}

// The default partition gives up the keys of the new one.
Task<void> check_rows_after_joining(Ddl& ddl, Oid table, TablePtr default_partition) {
  if (const TablePtr leaf = co_await find_leaf_with_stray_row(ddl, table)) {
    throw SqlError(SqlState::CheckViolation,
                   "partition constraint of relation \"{}\" is violated by some row", leaf->name)
        .about(constraint_subject(ddl.catalog(), *leaf, {}));
  }
  if (!default_partition) co_return;
  co_await ddl.lock(default_partition->oid);
  if (const TablePtr leaf = co_await find_leaf_with_stray_row(ddl, default_partition->oid)) {
    throw SqlError(
        SqlState::CheckViolation,
        "updated partition constraint for default partition \"{}\" would be violated by some row",
        leaf->name)
        .about(constraint_subject(ddl.catalog(), *leaf, {}));
  }
}

Task<void> attach_partition(Ddl& ddl, TablePtr parent, const pg::PartitionCmd& command) {
  const RelationPtr relation = co_await ddl.lock_owned_relation(ddl.name_of(command.name()));
  require_kind(*relation, ObjectKind::Table);
  const TableDefinition& table = *relation->as<TableDefinition>();
  if (table.partition_of) {
    throw SqlError(SqlState::WrongObjectType, "\"{}\" is already a partition", table.name);
  }
  const std::vector<TablePtr> above = ancestors_of(ddl.catalog(), *parent);
  if ((above.empty() ? parent : above.back())->oid == table.oid) {
    throw SqlError(SqlState::DuplicateTable, "circular inheritance not allowed")
        .with_detail(fmt::format("\"{}\" is already below \"{}\".", parent->name, table.name));
  }
  require_no_deferred_checks(ddl, table, "ALTER TABLE");
  require_like_parent(ddl, table, *parent);
  co_await join_as_partition(ddl, table.oid, parent->oid, command.bound());
}

// Its indexes and constraints become its own.
Task<void> cut_from_parent(Ddl& ddl, Oid oid) {
  // Whoever deletes a referenced row must now look for children in this table too.
  for (const Reference& reference : references_from(ddl.catalog(), oid)) {
    if (reference.key->parent_key != 0) co_await hold_referenced_table(ddl, reference.parent->oid);
  }
  const auto table = ddl.copy_of<TableDefinition>(oid);
  table->partition_of.reset();
  for (IndexDefinition& index : table->indexes) index.parent_index = 0;
  for (ForeignKey& key : table->foreign_keys) key.parent_key = 0;
  ddl.put(table);
}

Task<void> require_no_orphans_without(Ddl& ddl, TablePtr partition, TablePtr parent) {
  for (const Reference& reference : references_reaching(ddl.catalog(), *parent)) {
    if (!reference.key->is_validated) continue;
    try {
      co_await check_existing_rows(ddl, reference.key->oid);
    } catch (const SqlError& error) {
      if (error.state() != SqlState::ForeignKeyViolation) throw;
      throw SqlError(error.state(),
                     "removing partition \"{}\" violates foreign key constraint \"{}\"",
                     partition->name, reference.key->name)
          .with_detail(
              fmt::format("Table \"{}\" still refers to its rows.", reference.child->name));
    }
  }
}

// Readers take no lock, so there is nothing for CONCURRENTLY to do.
Task<void> detach_partition(Ddl& ddl, TablePtr parent, const pg::AlterTableCmd& action) {
  const pg::PartitionCmd& command = action.def().partition_cmd();
  if (command.concurrent()) ddl.require_own_transaction("ALTER TABLE ... DETACH CONCURRENTLY");
  const RelationPtr relation = ddl.names().relation(ddl.name_of(command.name()));
  const TablePtr table = object_cast<TableDefinition>(relation);
  if (!table || !table->partition_of || table->partition_of->table != parent->oid) {
    throw SqlError(SqlState::UndefinedTable,
                   "relation \"{}\" is not a partition of relation \"{}\"", relation->name,
                   parent->name);
  }
  if (action.subtype() == pg::AT_DetachPartitionFinalize) {
    throw SqlError(SqlState::ObjectNotInPrerequisiteState,
                   "cannot complete detaching partition \"{}\"", table->name)
        .with_detail("No concurrent detach is pending.");
  }
  co_await ddl.lock(table->oid);
  for (const Oid below : co_await lock_descendants(ddl, table->oid)) renew_definition(ddl, below);
  require_no_deferred_checks(ddl, *table, "ALTER TABLE");
  co_await cut_from_parent(ddl, table->oid);
  renew_with_ancestors(ddl, parent->oid);
  co_await require_no_orphans_without(ddl, table, parent);
}

}  // namespace

Task<Oid> begin_partition(Ddl& ddl, Oid oid, const pg::RangeVar& parent_name) {
  const RelationPtr parent = co_await lock_owned_with_ancestors(ddl, ddl.name_of(parent_name));
  require_partitioned(*parent);
  const auto table = ddl.copy_of<TableDefinition>(oid);
  for (const ColumnDefinition& column : parent->columns) append_parent_column(ddl, *table, column);
  ddl.put(table);
  co_return parent->oid;
}

Task<void> join_as_partition(Ddl& ddl, Oid oid, Oid parent_oid,
                             const pg::PartitionBoundSpec& bound) {
  const TablePtr parent = ddl.table(parent_oid);
  const auto table = ddl.copy_of<TableDefinition>(oid);
  require_fit_as_partition(ddl.catalog(), *table, *parent);
  table->partition_of = bound_of_new_partition(ddl, *parent, table->name, bound);
  const std::shared_ptr<const PartitionMap> siblings = PartitionMap::of(ddl.catalog(), parent_oid);
  const int32_t place = siblings->default_partition();
  ddl.put(table);
  renew_with_ancestors(ddl, parent_oid);
  co_await check_rows_after_joining(
      ddl, oid, place == PartitionMap::none ? nullptr : siblings->partitions()[place]);
  for (const IndexDefinition& index : parent->indexes) co_await inherit_index(ddl, oid, index.oid);
  co_await inherit_constraints(ddl, oid);
}

bool changes_partitions(const pg::AlterTableStmt& statement) {
  const pg::AlterTableType action = statement.cmds(0).alter_table_cmd().subtype();
  return action == pg::AT_AttachPartition || action == pg::AT_DetachPartition ||
         action == pg::AT_DetachPartitionFinalize;
}

Task<void> change_partitions(Ddl& ddl, const pg::AlterTableStmt& statement) {
  const pg::AlterTableCmd& action = statement.cmds(0).alter_table_cmd();
  const pg::PartitionCmd& command = action.def().partition_cmd();
  const RelationName name = ddl.name_of(statement.relation());
  if (statement.objtype() == pg::OBJECT_INDEX) {
    co_return co_await attach_index(ddl, name, ddl.name_of(command.name()));
  }
  const RelationPtr relation =
      co_await lock_owned_with_ancestors(ddl, name, statement.missing_ok());
  if (!relation) co_return;
  require_kind(*relation, ObjectKind::Table);
  if (action.subtype() == pg::AT_AttachPartition && is_restoring(ddl) &&
      !ddl.table(relation->oid)->is_partitioned()) {
    co_return co_await leave_unattached(ddl, relation->oid, command.name());
  }
  require_partitioned(*relation);
  require_no_deferred_checks(ddl, *relation, "ALTER TABLE");
  const TablePtr parent = ddl.table(relation->oid);
  co_await (action.subtype() == pg::AT_AttachPartition ? attach_partition(ddl, parent, command)
                                                       : detach_partition(ddl, parent, action));
}

}  // namespace asofdb
