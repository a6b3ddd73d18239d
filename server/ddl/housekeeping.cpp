#include <algorithm>

#include "catalog/schema/predefined_roles.h"
#include "executor/formats/file_access.h"
#include "functions/expr/evaluator.h"
#include "server/ddl/hypertable_options.h"
#include "server/ddl/incremental_views.h"
#include "server/ddl/statements.h"
#include "server/ddl/tree_locks.h"

// LOCK, VACUUM, ANALYZE, CHECKPOINT and the built-in procedures.
namespace asofdb {
namespace {

void require_may_lock(const Ddl& ddl, const RelationDefinition& relation, LockMode mode) {
  if (relation.kind == ObjectKind::Sequence || relation.kind == ObjectKind::MaterializedView) {
    require_kind(relation, ObjectKind::Table);
  }
  require_schema_usage(ddl.catalog(), ddl.role(), relation);
  const auto has = [&](Privilege privilege) {
    return has_privilege(ddl.catalog(), ddl.role(), relation, privilege);
  };
  if (has(Privilege::Delete) || has(Privilege::Truncate) ||
      (mode == LockMode::Reference && has(Privilege::Select)) ||
      (mode == LockMode::Write && has(Privilege::Insert))) {
    return;
  }
  require_privilege(ddl.catalog(), ddl.role(), relation, Privilege::Update);
}

std::vector<TablePtr> tables_to_vacuum(const Ddl& ddl, const pg::VacuumStmt& statement) {
  std::vector<RelationPtr> relations;
  if (statement.rels().empty()) relations = ddl.catalog().relations(ddl.database());
  for (const pg::Node& node : statement.rels()) {
    const pg::VacuumRelation& named = node.vacuum_relation();
    relations.push_back(ddl.names().relation(ddl.name_of(named.relation())));
    for (const pg::Node& column : named.va_cols())
      column_position(*relations.back(), string_of(column));
  }
  std::vector<TablePtr> tables;
  for (const RelationPtr& relation : relations) {
    const TablePtr table = object_cast<TableDefinition>(relation);
    if (table && has_rights_of(ddl.catalog(), ddl.role(), table->owner)) {
      tables.push_back(table);
      if (statement.rels().empty()) continue;
      std::ranges::move(descendants_of(ddl.catalog(), *table), std::back_inserter(tables));
    } else if (!statement.rels().empty()) {
      ddl.host().notify(NoticeLevel::Warning,
                        {SqlState::Warning, "skipping \"{}\": {}", relation->name,
                         table ? "only its owner can do this" : "it is not a table"});
    }
  }
  return tables;
}

Value only_argument(const Ddl& ddl, const pg::FuncCall& call, Type type) {
  const BindContext context = ddl.host().bind_context();
  return evaluate_constant(bind_standalone_expression(ddl.part(call.args(0)), type, context),
                           context.function_context);
}

Task<void> call_backup(Ddl& ddl, const pg::FuncCall& call) {
  require_superuser(ddl.catalog(), ddl.role(), "make a backup");
  const Value directory = only_argument(ddl, call, TypeId::Text);
  if (directory.is_null() || directory.bytes().empty()) {
    throw SqlError(SqlState::InvalidParameterValue, "backup needs the name of a directory");
  }
  co_await ddl.transaction().session().instance().backup(
      ddl.host().files().resolve(directory.bytes()), ddl.host().lock_wait().cancellation);
}

Task<void> call_drop_damaged_rows(Ddl& ddl, const pg::FuncCall& call) {
  ddl.require_own_transaction("drop_damaged_rows");
  ddl.transaction().require_writable("drop_damaged_rows");
  const Value oid = only_argument(ddl, call, TypeId::RegClass);
  ObjectPtr object = oid.is_null() || is_in_other_database(ddl.names(), oid.as<Oid>())
                         ? nullptr
                         : ddl.catalog().find(oid.as<Oid>());
  if (object) {
    require_kind(*object, ObjectKind::Table);
    object = co_await ddl.lock_owned(object);
  }
  if (!object) throw SqlError(SqlState::UndefinedTable, "drop_damaged_rows needs a table");
  const std::vector<SqlError> dropped =
      co_await ddl.transaction().session().instance().drop_damaged_rows(
          object_cast<TableDefinition>(object), ddl.host().lock_wait().cancellation);
  for (const SqlError& damage : dropped) ddl.notice("dropped rows, as " + damage.message());
  if (dropped.empty()) ddl.notice(fmt::format("table \"{}\" has no damage", object->name));
}

}  // namespace

Task<void> lock_tables(Ddl& ddl, const pg::LockStmt& statement) {
  if (!ddl.host().is_in_transaction_block()) {
    throw SqlError(SqlState::NoActiveSqlTransaction,
                   "LOCK TABLE can only be used in transaction blocks");
  }
  const auto mode = static_cast<LockMode>(statement.mode() - 1);  // the grammar counts from 1
  if (mode > LockMode::Write && ddl.transaction().is_read_only()) {
    ddl.transaction().require_writable("LOCK TABLE");
  }
  LockWait wait = ddl.host().lock_wait();
  wait.no_wait = statement.nowait();
  ddl.transaction().renew_scope(ddl.host().settings());
  for (const pg::Node& node : statement.relations()) {
    const RelationName name = ddl.name_of(node.range_var());
    require_may_lock(ddl, *ddl.names().relation(name), mode);
    co_await ddl.transaction().lock_relation(name, mode, ddl.host().settings(), wait);
    require_may_lock(ddl, *ddl.names().relation(name), mode);
    const TablePtr table = object_cast<TableDefinition>(ddl.names().relation(name));
    if (!table || !node.range_var().inh()) continue;
    for (const TablePtr& partition : descendants_of(ddl.catalog(), *table)) {
      co_await ddl.transaction().lock(partition->oid, mode, wait);
    }
  }
}

// Statistics are always current, so ANALYZE has only its names to check. No option of VACUUM can
// change a result, and it always does what FULL does.
Task<void> vacuum_tables(Ddl& ddl, const pg::VacuumStmt& statement) {
  if (statement.is_vacuumcmd()) ddl.require_own_transaction("VACUUM");
  constexpr std::array<std::string_view, 10> known_options = {
      "analyze",       "verbose",       "skip_locked", "full",    "freeze", "disable_page_skipping",
      "index_cleanup", "process_toast", "truncate",    "parallel"};
  for (const pg::Node& node : statement.options()) {
    if (std::ranges::count(known_options, node.def_elem().defname()) > 0) continue;
    throw SqlError(SqlState::SyntaxError, "unrecognized option \"{}\"", node.def_elem().defname())
        .at(node.def_elem().location());
  }
  std::vector<TablePtr> tables = tables_to_vacuum(ddl, statement);
  if (!statement.is_vacuumcmd()) co_return;
  // VACUUM's own snapshot would otherwise keep the replaced files from being removed.
  ddl.transaction().release_rows();
  co_await ddl.transaction().session().instance().vacuum(std::move(tables),
                                                         ddl.host().lock_wait().cancellation);
}

Task<void> checkpoint_now(Ddl& ddl) {
  if (!has_rights_of(ddl.catalog(), ddl.role(), predefined_role::checkpoint)) {
    require_superuser(ddl.catalog(), ddl.role(), "do CHECKPOINT");
  }
  return ddl.transaction().session().instance().checkpoint(ddl.host().lock_wait().cancellation);
}

Task<void> call_procedure(Ddl& ddl, const pg::CallStmt& statement) {
  const pg::FuncCall& call = statement.funccall();
  const std::string name(call.args_size() == 1 ? builtin_name(call.funcname()) : "");
  if (name == "backup") return call_backup(ddl, call);
  if (const std::string_view policy = builtin_name(call.funcname());
      policy == "add_columnstore_policy" || policy == "remove_columnstore_policy") {
    return call_columnstore_policy(ddl, policy);
  }
  if (builtin_name(call.funcname()) == "refresh_continuous_aggregate") {
    return call_refresh_continuous_aggregate(ddl, call);
  }
  if (name == "drop_damaged_rows") return call_drop_damaged_rows(ddl, call);
  throw SqlError(SqlState::UndefinedFunction, "procedure {} does not exist",
                 dotted_name(call.funcname()))
      .with_hint("The built-in procedures include backup(text) and drop_damaged_rows(regclass).")
      .at(call.location());
}

}  // namespace asofdb
