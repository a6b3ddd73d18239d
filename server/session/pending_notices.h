#pragma once

#include <cstddef>
#include <mutex>
#include <vector>

#include "common/error.h"

namespace asofdb {

// Notices from a query's workers, which wait here until the session can send them. Thread-safe.
class PendingNotices {
 public:
  // Drops a repetition, and only counts those after the first few.
  void add(const SqlError& notice);
  std::vector<SqlError> take();

 private:
  std::mutex mutex_;
  std::vector<SqlError> notices_;
  size_t left_out_ = 0;
};

}  // namespace asofdb
