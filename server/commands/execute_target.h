#pragma once

#include "server/session/prepared_statement.h"

namespace asofdb {

// What an EXECUTE statement names, with its arguments evaluated.
struct ExecuteTarget {
  std::shared_ptr<const PreparedStatement> prepared;
  std::vector<Value> values;

  BindParameters parameters() const {
    return {prepared->description.parameter_types, false, values};
  }
};

ExecuteTarget resolve_execute(Invocation call);

}  // namespace asofdb
