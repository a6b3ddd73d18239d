#include <algorithm>
#include <deque>
#include <map>
#include <ranges>

#include "server/ddl/column_changes.h"
#include "server/ddl/column_removal.h"
#include "server/ddl/dependents.h"
#include "server/ddl/foreign_keys.h"
#include "server/ddl/generation.h"
#include "server/ddl/incremental_views.h"
#include "server/ddl/partition_constraints.h"
#include "server/ddl/partition_limits.h"
#include "server/ddl/partition_statements.h"
#include "server/ddl/policy_statements.h"
#include "server/ddl/statements.h"
#include "server/ddl/storage_hints.h"
#include "server/ddl/table_parts.h"
#include "server/ddl/time_column.h"
#include "server/ddl/tree_locks.h"
#include "server/ddl/type_statements.h"

namespace asofdb {
namespace {

SqlError column_error(SqlState state, const TableDefinition& table, const std::string& column,
                      std::string_view what) {
  return {state, "column \"{}\" of relation \"{}\" {}", column, table.name, what};
}

Task<void> drop_column(Ddl& ddl, Oid oid, const pg::AlterTableCmd& command) {
  const TablePtr table = ddl.table(oid);
  const std::optional<size_t> position = table->find_column(command.name());
  if (!position) {
    ddl.fail_or_skip(command.missing_ok(), column_error(SqlState::UndefinedColumn, *table,
                                                        command.name(), "does not exist"));
    co_return;
  }
  std::set<Dependency> doomed;
  std::vector<std::string> casualties;
  remove_column(ddl, oid, table->columns[*position].number, doomed, casualties);
  co_await drop_with_dependents(ddl, std::move(doomed), command.behavior() == pg::DROP_CASCADE,
                                fmt::format("column {} of table {}", command.name(), table->name),
                                std::move(casualties));
}

void drop_not_null(Ddl& ddl, Oid oid, const std::string& name) {
  const auto table = ddl.copy_of<TableDefinition>(oid);
  ColumnDefinition& column = table->columns[column_position(*table, name)];
  if (column.identity != Identity::None) {
    throw column_error(SqlState::SyntaxError, *table, name, "is an identity column");
  }
  const IndexDefinition* key = table->primary_key();
  if (key && std::ranges::count(key->keys, column.number, &IndexKey::column) > 0) {
    throw SqlError(SqlState::InvalidTableDefinition, "column \"{}\" is in a primary key", name);
  }
  refuse_for_time_column(*table, column.number, "allow null values in");
  column.not_null = false;
  ddl.put(table);
}

Task<void> drop_constraint(Ddl& ddl, Oid oid, const pg::AlterTableCmd& command) {
  const auto table = ddl.copy_of<TableDefinition>(oid);
  if (!has_constraint(*table, command.name())) {
    ddl.fail_or_skip(command.missing_ok(), no_such_constraint(*table, command.name()));
    co_return;
  }
  drop_inherited_constraint(ddl, *table, command.name());
  const auto has_name = [&](const auto& constraint) { return constraint.name == command.name(); };
  if (std::erase_if(table->checks, has_name) + std::erase_if(table->foreign_keys, has_name) > 0) {
    ddl.put(table);
    co_return;
  }
  co_await remove_index(ddl, oid, *std::ranges::find_if(table->indexes, has_name),
                        command.behavior() == pg::DROP_CASCADE);
}

Task<void> validate_constraint(Ddl& ddl, Oid oid, const std::string& name) {
  const TablePtr table = ddl.table(oid);
  if (!has_constraint(*table, name)) throw no_such_constraint(*table, name);
  const auto key = std::ranges::find(table->foreign_keys, name, &ForeignKey::name);
  if (key != table->foreign_keys.end()) co_return co_await validate_reference(ddl, key->oid);
  if (std::ranges::count(table->checks, name, &CheckConstraint::name) == 0) {
    throw SqlError(SqlState::WrongObjectType,
                   "constraint \"{}\" of relation \"{}\" is not a foreign key or check constraint",
                   name, table->name);
  }
  co_await validate_check(ddl, oid, name);
}

Task<void> add_identity(Ddl& ddl, Oid oid, const pg::AlterTableCmd& command) {
  const TablePtr table = ddl.table(oid);
  const ColumnDefinition& column = table->columns[column_position(*table, command.name())];
  if (!column.not_null || column.default_value) {
    throw column_error(SqlState::ObjectNotInPrerequisiteState, *table, column.name,
                       "must be NOT NULL and have no default before identity can be added");
  }
  const pg::Constraint& identity = command.def().constraint();
  co_await add_column_sequence(
      ddl, oid, column.name,
      identity.generated_when() == "a" ? Identity::Always : Identity::ByDefault,
      identity.options());
}

// SET GENERATED, SET or RESTART of the sequence's options, or DROP IDENTITY.
Task<void> change_identity(Ddl& ddl, Oid oid, const pg::AlterTableCmd& command) {
  const auto table = ddl.copy_of<TableDefinition>(oid);
  ColumnDefinition& column = table->columns[column_position(*table, command.name())];
  if (column.identity == Identity::None) {
    ddl.fail_or_skip(command.missing_ok(),
                     column_error(SqlState::ObjectNotInPrerequisiteState, *table, column.name,
                                  "is not an identity column"));
    co_return;
  }
  const Oid sequence = column.default_value->dependencies.front().object;
  co_await ddl.lock(sequence);
  if (command.subtype() == pg::AT_DropIdentity) {
    column.identity = Identity::None;
    column.default_value.reset();
    column.default_oid = 0;
    ddl.put(table);
    std::set<Dependency> doomed = {{sequence}};
    co_await drop_with_dependents(ddl, std::move(doomed), false, "the identity's sequence");
    co_return;
  }
  for (const pg::Node& node : command.def().list().items()) {
    if (node.def_elem().defname() != "generated") continue;
    column.identity =
        option_integer(node.def_elem()) == 'a' ? Identity::Always : Identity::ByDefault;
  }
  ddl.put(table);
  co_await change_sequence(ddl, sequence, command.def().list().items());
}

// "AT_SetTableSpace" as "SET TABLE SPACE".
std::string action_words(pg::AlterTableType action) {
  std::string words;
  for (const char c : pg::AlterTableType_Name(action).substr(2)) {
    if (std::isupper(c)) words += ' ';
    if (c != '_') words += static_cast<char>(std::toupper(c));
  }
  return words;
}

// The actions of one statement run in these passes, as PostgreSQL's do, and within a pass in the
// order written.
enum class AlterPass : uint8_t { Drop, ChangeType, AddColumn, NotNull, Constraint, Default, Other };

AlterPass pass_of(const pg::AlterTableCmd& command) {
  if (is_storage_hint(command)) return AlterPass::Other;
  switch (command.subtype()) {
    case pg::AT_DropColumn:
    case pg::AT_DropConstraint:
    case pg::AT_DropExpression:
    case pg::AT_DropNotNull:
    case pg::AT_DropIdentity: return AlterPass::Drop;
    case pg::AT_ColumnDefault: return command.has_def() ? AlterPass::Default : AlterPass::Drop;
    case pg::AT_AlterColumnType: return AlterPass::ChangeType;
    case pg::AT_AddColumn: return AlterPass::AddColumn;
    case pg::AT_SetNotNull: return AlterPass::NotNull;
    case pg::AT_AddConstraint: return AlterPass::Constraint;
    case pg::AT_AddIdentity: return AlterPass::Default;
    case pg::AT_ValidateConstraint:
    case pg::AT_AlterConstraint:
    case pg::AT_EnableTrig:
    case pg::AT_EnableTrigAll:
    case pg::AT_EnableTrigUser:
    case pg::AT_DisableTrig:
    case pg::AT_DisableTrigAll:
    case pg::AT_DisableTrigUser:
    case pg::AT_SetIdentity:
    case pg::AT_ChangeOwner:
    case pg::AT_SetRelOptions:
    case pg::AT_EnableRowSecurity:
    case pg::AT_DisableRowSecurity:
    case pg::AT_ForceRowSecurity:
    case pg::AT_NoForceRowSecurity:
    case pg::AT_ResetRelOptions: return AlterPass::Other;
    case pg::AT_AddInherit:
    case pg::AT_DropInherit: throw unsupported("table inheritance");
    default: throw unsupported("ALTER TABLE ..." + action_words(command.subtype()));
  }
}

bool is_unique_key(const WrittenConstraint& constraint) {
  const pg::ConstrType type = constraint.tree->contype();
  return type == pg::CONSTR_PRIMARY || type == pg::CONSTR_UNIQUE;
}

// Changes to columns are made in step in the table and its partitions, whose columns must match
// whenever the table is read.
class TableAlteration {
 public:
  TableAlteration(Ddl& ddl, Oid oid, const std::vector<Oid>& partitions) : ddl_(ddl), oid_(oid) {
    tables_.emplace_back(ddl, oid);
    for (const Oid partition : partitions) tables_.emplace_back(ddl, partition);
  }

