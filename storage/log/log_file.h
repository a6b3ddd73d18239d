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
// that a crash tore, and throws XX001 for any other damage. Changes no file, and holds
// one record at a time.
LogPosition read_log(const DataDirectory& directory, uint64_t first_file,
                     const std::function<void(std::string_view record)>& replay);

// For a log that `read_log` read up to `end`. Throws XX001 if it dropped a torn group and has no
// end mark to show that the group was never acknowledged.
void require_no_commit_dropped(const DataDirectory& directory, LogPosition end);

// Durably creates the empty file that follows `previous`, and returns its start.
LogPosition create_log_file(DataDirectory& directory, LogPosition previous,
                            uint64_t reserve_bytes = 0);

// How much of the log's reserve a record may use up on a full disk.
enum class ReserveUse : uint8_t { None, Half, All };

// Keeps a *reserve* of zeros written after the end of the log, for the commits that free space.
// Not thread-safe.
class LogWriter {
 public:
  // Erases whatever follows `end`, and makes what precedes it durable.
  LogWriter(DataDirectory& directory, LogPosition end, uint64_t reserve_bytes = 0);

  // Writes the records with one sync. If it throws, none of them will be recovered, unless the
  // directory has stopped writing: then any first few may be.
  void append(std::span<const std::string_view> records, ReserveUse use = ReserveUse::None);
  // Unless this one is still empty. If it `lends_reserve`, that space is free for the caller until
  // `restore_reserve`.
  void start_next_file(bool lends_reserve = false);
  // As far as the disk allows. Returns whether there is as much room again beyond it.
  bool restore_reserve();

  LogPosition end() const { return end_; }

 private:
  void discard_after_end();
  void truncate(uint64_t size);
  // Makes the file reach `end`. The caller writes what lies before `begin`.
  void extend(uint64_t begin, uint64_t end);
  bool try_to_extend(uint64_t end);

  DataDirectory& directory_;
  LogPosition end_;
  uint64_t reserve_bytes_;
  std::unique_ptr<File> file_;
  uint64_t file_size_ = 0;
  EndMarkWriter end_mark_{directory_};
};

}  // namespace asofdb
