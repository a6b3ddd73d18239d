#include "server/session/prepared_statement.h"

#include <algorithm>

#include "server/session/session_context.h"

namespace asofdb {

void PreparedStatement::define(const Statement& parsed, SessionContext& session) {
  statement = parsed;
  command = command_for(parsed);
  if (command.describe == nullptr || command.has_borrowed_result) return;
  statement->fix_time_literals(std::make_shared<const Settings>(
      session.settings().current()->for_reading_times(session.transactions().start_time())));
}

void PreparedStatement::check_result(const std::vector<Field>& fields) const {
  const auto looks_the_same = [](const Field& a, const Field& b) {
    return a.name == b.name && a.type.id == b.type.id && a.type.oid() == b.type.oid() &&
           a.type.typmod == b.type.typmod;
  };
  if (description.fields && std::ranges::equal(fields, *description.fields, looks_the_same)) return;
  throw SqlError(SqlState::FeatureNotSupported, "cached plan must not change result type")
      .with_routine("RevalidateCachedQuery");
}

}  // namespace asofdb
