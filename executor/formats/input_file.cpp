#include "executor/formats/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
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

// Calls `read_some(done)` until `size` bytes are read or it returns 0.
template <typename ReadSome>
size_t read_fully(const std::string& path, size_t size, ReadSome read_some) {
  size_t done = 0;
  while (done < size) {
    const ssize_t count = read_some(done);
    if (count == 0) break;
    if (count > 0) {
      done += count;
    } else if (errno != EINTR) {
      throw file_error(fmt::format("read file \"{}\"", path));
    }
  }
  return done;
}

}  // namespace

SqlError file_error(std::string_view action) {
  const int code = errno;
  return {state_of_errno(code), "could not {}: {}", action, std::generic_category().message(code)};
}

InputFile::InputFile(std::string path, Kind kind) : path_(std::move(path)) {
  // Opening a pipe would otherwise wait for a writer, only for it to be refused.
  descriptor_ =
      open(path_.c_str(), O_RDONLY | O_CLOEXEC | (kind == Kind::Regular ? O_NONBLOCK : 0));
  if (descriptor_ < 0) throw file_error(fmt::format("open file \"{}\" for reading", path_));
  struct stat status{};
  fstat(descriptor_, &status);
  size_ = status.st_size;
  if (S_ISDIR(status.st_mode) || (kind == Kind::Regular && !S_ISREG(status.st_mode))) {
    close(descriptor_);
    throw SqlError(SqlState::WrongObjectType, "\"{}\" is {}", path_,
                   S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
  }
}

InputFile::~InputFile() {
  close(descriptor_);
}

size_t InputFile::read(std::span<char> out) {
  return read_fully(path_, out.size(), [&](size_t done) {
    return ::read(descriptor_, out.data() + done, out.size() - done);
  });
}

void InputFile::read_at(uint64_t offset, std::span<char> out) const {
  const size_t size = read_fully(path_, out.size(), [&](size_t done) {
    return pread(descriptor_, out.data() + done, out.size() - done, offset + done);
  });
  if (size < out.size()) throw SqlError(SqlState::IoError, "file \"{}\" ends too soon", path_);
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
                       contents.file_.path(), stream_.msg ? stream_.msg : "it ends too soon");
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

FileContents::FileContents(std::string path, InputFile::Kind kind, const Cancellation* cancellation)
    : file_(std::move(path), kind), cancellation_(cancellation), buffer_(file_read_bytes, '\0') {}

FileContents::~FileContents() = default;

std::string_view FileContents::next_stored() {
  const size_t size = file_.read(buffer_);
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
  return used >= file_.size() ? 1 : static_cast<double>(used) / static_cast<double>(file_.size());
}

}  // namespace asofdb
