#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>

#include "executor/formats/file_access.h"
#include "executor/formats/input_file.h"

namespace asofdb {
namespace {

class OutputFile final : public ByteOutput {
 public:
  OutputFile(std::string path, Scheduler& scheduler)
      : path_(std::move(path)), scheduler_(scheduler) {}
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  ~OutputFile() override {
    if (descriptor_ >= 0) ::close(descriptor_);
    if (!partial_path_.empty()) unlink(partial_path_.c_str());
  }

  Task<void> write(std::string_view bytes) override {
    return run_blocking(scheduler_, [this, bytes] { write_all(bytes); });
  }

  Task<void> close() override {
    return run_blocking(scheduler_, [this] {
      write_all({});
      if (partial_path_.empty()) return;
      if (fdatasync(descriptor_) != 0 || rename(partial_path_.c_str(), path_.c_str()) != 0) {
        throw write_error();
      }
      partial_path_.clear();
    });
  }

 private:
  SqlError write_error() const { return file_error(fmt::format("write to file \"{}\"", path_)); }

  // A device, pipe or link must not be replaced, so it is written directly.
  void open_target() {
    static std::atomic<uint64_t> files_made = 0;
    struct stat status{};
    const bool exists = lstat(path_.c_str(), &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) {
      descriptor_ = open(path_.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC);
    } else if (!exists || access(path_.c_str(), W_OK) == 0) {
      const std::string partial = fmt::format("{}.{}-{}.partial", path_, getpid(), ++files_made);
      descriptor_ = open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                         exists ? status.st_mode & 0777 : 0666);
      if (descriptor_ >= 0) partial_path_ = partial;
    }
    if (descriptor_ < 0) throw file_error(fmt::format("open file \"{}\" for writing", path_));
  }

  void write_all(std::string_view bytes) {
    if (descriptor_ < 0) open_target();
    while (!bytes.empty()) {
      const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
      if (count >= 0) {
        bytes.remove_prefix(count);
      } else if (errno != EINTR) {
        throw write_error();
      }
    }
  }

  std::string path_;
  Scheduler& scheduler_;
  std::string partial_path_;
  int descriptor_ = -1;
};

}  // namespace

std::unique_ptr<ByteOutput> create_file(const FileAccess& access, const std::string& path,
                                        Scheduler& scheduler) {
  return std::make_unique<OutputFile>(access.resolve(path), scheduler);
}

}  // namespace asofdb
