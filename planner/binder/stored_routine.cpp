#include <algorithm>

#include "catalog/context/snapshot.h"
#include "planner/binder/expression/routine_call.h"
#include "planner/binder/query/from.h"
#include "planner/binder/query/query.h"
#include "planner/binder/routines.h"
#include "planner/binder/sql_rewriter.h"
#include "planner/parser/tree_walk.h"
#include "planner/parser/written_tables.h"

// Checking a routine's body, and the text that the catalog keeps for it.
namespace asofdb {
namespace {

bool is_plannable(const pg::Node& tree) {
  return tree.has_select_stmt() || !written_tables(tree).empty();
}

void check_result(Binding& binding, const RoutineCall& call, const BoundQuery& last) {
  const RecordShape columns = result_columns(binding.catalog().catalog(), *call.routine);
  if (call.result.is(TypeId::Void)) return;
  if (last.columns.empty()) throw missing_result(call.result);
  if (call.result.is(TypeId::Record) && columns.empty()) return;
  ExprList values;
  for (const QueryColumn& column : last.columns) values.push_back(value_of(binding, column));
  convert_result(binding, call, columns, std::move(values));
}

// `notes` may be null.
void bind_body_statement(Binding& binding, const RoutinePtr& routine, const Statement& statement,
                         bool is_last, SqlNotes* notes) {
  RoutineCall call{routine, {}, value_type(binding.catalog().catalog(), routine->result)};
  for (const RoutineType type : routine->input_types()) {
    call.args.push_back(null_argument(binding, type));
  }
  binding.only_checks = true;
  binding.applies_policies = false;
  bind_in_routine(binding, call, statement, [&] {
    const Override noting(binding.notes, notes);
    const pg::Node& tree = statement.tree();
    BoundQuery query;
    if (tree.has_select_stmt()) {
      query = bind_query(binding, nullptr, tree.select_stmt(), {.keeps_untyped = true});
    } else if (is_plannable(tree)) {
      query = bind_write(binding, nullptr, tree);
    }
    if (is_last) check_result(binding, call, query);
  });
}

// Adds the tables that are written, and the columns of theirs that are assigned.
void note_targets(const Binding& binding, const pg::Node& statement, SqlNotes& notes) {
  pg::Node tree = statement;
  for (const pg::RangeVar* name : written_tables(statement)) {
    const RelationPtr table = find_relation(binding, *name);
    notes.relations.push_back({name, table});
    visit_tree(tree, [&](TreeNode& node) {
      const auto* target = dynamic_cast<const pg::ResTarget*>(&node);
      if (const auto position = target ? table->find_column(target->name()) : std::nullopt) {
        notes.other_columns.push_back({table->oid, table->columns[*position].number});
      }
    });
  }
}

// A write keeps its columns' names as they were written, so those cannot follow a renaming.
void keep_column_names(const RoutineDefinition& routine, const Catalog& catalog, SqlNotes& notes,
                       const Renaming* renaming) {
  const std::vector<Dependency> used = notes.dependencies(catalog);
  if (const RelationPtr table =
          renaming ? catalog.find<RelationDefinition>(renaming->target.object) : nullptr;
      table && std::ranges::count(used, renaming->target) > 0 &&
      (renaming->target.column != 0 || renaming->name != table->name)) {
    throw unsupported(fmt::format("renaming what a write in the body of {} names", routine.name))
        .with_hint(fmt::format("Drop the {}, and create it again afterwards.", routine.noun()));
  }
  notes.columns.clear();
  notes.stars.clear();
}

StoredExpression rewritten_body(const RoutineDefinition& routine, std::span<const Statement> body,
                                const BindContext& context, const Renaming* renaming) {
  const auto plain = std::make_shared<RoutineDefinition>(routine);
  plain->search_path.reset();
  plain->is_security_definer = false;
  StoredExpression stored;
  for (const Statement& statement : body) {
    if (!is_plannable(statement.tree())) {
      throw unsupported("a statement other than a query or a write in BEGIN ATOMIC");
    }
    Binding binding(&statement, context, {});
    const Catalog& catalog = binding.catalog().catalog();
    SqlNotes notes;
    bind_body_statement(binding, plain, statement, &statement == &body.back(), &notes);
    note_targets(binding, statement.tree(), notes);
    std::ranges::copy(notes.dependencies(catalog), std::back_inserter(stored.dependencies));
    if (!written_tables(statement.tree()).empty()) {
      keep_column_names(routine, catalog, notes, renaming);
    }
    // RETURN takes no alias.
    std::erase_if(notes.unnamed_targets, [&](const SqlNotes::UnnamedTarget& unnamed) {
      return routine.form == BodyForm::Return &&
             unnamed.target == &statement.tree().select_stmt().target_list(0).res_target();
    });
    if (!stored.sql.empty()) stored.sql += ";\n ";
    stored.sql +=
        SqlRewriter(statement, notes, binding.catalog(), binding.settings(), renaming).query();
  }
  return stored;
}

void require_some_statement(const RoutineDefinition& routine, std::span<const Statement> body,
                            const BindContext& context) {
  const Type result = value_type(*context.snapshot.catalog(), routine.result);
  if (body.empty() && !result.is(TypeId::Void)) throw missing_result(result);
}

}  // namespace

std::vector<Statement> parse_body(const RoutineDefinition& routine) {
  const SqlOrigin origin =
      routine.form == BodyForm::String ? SqlOrigin::Client : SqlOrigin::Catalog;
  try {
    return parse_statements(routine.body.sql, origin);
  } catch (const SqlError& error) {
    throw error.without_offset();
  }
}

std::optional<Statement> sole_query_of(const RoutineDefinition& routine) {
  const std::vector<Statement> body = parse_body(routine);
  const bool is_query = body.size() == 1 && body[0].tree().has_select_stmt() &&
                        written_tables(body[0].tree()).empty();
  return is_query ? std::optional(body[0]) : std::nullopt;
}

void check_body(const RoutinePtr& routine, const BindContext& context) {
  const std::vector<Statement> body = parse_body(*routine);
  require_some_statement(*routine, body, context);
  if (routine->is_polymorphic()) return;
  for (const Statement& statement : body) {
    Binding binding(&statement, context, {});
    bind_body_statement(binding, routine, statement, &statement == &body.back(), nullptr);
  }
}

StoredExpression store_body(const RoutineDefinition& routine, const BindContext& context) {
  if (routine.is_polymorphic()) {
    throw SqlError(invalid_function_definition,
                   "SQL function with unquoted function body cannot have polymorphic arguments");
  }
  const std::vector<Statement> body = parse_statements(routine.body.sql);
  require_some_statement(routine, body, context);
  return rewritten_body(routine, body, context, nullptr);
}

void rename_in_routine(RoutineDefinition& routine, const Renaming& renaming,
                       const BindContext& context) {
  if (routine.form != BodyForm::String) {
    routine.body.sql = rewritten_body(routine, parse_body(routine), context, &renaming).sql;
  }
  const RelationDefinition no_columns(ObjectKind::VirtualTable);
  for (RoutineParameter& parameter : routine.parameters) {
    if (!parameter.default_value) continue;
    std::string& sql = parameter.default_value->sql;
    sql = rename_in_expression(sql, no_columns, renaming, context);
  }
}

}  // namespace asofdb
