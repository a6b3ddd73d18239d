#include "storage/file/file_system.h"

namespace asofdb {

std::string parent_directory(const std::string& path) {
  const size_t name_end = path.find_last_not_of('/');
  if (name_end == std::string::npos) return "/";
  const size_t slash = path.rfind('/', name_end);
  if (slash == std::string::npos) return ".";
  return slash == 0 ? "/" : path.substr(0, slash);
}

void create_directories(FileSystem& files, const std::string& path) {
  if (files.exists(path)) return;
  const std::string parent = parent_directory(path);
  if (parent != path) create_directories(files, parent);
  files.create_directory(path);
  files.sync_directory(parent);
}

std::string read_whole_file(FileSystem& files, const std::string& path) {
  const auto file = files.open(path, OpenMode::Read);
  std::string bytes(file->size(), '\0');
  bytes.resize(file->read(0, std::as_writable_bytes(std::span(bytes))));
  return bytes;
}

}  // namespace asofdb
