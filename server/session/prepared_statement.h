#pragma once

#include "server/session/command.h"

namespace asofdb {

// A parse tree and the types that were settled for it. Unless it has a kept plan, each execution
// binds and plans it anew, with the parameters' values, so that filters can skip blocks.
struct PreparedStatement {
  std::shared_ptr<const std::string> sql;
  std::optional<Statement> statement;  // nothing for an empty one
  Command command;
  Description description;
  // The result, where neither parameters nor data can change it.
  std::optional<Batch> constant_rows;
  std::shared_ptr<KeptPlan> kept_plan;  // may be null
  int64_t prepare_time = 0;
  bool is_from_sql = false;

  // Sets `statement` and `command`. The literals of a statement that is analyzed when it is
  // prepared keep the meaning that they have in the session now.
  void define(const Statement& parsed, SessionContext& session);

  Invocation invocation(SessionContext& session, const BindParameters& parameters) const {
    return {session, *statement, parameters, kept_plan.get()};
  }
  // Throws 0A000, in the form that makes drivers prepare again, unless these are the fields that
  // the client was told of.
  void check_result(const std::vector<Field>& fields) const;
};

}  // namespace asofdb
