#include "storage/file/data_directory.h"

#include <algorithm>
#include <charconv>

namespace asofdb {
namespace {

std::string_view extension_of(FileKind kind) {
  return kind == FileKind::Log ? ".log" : ".block";
}

std::string draft_of(const std::string& path) {
  return path + ".new";
}

}  // namespace

std::string DataDirectory::folder_of(FileKind kind) const {
  if (kind == FileKind::Manifest) return path_;
  if (kind == FileKind::Index) return path_ + "/indexes";
  return path_ + (kind == FileKind::Log ? "/log" : "/blocks");
}

std::string DataDirectory::path_of(FileKind kind, uint64_t number) const {
  return fmt::format("{}/{:012}{}", folder_of(kind), number, extension_of(kind));
}

std::vector<uint64_t> DataDirectory::numbers_of(FileKind kind) const {
  std::vector<uint64_t> numbers;
  if (!files_->exists(folder_of(kind))) return numbers;
  for (const std::string& name : files_->list(folder_of(kind))) {
    uint64_t number = 0;
    const auto [rest, error] = std::from_chars(name.data(), name.data() + name.size(), number);
    if (error == std::errc() && rest == extension_of(kind)) numbers.push_back(number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

template <typename Call>
void DataDirectory::stop_on_failure(Call call) {
  require_writable();
  try {
    call();
  } catch (const SqlError& error) {
    stop_writes(error);
    throw;
  }
}

void DataDirectory::create_folders() {
  for (const FileKind kind : {FileKind::Log, FileKind::Block, FileKind::Index}) {
    files_->create_directory(folder_of(kind));
    sync_folder(kind);
  }
  sync_folder(FileKind::Manifest);
}

void DataDirectory::sync(File& file) {
  stop_on_failure([&] { file.sync(); });
}

void DataDirectory::sync_folder(FileKind kind) {
  stop_on_failure([&] { files_->sync_directory(folder_of(kind)); });
}

void DataDirectory::prepare(const std::string& path, const std::function<void(File&)>& write) {
  require_writable();
  try {
    const auto file = files_->open(draft_of(path), OpenMode::Replace);
    write(*file);
    sync(*file);
  } catch (...) {
    if (note_failure(std::current_exception())) files_->remove(draft_of(path));
    throw;
  }
}

void DataDirectory::publish(const std::string& path) {
  stop_on_failure([&] {
    files_->rename(draft_of(path), path);
    files_->sync_directory(parent_directory(path));
  });
}

bool DataDirectory::note_failure(const std::exception_ptr& failure) {
  if (to_sql_error(failure).state() != SqlState::DiskFull) return false;
  ++failures_for_room_;
  return true;
}

void DataDirectory::stop_writes(const SqlError& cause) {
  const std::lock_guard lock(mutex_);
  if (!is_stopped_) stop_cause_ = cause.message();
  is_stopped_ = true;
}

void DataDirectory::require_writable() const {
  if (!is_stopped_) return;
  const std::lock_guard lock(mutex_);
  throw SqlError(SqlState::IoError, "writing has stopped after a disk failure")
      .with_detail(fmt::format("The failure was: {}.", stop_cause_))
      .with_hint("Mend the fault and restart the server, which recovers from its log.");
}

}  // namespace asofdb
