#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "storage/file/file_system.h"

namespace asofdb {

enum class Fault : uint8_t {
  None,
  Error,  // one call fails, a write with a full disk after part of its bytes
  Crash,  // that call and every later one fail, as if the process had died in it
};

// A disk in memory that fails on request, and knows what has not been synced.
class FaultyFileSystem final : public FileSystem {
 public:
  explicit FaultyFileSystem(uint64_t seed) : random_(seed) {}

  // Counts from zero the calls, from now on, that change or sync something.
  void fail_at(uint64_t call, Fault fault);
  uint64_t calls() const { return calls_; }
  // From now on the files together may grow by only this much. Nothing lifts the limit.
  void leave_room(std::optional<uint64_t> bytes);
  uint64_t used_bytes();
  // Keeps any part of what was not synced, down to pieces of one write. No file may be open.
  void lose_power();

  std::unique_ptr<File> open(const std::string& path, OpenMode mode) override;
  bool exists(const std::string& path) override { return visible_->exists(path); }
  std::vector<std::string> list(const std::string& path) override { return visible_->list(path); }
  void create_directory(const std::string& path) override;
  void rename(const std::string& from, const std::string& to) override;
  void remove(const std::string& path) override;
  void sync_directory(const std::string& path) override;
  std::unique_ptr<FileLock> lock(const std::string& path) override { return visible_->lock(path); }

 private:
  class Handle;
  struct Write {
    uint64_t offset;
    std::string bytes;
    bool truncates = false;
  };
  struct Inode {
    bool is_directory = false;
    std::string durable;
    std::vector<Write> unsynced;
  };
  using Names = std::map<std::string, std::shared_ptr<Inode>>;
  // Takes effect whole or not at all. A null inode removes the name.
  using NameChange = Names;

  bool should_fail();
  uint64_t total_size() const;
  void step(const std::string& path);
  void change_names(const NameChange& change);
  bool coin() { return random_() % 2 == 0; }
  void keep_some_writes(Inode& inode);

  std::mutex mutex_;
  std::mt19937_64 random_;
  std::shared_ptr<FileSystem> visible_ = make_memory_file_system();
  Names names_;
  Names durable_names_;
  std::map<std::string, std::vector<NameChange>> unsynced_names_;  // by directory
  uint64_t calls_ = 0;
  uint64_t failing_call_ = 0;
  Fault fault_ = Fault::None;
  std::optional<uint64_t> capacity_;
};

}  // namespace asofdb
