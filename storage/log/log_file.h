#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "storage/file/data_directory.h"

// The log: numbered segment files of checksummed records, whose contents are the caller's.
namespace asofdb {

constexpr size_t max_log_record_bytes = (size_t{1} << 31) - 1;
constexpr size_t log_header_bytes = envelope_bytes + 2 * sizeof(uint64_t);

// Where the next record goes.
struct LogPosition {
  uint64_t segment = 0;
  uint64_t offset = 0;
};

// Calls `replay` with each record of the segments from `first_segment` on. Stops quietly at a group
// that a crash tore, and throws XX001 for any other damage. Changes no file.
LogPosition read_log(const DataDirectory& directory, uint64_t first_segment,
                     const std::function<void(std::string_view record)>& replay);

// Durably creates the empty segment that follows `previous`, and returns its start.
LogPosition create_log_segment(DataDirectory& directory, LogPosition previous);

// Not thread-safe.
class LogWriter {
 public:
  // Drops whatever follows `end`, and makes what precedes it durable.
  LogWriter(DataDirectory& directory, LogPosition end);

  // Writes the records with one sync. If it throws, none of them will be recovered, unless the
  // directory has stopped writing: then any first few may be.
  void append(std::span<const std::string_view> records);
  void start_next_segment();

  LogPosition end() const { return end_; }

 private:
  void discard_after_end();
  void reserve_after(uint64_t offset);

  DataDirectory& directory_;
  LogPosition end_;
  std::unique_ptr<File> file_;
  uint64_t file_size_ = 0;
};

}  // namespace asofdb
