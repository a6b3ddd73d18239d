#pragma once

#include "server/session/command.h"

namespace asofdb {

// A parse tree and the types that were settled for it. Each execution binds and plans it anew, with
// the parameters' values, so that filters can skip blocks and no plan outlives its catalog.
struct PreparedStatement {
  std::shared_ptr<const std::string> sql;
  std::optional<Statement> statement;  // nothing for an empty one
  Command command;
  Description description;
  // The result, where neither parameters nor data can change it.
  std::optional<Batch> constant_rows;
  int64_t prepare_time = 0;
  bool is_from_sql = false;

  // Throws 0A000, in the form that makes drivers prepare again, unless these are the fields that
  // the client was told of.
  void check_result(const std::vector<Field>& fields) const;
};

}  // namespace asofdb
