#include "functions/expr/evaluator.h"
#include "pg_query.pb.h"
#include "server/commands/commands.h"
#include "server/commands/execute_target.h"
#include "server/ddl/ddl.h"
#include "server/session/plan_cache.h"
#include "server/session/session_context.h"
#include "server/settings/setting_changes.h"
#include "transaction/locks/advisory_locks.h"
#include "transaction/notify/channels.h"

namespace asofdb {

namespace {

void deallocate_all(SessionContext& session) {
  session.statements().erase_if(
      [](const std::string& name, const PreparedStatement&) { return !name.empty(); });
}

void discard_temporary_objects(SessionContext& session) {
  if (session.catalog_session().temporary_schema() == 0) return;
  session.begin_statement();
  drop_temporary_objects(session.transactions().writing_transaction());
}

Task<void> discard_all(SessionContext& session) {
  if (session.transactions().is_shared()) {
    throw SqlError(SqlState::ActiveSqlTransaction,
                   "DISCARD ALL cannot run inside a transaction block");
  }
  co_await session.portals().close_since(0);
  set_setting(session.settings(), "session_authorization", std::nullopt, false,
              {*session.transactions().catalog(), session.login_role()});
  reset_all_settings(session.settings());
  deallocate_all(session);
  discard_temporary_objects(session);
  CatalogSession& held = session.transactions().transaction().session();
  held.discard_sequences();
  held.advisory_locks().unlock_all();
  held.channels().unlisten({});
}

}  // namespace

Task<Outcome> run_prepare(Invocation call) {
  const pg_query::PrepareStmt& prepare = call.statement.tree().prepare_stmt();
  BindParameters parameters{{}, true};
  for (const pg_query::Node& type : prepare.argtypes()) {
    const Type declared =
        resolve_type_name(type.type_name(), *call.session.begin_statement().catalog).type;
    parameters.types.push_back(declared.redeclared(no_typmod));
  }
  auto prepared = std::make_shared<PreparedStatement>();
  prepared->sql = call.session.current_sql();
  prepared->prepare_time = call.session.statement_start();
  prepared->is_from_sql = true;
  prepared->define(call.statement.part(prepare.query()), call.session);
  prepared->description = describe_query({call.session, *prepared->statement, parameters});
  call.session.add_statement(prepare.name(), std::move(prepared));
  co_return Outcome{"PREPARE"};
}

ExecuteTarget resolve_execute(Invocation call) {
  const pg_query::ExecuteStmt& execute = call.statement.tree().execute_stmt();
  ExecuteTarget target{call.session.statement(execute.name())};
  const std::optional<Statement>& statement = target.prepared->statement;
  if (!statement || statement->tree().has_execute_stmt()) {
    throw unsupported("EXECUTE of an empty statement or of another EXECUTE");
  }
  const std::vector<Type>& types = target.prepared->description.parameter_types;
  if (types.empty()) return target;
  if (std::ssize(types) != execute.params_size()) {
    throw SqlError(SqlState::SyntaxError,
                   "wrong number of parameters for prepared statement \"{}\"", execute.name())
        .with_detail(
            fmt::format("Expected {} parameters but got {}.", types.size(), execute.params_size()));
  }
  const StatementScope scope = call.session.begin_statement();
  for (int i = 0; i < execute.params_size(); ++i) {
    const ExprPtr argument =
        bind_standalone_expression(call.statement.part(execute.params(i)), types[i],
                                   call.session.bind_context(scope), call.parameters);
    target.values.push_back(evaluate_constant(argument, scope.functions));
  }
  return target;
}

Description describe_execute(Invocation call) {
  const auto prepared = call.session.statements().find(call.statement.tree().execute_stmt().name());
  return {prepared ? prepared->description.fields : std::nullopt, call.parameters.types};
}

Task<Outcome> run_execute(Invocation call) {
  const ExecuteTarget target = resolve_execute(call);
  const PreparedStatement& prepared = *target.prepared;
  const BindParameters parameters = target.parameters();
  try {
    Outcome outcome = co_await prepared.command.run(prepared.invocation(call.session, parameters));
    if (outcome.rows) prepared.check_result(outcome.rows->fields());
    co_return outcome;
  } catch (const SqlError& error) {
    throw error.without_offset();
  }
}

Task<Outcome> run_deallocate(Invocation call) {
  const std::string& name = call.statement.tree().deallocate_stmt().name();
  if (name.empty()) {
    deallocate_all(call.session);
    co_return Outcome{"DEALLOCATE ALL"};
  }
  call.session.statement(name);
  call.session.statements().erase(name);
  co_return Outcome{"DEALLOCATE"};
}

Task<Outcome> run_discard(Invocation call) {
  switch (call.statement.tree().discard_stmt().target()) {
    case pg_query::DISCARD_ALL:
      co_await discard_all(call.session);
      co_return Outcome{"DISCARD ALL"};
    case pg_query::DISCARD_SEQUENCES:
      call.session.catalog_session().discard_sequences();
      co_return Outcome{"DISCARD SEQUENCES"};
    case pg_query::DISCARD_TEMP:
      discard_temporary_objects(call.session);
      co_return Outcome{"DISCARD TEMP"};
    default:
      for (const auto& [name, prepared] : call.session.statements().all()) {
        prepared->plan_cache->discard();
      }
      co_return Outcome{"DISCARD PLANS"};
  }
}

}  // namespace asofdb
