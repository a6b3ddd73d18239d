#include "server/session/extended_query.h"

#include "catalog/schema/type_definition.h"
#include "common/memory/heap.h"
#include "protocol/data_rows.h"
#include "server/session/run_statement.h"
#include "server/session/session_context.h"

namespace asofdb {

namespace {

using Fields = std::optional<std::vector<Field>>;

std::vector<Type> declared_types(const Catalog& catalog, const std::vector<Oid>& oids) {
  std::vector<Type> types;
  for (const Oid oid : oids) {
    const std::optional<DeclaredType> type =
        oid == 0 ? DeclaredType() : type_with_oid(catalog, oid);
    if (!type) throw unsupported(fmt::format("a parameter of the type with oid {}", oid));
    types.push_back(type->type.redeclared(no_typmod));
  }
  return types;
}

// The statement's result as the catalog and the session now make it.
Task<Fields> current_fields(SessionContext& session, const PreparedStatement& prepared) {
  const BindParameters parameters{prepared.description.parameter_types};
  co_return (
      co_await describe_command(prepared.command, {session, *prepared.statement, parameters}))
      .fields;
}

std::vector<Value> decode_parameters(SessionContext& session, const BindMessage& message,
                                     const std::vector<Type>& types) {
  if (message.parameters.size() != types.size()) {
    throw SqlError(SqlState::ProtocolViolation,
                   "bind message supplies {} parameters, but prepared statement \"{}\" requires {}",
                   message.parameters.size(), message.statement, types.size());
  }
  std::vector<Value> values;
  const SessionValuesPtr settings = session.settings_for(types);
  const Settings for_times = settings->for_reading_times(session.transactions().start_time());
  try {
    const HeapWatch watch;
    for (size_t i = 0; i < types.size(); ++i) {
      values.push_back(decode_parameter(message.parameters[i], types[i],
                                        is_read_as_time(types[i]) ? for_times : *settings));
    }
  } catch (const SqlError& error) {
    throw error.with_context(fmt::format("parameter ${}", values.size() + 1));
  }
  return values;
}

std::vector<ValueFormat> formats_for(std::vector<ValueFormat> requested, const Fields& fields) {
  if (!fields) return {};
  if (requested.size() == 1) requested.resize(fields->size(), ValueFormat(requested[0]));
  if (requested.empty() || requested.size() == fields->size()) return requested;
  throw SqlError(SqlState::ProtocolViolation,
                 "bind message has {} result formats but query has {} columns", requested.size(),
                 fields->size());
}

Task<void> start_portal(SessionContext& session, Portal& portal) {
  const PreparedStatement& prepared = *portal.source;
  const BindParameters parameters{prepared.description.parameter_types, false, portal.parameters};
  Outcome outcome =
      co_await start_statement(prepared.command, prepared.invocation(session, parameters));
  if (outcome.rows) prepared.check_result(outcome.rows->fields());
  portal.outcome = std::move(outcome);
}

// Returns the tag, or nothing if the row limit was reached.
Task<std::optional<std::string>> send_portal_rows(Portal& portal, uint32_t max_rows) {
  Outcome& outcome = *portal.outcome;
  if (max_rows != 0 && outcome.writes) co_await outcome.rows->finish_query();
  const uint64_t limit = std::min(max_rows == 0 ? all_rows : max_rows, outcome.row_limit);
  const uint64_t count = co_await outcome.rows->send(limit, portal.formats);
  if (outcome.row_limit != all_rows) outcome.row_limit -= count;
  if (max_rows != 0 && count == max_rows) co_return std::nullopt;
  co_return outcome.tag_for(count);
}

}  // namespace

Task<void> prepare_statement(SessionContext& session, ParseMessage message) {
  const SessionContext::Step step(session);
  if (message.statement.empty()) session.statements().erase("");
  const std::vector<Statement> statements = co_await begin_parsing(session, message.sql);
  if (statements.size() > 1) {
    throw SqlError(SqlState::SyntaxError,
                   "cannot insert multiple commands into a prepared statement");
  }
  auto prepared = std::make_shared<PreparedStatement>();
  prepared->sql = session.current_sql();
  prepared->prepare_time = session.statement_start();
  const BindParameters parameters{
      declared_types(*session.transactions().catalog(), message.parameter_types), true};
  prepared->description.parameter_types = parameters.types;
  if (!statements.empty()) {
    prepared->define(statements[0], session);
    const Invocation call{session, *prepared->statement, parameters};
    prepared->description = co_await describe_command(prepared->command, call);
  }
  session.add_statement(message.statement, std::move(prepared));
}

Task<void> bind_portal(SessionContext& session, BindMessage message) {
  const SessionContext::Step step(session);
  auto portal = std::make_shared<Portal>();
  portal->source = session.statement(message.statement);
  session.begin_work(portal->source->sql);
  require_runnable(session, portal->source->command);
  if (message.portal.empty()) co_await session.portals().close("");
  session.portals().require_free(message.portal);

  if (portal->source->command.has_borrowed_result) {
    auto renewed = std::make_shared<PreparedStatement>(*portal->source);
    renewed->description.fields = co_await current_fields(session, *renewed);
    portal->source = std::move(renewed);
  }
  const Description& description = portal->source->description;
  portal->parameters = decode_parameters(session, message, description.parameter_types);
  portal->formats = formats_for(std::move(message.result_formats), description.fields);
  portal->creation_time = session.statement_start();
  if (portal->source->command.is_query) co_await start_portal(session, *portal);
  session.add_portal(message.portal, std::move(portal));
}

Task<ResultShape> describe_statement(SessionContext& session, std::string_view name) {
  const SessionContext::Step step(session);
  const std::shared_ptr<const PreparedStatement> prepared = session.statement(name);
  const Description& description = prepared->description;
  ResultShape shape{description.fields, {}, description.parameter_types};
  if (shape.fields) session.transactions().require_healthy();
  // A statement that was parsed by the previous message cannot be out of date.
  if (prepared->prepare_time == session.statement_start()) co_return shape;
  if (shape.fields || prepared->command.has_borrowed_result) {
    session.begin_work(prepared->sql);
    shape.fields = co_await current_fields(session, *prepared);
    if (!prepared->command.has_borrowed_result) prepared->check_result(*shape.fields);
  }
  co_return shape;
}

Task<ResultShape> describe_portal(SessionContext& session, std::string_view name) {
  const std::shared_ptr<Portal> portal = session.portals().get(name, "portal");
  const Fields& fields = portal->source->description.fields;
  if (fields) session.transactions().require_healthy();
  co_return ResultShape{fields, portal->formats};
}

Task<void> execute_portal(SessionContext& session, ExecuteMessage message) {
  const SessionContext::Step step(session);
  const Instant start = session.engine().clock().now();
  // The portals that a failure has closed should answer as everything else then does.
  if (!session.portals().named().find(message.portal)) session.transactions().require_healthy();
  const std::shared_ptr<Portal> portal = session.portals().get(message.portal, "portal");
  const PreparedStatement& prepared = *portal->source;
  if (!prepared.statement) co_return session.client().complete_empty();
  session.begin_work(prepared.sql);
  require_runnable(session, prepared.command);

  if (!portal->outcome) {
    co_await start_portal(session, *portal);
  } else if (!portal->outcome->rows) {
    throw SqlError(SqlState::ObjectNotInPrerequisiteState, "portal \"{}\" cannot be run",
                   message.portal);
  }
  std::optional<std::string> tag = portal->outcome->tag;
  if (portal->outcome->rows) tag = co_await send_portal_rows(*portal, message.max_rows);
  session.send_pending_notices();
  if (tag) {
    session.client().complete(*tag);
  } else {
    session.client().suspend();
  }
  session.transactions().mark_shared();
  record_statement(session, *prepared.statement, start);
}

}  // namespace asofdb
