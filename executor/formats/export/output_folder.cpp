#include "executor/formats/export/output_folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "executor/formats/input_file.h"

namespace asofdb {
namespace {

// "out/" and "out/." are renamed as "out".
std::string folder_path(std::string path) {
  while (path.size() > 1 && (path.ends_with('/') || path.ends_with("/."))) path.pop_back();
  return path;
}

}  // namespace

OutputFolder::OutputFolder(std::string path, bool may_overwrite)
    : path_(folder_path(std::move(path))), may_overwrite_(may_overwrite), replacement_(path_) {
  check_target();
  const char* hidden = replacement_.hidden().c_str();
  if (mkdir(hidden, replacement_.old() ? 0700 : 0777) != 0) {
    throw replacement_.error("create folder");
  }
  try {
    descriptor_ = open(hidden, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor_ < 0) throw replacement_.error("create folder");
    replacement_.pass_on_permissions(descriptor_);
  } catch (const SqlError&) {
    if (descriptor_ >= 0) close(descriptor_);
    rmdir(hidden);
    throw;
  }
}

OutputFolder::~OutputFolder() {
  close(descriptor_);
  std::error_code ignored;
  std::filesystem::remove_all(replacement_.hidden(), ignored);
}

std::string OutputFolder::subfolder(const std::string& name) const {
  const std::filesystem::path path = replacement_.hidden() / name;
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) throw file_error(fmt::format("create folder \"{}/{}\"", path_, name), error.value());
  return path;
}

void OutputFolder::commit() {
  if (syncfs(descriptor_) != 0) throw replacement_.error("write to folder");
  const unsigned flags = check_target() ? RENAME_EXCHANGE : 0;
  if (renameat2(AT_FDCWD, replacement_.hidden().c_str(), AT_FDCWD, replacement_.target().c_str(),
                flags) != 0) {
    throw replacement_.error("replace folder");
  }
  replacement_.sync_folder();
}

bool OutputFolder::check_target() const {
  std::error_code error;
  std::filesystem::directory_iterator entry(replacement_.target(), error);
  if (error == std::errc::no_such_file_or_directory) return false;
  bool has_entries = false;
  for (; !error && entry != std::filesystem::directory_iterator(); entry.increment(error)) {
    if (!may_overwrite_) {
      throw SqlError(SqlState::DuplicateFile, "folder \"{}\" is not empty", path_)
          .with_hint("Add OVERWRITE to replace all that it holds.");
    }
    const std::string name = entry->path().filename();
    const bool is_partition = entry->is_directory(error) && name.find('=') != std::string::npos;
    const bool is_marker = entry->is_regular_file(error) &&
                           (name.starts_with('_') || name.ends_with(".crc") || name == ".DS_Store");
    if (!is_partition && !is_marker) {
      throw SqlError(SqlState::DuplicateFile, "folder \"{}\" holds more than partitions", path_)
          .with_detail(fmt::format("OVERWRITE would delete \"{}\".", name))
          .with_hint("Choose another folder, or move that away.");
    }
    has_entries = true;
  }
  if (error) throw file_error(fmt::format("write to folder \"{}\"", path_), error.value());
  return has_entries;
}

}  // namespace asofdb
