#include "server/commands/planning.h"

#include "catalog/access/privileges.h"
#include "common/memory/heap.h"
#include "pg_query.pb.h"
#include "planner/plan/modify_node.h"
#include "server/commands/commands.h"
#include "server/session/kept_plan.h"
#include "server/session/session_context.h"

namespace asofdb {

namespace {

Task<StatementScope> begin_modifying(SessionContext& session, const pg_query::Node& node) {
  if (node.has_insert_stmt()) {
    const pg_query::InsertStmt& insert = node.insert_stmt();
    const bool updates = insert.on_conflict_clause().action() == pg_query::ONCONFLICT_UPDATE;
    return begin_writing(session, insert.relation(), updates ? LockMode::Update : LockMode::Insert);
  }
  return begin_writing(
      session,
      node.has_update_stmt() ? node.update_stmt().relation() : node.delete_stmt().relation(),
      LockMode::Update);
}

BoundStatement bind_watched(Invocation call, const StatementScope& scope) {
  const HeapWatch watch;
  return bind_statement(call.statement, call.session.bind_context(scope), call.parameters);
}

std::string_view action_name(ModifyAction action) {
  return action == ModifyAction::Insert   ? "INSERT"
         : action == ModifyAction::Update ? "UPDATE"
                                          : "DELETE";
}

// Checks that the session may run the statement.
QueryEnvironment environment_for(SessionContext& session, const BoundStatement& bound,
                                 const StatementScope& scope, bool will_run) {
  check_relation_uses(scope, bound.uses);
  Transaction* writer = nullptr;
  if (const auto* modify = bound.plan.root->as<Modify>(); modify && will_run) {
    writer = &session.transactions().writing_transaction();
    if (!modify->table->is_temporary) writer->require_writable(action_name(modify->action));
  }
  Engine& engine = session.engine();
  return {engine.scheduler(),     engine.memory(),
          &engine.spill_space(),  writer,
          &engine.memory_queue(), session.activity().key().process_id};
}

std::optional<PlannedQuery> use_kept_plan(Invocation call, const StatementScope& scope) {
  if (call.kept_plan == nullptr) return std::nullopt;
  SessionContext& session = call.session;
  const auto bound = call.kept_plan->get(
      {session.transactions().transaction().catalog(), scope.settings},
      [&] { return bind_watched({session, call.statement, {call.parameters.types}}, scope); });
  if (!bound) return std::nullopt;
  const QueryEnvironment environment = environment_for(session, *bound, scope, true);
  const HeapWatch watch;
  return PlannedQuery{plan_with_values(bound, call.parameters.values), scope, environment};
}

bool is_literal_or_parameter(const pg_query::Node& target) {
  const pg_query::Node& value = target.res_target().val();
  return value.has_a_const() || value.has_param_ref();
}

}  // namespace

void check_relation_uses(const StatementScope& scope, std::span<const RelationUse> uses) {
  const CatalogContext& context = *scope.catalog;
  for (const RelationUse& use : uses) {
    if (scope.settings->restricts_views && use.relation->as<ViewDefinition>() &&
        use.relation->oid >= first_user_oid) {
      throw SqlError(SqlState::ObjectNotInPrerequisiteState,
                     "access to non-system view \"{}\" is restricted", use.relation->name);
    }
    // A view's owner named its relations when it was made.
    if (use.role == context.role())
      require_schema_usage(context.catalog(), use.role, *use.relation);
    require_privilege(context.catalog(), use.role, *use.relation, use.privilege);
  }
}

RelationName written_name(SessionContext& session, const pg_query::RangeVar& relation) {
  if (!relation.catalogname().empty()) {
    const auto named = session.transactions().catalog()->find_database(relation.catalogname());
    if (!named || named->oid != session.catalog_session().database()) {
      throw unsupported("a reference to another database").at(relation.location());
    }
  }
  return {relation.schemaname(), relation.relname()};
}

Task<StatementScope> begin_writing(SessionContext& session, const pg_query::RangeVar& table,
                                   LockMode mode) {
  const SessionValuesPtr settings = session.settings().current();
  Transaction& transaction = session.transactions().writing_transaction();
  const RelationName name = written_name(session, table);
  co_await transaction.begin_writing(name, mode, *settings, session.lock_wait());
  co_return session.current_scope();
}

PlannedQuery finish_planning(SessionContext& session, BoundStatement bound, StatementScope scope,
                             PlanningOptions options) {
  const QueryEnvironment environment = environment_for(session, bound, scope, options.will_run);
  HeapWatch watch;
  optimize(bound.plan,
           {session.engine().functions(), scope.functions, options.trace, options.is_for_explain});
  // Folded constants can make a plan as large as the rows that it yields.
  const auto charged =
      std::make_shared<std::pair<Plan, MemoryCharge>>(std::move(bound.plan), watch.take_charge());
  return {{charged, &charged->first}, std::move(scope), environment};
}

Task<PlannedQuery> plan_statement(Invocation call, PlanningOptions options) {
  SessionContext& session = call.session;
  const pg_query::Node& node = call.statement.tree();
  const bool writes = options.will_run && !node.has_select_stmt();
  StatementScope scope =
      writes ? co_await begin_modifying(session, node) : session.begin_statement();
  if (std::optional<PlannedQuery> kept = use_kept_plan(call, scope)) co_return std::move(*kept);
  BoundStatement bound = bind_watched(call, scope);
  co_return finish_planning(session, std::move(bound), std::move(scope), options);
}

Task<uint64_t> run_to_end(SessionContext& session, PlannedQuery query) {
  Query running(query.plan, query.scope.functions, query.environment);
  co_return co_await running.run(&session.cancellation());
}

bool is_constant_query(const Statement& statement) {
  constexpr size_t max_bytes = 1024;
  const pg_query::SelectStmt& select = statement.tree().select_stmt();
  if (statement.source().size() > max_bytes || select.target_list().empty() ||
      !std::ranges::all_of(select.target_list(), is_literal_or_parameter)) {
    return false;
  }
  return select.from_clause().empty() && select.distinct_clause().empty() &&
         select.group_clause().empty() && select.window_clause().empty() &&
         select.sort_clause().empty() && !select.has_where_clause() &&
         !select.has_having_clause() && !select.has_limit_count() && !select.has_limit_offset() &&
         !select.has_with_clause();
}

Description describe_query(Invocation call) {
  const StatementScope scope = call.session.begin_statement();
  BoundStatement bound = bind_watched(call, scope);
  Description description{std::nullopt, std::move(bound.parameter_types)};
  if (call.statement.tree().has_select_stmt() || !bound.plan.result.empty()) {
    description.fields = result_fields(bound.plan);
  }
  return description;
}

Task<Outcome> run_query(Invocation call) {
  PlannedQuery query = co_await plan_statement(call);
  const pg_query::Node& node = call.statement.tree();
  Outcome outcome;
  outcome.writes = !node.has_select_stmt();
  outcome.counts_rows = true;
  outcome.tag = node.has_insert_stmt()   ? "INSERT 0"
                : node.has_update_stmt() ? "UPDATE"
                : node.has_delete_stmt() ? "DELETE"
                                         : "SELECT";
  if (outcome.writes && query.plan->result.empty()) {
    co_return Outcome{outcome.tag_for(co_await run_to_end(call.session, std::move(query)))};
  }
  outcome.rows = std::make_shared<Cursor>(call.session, std::move(query));
  co_return outcome;
}

}  // namespace asofdb
