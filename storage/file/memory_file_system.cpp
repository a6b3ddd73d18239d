#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <set>

#include "common/error.h"
#include "storage/file/file_system.h"

namespace asofdb {
namespace {

struct MemoryContents {
  std::mutex mutex;
  std::string bytes;
};

class MemoryFile final : public File {
 public:
  explicit MemoryFile(std::shared_ptr<MemoryContents> contents) : contents_(std::move(contents)) {}

  uint64_t size() override {
    const std::lock_guard lock(contents_->mutex);
    return contents_->bytes.size();
  }

  size_t read(uint64_t offset, std::span<std::byte> target) override {
    const std::lock_guard lock(contents_->mutex);
    if (offset >= contents_->bytes.size()) return 0;
    return contents_->bytes.copy(reinterpret_cast<char*>(target.data()), target.size(), offset);
  }

  void write(uint64_t offset, std::string_view bytes) override {
    const std::lock_guard lock(contents_->mutex);
    if (offset > contents_->bytes.size()) contents_->bytes.resize(offset);
    contents_->bytes.replace(offset, bytes.size(), bytes);
  }

  void truncate(uint64_t size) override {
    const std::lock_guard lock(contents_->mutex);
    contents_->bytes.resize(size);
  }

  void sync() override {}

 private:
  std::shared_ptr<MemoryContents> contents_;
};

struct MemoryLock final : FileLock {
  std::shared_ptr<int> token = std::make_shared<int>();
};

class MemoryFileSystem final : public FileSystem {
 public:
  std::unique_ptr<File> open(const std::string& path, OpenMode mode) override {
    const std::lock_guard lock(mutex_);
    if (mode == OpenMode::Replace) {
      require_directory(parent_directory(path));
      files_[path] = std::make_shared<MemoryContents>();
    }
    return std::make_unique<MemoryFile>(find(path));
  }

  bool exists(const std::string& path) override {
    const std::lock_guard lock(mutex_);
    return files_.contains(path) || directories_.contains(path);
  }

  std::vector<std::string> list(const std::string& directory) override {
    const std::lock_guard lock(mutex_);
    require_directory(directory);
    std::vector<std::string> names;
    const auto add = [&](const std::string& path) {
      if (path != directory && parent_directory(path) == directory) {
        names.push_back(path.substr(path.rfind('/') + 1));
      }
    };
    for (const auto& [path, contents] : files_) add(path);
    for (const std::string& path : directories_) add(path);
    return names;
  }

  void create_directory(const std::string& path) override {
    const std::lock_guard lock(mutex_);
    require_directory(parent_directory(path));
    directories_.insert(path);
  }

  void rename(const std::string& from, const std::string& to) override {
    const std::lock_guard lock(mutex_);
    auto contents = find(from);
    files_.erase(from);
    files_[to] = std::move(contents);
  }

  void remove(const std::string& path) override {
    const std::lock_guard lock(mutex_);
    files_.erase(path);
  }

  void sync_directory(const std::string&) override {}

  std::unique_ptr<FileLock> lock(const std::string& directory) override {
    const std::lock_guard lock(mutex_);
    require_directory(directory);
    if (!locks_[directory].expired()) {
      throw SqlError(SqlState::LockFileExists, "data directory \"{}\" is in use", directory);
    }
    auto held = std::make_unique<MemoryLock>();
    locks_[directory] = held->token;
    return held;
  }

 private:
  static SqlError missing(const std::string& path) {
    return {SqlState::UndefinedFile, "could not open \"{}\": No such file or directory", path};
  }

  std::shared_ptr<MemoryContents> find(const std::string& path) const {
    const auto found = files_.find(path);
    if (found == files_.end()) throw missing(path);
    return found->second;
  }

  void require_directory(const std::string& path) const {
    if (!directories_.contains(path)) throw missing(path);
  }

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<MemoryContents>> files_;
  std::set<std::string> directories_ = {"/"};
  std::map<std::string, std::weak_ptr<int>> locks_;
};

}  // namespace

std::shared_ptr<FileSystem> make_memory_file_system() {
  return std::make_shared<MemoryFileSystem>();
}

}  // namespace asofdb
