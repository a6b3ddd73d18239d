#include <algorithm>

#include "planner/parser/written_tables.h"
#include "server/ddl/foreign_keys.h"
#include "server/ddl/generation.h"
#include "server/ddl/partition_bounds.h"
#include "server/ddl/partition_statements.h"
#include "server/ddl/restoring.h"
#include "server/ddl/statements.h"
#include "server/ddl/storage_hints.h"
#include "server/ddl/table_parts.h"
#include "server/ddl/time_column.h"
#include "server/ddl/type_statements.h"

namespace asofdb {
namespace {

// The bits of TableLikeClause::options.
constexpr uint32_t like_comments = 1 << 0;
constexpr uint32_t like_constraints = 1 << 2;
constexpr uint32_t like_defaults = 1 << 3;
constexpr uint32_t like_generated = 1 << 4;
constexpr uint32_t like_identity = 1 << 5;
constexpr uint32_t like_indexes = 1 << 6;

// A numeric's scale is the column's only if its modifier says so.
Type storable_type(Type type) {
  return type.is(TypeId::Unknown) ? TypeId::Text : type.redeclared(type.typmod);
}

Collation storable_collation(const ColumnInfo& column) {
  if (column.collation.strength != DerivedCollation::Strength::Conflict) return column.collation.id;
  throw SqlError(SqlState::IndeterminateCollation,
                 "no collation was derived for column \"{}\" with collatable type {}", column.name,
                 column.type.sql_name())
      .with_hint("Use the COLLATE clause to set the collation explicitly.");
}

Task<void> copy_constraints_like(Ddl& ddl, Oid oid, const TableDefinition& model,
                                 uint32_t options) {
  const auto renumber = [&](AttributeNumber& number) {
    if (number == 0) return;
    const TablePtr table = ddl.table(oid);
    number =
        table->columns[*table->find_column(model.columns[model.position_of(number)].name)].number;
  };
  for (CheckConstraint check :
       options& like_constraints ? model.checks : std::vector<CheckConstraint>()) {
    std::ranges::for_each(check.columns, renumber);
    check.is_validated = true;
    if (!(options & like_comments)) check.comment.reset();
    add_check(ddl, oid, std::move(check));
  }
  for (IndexDefinition index :
       options& like_indexes ? model.indexes : std::vector<IndexDefinition>()) {
    for (IndexKey& key : index.keys) renumber(key.column);
    std::ranges::for_each(index.included, renumber);
    index.name.clear();
    if (!(options & like_comments)) index.comment = index.constraint_comment = std::nullopt;
    co_await add_index(ddl, oid, std::move(index));
  }
}

Task<void> copy_identity_like(Ddl& ddl, Oid oid, Oid model, const ColumnDefinition& column) {
  const NodeList no_options;
  co_await add_column_sequence(ddl, oid, column.name, column.identity, no_options);
  const auto original = ddl.copy_of<SequenceDefinition>(
      owned_sequences(ddl.catalog(), {model, column.number}).front());
  const auto sequence =
      ddl.copy_of<SequenceDefinition>(owned_sequences(ddl.catalog(), {oid}).back());
  sequence->first_value = sequence->start = original->start;
  sequence->increment = original->increment;
  sequence->min = original->min;
  sequence->max = original->max;
  sequence->cache = original->cache;
  sequence->cycles = original->cycles;
  ddl.put(sequence);
}

Task<void> add_columns_like(Ddl& ddl, Oid oid, const pg::TableLikeClause& like) {
  const RelationPtr model = ddl.names().relation(ddl.name_of(like.relation()));
  require_schema_usage(ddl.catalog(), ddl.role(), *model);
  require_privilege(ddl.catalog(), ddl.role(), *model, Privilege::Select);
  for (const ColumnDefinition& original : model->columns) {
    const auto table = ddl.copy_of<TableDefinition>(oid);
    append_column(*table, original.name, {storable_type(original.type), original.domain},
                  original.collation);
    ColumnDefinition& column = table->columns.back();
    column.not_null = original.not_null;
    if (like.options() & like_comments) column.comment = original.comment;
    const bool is_identity = original.identity != Identity::None;
    const uint32_t option = original.is_generated ? like_generated : like_defaults;
    if ((like.options() & option) && original.default_value && !is_identity) {
      column.is_generated = original.is_generated;
      column.default_value = original.default_value;
      column.default_oid = ddl.transaction().allocate_oid();
    }
    ddl.put(table);
    if ((like.options() & like_identity) && is_identity) {
      co_await copy_identity_like(ddl, oid, model->oid, original);
    }
  }
  if (const auto* table = model->as<TableDefinition>()) {
    co_await copy_constraints_like(ddl, oid, *table, like.options());
  }
}

void declare_or_leave_out_scheme(Ddl& ddl, Oid oid, const pg::PartitionSpec& spec) {
  try {
    declare_partition_scheme(ddl, oid, spec);
  } catch (const SqlError& error) {
    leave_out_or_fail(ddl, error,
                      fmt::format("the partition key of table \"{}\"", ddl.table(oid)->name));
  }
}

}  // namespace

Task<std::shared_ptr<TableDefinition>> begin_table(Ddl& ddl, const pg::RangeVar& name,
                                                   pg::OnCommitAction on_commit,
                                                   const std::string& access_method,
                                                   bool if_not_exists) {
  check_access_method(access_method);
  const Oid schema = co_await ddl.schema_for(name);
  if (!co_await ddl.claim_name(schema, name.relname())) {
    ddl.fail_or_skip(if_not_exists, relation_exists(name.relname()));
    co_return nullptr;
  }
  auto table = std::make_shared<TableDefinition>();
  ddl.place(*table, schema, name.relname());
  table->storage_id = ddl.transaction().allocate_oid();
  if (on_commit != pg::ONCOMMIT_NOOP && !table->is_temporary) {
    throw SqlError(SqlState::InvalidTableDefinition,
                   "ON COMMIT can only be used on temporary tables");
  }
  if (on_commit == pg::ONCOMMIT_DELETE_ROWS) table->on_commit = OnCommit::DeleteRows;
  if (on_commit == pg::ONCOMMIT_DROP) table->on_commit = OnCommit::Drop;
  co_return table;
}

void append_result_columns(TableDefinition& table, const Plan& plan, const NodeList& names) {
  if (std::cmp_greater(names.size(), plan.result.size())) {
    throw SqlError(SqlState::SyntaxError, "too many column names were specified");
  }
  for (int i = 0; std::cmp_less(i, plan.result.size()); ++i) {
    const ColumnInfo& column = plan.columns[plan.result[i].column];
    append_column(table, i < names.size() ? string_of(names[i]) : plan.result[i].name,
                  {storable_type(column.type), plan.result[i].domain}, storable_collation(column));
  }
}

Task<void> create_table(Ddl& ddl, const pg::CreateStmt& statement) {
  if (statement.has_of_typename()) throw unsupported("CREATE TABLE OF");
  require_default_tablespace(statement.tablespacename());
  const auto table = co_await begin_table(ddl, statement.relation(), statement.oncommit(),
                                          statement.access_method(), statement.if_not_exists());
  if (!table) co_return;
  ddl.put(table);
  Oid parent = 0;
  if (statement.has_partbound()) {
    parent = co_await begin_partition(ddl, table->oid, statement.inh_relations(0).range_var());
  } else if (!statement.inh_relations().empty()) {
    co_await add_inherited_columns(ddl, table->oid, statement.inh_relations());
  }
  const TablePtr inherited = ddl.table(table->oid);
  std::vector<WrittenConstraint> constraints;
  std::vector<std::pair<std::string, const pg::Node*>> generations;
  for (const pg::Node& element : statement.table_elts()) {
    if (parent == 0 && inherited->find_column(element.column_def().colname())) {
      co_await merge_inherited_column(ddl, table->oid, element.column_def());
    } else if (element.has_column_def()) {
      const ColumnConstraints asked =
          parent != 0 ? apply_column_options(ddl, table->oid, element.column_def())
                      : co_await add_column(ddl, table->oid, element.column_def());
      if (asked.not_null) co_await set_not_null(ddl, table->oid, element.column_def().colname());
      if (asked.generation)
        generations.emplace_back(element.column_def().colname(), asked.generation);
      std::ranges::copy(asked.others, std::back_inserter(constraints));
    } else if (element.has_table_like_clause()) {
      co_await add_columns_like(ddl, table->oid, element.table_like_clause());
    } else {
      constraints.push_back({&element.constraint()});
    }
  }
  if (statement.has_partspec()) declare_or_leave_out_scheme(ddl, table->oid, statement.partspec());
  if (parent != 0) co_await join_as_partition(ddl, table->oid, parent, statement.partbound());
  std::vector<std::string> left_out;
  for (const auto& [column, expression] : generations) {
    if (!set_generation(ddl, table->oid, column, *expression)) left_out.push_back(column);
  }
  co_await add_constraints(ddl, table->oid, std::move(constraints));
  for (const std::string& column : left_out) remove_left_out_column(ddl, table->oid, column);
  co_await set_table_options(ddl, table->oid, statement.options());
  // NOT VALID means nothing for a table with no rows.
  const TablePtr created = ddl.table(table->oid);
  for (const ForeignKey& key : created->foreign_keys) co_await validate_reference(ddl, key.oid);
}

Task<std::string> create_table_as(Ddl& ddl, const pg::Node& query, const pg::IntoClause& into,
                                  bool if_not_exists) {
  require_default_tablespace(into.table_space_name());
  const auto table =
      co_await begin_table(ddl, into.rel(), into.on_commit(), into.access_method(), if_not_exists);
  if (!table) co_return "CREATE TABLE AS";
  for (const pg::RangeVar* written : written_tables(query)) {
    co_await ddl.transaction().lock_relation(ddl.name_of(*written), LockMode::Write,
                                             ddl.host().settings(), ddl.host().lock_wait());
  }
  BoundStatement source = bind_source_query(ddl.part(query), ddl.host().bind_context());
  ddl.host().check_uses(source.uses);
  append_result_columns(*table, source.plan, into.col_names());
  for (const ColumnDefinition& column : table->columns)
    require_type_usage(ddl, column.declared_type());
  ddl.put(table);
  co_await set_table_options(ddl, table->oid, into.options());
  if (into.skip_data()) co_return "CREATE TABLE AS";
  Plan insert =
      bind_insert_from(ddl.table(table->oid), std::move(source.plan), ddl.host().bind_context());
  ScannedRows rows(*insert.root, ddl.transaction());
  const uint64_t count = co_await ddl.host().run(std::move(insert), std::move(rows));
  co_await report_rows_due(ddl, table->oid, true);
  co_return fmt::format("SELECT {}", count);
}

}  // namespace asofdb