  void add(const pg::AlterTableCmd& command) {
    const AlterPass pass = pass_of(command);
    if (pass != AlterPass::ChangeType) return passes_[pass].push_back(&command);
    for (ColumnChanges& table : tables_) table.prepare_type_change(command);
  }

  Task<void> run() {
    co_await run_pass(AlterPass::Drop);
    for (ColumnChanges& table : tables_) table.change_types();
    co_await run_pass(AlterPass::AddColumn);
    for (ColumnChanges& table : tables_) co_await table.update_rows();
    for (ColumnChanges& table : tables_) co_await table.recheck_keys();
    co_await run_pass(AlterPass::NotNull);
    for (const std::string& column : not_null_columns_) co_await set_not_null(ddl_, oid_, column);
    co_await run_pass(AlterPass::Constraint);
    // Keys come first: an identity may need a primary key's NOT NULL, and a reference its index.
    for (const Constraints& keys : keys_) co_await add_constraints(ddl_, oid_, keys);
    co_await run_pass(AlterPass::Default);
    for (const Constraints& others : other_constraints_) {
      co_await add_constraints(ddl_, oid_, others);
    }
    co_await run_pass(AlterPass::Other);
  }

 private:
  using Constraints = std::vector<WrittenConstraint>;

  Task<void> run_pass(AlterPass pass) {
    for (const pg::AlterTableCmd* command : passes_[pass]) {
      // A column's sequence can go only after the partitions' defaults that use it.
      const bool is_last = command->subtype() == pg::AT_DropColumn;
      if (!is_last) co_await apply(*command);
      for (const ColumnChanges& partition : partitions())
        co_await repeat_in(partition.table(), *command);
      if (is_last) co_await apply(*command);
    }
  }

