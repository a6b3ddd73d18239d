#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "common/async/cancellation.h"
#include "common/error.h"

// Blocking reads of users' files, by paths that FileAccess has resolved.
namespace asofdb {

// From errno, as: could not <action>: <the system's words>.
SqlError file_error(std::string_view action);

class InputFile {
 public:
  // A pipe will do only for a file that is read once, from start to end.
  enum class Kind : uint8_t { Regular, RegularOrPipe };

  explicit InputFile(std::string path, Kind kind = Kind::Regular);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  const std::string& path() const { return path_; }
  uint64_t size() const { return size_; }

  // Fills `out` unless the file ends, and returns how many bytes it read.
  size_t read(std::span<char> out);
  // Thread-safe. Throws if the file ends first.
  void read_at(uint64_t offset, std::span<char> out) const;

 private:
  std::string path_;
  int descriptor_;
  uint64_t size_ = 0;
};

// A file's bytes in order, decompressed if it starts as gzip does. Not thread-safe.
class FileContents {
 public:
  // `next` heeds the cancellation, if there is one.
  FileContents(std::string path, InputFile::Kind kind, const Cancellation* cancellation = nullptr);
  ~FileContents();

  // Valid until the next call, and empty at the end.
  std::string_view next();
  // How much of the file has been returned, from 0 to 1.
  double progress() const;

 private:
  class Inflater;

  std::string_view next_stored();

  InputFile file_;
  const Cancellation* cancellation_;
  std::string buffer_;
  uint64_t stored_bytes_read_ = 0;
  std::unique_ptr<Inflater> inflater_;
};

}  // namespace asofdb
