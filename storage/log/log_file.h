#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "storage/file/data_directory.h"
#include "storage/log/end_mark.h"

// The log: numbered files of checksummed records, whose contents are the caller's.
namespace asofdb {

constexpr size_t max_log_record_bytes = (size_t{1} << 31) - 1;
constexpr size_t log_header_bytes = envelope_bytes + 2 * sizeof(uint64_t);

// Calls `replay` with each record of the files from `first_file` on. Stops quietly at a group
// that a crash tore, and throws XX001 for any other damage. Changes no file.
LogPosition read_log(const DataDirectory& directory, uint64_t first_file,
                     const std::function<void(std::string_view record)>& replay);

// For a log that `read_log` read up to `end`. Throws XX001 if it dropped a torn group and has no
// end mark to show that the group was never acknowledged.
void require_no_commit_dropped(const DataDirectory& directory, LogPosition end);

// Durably creates the empty file that follows `previous`, and returns its start.
LogPosition create_log_file(DataDirectory& directory, LogPosition previous);

// Not thread-safe.
class LogWriter {
 public:
  // Drops whatever follows `end`, and makes what precedes it durable.
  LogWriter(DataDirectory& directory, LogPosition end);

  // Writes the records with one sync. If it throws, none of them will be recovered, unless the
  // directory has stopped writing: then any first few may be.
  void append(std::span<const std::string_view> records);
  void start_next_file();

  LogPosition end() const { return end_; }

 private:
  void discard_after_end();
  void reserve_after(uint64_t offset);

  DataDirectory& directory_;
  LogPosition end_;
  std::unique_ptr<File> file_;
  uint64_t file_size_ = 0;
  EndMarkWriter end_mark_{directory_};
};

}  // namespace asofdb
