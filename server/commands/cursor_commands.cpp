#include "pg_query.pb.h"
#include "server/commands/commands.h"
#include "server/commands/planning.h"
#include "server/session/session_context.h"

#include "planner/parser/written_tables.h"

namespace asofdb {

namespace {

// The bits of DeclareCursorStmt.options.
constexpr int binary_cursor = 0x01;
constexpr int scroll_cursor = 0x02;
constexpr int held_cursor = 0x20;

// A FETCH as rows to pass over and then rows to take.
struct Movement {
  uint64_t skipped = 0;
  uint64_t taken = 0;
};

SqlError forward_only() {
  return {SqlState::ObjectNotInPrerequisiteState, "cursor can only scan forward"};
}

Movement movement_of(const pg_query::FetchStmt& fetch, const Cursor& cursor) {
  const bool is_backward = fetch.direction() == pg_query::FETCH_BACKWARD;
  const int64_t count = is_backward ? -fetch.how_many() : fetch.how_many();
  const bool is_on_row = cursor.position() > 0 && !cursor.is_past_end();
  if (count < 0) throw forward_only();
  const auto distance = static_cast<uint64_t>(count);
  if (fetch.direction() == pg_query::FETCH_ABSOLUTE) {
    if (distance > cursor.position()) return {distance - cursor.position() - 1, 1};
    if (cursor.position() > 0) throw forward_only();
    return {};
  }
  if (distance == 0) {
    if (is_on_row) throw forward_only();  // it would read the current row again
    return {};
  }
  if (fetch.direction() == pg_query::FETCH_RELATIVE) return {distance - 1, 1};
  return {0, count == INT64_MAX ? all_rows : distance};
}

}  // namespace

Description describe_declare(Invocation call) {
  const Statement query = call.statement.part(call.statement.tree().declare_cursor_stmt().query());
  return {std::nullopt, describe_query({call.session, query, call.parameters}).parameter_types};
}

Task<Outcome> run_declare(Invocation call) {
  SessionContext& session = call.session;
  const pg_query::DeclareCursorStmt& declare = call.statement.tree().declare_cursor_stmt();
  if ((declare.options() & scroll_cursor) != 0) throw unsupported("a SCROLL cursor");
  if (!written_tables(declare.query()).empty()) {
    throw SqlError(SqlState::FeatureNotSupported,
                   "DECLARE CURSOR must not contain data-modifying statements in WITH");
  }
  auto portal = std::make_shared<Portal>();
  portal->is_held = (declare.options() & held_cursor) != 0;
  portal->is_binary = (declare.options() & binary_cursor) != 0;
  portal->creation_time = session.statement_start();
  if (!portal->is_held && !session.transactions().is_shared()) {
    throw SqlError(SqlState::NoActiveSqlTransaction,
                   "DECLARE CURSOR can only be used in transaction blocks");
  }
  auto source = std::make_shared<PreparedStatement>();
  source->sql = session.current_sql();
  const Statement& query = source->statement.emplace(call.statement.part(declare.query()));
  if (portal->is_held && !declare.query().select_stmt().locking_clause().empty()) {
    throw unsupported("a cursor WITH HOLD that locks rows");
  }
  portal->outcome = co_await run_query({session, query, call.parameters});
  source->description.fields = portal->outcome->rows->fields();
  portal->source = std::move(source);
  session.portals().require_free(declare.portalname());
  session.add_portal(declare.portalname(), std::move(portal));
  co_return Outcome{"DECLARE CURSOR"};
}

Description describe_fetch(Invocation call) {
  const pg_query::FetchStmt& fetch = call.statement.tree().fetch_stmt();
  const auto portal = call.session.portals().named().find(fetch.portalname());
  if (!portal || fetch.ismove()) return {std::nullopt, call.parameters.types};
  return {portal->source->description.fields, call.parameters.types};
}

Task<Outcome> run_fetch(Invocation call) {
  const pg_query::FetchStmt& fetch = call.statement.tree().fetch_stmt();
  const std::shared_ptr<Portal> portal = call.session.portals().get(fetch.portalname(), "cursor");
  if (!portal->outcome || !portal->outcome->rows) {
    throw SqlError(SqlState::ObjectNotInPrerequisiteState, "portal \"{}\" cannot be run",
                   fetch.portalname());
  }
  const std::shared_ptr<Cursor> cursor = portal->outcome->rows;
  if (fetch.ismove() && fetch.how_many() == 0 && fetch.direction() != pg_query::FETCH_ABSOLUTE) {
    co_return Outcome{cursor->position() > 0 && !cursor->is_past_end() ? "MOVE 1" : "MOVE 0"};
  }
  const Movement movement = movement_of(fetch, *cursor);
  co_await cursor->skip(movement.skipped);
  if (fetch.ismove()) {
    const uint64_t moved = co_await cursor->skip(movement.taken);
    co_return Outcome{fmt::format("MOVE {}", moved)};
  }
  co_return Outcome{.tag = "FETCH",
                    .rows = cursor,
                    .counts_rows = true,
                    .borrows_rows = true,
                    .row_limit = movement.taken,
                    .prefers_binary = portal->is_binary};
}

Task<Outcome> run_close(Invocation call) {
  const std::string& name = call.statement.tree().close_portal_stmt().portalname();
  if (name.empty()) {
    co_await call.session.portals().close_since(0);
    co_return Outcome{"CLOSE CURSOR ALL"};
  }
  call.session.portals().get(name, "cursor");
  co_await call.session.portals().close(name);
  co_return Outcome{"CLOSE CURSOR"};
}

}  // namespace asofdb
