#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Storage's one way to the operating system. Every call may block, and fails with a SqlError that
// names the file: 53100 for a full disk, 58P01 for a missing file and otherwise 58030.
namespace asofdb {

// An open file, for one thread at a time.
class File {
 public:
  virtual ~File() = default;

  virtual uint64_t size() = 0;
  // Returns fewer bytes only at the end of the file.
  virtual size_t read(uint64_t offset, std::span<std::byte> target) = 0;
  // A hint, so that the disk can work while the caller does.
  virtual void expect_read(uint64_t /*offset*/, uint64_t /*size*/) {}
  // Any part of a write that fails may have been made.
  virtual void write(uint64_t offset, std::string_view bytes) = 0;
  virtual void truncate(uint64_t size) = 0;
  // Makes the contents and size durable, but not the name.
  virtual void sync() = 0;
};

// Released on destruction, or when the process ends.
class FileLock {
 public:
  virtual ~FileLock() = default;
};

enum class OpenMode : uint8_t { Read, Update, Replace };

// Thread-safe. Creating, renaming and removing are durable once the directory has been synced.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  virtual std::unique_ptr<File> open(const std::string& path, OpenMode mode) = 0;
  virtual bool exists(const std::string& path) = 0;
  // The names in a directory, in no order.
  virtual std::vector<std::string> list(const std::string& directory) = 0;
  // Its parent must exist. Does nothing if it exists itself.
  virtual void create_directory(const std::string& path) = 0;
  // Replaces `to` in one step.
  virtual void rename(const std::string& from, const std::string& to) = 0;
  // Does nothing if there is no such file.
  virtual void remove(const std::string& path) = 0;
  virtual void sync_directory(const std::string& path) = 0;
  // Throws F0001 if someone else holds the directory.
  virtual std::unique_ptr<FileLock> lock(const std::string& directory) = 0;
};

std::shared_ptr<FileSystem> os_file_system();
// Starts with an empty directory "/", and takes absolute paths.
std::shared_ptr<FileSystem> make_memory_file_system();

std::string parent_directory(const std::string& path);
// Creates whichever directories of the path are missing, durably.
void create_directories(FileSystem& files, const std::string& path);
std::string read_whole_file(FileSystem& files, const std::string& path);

}  // namespace asofdb
