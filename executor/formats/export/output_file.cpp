#include "executor/formats/export/output_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <optional>

#include "executor/formats/export/replacement.h"
#include "executor/formats/input_file.h"

namespace asofdb {
namespace {

class OutputFile final : public ByteOutput {
 public:
  OutputFile(std::string path, Scheduler& scheduler, Durability durability)
      : path_(std::move(path)), scheduler_(scheduler), durability_(durability) {}
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  ~OutputFile() override {
    if (descriptor_ >= 0) ::close(descriptor_);
    if (place_ == Place::Hidden) unlink(replacement_->hidden().c_str());
  }

  Task<void> write(std::string_view bytes) override {
    return run_blocking(scheduler_, [this, bytes] { write_all(bytes); });
  }

  Task<void> close() override {
    return run_blocking(scheduler_, [this] {
      write_all({});
      if (place_ != Place::Target) put_in_place();
    });
  }

 private:
  enum class Place : uint8_t { Target, Unnamed, Hidden };

  SqlError write_error() const { return replacement_->error("write to file"); }

  void open_file() {
    const Replacement& replacement = replacement_.emplace(path_);
    const std::optional<struct stat>& old = replacement.old();
    if (replacement.names_a_descriptor() || (old && !S_ISREG(old->st_mode))) {
      descriptor_ = open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    } else if (!old || access(path_.c_str(), W_OK) == 0) {
      open_beside_target(old ? 0600 : 0666);
    }
    if (descriptor_ < 0) throw file_error(fmt::format("open file \"{}\" for writing", path_));
    if (place_ != Place::Target) replacement.pass_on_permissions(descriptor_);
  }

  // A file with no name vanishes with a process that is killed. NFS, for one, has no such files.
  void open_beside_target(mode_t mode) {
    descriptor_ = open(replacement_->folder().c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
    place_ = Place::Unnamed;
    if (descriptor_ >= 0 || errno != EOPNOTSUPP) return;
    descriptor_ =
        open(replacement_->hidden().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor_ >= 0) place_ = Place::Hidden;
  }

  void write_all(std::string_view bytes) {
    if (descriptor_ < 0) open_file();
    while (!bytes.empty()) {
      const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
      if (count >= 0) {
        bytes.remove_prefix(count);
      } else if (errno != EINTR) {
        throw write_error();
      }
    }
  }

  void put_in_place() {
    const bool syncs = durability_ == Durability::SyncOnClose;
    const char* hidden = replacement_->hidden().c_str();
    if (syncs && fsync(descriptor_) != 0) throw write_error();
    if (place_ == Place::Unnamed) {
      const std::string unnamed = fmt::format("/proc/self/fd/{}", descriptor_);
      if (linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, hidden, AT_SYMLINK_FOLLOW) != 0) {
        throw write_error();
      }
      place_ = Place::Hidden;
    }
    if (rename(hidden, replacement_->target().c_str()) != 0) throw write_error();
    place_ = Place::Target;
    if (syncs) replacement_->sync_folder();
  }

  std::string path_;
  Scheduler& scheduler_;
  Durability durability_;
  std::optional<Replacement> replacement_;
  int descriptor_ = -1;
  Place place_ = Place::Target;
};

}  // namespace

std::unique_ptr<ByteOutput> create_file(std::string path, Scheduler& scheduler,
                                        Durability durability) {
  return std::make_unique<OutputFile>(std::move(path), scheduler, durability);
}

}  // namespace asofdb
