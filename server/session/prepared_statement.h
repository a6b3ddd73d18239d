#pragma once

#include "server/session/command.h"

namespace asofdb {

// A parse tree, the types that were settled for it, and its plans.
struct PreparedStatement {
  std::shared_ptr<const std::string> sql;
  std::optional<Statement> statement;  // nothing for an empty one
  Command command;
  Description description;
  std::shared_ptr<PlanCache> plan_cache;  // set when a session adds the statement
  int64_t prepare_time = 0;
  bool is_from_sql = false;

  // Sets `statement` and `command`. The literals of a statement that is analyzed when it is
  // prepared keep the meaning that they have in the session now.
  void define(const Statement& parsed, SessionContext& session);

  Invocation invocation(SessionContext& session, const BindParameters& parameters) const {
    return {session, *statement, parameters, plan_cache.get()};
  }
  // Throws 0A000, in the form that makes drivers prepare again, unless these are the fields that
  // the client was told of.
  void check_result(const std::vector<Field>& fields) const;
};

}  // namespace asofdb
