#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "common/error.h"
#include "storage/file/file_system.h"

namespace asofdb {
namespace {

[[noreturn]] void throw_os_error(std::string_view action, const std::string& path) {
  const int code = errno;
  const std::string message =
      fmt::format("could not {} \"{}\": {}", action, path, std::generic_category().message(code));
  if (code == ENOSPC || code == EDQUOT || code == EFBIG) {
    throw SqlError(SqlState::DiskFull, message).with_hint("Check free disk space.");
  }
  throw SqlError(code == ENOENT ? SqlState::UndefinedFile : SqlState::IoError, message);
}

template <typename Call>
auto retry_interrupted(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

class OsFile final : public File, public FileLock {
 public:
  OsFile(std::string path, int flags) : path_(std::move(path)) {
    descriptor_ = retry_interrupted([&] { return ::open(path_.c_str(), flags | O_CLOEXEC, 0600); });
    if (descriptor_ < 0) throw_os_error("open", path_);
  }
  OsFile(const OsFile&) = delete;
  OsFile& operator=(const OsFile&) = delete;
  ~OsFile() override { ::close(descriptor_); }

  uint64_t size() override {
    struct stat status{};
    if (::fstat(descriptor_, &status) != 0) throw_os_error("examine", path_);
    return status.st_size;
  }

  size_t read(uint64_t offset, std::span<std::byte> target) override {
    size_t done = 0;
    while (done < target.size()) {
      const ssize_t count = retry_interrupted([&] {
        return ::pread(descriptor_, target.data() + done, target.size() - done, offset + done);
      });
      if (count < 0) throw_os_error("read", path_);
      if (count == 0) break;
      done += count;
    }
    return done;
  }

  void expect_read(uint64_t offset, uint64_t size) override {
    ::posix_fadvise(descriptor_, offset, size, POSIX_FADV_WILLNEED);
  }

  void write(uint64_t offset, std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = retry_interrupted(
          [&] { return ::pwrite(descriptor_, bytes.data(), bytes.size(), offset); });
      if (count == 0) errno = ENOSPC;
      if (count <= 0) throw_os_error("write to", path_);
      bytes.remove_prefix(count);
      offset += count;
    }
  }

  void truncate(uint64_t size) override {
    if (retry_interrupted([&] { return ::ftruncate(descriptor_, size); }) != 0) {
      throw_os_error("truncate", path_);
    }
  }

  void sync() override {
    if (retry_interrupted([&] { return ::fdatasync(descriptor_); }) != 0) {
      throw_os_error("sync", path_);
    }
  }

  int descriptor() const { return descriptor_; }

 private:
  std::string path_;
  int descriptor_;
};

class OsFileSystem final : public FileSystem {
 public:
  std::unique_ptr<File> open(const std::string& path, OpenMode mode) override {
    if (mode == OpenMode::Read) return std::make_unique<OsFile>(path, O_RDONLY);
    return std::make_unique<OsFile>(path,
                                    mode == OpenMode::Update ? O_RDWR : O_RDWR | O_CREAT | O_TRUNC);
  }

  bool exists(const std::string& path) override {
    struct stat status{};
    if (::stat(path.c_str(), &status) == 0) return true;
    if (errno != ENOENT) throw_os_error("examine", path);
    return false;
  }

  std::vector<std::string> list(const std::string& directory) override {
    const std::unique_ptr<DIR, int (*)(DIR*)> stream(::opendir(directory.c_str()), ::closedir);
    if (!stream) throw_os_error("list", directory);
    std::vector<std::string> names;
    while (true) {
      errno = 0;
      const dirent* entry = ::readdir(stream.get());
      if (!entry && errno != 0) throw_os_error("list", directory);
      if (!entry) return names;
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") names.emplace_back(name);
    }
  }

  void create_directory(const std::string& path) override {
    if (::mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) throw_os_error("create", path);
  }

  void rename(const std::string& from, const std::string& to) override {
    if (std::rename(from.c_str(), to.c_str()) != 0) throw_os_error("rename", from);
  }

  void remove(const std::string& path) override {
    if (::unlink(path.c_str()) != 0 && errno != ENOENT) throw_os_error("remove", path);
  }

  void sync_directory(const std::string& path) override {
    const OsFile directory(path, O_RDONLY | O_DIRECTORY);
    if (retry_interrupted([&] { return ::fsync(directory.descriptor()); }) != 0) {
      throw_os_error("sync", path);
    }
  }

  // The lock is on the directory itself, so there is no lock file to go stale or be deleted.
  std::unique_ptr<FileLock> lock(const std::string& directory) override {
    auto handle = std::make_unique<OsFile>(directory, O_RDONLY | O_DIRECTORY);
    if (::flock(handle->descriptor(), LOCK_EX | LOCK_NB) == 0) return handle;
    if (errno != EWOULDBLOCK) throw_os_error("lock", directory);
    throw SqlError(SqlState::LockFileExists, "data directory \"{}\" is in use by another process",
                   directory)
        .with_hint("Stop that process, or connect to it as a client.");
  }
};

}  // namespace

std::shared_ptr<FileSystem> os_file_system() {
  return std::make_shared<OsFileSystem>();
}

}  // namespace asofdb
