#include <algorithm>
#include <numeric>

#include "executor/formats/copy_from.h"
#include "executor/formats/file_names.h"
#include "pg_query.pb.h"
#include "server/commands/commands.h"
#include "server/commands/copy_streams.h"
#include "server/commands/planning.h"
#include "server/ddl/option_text.h"
#include "server/session/session_context.h"

namespace asofdb {

namespace {

using pg_query::CopyStmt;

bool has_copy_option(const CopyStmt& copy, std::string_view name) {
  return std::ranges::any_of(copy.options(), [name](const pg_query::Node& node) {
    return node.def_elem().defname() == name;
  });
}

// PostgreSQL's users count on the text format whatever the name, so this is only a notice.
void note_unexpected_text(SessionContext& session, const CopyStmt& copy) {
  if (!has_extension(copy.filename(), ".csv")) return;
  if (has_copy_option(copy, "format") || has_copy_option(copy, "delimiter")) return;
  session.notify(Severity::Notice,
                 SqlError(SqlState::SuccessfulCompletion,
                          "file \"{}\" is written in text format, with tabs", copy.filename())
                     .with_hint("For CSV, add (FORMAT csv, HEADER)."));
}

void refuse_options_for_files(const CopyOptions& options) {
  const std::pair<const char*, bool> uses[] = {
      {"PARTITION_BY", !options.partition_by.empty()},
      {"COMPRESSION", options.file_codec.value_or(nullptr) != nullptr},
      {"FILENAME", !options.paths.filename_column.empty()}};
  for (const auto& [name, is_used] : uses) {
    if (is_used) throw unsupported(fmt::format("COPY {} with STDIN or STDOUT", name));
  }
}

// `files` are those to be read, if any.
CopyOptions copy_options_of(const CopyStmt& copy, std::span<const NamedType> columns,
                            std::span<const ListedFile> files = {}) {
  std::vector<CopyOption> options;
  for (const pg_query::Node& node : copy.options()) {
    const pg_query::DefElem& written = node.def_elem();
    CopyOption& option = options.emplace_back();
    option.name = written.defname();
    option.value = scalar_node_text(written.arg());
    option.is_star = written.arg().has_a_star();
    option.offset = written.location();
    if (!written.arg().has_list()) continue;
    option.column_names.emplace();
    for (const pg_query::Node& name : written.arg().list().items()) {
      option.column_names->push_back(name.string().sval());
    }
  }
  const auto is_parquet = [](const ListedFile& it) { return has_extension(it.name, ".parquet"); };
  const bool names_parquet = has_extension(copy.filename(), ".parquet") ||
                             (!files.empty() && std::ranges::all_of(files, is_parquet));
  if (names_parquet && !has_copy_option(copy, "format")) options.push_back({"format", "parquet"});
  CopyOptions parsed = parse_copy_options(
      options, copy.is_from() ? CopyDirection::From : CopyDirection::To, columns);
  if (copy.filename().empty()) refuse_options_for_files(parsed);
  return parsed;
}

TablePtr copied_table(SessionContext& session, const CopyStmt& copy, const StatementScope& scope) {
  const RelationPtr relation = scope.catalog->relation(written_name(session, copy.relation()));
  TablePtr table = object_cast<TableDefinition>(relation);
  const bool is_partitioned = table && table->is_partitioned();
  if (relation->kind == ObjectKind::Table && (copy.is_from() || !is_partitioned)) return table;
  throw SqlError(SqlState::WrongObjectType, "cannot copy {} {} \"{}\"",
                 copy.is_from() ? "to" : "from",
                 is_partitioned ? "partitioned table" : kind_name(relation->kind), relation->name)
      .with_hint(copy.is_from() ? "" : "Try the COPY (SELECT ...) TO variant.");
}

std::vector<size_t> copied_positions(const CopyStmt& copy, const TableDefinition& table) {
  std::vector<size_t> positions(copy.attlist().empty() ? table.columns.size() : 0);
  std::iota(positions.begin(), positions.end(), 0);
  std::erase_if(positions, [&](size_t position) { return table.columns[position].is_generated; });
  for (const pg_query::Node& node : copy.attlist()) {
    const std::string& name = node.string().sval();
    const std::optional<size_t> position = table.find_column(name);
    if (!position) {
      throw SqlError(SqlState::UndefinedColumn, "column \"{}\" of relation \"{}\" does not exist",
                     name, table.name);
    }
    if (table.columns[*position].is_generated) {
      throw SqlError(SqlState::InvalidColumnReference, "column \"{}\" is a generated column", name)
          .with_detail("Generated columns cannot be used in COPY.");
    }
    if (std::find(positions.begin(), positions.end(), *position) != positions.end()) {
      throw SqlError(SqlState::DuplicateColumn, "column \"{}\" specified more than once", name);
    }
    positions.push_back(*position);
  }
  return positions;
}

void report_skipped_rows(SessionContext& session, const CopyTarget& target) {
  for (const SqlError& notice : target.skipped->notices()) session.notify(Severity::Notice, notice);
  if (const int64_t count = target.progress->skipped_rows) {
    session.notify(Severity::Notice, skipped_rows_notice(count));
  }
}

Task<uint64_t> copy_in(SessionContext& session, const CopyStmt& copy) {
  if (copy.has_where_clause()) throw unsupported("COPY with WHERE");
  StatementScope scope = co_await begin_writing(session, copy.relation(), LockMode::Write);
  const TablePtr table = copied_table(session, copy, scope);
  if (!table->is_temporary) session.transactions().transaction().require_writable("COPY FROM");
  const std::vector<size_t> positions = copied_positions(copy, *table);
  CopyTarget target{table->name};
  for (const size_t position : positions) {
    target.columns.push_back({table->columns[position].name, table->columns[position].type});
  }
  const bool is_file = !copy.filename().empty();
  std::vector<ListedFile> files;
  if (is_file) {
    files = list_files(session.files(FileUse::Read), copy.filename(),
                       InputFile::Kind::RegularOrPipe, &session.cancellation());
  }
  target.options = copy_options_of(copy, target.columns, files);

  const ShownCopy shown(session.activity(), table->oid, true, is_file);
  target.progress = shown.progress();
  std::shared_ptr<const TableFunction> source =
      is_file ? copy_from_files(target, files, &session.cancellation())
              : copy_from_input(target, client_copy_input(session, target.options, positions.size(),
                                                          shown.progress()));
  BoundStatement bound =
      bind_insert_from(table, positions, std::move(source), session.bind_context(scope));
  const uint64_t count =
      co_await run_to_end(session, finish_planning(session, std::move(bound), std::move(scope)));
  report_skipped_rows(session, target);
  co_return count;
}

Task<PlannedQuery> plan_copied_query(Invocation call, const CopyStmt& copy) {
  const Statement query = call.statement.part(copy.query());
  if (!has_plan(query)) throw unsupported("COPY of this kind of statement");
  PlannedQuery planned = co_await plan_statement({call.session, query, call.parameters});
  if (!copy.query().has_select_stmt() && planned.plan->result.empty()) {
    throw SqlError(SqlState::FeatureNotSupported, "COPY query must have a RETURNING clause");
  }
  co_return planned;
}

Task<uint64_t> copy_out(Invocation call, const CopyStmt& copy) {
  SessionContext& session = call.session;
  std::optional<Cursor> rows;
  Oid table_oid = 0;
  if (copy.has_query()) {
    rows.emplace(session, co_await plan_copied_query(call, copy));
  } else {
    StatementScope scope = session.begin_statement();
    const TablePtr table = copied_table(session, copy, scope);
    table_oid = table->oid;
    BoundStatement bound =
        bind_table_read(table, copied_positions(copy, *table), session.bind_context(scope));
    rows.emplace(session, finish_planning(session, std::move(bound), std::move(scope)));
  }
  std::vector<NamedType> columns;
  for (const Field& field : rows->fields()) columns.push_back({field.name, field.type});
  const bool is_file = !copy.filename().empty();
  const ShownCopy shown(session.activity(), table_oid, false, is_file);
  const CopyOut out{session, *rows, columns, copy_options_of(copy, columns), *shown.progress()};
  note_unexpected_text(session, copy);
  co_return co_await (is_file ? copy_to_file(out, copy.filename()) : copy_to_client(out));
}

}  // namespace

Task<Outcome> run_copy(Invocation call) {
  const CopyStmt& copy = call.statement.tree().copy_stmt();
  if (copy.is_program()) {
    throw unsupported("COPY with PROGRAM").with_hint("psql's \\copy runs a program on the client.");
  }
  const uint64_t count =
      co_await (copy.is_from() ? copy_in(call.session, copy) : copy_out(call, copy));
  co_return Outcome{fmt::format("COPY {}", count)};
}

}  // namespace asofdb
