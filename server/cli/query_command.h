#pragma once

#include <string>
#include <vector>

#include "server/config/config.h"

namespace asofdb {

struct QueryRequest {
  // Each runs as one implicit transaction. With none, a script runs statement by statement.
  std::vector<std::string> commands;
  std::string file;
  std::string format = "table";
  std::string database = "postgres";
};

// `asofdb query`, on a thread with a deep stack. Stops at the first error. Returns the exit status.
int run_query_command(const Config& config, const QueryRequest& request);

}  // namespace asofdb
