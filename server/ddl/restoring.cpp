#include "server/ddl/restoring.h"

#include <set>

#include "planner/binder/restored_tables.h"
#include "server/ddl/column_removal.h"
#include "server/ddl/table_parts.h"

namespace asofdb {
namespace {

void inherit_column(Ddl& ddl, TableDefinition& table, const ColumnDefinition& original) {
  if (!table.find_column(original.name)) {
    append_column(table, original.name, original.declared_type(), original.collation);
  }
  ColumnDefinition& column = table.columns[column_position(table, original.name)];
  column.not_null |= original.not_null;
  if (column.default_value || !original.default_value || original.identity != Identity::None)
    return;
  column.default_value = original.default_value;
  column.is_generated = original.is_generated;
  column.default_oid = ddl.transaction().allocate_oid();
}

void note_unlinked_child(Ddl& ddl, Oid oid, Oid child) {
  const auto parent = ddl.copy_of<TableDefinition>(oid);
  parent->unlinked_children.push_back(child);
  ddl.put(parent);
}

}  // namespace

bool is_restoring(const Ddl& ddl) {
  return is_restoring(ddl.host().settings());
}

void warn_of_refusal(const Ddl& ddl, std::string message, std::string detail) {
  ddl.host().notify(
      NoticeLevel::Warning,
      SqlError(SqlState::FeatureNotSupported, std::move(message)).with_detail(std::move(detail)));
}

void leave_out_or_fail(const Ddl& ddl, const SqlError& error, const std::string& part) {
  const bool lacks_something = error.state() == SqlState::UndefinedFunction ||
                               error.state() == SqlState::UndefinedObject ||
                               error.state() == SqlState::FeatureNotSupported;
  if (!lacks_something || !is_restoring(ddl) ||
      !(ddl.tree().has_create_stmt() || ddl.tree().has_create_domain_stmt())) {
    throw SqlError(error);
  }
  warn_of_refusal(ddl, fmt::format("{} is left out: {}", part, error.message()),
                  ddl.tree().has_create_stmt() ? "The table is created without it."
                                               : "The domain is created without it.");
}

void remove_left_out_column(Ddl& ddl, Oid oid, const std::string& name) {
  const TablePtr table = ddl.table(oid);
  std::set<Dependency> removed;
  std::vector<std::string> casualties;
  remove_column(ddl, oid, table->columns[column_position(*table, name)].number, removed,
                casualties);
}

Task<void> leave_unattached(Ddl& ddl, Oid parent, const pg::RangeVar& name) {
  const RelationPtr child = co_await ddl.lock_owned_relation(ddl.name_of(name));
  require_kind(*child, ObjectKind::Table);
  note_unlinked_child(ddl, parent, child->oid);
  warn_of_refusal(ddl, fmt::format("table \"{}\" is not partitioned", ddl.table(parent)->name),
                  fmt::format("Table \"{}\" stays an ordinary table.", child->name));
}

Task<void> add_inherited_columns(Ddl& ddl, Oid oid, const NodeList& parents) {
  const SqlError refusal = unsupported("table inheritance");
  if (!is_restoring(ddl)) {
    throw refusal.with_hint("Copy the columns with LIKE, and read the tables with UNION ALL.");
  }
  const auto table = ddl.copy_of<TableDefinition>(oid);
  for (const pg::Node& name : parents) {
    const RelationPtr parent = co_await ddl.lock_owned_relation(ddl.name_of(name.range_var()));
    require_kind(*parent, ObjectKind::Table);
    note_unlinked_child(ddl, parent->oid, oid);
    for (const ColumnDefinition& column : parent->columns) inherit_column(ddl, *table, column);
    warn_of_refusal(ddl, refusal.message(),
                    fmt::format("Table \"{0}\" gets the columns of \"{1}\" but not its CHECK "
                                "constraints, and queries of \"{1}\" do not read its rows.",
                                table->name, parent->name));
  }
  ddl.put(table);
}

Task<void> merge_inherited_column(Ddl& ddl, Oid table, const pg::ColumnDef& column) {
  const TablePtr inheritor = ddl.table(table);
  const Type inherited = inheritor->columns[column_position(*inheritor, column.colname())].type;
  if (column_type(ddl, column).type.declaration() != inherited.declaration()) {
    throw SqlError(SqlState::DatatypeMismatch, "column \"{}\" has a type conflict",
                   column.colname());
  }
  for (const pg::Node& node : column.constraints()) {
    const pg::Constraint& constraint = node.constraint();
    if (constraint.contype() == pg::CONSTR_DEFAULT) {
      set_default(ddl, table, column.colname(), &constraint.raw_expr());
    } else if (constraint.contype() == pg::CONSTR_NOTNULL) {
      co_await set_not_null(ddl, table, column.colname());
    } else {
      throw unsupported("table inheritance with a constraint on an inherited column");
    }
  }
}

}  // namespace asofdb
