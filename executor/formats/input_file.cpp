#include "executor/formats/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

namespace asofdb {
namespace {

constexpr size_t file_read_bytes = size_t{128} << 10;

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

FileVersion version_of(const struct stat& status) {
  return {status.st_dev, status.st_ino, static_cast<uint64_t>(status.st_size),
          status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

SqlError could_not_open(const std::string& path) {
  const int code = errno;
  return file_error(fmt::format("open file \"{}\" for reading", path), code);
}

SqlError changed_while_read(const std::string& path) {
  return SqlError(SqlState::IoError, "file \"{}\" changed while it was being read", path)
      .with_hint("Run the statement again.");
}

}  // namespace

SqlError file_error(std::string_view action, int code) {
  return {state_of_errno(code), "could not {}: {}", action, std::generic_category().message(code)};
}

InputFile::InputFile(std::string path, Kind kind) : path_(std::move(path)) {
  // Opening a pipe would otherwise wait for a writer, only for it to be refused.
  descriptor_ =
      open(path_.c_str(), O_RDONLY | O_CLOEXEC | (kind == Kind::Regular ? O_NONBLOCK : 0));
  if (descriptor_ < 0) throw could_not_open(path_);
  struct stat status{};
  fstat(descriptor_, &status);
  is_regular_ = S_ISREG(status.st_mode);
  version_ = version_of(status);
  if (S_ISDIR(status.st_mode) || (kind == Kind::Regular && !is_regular_)) {
    close(descriptor_);
    throw SqlError(SqlState::WrongObjectType, "\"{}\" is {}", path_,
                   S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
  }
}

InputFile::~InputFile() {
  close(descriptor_);
}

size_t InputFile::read(uint64_t offset, std::span<char> out) const {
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
  struct stat status{};
  if (is_regular_ && (fstat(descriptor_, &status) != 0 || version_of(status) != version_)) {
    throw changed_while_read(path_);
  }
  return done;
}

void InputFile::read_at(uint64_t offset, std::span<char> out) const {
  if (read(offset, out) < out.size()) {
    throw SqlError(SqlState::IoError, "file \"{}\" ends too soon", path_);
  }
}

DataFile::DataFile(std::string path) : path_(std::move(path)) {
  struct stat status{};
  if (stat(path_.c_str(), &status) != 0) throw could_not_open(path_);
  version_ = version_of(status);
}

DataFile DataFile::kept_open(std::string path, InputFile::Kind kind) {
  DataFile file(std::move(path));
  std::error_code error;
  if (kind == InputFile::Kind::RegularOrPipe &&
      !std::filesystem::is_regular_file(file.path_, error)) {
    file.kind_ = kind;  // opening a pipe waits for its writer, so that is left to the reader
    return file;
  }
  file.kept_ = std::make_shared<InputFile>(file.path_, InputFile::Kind::Regular);
  file.version_ = file.kept_->version();
  return file;
}

std::shared_ptr<const InputFile> DataFile::open() const {
  if (kept_) return kept_;
  auto file = std::make_shared<const InputFile>(path_, kind_);
  if (kind_ == InputFile::Kind::Regular && file->version() != version_) {
    throw changed_while_read(path_);
  }
  return file;
}

class FileContents::Inflater {
 public:
  explicit Inflater(std::string_view start) : out_(file_read_bytes, '\0') {
    constexpr int gzip_window_bits = MAX_WBITS + 16;
    if (inflateInit2(&stream_, gzip_window_bits) != Z_OK) throw std::bad_alloc();
    feed(start);
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  std::string_view next(FileContents& contents) {
    stream_.next_out = reinterpret_cast<Bytef*>(out_.data());
    stream_.avail_out = out_.size();
    while (stream_.avail_out == out_.size()) {
      if (stream_.avail_in == 0) feed(contents.next_stored());
      if (status_ == Z_STREAM_END) {
        if (stream_.avail_in == 0) break;
        inflateReset(&stream_);  // gzip files may be joined end to end
      }
      status_ = inflate(&stream_, Z_NO_FLUSH);
      if (status_ != Z_OK && status_ != Z_STREAM_END) {
        throw SqlError(SqlState::BadCopyFileFormat, "could not decompress file \"{}\": {}",
                       contents.file_->path(), stream_.msg ? stream_.msg : "it ends too soon");
      }
    }
    return {out_.data(), out_.size() - stream_.avail_out};
  }

  size_t unread_bytes() const { return stream_.avail_in; }

 private:
  void feed(std::string_view bytes) {
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
    stream_.avail_in = bytes.size();
  }

  z_stream stream_{};
  int status_ = Z_OK;
  std::string out_;
};

FileContents::FileContents(const DataFile& file, const Cancellation* cancellation)
    : file_(file.open()), cancellation_(cancellation), buffer_(file_read_bytes, '\0') {}

FileContents::~FileContents() = default;

std::string_view FileContents::next_stored() {
  const size_t size = file_->read(stored_bytes_read_, buffer_);
  stored_bytes_read_ += size;
  return {buffer_.data(), size};
}

std::string_view FileContents::next() {
  if (cancellation_ != nullptr) cancellation_->check();
  if (inflater_) return inflater_->next(*this);
  const bool is_start = stored_bytes_read_ == 0;
  const std::string_view bytes = next_stored();
  if (!is_start || !bytes.starts_with("\x1f\x8b")) return bytes;
  inflater_ = std::make_unique<Inflater>(bytes);
  return inflater_->next(*this);
}

double FileContents::progress() const {
  const uint64_t used = stored_bytes_read_ - (inflater_ ? inflater_->unread_bytes() : 0);
  return used >= file_->size() ? 1 : static_cast<double>(used) / static_cast<double>(file_->size());
}

}  // namespace asofdb
