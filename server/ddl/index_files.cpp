#include "server/ddl/index_files.h"

#include <algorithm>

#include "catalog/schema/bound_index.h"
#include "catalog/schema/partition_tree.h"
#include "storage/table/table_cursor.h"
#include "transaction/keys/key_errors.h"

namespace asofdb {
namespace {

// One index of a table, or with zero all of them.
struct ReindexTarget {
  Oid table;
  Oid index = 0;
};

IndexBuild build_for(const Ddl& ddl, std::span<const TableVersion> versions) {
  return {versions.back().columns(), versions.back().is_temporary(),
          ddl.host().lock_wait().cancellation};
}

void check_reindex_options(const NodeList& options) {
  for (const pg::Node& node : options) {
    const pg::DefElem& option = node.def_elem();
    if (option.defname() == "verbose" || option.defname() == "concurrently") continue;
    if (option.defname() == "tablespace") throw unsupported("a tablespace").at(option.location());
    throw SqlError(SqlState::SyntaxError, "unrecognized REINDEX option \"{}\"", option.defname())
        .at(option.location());
  }
}

ReindexTarget named_index(const Ddl& ddl, const RelationName& name) {
  if (const std::optional<FoundIndex> found = ddl.names().find_index(name)) {
    require_owner(ddl.catalog(), ddl.role(), *found->table);
    return {found->table->oid, found->index->oid};
  }
  throw SqlError(SqlState::WrongObjectType, "\"{}\" is not an index",
                 ddl.names().relation(name)->name);
}

ReindexTarget named_table(const Ddl& ddl, const RelationName& name) {
  const RelationPtr relation = ddl.names().relation(name);
  require_stored_rows(*relation);
  require_owner(ddl.catalog(), ddl.role(), *relation);
  return {relation->oid};
}

std::vector<ReindexTarget> tables_within(const Ddl& ddl, const pg::ReindexStmt& statement) {
  const bool is_schema = statement.kind() == pg::REINDEX_OBJECT_SCHEMA;
  const ObjectPtr parent = is_schema ? ObjectPtr(ddl.schema_named(statement.name()))
                                     : ddl.catalog().find(ddl.database());
  if (!is_schema && statement.name() != parent->name) {
    throw SqlError(SqlState::FeatureNotSupported, "can only reindex the currently open database");
  }
  ddl.require_own_transaction(is_schema ? "REINDEX SCHEMA" : "REINDEX DATABASE");
  require_owner(ddl.catalog(), ddl.role(), *parent);
  std::vector<ReindexTarget> targets;
  // The system catalogs have no indexes.
  if (statement.kind() == pg::REINDEX_OBJECT_SYSTEM) return targets;
  for (const RelationPtr& relation : ddl.catalog().relations(ddl.database())) {
    const bool is_within = is_schema ? relation->parent == parent->oid : !relation->is_temporary;
    const auto* table = relation->as<TableDefinition>();
    if (is_within && table && !table->is_partitioned()) targets.push_back({relation->oid});
  }
  return targets;
}

// Each file is replaced on its own, so readers and writers go on.
Task<void> rebuild_files(Ddl& ddl, ReindexTarget target) {
  co_await ddl.lock(target.table, LockMode::Reference);
  const TablePtr table = ddl.table(target.table);
  if (!table) co_return;
  for (const TablePtr& partition : partitions_of(ddl.catalog(), *table)) {
    if (target.index == 0) {
      co_await rebuild_files(ddl, {partition->oid});
    } else if (const IndexDefinition* part = index_attached_to(*partition, target.index)) {
      co_await rebuild_files(ddl, {partition->oid, part->oid});
    }
  }
  const std::shared_ptr<const TableSnapshot> rows = ddl.transaction().latest_rows(*table);
  const std::span<const TableVersion> versions = co_await rows->versions();
  const IndexBuild build = build_for(ddl, versions);
  for (const BoundIndexPtr& index : bound_indexes(ddl.catalog(), table)) {
    if (target.index != 0 && index->id != target.index) continue;
    for (const MarkedPart* entry : parts_that_may_match(versions, {}, TailPruning::On)) {
      if (entry->part->stored()) co_await build_index(entry->part, *index, build);
    }
  }
}

}  // namespace

Task<void> check_new_index(Ddl& ddl, Oid oid) {
  const TablePtr table = ddl.table(oid);
  const IndexDefinition& definition = table->indexes.back();
  const BoundIndexes bound = bound_indexes(ddl.catalog(), table);
  if (bound.empty() || bound.back()->id != definition.oid) {
    ddl.notice(fmt::format("index \"{}\" is only recorded: {}", definition.name,
                           "only a btree or hash index of immutable, sortable keys is built"));
    co_return;
  }
  const BoundIndexPtr& index = bound.back();
  const std::shared_ptr<const TableSnapshot> rows = ddl.transaction().latest_rows(*table);
  const std::span<const TableVersion> versions = co_await rows->versions();
  const IndexBuild build = build_for(ddl, versions);
  if (index->can_fail()) co_await compute_all_keys(versions, *index, build.cancellation);
  if (!definition.is_unique) co_return;
  const std::optional<KeyValues> duplicate =
      co_await find_duplicate_in_table(versions, index, !definition.nulls_are_distinct, build);
  if (!duplicate) co_return;
  throw KeyErrors(ddl.transaction().context(), table, ddl.host().settings())
      .key_is_duplicated(index->position, *duplicate);
}

Task<void> reindex(Ddl& ddl, const pg::ReindexStmt& statement) {
  check_reindex_options(statement.params());
  std::vector<ReindexTarget> targets;
  if (statement.kind() == pg::REINDEX_OBJECT_INDEX) {
    targets = {named_index(ddl, ddl.name_of(statement.relation()))};
  } else if (statement.kind() == pg::REINDEX_OBJECT_TABLE) {
    targets = {named_table(ddl, ddl.name_of(statement.relation()))};
  } else {
    targets = tables_within(ddl, statement);
  }
  for (const ReindexTarget target : targets) co_await rebuild_files(ddl, target);
}

}  // namespace asofdb
