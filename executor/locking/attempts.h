#pragma once

#include <memory>

#include "executor/open_stream.h"

namespace asofdb {

// Whether the plan locks rows that it has read, and so may have to run more than once.
bool may_run_again(const PlanNode& root);

// Runs such a plan until an attempt does not go stale: see StatementAttempt.
class Attempts {
 public:
  Attempts();
  ~Attempts();

  // The last attempt's rows, which this object must outlive. `context` is that of the whole query,
  // whose snapshot this may renew.
  Task<Stream> open(const PlanNode& root, OpenContext context);

 private:
  struct Context;

  std::unique_ptr<Context> last_;
};

}  // namespace asofdb
