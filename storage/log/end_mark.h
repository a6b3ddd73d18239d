#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>

#include "storage/file/data_directory.h"

// A log that was cut short, or has lost its last file, looks like one that ended there. So a
// small file outside it says how far it has been synced. That file is never synced itself: after
// power loss it may be behind or unreadable, but it is never ahead.
namespace asofdb {

// Where the next record goes.
struct LogPosition {
  uint64_t file = 0;
  uint64_t offset = 0;

  friend auto operator<=>(const LogPosition&, const LogPosition&) = default;
};

// Nothing if the file is missing or unreadable.
std::optional<LogPosition> read_end_mark(const DataDirectory& directory);

// Not thread-safe.
class EndMarkWriter {
 public:
  explicit EndMarkWriter(DataDirectory& directory) : directory_(directory) {}

  // All before `end` must be durable. A failure is only logged, since no commit depends on this.
  void write(LogPosition end);

 private:
  DataDirectory& directory_;
  std::unique_ptr<File> file_;
  bool has_warned_ = false;
};

}  // namespace asofdb
