#include "tests/unit/transaction_store/faulty_file_system.h"

#include <algorithm>

#include "common/error.h"

namespace asofdb {
namespace {

constexpr size_t torn_piece_bytes = 48;

void overwrite(std::string& contents, uint64_t offset, std::string_view bytes) {
  if (contents.size() < offset) contents.resize(offset);
  contents.replace(offset, bytes.size(), bytes);
}

template <typename Names>
void apply_name_change(const Names& change, Names& names) {
  for (const auto& [path, inode] : change) {
    names.erase(path);
    if (inode) names.emplace(path, inode);
  }
}

}  // namespace

class FaultyFileSystem::Handle final : public File {
 public:
  Handle(FaultyFileSystem& owner, std::string path, std::unique_ptr<File> visible)
      : owner_(owner),
        path_(std::move(path)),
        inode_(owner.names_.at(path_)),
        visible_(std::move(visible)) {}

  uint64_t size() override { return visible_->size(); }
  size_t read(uint64_t offset, std::span<std::byte> target) override {
    return visible_->read(offset, target);
  }

  void write(uint64_t offset, std::string_view bytes) override {
    const std::lock_guard lock(owner_.mutex_);
    const bool is_dead = owner_.fault_ == Fault::Crash && owner_.calls_ > owner_.failing_call_;
    bool fails = owner_.should_fail();
    if (fails)
      bytes = bytes.substr(0, owner_.coin() ? bytes.size() : owner_.random_() % (bytes.size() + 1));
    if (const auto capacity = owner_.capacity_) {
      const uint64_t max_size = size() + *capacity - std::min(*capacity, owner_.total_size());
      fails = fails || offset + bytes.size() > max_size;
      bytes = bytes.substr(0, max_size - std::min(max_size, offset));
    }
    if (!is_dead && !bytes.empty()) {
      visible_->write(offset, bytes);
      inode_->unsynced.push_back({offset, std::string(bytes)});
    }
    if (fails) throw SqlError(SqlState::DiskFull, "could not write to \"{}\": disk full", path_);
  }

  void truncate(uint64_t size) override {
    const std::lock_guard lock(owner_.mutex_);
    owner_.step(path_);
    visible_->truncate(size);
    inode_->unsynced.push_back({size, {}, true});
  }

  void sync() override {
    const std::lock_guard lock(owner_.mutex_);
    owner_.step(path_);
    for (const Write& write : std::exchange(inode_->unsynced, {})) {
      write.truncates ? inode_->durable.resize(write.offset)
                      : overwrite(inode_->durable, write.offset, write.bytes);
    }
  }

 private:
  FaultyFileSystem& owner_;
  std::string path_;
  std::shared_ptr<Inode> inode_;
  std::unique_ptr<File> visible_;
};

void FaultyFileSystem::fail_at(uint64_t call, Fault fault) {
  const std::lock_guard lock(mutex_);
  calls_ = 0;
  failing_call_ = call;
  fault_ = fault;
}

void FaultyFileSystem::leave_room(std::optional<uint64_t> bytes) {
  const std::lock_guard lock(mutex_);
  capacity_ = bytes ? std::optional(total_size() + *bytes) : std::nullopt;
}

uint64_t FaultyFileSystem::used_bytes() {
  const std::lock_guard lock(mutex_);
  return total_size();
}

uint64_t FaultyFileSystem::total_size() const {
  uint64_t bytes = 0;
  for (const auto& [path, inode] : names_) {
    if (!inode->is_directory) bytes += visible_->open(path, OpenMode::Read)->size();
  }
  return bytes;
}

bool FaultyFileSystem::should_fail() {
  const uint64_t call = calls_++;
  return fault_ == Fault::Crash ? call >= failing_call_
                                : fault_ == Fault::Error && call == failing_call_;
}

void FaultyFileSystem::step(const std::string& path) {
  if (should_fail()) throw SqlError(SqlState::IoError, "simulated failure on \"{}\"", path);
}

void FaultyFileSystem::change_names(const NameChange& change) {
  apply_name_change(change, names_);
  unsynced_names_[parent_directory(change.begin()->first)].push_back(change);
}

std::unique_ptr<File> FaultyFileSystem::open(const std::string& path, OpenMode mode) {
  const std::lock_guard lock(mutex_);
  if (mode == OpenMode::Replace) step(path);
  auto visible = visible_->open(path, mode);
  if (mode == OpenMode::Replace) change_names({{path, std::make_shared<Inode>()}});
  return std::make_unique<Handle>(*this, path, std::move(visible));
}

void FaultyFileSystem::create_directory(const std::string& path) {
  const std::lock_guard lock(mutex_);
  if (visible_->exists(path)) return;
  step(path);
  visible_->create_directory(path);
  change_names({{path, std::make_shared<Inode>(true)}});
}

void FaultyFileSystem::rename(const std::string& from, const std::string& to) {
  const std::lock_guard lock(mutex_);
  step(from);
  visible_->rename(from, to);
  change_names({{from, nullptr}, {to, names_.at(from)}});
}

void FaultyFileSystem::remove(const std::string& path) {
  const std::lock_guard lock(mutex_);
  step(path);
  visible_->remove(path);
  change_names({{path, nullptr}});
}

void FaultyFileSystem::sync_directory(const std::string& path) {
  const std::lock_guard lock(mutex_);
  step(path);
  for (const NameChange& change : std::exchange(unsynced_names_[path], {})) {
    apply_name_change(change, durable_names_);
  }
}

void FaultyFileSystem::keep_some_writes(Inode& inode) {
  for (const Write& write : std::exchange(inode.unsynced, {})) {
    const uint64_t fate = random_() % 3;
    if (fate == 0) continue;
    if (write.truncates) inode.durable.resize(write.offset);
    for (size_t at = 0; at < write.bytes.size(); at += torn_piece_bytes) {
      if (fate == 1 && coin()) continue;
      overwrite(inode.durable, write.offset + at,
                std::string_view(write.bytes).substr(at, torn_piece_bytes));
    }
  }
}

void FaultyFileSystem::lose_power() {
  const std::lock_guard lock(mutex_);
  for (const auto& [directory, changes] : std::exchange(unsynced_names_, {})) {
    for (const NameChange& change : changes) {
      if (coin()) apply_name_change(change, durable_names_);
    }
  }
  visible_ = make_memory_file_system();
  names_.clear();
  for (const auto& [path, inode] : durable_names_) {
    if (!visible_->exists(parent_directory(path))) continue;
    names_.emplace(path, inode);
    keep_some_writes(*inode);
    inode->is_directory ? visible_->create_directory(path)
                        : visible_->open(path, OpenMode::Replace)->write(0, inode->durable);
  }
  durable_names_ = names_;
}

}  // namespace asofdb