  std::ranges::subrange<std::deque<ColumnChanges>::iterator> partitions() {
    return {tables_.begin() + 1, tables_.end()};
  }

  // Constraints reach the partitions afterwards.
  Task<void> repeat_in(Oid partition, const pg::AlterTableCmd& command) {
    const std::string& name = command.name();
    if (!ddl_.table(partition)->find_column(name)) co_return;
    switch (command.subtype()) {
      case pg::AT_DropColumn: co_await drop_column(ddl_, partition, command); break;
      case pg::AT_ColumnDefault:
        set_default(ddl_, partition, name, command.has_def() ? &command.def() : nullptr);
        break;
      case pg::AT_DropNotNull: drop_not_null(ddl_, partition, name); break;
      case pg::AT_DropExpression: drop_generation(ddl_, partition, command); break;
      default: break;
    }
  }

  Task<void> apply(const pg::AlterTableCmd& command) {
    const std::string& name = command.name();
    switch (command.subtype()) {
      case pg::AT_AddColumn: co_await add_new_column(command); break;
      case pg::AT_DropColumn: co_await drop_column(ddl_, oid_, command); break;
      case pg::AT_ColumnDefault:
        set_default(ddl_, oid_, name, command.has_def() ? &command.def() : nullptr);
        break;
      case pg::AT_SetNotNull: co_await set_not_null(ddl_, oid_, name); break;
      case pg::AT_DropNotNull: drop_not_null(ddl_, oid_, name); break;
      case pg::AT_DropExpression: drop_generation(ddl_, oid_, command); break;
      case pg::AT_AddConstraint: postpone({WrittenConstraint{&command.def().constraint()}}); break;
      case pg::AT_DropConstraint: co_await drop_constraint(ddl_, oid_, command); break;
      case pg::AT_ValidateConstraint: co_await validate_constraint(ddl_, oid_, name); break;
      case pg::AT_AlterConstraint: change_deferral(ddl_, oid_, command.def().constraint()); break;
      case pg::AT_EnableTrig:
      case pg::AT_EnableTrigAll:
      case pg::AT_EnableTrigUser:
      case pg::AT_DisableTrig:
      case pg::AT_DisableTrigAll:
      case pg::AT_DisableTrigUser: switch_triggers(ddl_, oid_, command); break;
      case pg::AT_AddIdentity: co_await add_identity(ddl_, oid_, command); break;
      case pg::AT_SetIdentity:
      case pg::AT_DropIdentity: co_await change_identity(ddl_, oid_, command); break;
      case pg::AT_ChangeOwner:
        co_await give_to_role(ddl_, oid_, ddl_.role_of(command.newowner()));
        break;
      case pg::AT_SetRelOptions:
        co_await set_table_options(ddl_, oid_, command.def().list().items());
        break;
      case pg::AT_ResetRelOptions:
        co_await reset_table_options(ddl_, oid_, command.def().list().items());
        break;
      case pg::AT_EnableRowSecurity:
      case pg::AT_DisableRowSecurity:
      case pg::AT_ForceRowSecurity:
      case pg::AT_NoForceRowSecurity: switch_row_security(ddl_, oid_, command.subtype()); break;
      default: check_storage_hint(ddl_, *ddl_.table(oid_), command);
    }
  }

