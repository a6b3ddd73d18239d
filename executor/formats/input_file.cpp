#include "executor/formats/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "common/hash.h"
#include "executor/formats/compression/decompressor.h"

namespace asofdb {
namespace {

constexpr size_t file_read_bytes = size_t{128} << 10;
constexpr size_t hashed_end_bytes = size_t{4} << 10;

SqlState state_of_errno(int code) {
  switch (code) {
    case ENOENT: return SqlState::UndefinedFile;
    case EPERM:
    case EACCES:
    case EROFS: return SqlState::InsufficientPrivilege;
    case ENOTDIR:
    case EISDIR: return SqlState::WrongObjectType;
    case ENOSPC:
    case EDQUOT: return SqlState::DiskFull;
    case EMFILE:
    case ENFILE: return SqlState::InsufficientResources;
    default: return SqlState::IoError;
  }
}

FileVersion version_of(int descriptor) {
  struct stat status{};
  fstat(descriptor, &status);
  return {status.st_dev, status.st_ino, static_cast<uint64_t>(status.st_size),
          status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

SqlError changed_while_read(const std::string& path) {
  return SqlError(SqlState::IoError, "file \"{}\" changed while it was being read", path)
      .with_hint("Run the statement again.");
}

}  // namespace

SqlError file_error(std::string_view action, int code) {
  return {state_of_errno(code), "could not {}: {}", action, std::generic_category().message(code)};
}

InputFile::InputFile(std::string path, Kind kind, const FileVersion* version)
    : path_(std::move(path)) {
  // Opening a pipe would otherwise wait for a writer, only for it to be refused.
  descriptor_ =
      open(path_.c_str(), O_RDONLY | O_CLOEXEC | (kind == Kind::Regular ? O_NONBLOCK : 0));
  if (descriptor_ < 0) throw file_error(fmt::format("open file \"{}\" for reading", path_));
  try {
    struct stat status{};
    fstat(descriptor_, &status);
    is_regular_ = S_ISREG(status.st_mode);
    if (S_ISDIR(status.st_mode) || (kind == Kind::Regular && !is_regular_)) {
      throw SqlError(SqlState::WrongObjectType, "\"{}\" is {}", path_,
                     S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
    }
    if (!is_regular_) return;
    version_ = version != nullptr ? *version : version_of(descriptor_);
    if (version == nullptr) version_.ends_hash = hash_ends();
    check_version();
  } catch (...) {
    close(descriptor_);
    throw;
  }
}

InputFile::~InputFile() {
  close(descriptor_);
}

size_t InputFile::read(uint64_t offset, std::span<char> out) const {
  // Pipes, and the files of /proc, have no size to go by.
  if (size() > 0)
    out = out.first(std::min<uint64_t>(out.size(), size() - std::min(offset, size())));
  const size_t done = read_unchecked(offset, out);
  if (is_regular_) check_version();
  return done;
}

size_t InputFile::read_unchecked(uint64_t offset, std::span<char> out) const {
  size_t done = 0;
  while (done < out.size()) {
    const std::span<char> rest = out.subspan(done);
    const ssize_t count = is_regular_ ? pread(descriptor_, rest.data(), rest.size(), offset + done)
                                      : ::read(descriptor_, rest.data(), rest.size());
    if (count == 0) break;
    if (count > 0) {
      done += count;
    } else if (errno != EINTR) {
      throw file_error(fmt::format("read file \"{}\"", path_));
    }
  }
  return done;
}

uint64_t InputFile::hash_ends() const {
  std::array<char, 2 * hashed_end_bytes> ends{};
  const size_t count = std::min<uint64_t>(size(), hashed_end_bytes);
  read_unchecked(0, std::span(ends).first(count));
  read_unchecked(size() - count, std::span(ends).last(count));
  return hash_bytes({ends.data(), ends.size()});
}

void InputFile::check_version() const {
  const FileVersion now = version_of(descriptor_);
  const bool is_untouched = now.size == size() &&
                            now.modified_seconds == version_.modified_seconds &&
                            now.modified_nanos == version_.modified_nanos;
  if (now.device == version_.device && now.inode == version_.inode &&
      (is_untouched || (now.size > size() && hash_ends() == version_.ends_hash))) {
    return;
  }
  throw changed_while_read(path_);
}

bool InputFile::has_grown() const {
  return is_regular_ && version_of(descriptor_).size > size();
}

void InputFile::read_at(uint64_t offset, std::span<char> out) const {
  if (read(offset, out) < out.size()) {
    throw SqlError(SqlState::IoError, "file \"{}\" ends too soon", path_);
  }
}

void InputFile::prefetch(uint64_t offset, uint64_t size) const {
  // Linux cuts each request down to the device's read-ahead.
  for (uint64_t done = 0; done < size; done += file_read_bytes) {
    readahead(descriptor_, static_cast<off_t>(offset + done),
              std::min(size - done, file_read_bytes));
  }
  char last = 0;
  if (size > 0) read_unchecked(offset + size - 1, {&last, 1});
}

DataFile::DataFile(std::string path) : DataFile(std::move(path), InputFile::Kind::Regular) {
  // One that cannot be read fails when it is opened, which a filter on its path may prevent.
  if (access(path_.c_str(), R_OK) == 0) version_ = InputFile(path_, kind_).version();
}

DataFile DataFile::kept_open(std::string path, InputFile::Kind kind) {
  std::error_code error;
  // Opening a pipe waits for its writer, so that is left to the reader.
  if (kind == InputFile::Kind::RegularOrPipe && std::filesystem::is_other(path, error)) {
    return {std::move(path), kind};
  }
  DataFile file(std::move(path), InputFile::Kind::Regular);
  file.kept_ = std::make_shared<InputFile>(file.path_, file.kind_);
  file.version_ = file.kept_->version();
  return file;
}

std::shared_ptr<const InputFile> DataFile::open() const {
  return kept_ ? kept_ : std::make_shared<InputFile>(path_, kind_, is_pipe() ? nullptr : &version_);
}

FileContents::FileContents(const DataFile& file, const Cancellation* cancellation)
    : file_(file.open()), cancellation_(cancellation), buffer_(file_read_bytes, '\0') {}

FileContents::~FileContents() = default;

std::string_view FileContents::next_stored() {
  if (cancellation_ != nullptr) cancellation_->check();
  const std::string_view bytes(buffer_.data(), file_->read(stored_bytes_read_, buffer_));
  stored_bytes_read_ += bytes.size();
  if (!bytes.empty()) {
    stored_hash_ = hash_combine(stored_hash_, hash_bytes(bytes));
  } else if (file_->size() > 0 && file_->has_grown()) {
    check_what_was_read();
  }
  return bytes;
}

// A file that has grown and kept its ends may still have been rewritten in between.
void FileContents::check_what_was_read() {
  uint64_t hash = 0;
  for (uint64_t offset = 0; offset < stored_bytes_read_; offset += buffer_.size()) {
    if (cancellation_ != nullptr) cancellation_->check();
    hash = hash_combine(hash, hash_bytes({buffer_.data(), file_->read(offset, buffer_)}));
  }
  if (hash != stored_hash_) throw changed_while_read(file_->path());
}

std::string_view FileContents::next() {
  if (!decompressor_) {
    const bool is_start = stored_bytes_read_ == 0;
    const std::string_view bytes = next_stored();
    const FileCodec* codec = is_start ? codec_of_contents(bytes) : nullptr;
    if (codec == nullptr) return bytes;
    decompressor_ = std::make_unique<Decompressor>(*codec, file_->path(), bytes,
                                                   [this] { return next_stored(); });
  }
  if (cancellation_ != nullptr) cancellation_->check();
  return decompressor_->next();
}

double FileContents::progress() const {
  const uint64_t used = decompressor_ ? decompressor_->stored_bytes_used() : stored_bytes_read_;
  return used >= file_->size() ? 1 : static_cast<double>(used) / static_cast<double>(file_->size());
}

}  // namespace asofdb
