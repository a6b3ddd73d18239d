#include "server/commands/planning.h"

#include "catalog/access/column_privileges.h"
#include "common/memory/heap.h"
#include "executor/locking/lock_rows.h"
#include "pg_query.pb.h"
#include "planner/parser/written_tables.h"
#include "planner/plan/modify_node.h"
#include "planner/plan/plan_analysis.h"
#include "server/commands/commands.h"
#include "server/session/plan_cache.h"
#include "server/session/session_context.h"

namespace asofdb {

namespace {

Task<StatementScope> begin_modifying(SessionContext& session, WrittenTables tables) {
  for (size_t i = 0; i + 1 < tables.size(); ++i) {
    co_await begin_writing(session, *tables[i], LockMode::Write);
  }
  co_return co_await begin_writing(session, *tables.back(), LockMode::Write);
}

BoundStatement bind_watched(Invocation call, const StatementScope& scope) {
  const HeapWatch watch;
  return bind_statement(call.statement, call.session.bind_context(scope), call.parameters);
}

void require_populated(const TableDefinition& table) {
  if (!table.materialized || table.materialized->is_populated) return;
  throw SqlError(SqlState::ObjectNotInPrerequisiteState,
                 "materialized view \"{}\" has not been populated", table.name)
      .with_hint("Use the REFRESH MATERIALIZED VIEW command.");
}

// Checks that the session may run the statement.
QueryEnvironment environment_for(SessionContext& session, const Plan& plan,
                                 std::span<const RelationUse> uses, ScannedRows rows,
                                 const StatementScope& scope, bool will_run) {
  check_relation_uses(scope, uses);
  bool writes = false;
  const auto note_write = [&](const TableDefinition& table, std::string_view command) {
    writes = true;
    if (!table.is_temporary) session.transactions().transaction().require_writable(command);
  };
  for_each_node(*plan.root, [&](const PlanNode& node) {
    if (!will_run) return;
    if (const auto* scan = node.as<Scan>()) require_populated(*scan->table);
    if (const auto* modify = node.as<Modify>()) {
      note_write(*modify->table, command_name(modify->action));
    }
    if (node.kind != PlanKind::LockRows) return;
    for (const LockedTable& locked : node.as<LockRows>()->tables) {
      note_write(*locked.table, fmt::format("SELECT {}", locking_clause_name(locked.strength)));
    }
  });
  return query_environment(session, std::move(rows), writes);
}

// Folded constants can make a plan as large as the rows that it yields.
std::shared_ptr<const Plan> charged_plan(Plan plan, HeapWatch& watch) {
  const auto charged =
      std::make_shared<std::pair<Plan, MemoryCharge>>(std::move(plan), watch.take_charge());
  return {charged, &charged->first};
}

PlanCache::Entry plan_for_any_values(Invocation call, const StatementScope& scope) {
  SessionContext& session = call.session;
  const Snapshot& snapshot = session.transactions().transaction();
  BoundStatement bound = bind_watched({session, call.statement, {call.parameters.types}}, scope);
  if (bound.is_momentary) return {};
  PlanCache::Entry entry{.uses = std::move(bound.uses),
                         .tables = PlanCache::tables_of(*bound.plan.root, snapshot)};
  const ScannedRows rows(*bound.plan.root, snapshot);
  try {
    const HeapWatch watch;
    entry.generic = make_generic_plan(std::move(bound.plan),
                                      {session.engine().functions(), scope.functions, rows});
  } catch (const SqlError& error) {
    // The values may make the plan simple enough. If not, the custom plan reports the error.
    session.cancellation().check();
    if (error.state() == SqlState::InternalError) throw;
  }
  return entry;
}

// Nothing if this execution is to have a custom plan.
std::optional<PlannedQuery> use_generic_plan(Invocation call, const StatementScope& scope,
                                             bool will_run) {
  SessionContext& session = call.session;
  PlanCache& cache = *call.plan_cache;
  const PlanCacheMode mode = scope.settings->plan_cache_mode;
  if (!cache.considers_generic(mode)) return std::nullopt;
  const Snapshot& snapshot = session.transactions().transaction();
  const PlanCache::Circumstances now{snapshot, scope.settings};
  const PlanCache::EntryPtr found = cache.find(now);
  const PlanCache::EntryPtr entry =
      found ? found : cache.keep(plan_for_any_values(call, scope), now);
  if (!entry->generic || !cache.accepts(*entry->generic, mode)) return std::nullopt;

  const GenericPlan& generic = *entry->generic;
  QueryEnvironment environment =
      environment_for(session, generic.plan, entry->uses, ScannedRows(*generic.plan.root, snapshot),
                      scope, will_run);
  HeapWatch watch;
  std::optional<Plan> plan =
      instantiate(generic, call.parameters.values,
                  {session.engine().functions(), scope.functions, environment.transaction.rows});
  if (!plan || !cache.accepts(generic, *plan, mode)) return std::nullopt;
  cache.count_generic();
  if (found) session.engine().counters().reused_plans.fetch_add(1, std::memory_order_relaxed);
  return PlannedQuery{charged_plan(*std::move(plan), watch), scope, std::move(environment)};
}

PlannedQuery plan_in_scope(Invocation call, StatementScope scope, PlanningOptions options) {
  if (call.plan_cache != nullptr && options.trace == nullptr) {
    if (auto query = use_generic_plan(call, scope, options.will_run)) return *std::move(query);
  }
  BoundStatement bound = bind_watched(call, scope);
  PlannedQuery query = finish_planning(call.session, std::move(bound), std::move(scope), options);
  if (call.plan_cache != nullptr) call.plan_cache->count_custom(*query.plan);
  return query;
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
    // Whoever stored a view or a policy named its relations then.
    if (use.is_named && use.role == context.role()) {
      require_schema_usage(context.catalog(), use.role, *use.relation);
    }
    require_column_privileges(context.catalog(), use.role, *use.relation, use.privilege,
                              use.columns);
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

PlannedQuery finish_planning(SessionContext& session, BoundStatement bound, ScannedRows rows,
                             StatementScope scope, PlanningOptions options) {
  QueryEnvironment environment =
      environment_for(session, bound.plan, bound.uses, std::move(rows), scope, options.will_run);
  HeapWatch watch;
  optimize(bound.plan, {session.engine().functions(), scope.functions, environment.transaction.rows,
                        options.trace, options.is_for_explain});
  return {charged_plan(std::move(bound.plan), watch), std::move(scope), std::move(environment)};
}

PlannedQuery finish_planning(SessionContext& session, BoundStatement bound, StatementScope scope,
                             PlanningOptions options) {
  ScannedRows rows(*bound.plan.root, session.transactions().transaction());
  return finish_planning(session, std::move(bound), std::move(rows), std::move(scope), options);
}

Task<PlannedQuery> plan_statement(Invocation call, PlanningOptions options) {
  SessionContext& session = call.session;
  WrittenTables tables = written_tables(call.statement.tree());
  const bool writes = options.will_run && !tables.empty();
  std::optional<StatementScope> scope =
      writes ? co_await begin_modifying(session, std::move(tables)) : session.begin_statement();
  while (true) {
    const std::shared_ptr<const Catalog> catalog = session.transactions().transaction().catalog();
    PlannedQuery query = plan_in_scope(call, *scope, options);
    // Only the plan tells which tables a locking clause reaches.
    TransactionAccess& access = query.environment.transaction;
    if (!access.writer ||
        !co_await lock_tables_of(*query.plan->root, *access.writer, session.lock_wait())) {
      co_return query;
    }
    if (access.writer->catalog() == catalog) {
      access.rows.renew(*query.plan->root, *access.writer);
      co_return query;
    }
    scope.emplace(session.current_scope());
  }
}

Task<uint64_t> run_to_end(SessionContext& session, PlannedQuery query) {
  Query running(query.plan, query.scope.functions, query.environment);
  co_return co_await running.run(&session.cancellation());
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

bool has_plan(const Statement& statement) {
  const auto run = command_for(statement).run;
  return run == run_query || (run == run_call && statement.tree().has_select_stmt());
}

Task<Outcome> run_query(Invocation call) {
  PlannedQuery query = co_await plan_statement(call);
  const pg_query::Node& node = call.statement.tree();
  Outcome outcome;
  outcome.writes = !written_tables(node).empty();
  outcome.counts_rows = true;
  outcome.tag = node.has_insert_stmt()   ? "INSERT 0"
                : node.has_update_stmt() ? "UPDATE"
                : node.has_delete_stmt() ? "DELETE"
                : node.has_merge_stmt()  ? "MERGE"
                                         : "SELECT";
  if (!node.has_select_stmt() && query.plan->result.empty()) {
    co_return Outcome{outcome.tag_for(co_await run_to_end(call.session, std::move(query)))};
  }
  outcome.rows = std::make_shared<Cursor>(call.session, std::move(query));
  co_return outcome;
}

}  // namespace asofdb
