#pragma once

#include <cerrno>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "common/async/cancellation.h"
#include "common/error.h"

// Blocking reads of users' files, by paths that FileAccess has resolved.
namespace asofdb {

class Decompressor;

// As: could not <action>: <the system's words>.
SqlError file_error(std::string_view action, int code = errno);

// Tells a file from another that takes its place, and from itself once it has been written to.
struct FileVersion {
  uint64_t device = 0;
  uint64_t inode = 0;
  uint64_t size = 0;
  int64_t modified_seconds = 0;
  int64_t modified_nanos = 0;
  // Of the first and last few kilobytes, which tell a log that has grown from a longer rewrite.
  uint64_t ends_hash = 0;
};

// One version of an open file. Bytes appended since are left unread, and any other change makes
// reads throw 58030. Thread-safe, unless it is a pipe.
class InputFile {
 public:
  // A pipe will do only for a file that is read once, from start to end.
  enum class Kind : uint8_t { Regular, RegularOrPipe };

  // Without a version, it takes the file as it is now.
  InputFile(std::string path, Kind kind, const FileVersion* version = nullptr);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  const std::string& path() const { return path_; }
  const FileVersion& version() const { return version_; }
  uint64_t size() const { return version_.size; }

  // Fills `out` unless the file ends, and returns how many bytes it read.
  size_t read(uint64_t offset, std::span<char> out) const;
  // Throws if the file ends first.
  void read_at(uint64_t offset, std::span<char> out) const;
  // Waits for the system to cache these bytes, so that reading them need not.
  void prefetch(uint64_t offset, uint64_t size) const;
  bool has_grown() const;

 private:
  size_t read_unchecked(uint64_t offset, std::span<char> out) const;
  uint64_t hash_ends() const;
  void check_version() const;

  std::string path_;
  int descriptor_;
  bool is_regular_;
  FileVersion version_;
};

// A file as it was when a statement first saw it. However often the statement opens it, it gets
// those contents or an error, never a mixture. Copies are cheap. Thread-safe.
class DataFile {
 public:
  // Holds no descriptor, so it cannot be opened once it has been replaced.
  explicit DataFile(std::string path);
  // This one can.
  static DataFile kept_open(std::string path, InputFile::Kind kind = InputFile::Kind::Regular);

  const std::string& path() const { return path_; }
  uint64_t size() const { return version_.size; }
  bool is_pipe() const { return kind_ == InputFile::Kind::RegularOrPipe; }
  std::shared_ptr<const InputFile> open() const;

 private:
  DataFile(std::string path, InputFile::Kind kind) : path_(std::move(path)), kind_(kind) {}

  std::string path_;
  FileVersion version_;
  InputFile::Kind kind_;
  std::shared_ptr<const InputFile> kept_;
};

// A file's bytes in order, decompressed if they start as a compressed file does. Not thread-safe.
class FileContents {
 public:
  // `next` heeds the cancellation, if there is one.
  explicit FileContents(const DataFile& file, const Cancellation* cancellation = nullptr);
  ~FileContents();

  // Valid until the next call, and empty at the end.
  std::string_view next();
  // How much of the file has been returned, from 0 to 1.
  double progress() const;

 private:
  std::string_view next_stored();
  void check_what_was_read();

  std::shared_ptr<const InputFile> file_;
  const Cancellation* cancellation_;
  std::string buffer_;
  uint64_t stored_bytes_read_ = 0;
  uint64_t stored_hash_ = 0;
  std::unique_ptr<Decompressor> decompressor_;
};

}  // namespace asofdb
