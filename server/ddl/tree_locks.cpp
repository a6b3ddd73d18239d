#include "server/ddl/tree_locks.h"

#include <algorithm>
#include <ranges>

namespace asofdb {

Task<void> lock_ancestors(Ddl& ddl, Oid oid) {
  const auto is_locked = [&](const TablePtr& table) {
    return ddl.transaction().holds_lock(table->oid, LockMode::Exclusive);
  };
  // While this waits, the table may go to another parent.
  while (const TablePtr table = ddl.table(oid)) {
    const std::vector<TablePtr> ancestors = ancestors_of(ddl.catalog(), *table);
    if (std::ranges::all_of(ancestors, is_locked)) co_return;
    for (const TablePtr& ancestor : ancestors | std::views::reverse)
      co_await ddl.lock(ancestor->oid);
  }
}

Task<std::vector<Oid>> lock_descendants(Ddl& ddl, Oid oid, LockMode mode) {
  std::vector<Oid> locked;
  const TablePtr table = ddl.table(oid);
  if (!table) co_return locked;
  for (const TablePtr& partition : descendants_of(ddl.catalog(), *table)) {
    co_await ddl.lock(partition->oid, mode);
    locked.push_back(partition->oid);
  }
  co_return locked;
}

// A role cannot hold up others with locks that it has no right to.
Task<void> lock_ancestors_of_owned(Ddl& ddl, RelationPtr relation) {
  const TablePtr table = object_cast<TableDefinition>(relation);
  if (!table || !table->partition_of) co_return;
  require_schema_usage(ddl.catalog(), ddl.role(), *table);
  require_owner(ddl.catalog(), ddl.role(), *table);
  co_await lock_ancestors(ddl, table->oid);
}

Task<RelationPtr> lock_owned_with_ancestors(Ddl& ddl, RelationName name, bool may_be_missing) {
  co_await lock_ancestors_of_owned(ddl, ddl.names().find_relation(name));
  RelationPtr relation = co_await ddl.lock_owned_relation(name, may_be_missing);
  if (relation) co_await lock_ancestors(ddl, relation->oid);
  co_return relation;
}

void renew_definition(Ddl& ddl, Oid table) {
  ddl.put(ddl.copy_of<TableDefinition>(table));
}

void renew_with_ancestors(Ddl& ddl, Oid table) {
  for (const TablePtr& ancestor : ancestors_of(ddl.catalog(), *ddl.table(table))) {
    renew_definition(ddl, ancestor->oid);
  }
  renew_definition(ddl, table);
}

}  // namespace asofdb
