#include <algorithm>
#include <set>

#include "catalog/system_functions/routine_text.h"
#include "planner/binder/routines.h"
#include "planner/parser/text_edits.h"
#include "planner/parser/tokens.h"
#include "server/ddl/dependents.h"
#include "server/ddl/routine_statements.h"
#include "server/ddl/statements.h"

namespace asofdb {
namespace {

pg::ObjectType altered_object_type(const pg::Node& node) {
  switch (node.node_case()) {
    case pg::Node::kAlterFunctionStmt: return node.alter_function_stmt().objtype();
    case pg::Node::kRenameStmt: return node.rename_stmt().rename_type();
    case pg::Node::kAlterObjectSchemaStmt: return node.alter_object_schema_stmt().object_type();
    case pg::Node::kAlterOwnerStmt: return node.alter_owner_stmt().object_type();
    case pg::Node::kCommentStmt: return node.comment_stmt().objtype();
    case pg::Node::kDropStmt: return node.drop_stmt().remove_type();
    default: return pg::OBJECT_TYPE_UNDEFINED;
  }
}

Task<RoutinePtr> lock_owned_routine(Ddl& ddl, const pg::ObjectWithArgs& written) {
  const pg::ObjectType type = altered_object_type(ddl.tree());
  while (true) {
    const RoutinePtr routine = resolve_routine(
        ddl.names(), written,
        type == pg::OBJECT_ROUTINE ? std::nullopt : std::optional(type == pg::OBJECT_PROCEDURE));
    if (co_await ddl.lock_owned(routine) == routine) co_return routine;
  }
}

Task<void> drop_routines(Ddl& ddl, const pg::DropStmt& statement) {
  std::set<Dependency> doomed;
  std::string description;
  for (const pg::Node& name : statement.objects()) {
    try {
      const RoutinePtr routine = co_await lock_owned_routine(ddl, name.object_with_args());
      doomed.insert({routine->oid});
      description += fmt::format("{}{} {}", description.empty() ? "" : ", ", routine->noun(),
                                 routine_signature(ddl.names(), *routine));
    } catch (const SqlError& error) {
      const bool is_missing = error.state() == SqlState::UndefinedFunction ||
                              error.state() == SqlState::UndefinedObject ||
                              error.state() == SqlState::InvalidSchemaName;
      ddl.fail_or_skip(is_missing && statement.missing_ok(), error);
    }
  }
  co_await drop_with_dependents(ddl, std::move(doomed), statement.behavior() == pg::DROP_CASCADE,
                                description);
}

// The body may name a parameter as routine.parameter.
std::string body_under_name(const RoutineDefinition& routine, const std::string& name) {
  const std::string& sql = routine.body.sql;
  const TokenList tokens(sql);
  std::vector<TextEdit> edits;
  for (size_t i = 0; i + 2 < tokens.size(); ++i) {
    const auto is_named_next = [&](const RoutineParameter* parameter) {
      return tokens.text(i + 2) == sql_identifier(parameter->name);
    };
    if (tokens.text(i) == sql_identifier(routine.name) && tokens.kind(i + 1) == token::dot &&
        tokens.kind(i - 1) != token::dot && std::ranges::any_of(routine.inputs(), is_named_next)) {
      edits.push_back({tokens[i].begin, tokens[i].end, sql_identifier(name)});
    }
  }
  return apply_edits(sql, 0, static_cast<SourceOffset>(sql.size()), edits);
}

Task<void> relocate_routine(Ddl& ddl, RoutinePtr routine, std::string schema_name,
                            std::string name) {
  pg::RangeVar place;
  place.set_schemaname(schema_name.empty() ? ddl.names().qualified_name(*routine).schema
                                           : schema_name);
  place.set_relname(name);
  const Oid schema = co_await ddl.schema_for(place);
  if (!schema_name.empty() && schema == routine->parent) co_return;
  if (ddl.catalog().find(schema)->is_temporary != routine->is_temporary) {
    throw unsupported("moving an object into or out of a temporary schema");
  }
  if (co_await claim_routine_name(ddl, schema, name, routine->input_types())) {
    throw SqlError(duplicate_function, "{} {} already exists in schema \"{}\"", routine->noun(),
                   name, place.schemaname());
  }
  require_no_stored_results(ddl.catalog(), *routine);
  const Renaming renaming{{routine->oid}, name, schema_name};
  co_await rename_in_dependents(ddl, renaming);
  const auto moved = ddl.copy_of<RoutineDefinition>(routine->oid);
  if (moved->form != BodyForm::String) moved->body.sql = body_under_name(*moved, name);
  moved->parent = schema;
  moved->name = name;
  ddl.put(moved);
}

Task<void> alter_attributes(Ddl& ddl, const pg::AlterFunctionStmt& statement) {
  const RoutinePtr old = co_await lock_owned_routine(ddl, statement.func());
  const auto routine = std::make_shared<RoutineDefinition>(*old);
  apply_routine_options(ddl, statement.actions(), *routine);
  if (!routine->computes_like(*old)) require_no_stored_results(ddl.catalog(), *old);
  ddl.put(routine);
}

// "index x" or the like, or else empty.
std::string holder_of_results(const CatalogObject& object, Oid used) {
  const auto* table = object.as<TableDefinition>();
  if (!table) return "";
  if (table->is_incremental_view()) return "incremental view " + table->name;
  for (const IndexDefinition& index : table->indexes) {
    if (std::ranges::count(index.dependencies, used, &Dependency::object) > 0) {
      return "index " + index.name;
    }
  }
  return "";
}

}  // namespace

std::string routine_command_tag(const pg::Node& statement) {
  const pg::ObjectType type = altered_object_type(statement);
  if (type != pg::OBJECT_FUNCTION && type != pg::OBJECT_PROCEDURE && type != pg::OBJECT_ROUTINE) {
    return "";
  }
  if (statement.has_comment_stmt()) return "COMMENT";
  return (statement.has_drop_stmt() ? "DROP " : "ALTER ") + object_type_words(type);
}

Task<void> run_routine_command(Ddl& ddl) {
  const pg::Node& node = ddl.tree();
  if (node.has_drop_stmt()) co_return co_await drop_routines(ddl, node.drop_stmt());
  if (node.has_alter_function_stmt()) {
    co_return co_await alter_attributes(ddl, node.alter_function_stmt());
  }
  const pg::Node& written = node.has_rename_stmt()    ? node.rename_stmt().object()
                            : node.has_comment_stmt() ? node.comment_stmt().object()
                            : node.has_alter_owner_stmt()
                                ? node.alter_owner_stmt().object()
                                : node.alter_object_schema_stmt().object();
  const RoutinePtr routine = co_await lock_owned_routine(ddl, written.object_with_args());
  if (node.has_rename_stmt()) {
    co_await relocate_routine(ddl, routine, "", node.rename_stmt().newname());
  } else if (node.has_alter_object_schema_stmt()) {
    co_await relocate_routine(ddl, routine, node.alter_object_schema_stmt().newschema(),
                              routine->name);
  } else if (node.has_alter_owner_stmt()) {
    co_await give_to_role(ddl, routine->oid, ddl.role_of(node.alter_owner_stmt().newowner()));
  } else {
    const std::string& text = node.comment_stmt().comment();
    const auto commented = std::make_shared<RoutineDefinition>(*routine);
    commented->comment = text.empty() ? std::nullopt : std::optional(text);
    ddl.put(commented);
  }
}

Task<RoutinePtr> claim_routine_name(Ddl& ddl, Oid schema, std::string name,
                                    std::vector<RoutineType> inputs) {
  co_await ddl.transaction().lock_name(schema, name, ddl.host().lock_wait());
  for (const RoutinePtr& routine : ddl.catalog().find_routines(schema, name)) {
    if (routine->input_types() == inputs) co_return routine;
  }
  co_return nullptr;
}

void require_no_stored_results(const Catalog& catalog, const RoutineDefinition& routine) {
  std::vector<Oid> reached = {routine.oid};
  for (size_t i = 0; i < reached.size(); ++i) {
    for (const ObjectPtr& user : catalog.dependents(reached[i])) {
      if (const std::string holder = holder_of_results(*user, reached[i]); !holder.empty()) {
        throw unsupported(
            fmt::format("changing function {} while {} holds its results", routine.name, holder))
            .with_hint("Drop that first, and create it again afterwards.");
      }
      const bool passes_them_on =
          user->kind == ObjectKind::View || user->kind == ObjectKind::Routine;
      if (passes_them_on && std::ranges::count(reached, user->oid) == 0)
        reached.push_back(user->oid);
    }
  }
}

}  // namespace asofdb
