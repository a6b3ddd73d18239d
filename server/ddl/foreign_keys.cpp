#include "server/ddl/foreign_keys.h"

#include <algorithm>

#include "catalog/access/column_privileges.h"
#include "planner/binder/reference_plans.h"
#include "server/ddl/time_column.h"
#include "server/ddl/tree_locks.h"

namespace asofdb {
namespace {

void choose_referenced_key(const TableDefinition& referenced, const NodeList& names,
                           ForeignKey& key) {
  key.referenced_columns = numbers_in_key(referenced, names);
  if (names.empty()) {
    if (!referenced.primary_key()) {
      throw SqlError(SqlState::UndefinedObject,
                     "there is no primary key for referenced table \"{}\"", referenced.name);
    }
    key.referenced_columns = key_numbers(*referenced.primary_key());
  }
  const auto index = std::ranges::find_if(referenced.indexes, [&](const IndexDefinition& each) {
    return each.is_unique_on_columns() &&
           std::ranges::is_permutation(key_numbers(each), key.referenced_columns);
  });
  if (index == referenced.indexes.end()) {
    throw SqlError(SqlState::InvalidForeignKey,
                   "there is no unique constraint matching given keys for referenced table \"{}\"",
                   referenced.name);
  }
  key.referenced_index = names.empty() ? referenced.primary_key()->oid : index->oid;
  if (key.referenced_columns.size() != key.columns.size()) {
    throw SqlError(SqlState::InvalidForeignKey,
                   "number of referencing and referenced columns for foreign key disagree");
  }
}

void choose_columns_set_on_delete(const TableDefinition& table, const NodeList& names,
                                  ForeignKey& key) {
  for (const AttributeNumber number : numbers_in_key(table, names)) {
    if (std::ranges::count(key.columns, number) == 0) {
      throw SqlError(SqlState::InvalidColumnReference,
                     "column \"{}\" referenced in ON DELETE SET action must be part of foreign key",
                     table.columns[table.position_of(number)].name);
    }
    if (std::ranges::count(key.columns_set_on_delete, number) == 0) {
      key.columns_set_on_delete.push_back(number);
    }
  }
}

// The parent's rows must last as long as the child's.
void require_lasting_parent(const TableDefinition& child, const TableDefinition& parent) {
  if (parent.is_temporary != child.is_temporary) {
    const char* kind = child.is_temporary ? "temporary" : "permanent";
    throw SqlError(SqlState::InvalidTableDefinition,
                   "constraints on {} tables may reference only {} tables", kind, kind);
  }
  if (parent.on_commit == OnCommit::DeleteRows && child.on_commit == OnCommit::PreserveRows) {
    throw SqlError(SqlState::FeatureNotSupported,
                   "unsupported ON COMMIT and foreign key combination")
        .with_detail(fmt::format("Table \"{}\" would keep the rows that refer to those of \"{}\".",
                                 child.name, parent.name));
  }
}

void refuse_actions_on_generated(const TableDefinition& table, const ForeignKey& key) {
  const auto is_generated = [&](AttributeNumber number) {
    return table.columns[table.position_of(number)].is_generated;
  };
  const auto clears = [](char action) { return action == 'n' || action == 'd'; };
  const bool update_sets = clears(key.on_update) || key.on_update == 'c';
  if ((!update_sets && !clears(key.on_delete)) || std::ranges::none_of(key.columns, is_generated))
    return;
  throw SqlError(SqlState::SyntaxError,
                 "invalid ON {} action for foreign key constraint containing generated column",
                 update_sets ? "UPDATE" : "DELETE");
}

}  // namespace

Task<void> check_existing_rows(Ddl& ddl, Oid constraint) {
  co_await ddl.lock(find_reference(ddl.catalog(), constraint)->parent->oid, LockMode::Reference);
  const Reference reference = find_reference(ddl.catalog(), constraint).value();
  if (!may_have_rows(ddl, *reference.child)) co_return;
  // The parent's writers are not locked out, since they enforce the key already. A fixed snapshot
  // must therefore be checked for commits that it lacks.
  if (ddl.transaction().isolation() != IsolationLevel::ReadCommitted) {
    ddl.transaction().require_latest_rows(*reference.parent);
    for (const TablePtr& partition : descendants_of(ddl.catalog(), *reference.parent)) {
      ddl.transaction().require_latest_rows(*partition);
    }
  }
  co_await ddl.host().validate(reference);
}

Task<void> hold_referenced_table(Ddl& ddl, Oid table) {
  co_await ddl.lock(table, LockMode::ShareRowExclusive);
  for (const Oid partition : co_await lock_descendants(ddl, table, LockMode::ShareRowExclusive)) {
    renew_definition(ddl, partition);
  }
  renew_definition(ddl, table);
}

Task<void> add_foreign_key(Ddl& ddl, Oid oid, const WrittenConstraint& written) {
  const pg::Constraint& tree = *written.tree;
  const RelationName name = ddl.name_of(tree.pktable());
  require_column_privileges(ddl.catalog(), ddl.role(), *ddl.names().relation(name),
                            Privilege::References);
  co_await ddl.transaction().lock_relation(name, LockMode::ShareRowExclusive, ddl.host().settings(),
                                           ddl.host().lock_wait());
  require_kind(*ddl.names().relation(name), ObjectKind::Table);
  const TablePtr parent = ddl.table(ddl.names().relation(name)->oid);
  const auto table = ddl.copy_of<TableDefinition>(oid);
  require_lasting_parent(*table, *parent);
  require_no_retention(*parent);
  ForeignKey key{.oid = ddl.transaction().allocate_oid(),
                 .columns = numbers_in_key(*table, tree.fk_attrs(), written.column),
                 .referenced_table = parent->oid,
                 .on_update = tree.fk_upd_action()[0],
                 .on_delete = tree.fk_del_action()[0],
                 .match = tree.fk_matchtype()[0],
                 .is_deferrable = written.is_deferrable || tree.deferrable(),
                 .is_initially_deferred = written.is_initially_deferred || tree.initdeferred()};
  choose_columns_set_on_delete(*table, tree.fk_del_set_cols(), key);
  refuse_actions_on_generated(*table, key);
  choose_referenced_key(*parent, tree.pk_attrs(), key);
  require_column_privileges(ddl.catalog(), ddl.role(), *parent, Privilege::References,
                            key.referenced_columns);
  key.name = constraint_name(*table, tree.conname(), key.columns, "fkey");
  require_comparable_keys({table, parent, &key});
  table->foreign_keys.push_back(key);
  ddl.put(table);
  co_await hold_referenced_table(ddl, parent->oid);
  if (!tree.skip_validation()) co_await validate_reference(ddl, key.oid);
}

Task<void> validate_reference(Ddl& ddl, Oid constraint) {
  const Reference reference = find_reference(ddl.catalog(), constraint).value();
  if (reference.key->is_validated) co_return;
  co_await check_existing_rows(ddl, constraint);
  const auto table = ddl.copy_of<TableDefinition>(reference.child->oid);
  std::ranges::find(table->foreign_keys, constraint, &ForeignKey::oid)->is_validated = true;
  ddl.put(table);
}

void change_deferral(Ddl& ddl, Oid oid, const pg::Constraint& tree) {
  const auto table = ddl.copy_of<TableDefinition>(oid);
  if (!has_constraint(*table, tree.conname())) throw no_such_constraint(*table, tree.conname());
  const auto key = std::ranges::find(table->foreign_keys, tree.conname(), &ForeignKey::name);
  if (key == table->foreign_keys.end()) {
    throw SqlError(SqlState::WrongObjectType,
                   "constraint \"{}\" of relation \"{}\" is not a foreign key constraint",
                   tree.conname(), table->name);
  }
  key->is_deferrable = tree.deferrable();
  key->is_initially_deferred = tree.initdeferred();
  ddl.put(table);
}

Task<void> recheck_references(Ddl& ddl, Oid table, std::vector<AttributeNumber> columns) {
  const auto has_changed = [&](const std::vector<AttributeNumber>& key) {
    return std::ranges::find_first_of(key, columns) != key.end();
  };
  std::vector<Reference> changed;
  for (const Reference& reference : references_from(ddl.catalog(), table)) {
    if (has_changed(reference.key->columns)) changed.push_back(reference);
  }
  for (const Reference& reference : references_to(ddl.catalog(), table)) {
    if (has_changed(reference.key->referenced_columns)) changed.push_back(reference);
  }
  for (const Reference& before : changed) {
    co_await ddl.lock(before.child->oid);
    const std::optional<Reference> reference = find_reference(ddl.catalog(), before.key->oid);
    if (!reference) continue;
    require_comparable_keys(*reference);
    if (reference->key->is_validated) co_await check_existing_rows(ddl, before.key->oid);
  }
}

void switch_triggers(Ddl& ddl, Oid oid, const pg::AlterTableCmd& command) {
  const auto table = ddl.copy_of<TableDefinition>(oid);
  if (!command.name().empty()) {
    throw SqlError(SqlState::UndefinedObject, "trigger \"{}\" for table \"{}\" does not exist",
                   command.name(), table->name);
  }
  const bool disables = command.subtype() == pg::AT_DisableTrigAll;
  if (!disables && command.subtype() != pg::AT_EnableTrigAll) return;
  const bool has_triggers =
      !table->foreign_keys.empty() || !references_reaching(ddl.catalog(), *table).empty();
  if (has_triggers && !is_superuser(ddl.catalog(), ddl.role())) {
    throw SqlError(SqlState::InsufficientPrivilege,
                   "permission denied: the foreign keys of \"{}\" are system triggers",
                   table->name);
  }
  table->are_triggers_disabled = disables && has_triggers;
  ddl.put(table);
}

void require_no_deferred_checks(Ddl& ddl, const CatalogObject& table, std::string_view command) {
  if (!ddl.host().has_deferred_checks(table.oid)) return;
  throw SqlError(SqlState::ObjectInUse, "cannot {} \"{}\" because it has pending trigger events",
                 command, table.name)
      .with_hint("SET CONSTRAINTS ALL IMMEDIATE runs the deferred checks of foreign keys.");
}

}  // namespace asofdb
