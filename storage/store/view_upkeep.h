#pragma once

#include <cstdint>

#include "common/async/cancellation.h"
#include "common/async/task.h"
#include "common/type.h"

namespace asofdb {

// The work on incremental views that maintenance schedules, and that takes queries to do. Views and
// tables are named by the ids of their stored tables. Thread-safe.
class ViewUpkeep {
 public:
  virtual ~ViewUpkeep() = default;

  // Stores the spans that have changed. It does nothing while someone else has locked the view.
  virtual Task<void> store(Oid view, Cancellation& cancellation) = 0;
  // Drops the rows that the view's own retention no longer keeps, if it has one.
  virtual Task<void> apply_retention(Oid view, Cancellation& cancellation) = 0;

  virtual bool is_read_by_views(Oid table) const = 0;
  // Makes history of all that those views have made from the table's rows before the cut. If it
  // throws or gives false, the rows must stay.
  virtual Task<bool> keep_history(Oid table, int64_t cut, Cancellation& cancellation) = 0;
};

}  // namespace asofdb
