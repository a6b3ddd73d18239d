#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/error.h"

namespace asofdb {

// The first rows that ON_ERROR ignore has left out, for LOG_VERBOSITY verbose. Thread-safe.
class SkippedRows {
 public:
  // `file` is empty unless there are several.
  void add(const std::string& file, uint64_t line, std::string_view column, std::string_view value);
  // One for each row, in order.
  std::vector<SqlError> notices() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::pair<std::string, uint64_t>, std::string> messages_;
};

// The notice that ends a COPY which has left out some rows.
SqlError skipped_rows_notice(int64_t count);

}  // namespace asofdb
