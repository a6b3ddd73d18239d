#pragma once

#include <atomic>

#include "common/async/wait_list.h"
#include "executor/pipeline/query_context.h"

namespace asofdb {

// Lets workers through one at a time, in the order of their turns' numbers. Thread-safe.
class Turns {
 public:
  explicit Turns(const QueryContext& query) : query_(query), changed_(query.scheduler) {}

  Task<void> wait_for(size_t turn);
  // Ends the current turn.
  void pass();

 private:
  const QueryContext& query_;
  std::atomic<size_t> current_ = 0;
  WaitList changed_;
};

}  // namespace asofdb