  Task<void> add_new_column(const pg::AlterTableCmd& command) {
    const pg::ColumnDef& column = command.def().column_def();
    if (const TablePtr table = ddl_.table(oid_); table->find_column(column.colname())) {
      ddl_.fail_or_skip(command.missing_ok(), column_error(SqlState::DuplicateColumn, *table,
                                                           column.colname(), "already exists"));
      co_return;
    }
    const ColumnConstraints asked = co_await add_column(ddl_, oid_, column);
    if (asked.generation) set_generation(ddl_, oid_, column.colname(), *asked.generation);
    for (const ColumnChanges& partition : partitions()) {
      const auto edited = ddl_.copy_of<TableDefinition>(partition.table());
      append_parent_column(ddl_, *edited, ddl_.table(oid_)->columns.back());
      // NOT NULL is set later, once the partition's rows have their values.
      edited->columns.back().not_null = false;
      ddl_.put(edited);
    }
    for (ColumnChanges& table : tables_) table.note_new_column();
    if (asked.not_null) not_null_columns_.push_back(column.colname());
    postpone(asked.others);
  }

  // Those of one action stay together, since a key that repeats another among them is left out.
  void postpone(const Constraints& constraints) {
    std::ranges::partition_copy(constraints, std::back_inserter(keys_.emplace_back()),
                                std::back_inserter(other_constraints_.emplace_back()),
                                is_unique_key);
  }

  Ddl& ddl_;
  Oid oid_;
  std::map<AlterPass, std::vector<const pg::AlterTableCmd*>> passes_;
  std::deque<ColumnChanges> tables_;  // the table, and then its partitions
  std::vector<std::string> not_null_columns_;
  std::vector<Constraints> keys_;
  std::vector<Constraints> other_constraints_;
};

}  // namespace

Task<void> alter_table(Ddl& ddl, const pg::AlterTableStmt& statement) {
  if (changes_partitions(statement)) co_return co_await change_partitions(ddl, statement);
  if (statement.objtype() == pg::OBJECT_INDEX) co_return co_await alter_index(ddl, statement);
  const std::optional<ObjectKind> kind = kind_of(statement.objtype());
  if (!kind) throw unsupported("ALTER " + object_type_words(statement.objtype()));
  const RelationPtr relation =
      co_await ddl.lock_owned_relation(ddl.name_of(statement.relation()), statement.missing_ok());
  if (!relation) co_return;
  if (kind != ObjectKind::Table) require_kind(*relation, *kind);
  require_no_deferred_checks(ddl, *relation, "ALTER TABLE");
  const TablePtr table = object_cast<TableDefinition>(relation);
  const bool is_only = !statement.relation().inh();
  const std::vector<Oid> partitions = co_await lock_descendants(ddl, relation->oid);
  TableAlteration alteration(ddl, relation->oid, is_only ? std::vector<Oid>() : partitions);
  for (const pg::Node& node : statement.cmds()) {
    const pg::AlterTableCmd& command = node.alter_table_cmd();
    const bool sets_options =
        command.subtype() == pg::AT_SetRelOptions || command.subtype() == pg::AT_ResetRelOptions;
    if (sets_options && relation->kind == ObjectKind::View) {
      change_view_options(ddl, relation->oid, command);
      continue;
    }
    if (sets_options && relation->kind == ObjectKind::MaterializedView) {
      change_materialized_view_options(ddl, relation->oid, command);
      continue;
    }
    pass_of(command);  // what no relation supports is refused by name
    if (is_storage_hint(command)) {
      require_stored_rows(*relation);
    } else if (command.subtype() != pg::AT_ChangeOwner) {
      require_kind(*relation, ObjectKind::Table);
    }
    if (command.subtype() != pg::AT_ChangeOwner) refuse_for_history_table(*relation, "alter");
    if (table) check_action_in_tree(ddl.catalog(), *table, command, is_only);
    if (command.subtype() == pg::AT_AlterColumnType)
      co_await keep_named_type(ddl, command.def().column_def().type_name());
    alteration.add(command);
  }
  co_await alteration.run();
  if (!partitions.empty()) co_await pass_changes_down(ddl, table, is_only);
  if (table && table->time != ddl.table(table->oid)->time) {
    co_await report_rows_due(ddl, table->oid, false);
  }
}

}  // namespace asofdb
