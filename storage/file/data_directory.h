#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "storage/file/file_format.h"
#include "storage/file/file_system.h"

namespace asofdb {

// Names the files of a data directory and syncs them. Thread-safe.
//
// After a failed sync nobody can tell what the disk holds, and a second one may succeed without
// having written anything. So the first failure stops all writing until a restart recovers.
class DataDirectory {
 public:
  DataDirectory(std::shared_ptr<FileSystem> files, std::string path)
      : files_(std::move(files)), path_(std::move(path)) {}

  FileSystem& files() const { return *files_; }
  const std::string& path() const { return path_; }
  std::string manifest_path() const { return path_ + "/manifest"; }
  std::string end_mark_path() const { return path_ + "/log.end"; }
  std::string folder_of(FileKind kind) const;
  // Of a log file or a part.
  std::string path_of(FileKind kind, uint64_t number) const;
  // Ascending.
  std::vector<uint64_t> numbers_of(FileKind kind) const;

  // Makes whichever folders are missing, and makes all that they hold by name durable.
  void create_folders();
  void sync(File& file);
  void sync_folder(FileKind kind);
  // Writes and syncs a file for `publish` to give the name `path`.
  void prepare(const std::string& path, const std::function<void(File&)>& write);
  // Atomically and durably.
  void publish(const std::string& path);

  // Returns whether the failure is for lack of disk space. If so, `is_full` holds until
  // `note_room`.
  bool note_failure(const std::exception_ptr& failure);
  void note_room() { failures_for_room_ = 0; }
  // How many such failures there have been since the last `note_room`.
  uint64_t failures_for_room() const { return failures_for_room_; }
  bool is_full() const { return failures_for_room_ > 0; }

  void stop_writes(const SqlError& cause);
  bool is_stopped() const { return is_stopped_; }
  // Throws 58030 once writing has stopped.
  void require_writable() const;

 private:
  template <typename Call>
  void stop_on_failure(Call call);

  std::shared_ptr<FileSystem> files_;
  std::string path_;
  std::atomic<bool> is_stopped_ = false;
  std::atomic<uint64_t> failures_for_room_ = 0;
  mutable std::mutex mutex_;
  std::string stop_cause_;
};

}  // namespace asofdb
