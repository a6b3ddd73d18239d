#include <algorithm>

#include "server/ddl/table_parts.h"

namespace asofdb {
namespace {

void require_fit_for_constraint(const IndexDefinition& index) {
  if (index.constraint != KeyConstraint::None) {
    throw SqlError(SqlState::ObjectNotInPrerequisiteState,
                   "index \"{}\" is already associated with a constraint", index.name);
  }
  const auto has_own_order = [](const IndexKey& key) {
    return key.descending || key.nulls_first || key.collation;
  };
  const std::pair<bool, const char*> faults[] = {
      {!index.is_unique, "is not a unique index"},
      {std::ranges::count(index.keys, 0, &IndexKey::column) > 0, "contains expressions"},
      {!index.predicate.empty(), "is a partial index"},
      {std::ranges::any_of(index.keys, has_own_order), "does not have default sorting behavior"}};
  for (const auto& [applies, fault] : faults) {
    if (!applies) continue;
    throw SqlError(SqlState::WrongObjectType, "\"{}\" {}", index.name, fault)
        .with_detail("Cannot create a primary key or unique constraint using such an index.");
  }
}

IndexDefinition index_to_adopt(Ddl& ddl, const TableDefinition& table, const std::string& name) {
  const std::optional<FoundIndex> found = ddl.catalog().find_index(table.parent, name);
  if (!found) throw SqlError(SqlState::UndefinedObject, "index \"{}\" does not exist", name);
  if (found->table->oid != table.oid) {
    throw SqlError(SqlState::ObjectNotInPrerequisiteState,
                   "index \"{}\" does not belong to table \"{}\"", name, table.name);
  }
  require_fit_for_constraint(*found->index);
  return *found->index;
}

}  // namespace

Task<void> adopt_index(Ddl& ddl, Oid oid, const pg::Constraint& tree) {
  if (tree.deferrable()) throw unsupported("a DEFERRABLE unique key");
  const TablePtr before = ddl.table(oid);
  IndexDefinition index = index_to_adopt(ddl, *before, tree.indexname());
  const bool is_primary = tree.contype() == pg::CONSTR_PRIMARY;
  if (is_primary) {
    require_no_primary_key(*before);
    for (const IndexKey& key : index.keys) {
      co_await set_not_null(ddl, oid, before->columns[before->position_of(key.column)].name);
    }
  }
  if (!tree.conname().empty() && tree.conname() != index.name) {
    co_await ddl.claim_free_name(before->parent, tree.conname());
    ddl.notice(
        fmt::format("ALTER TABLE / ADD CONSTRAINT USING INDEX will rename index \"{}\" to \"{}\"",
                    index.name, tree.conname()));
    index.name = tree.conname();
  }
  require_free_constraint_name(*before, index.name);
  index.constraint = is_primary ? KeyConstraint::PrimaryKey : KeyConstraint::Unique;
  index.constraint_oid = ddl.transaction().allocate_oid();
  const auto table = ddl.copy_of<TableDefinition>(oid);
  *std::ranges::find(table->indexes, index.oid, &IndexDefinition::oid) = index;
  ddl.put(table);
}

}  // namespace asofdb
