#include "executor/formats/file_access.h"

#include <algorithm>
#include <filesystem>

#include "common/error.h"

namespace asofdb {
namespace {

namespace fs = std::filesystem;

SqlError path_refused(const std::string& path, std::string hint) {
  return SqlError(SqlState::InsufficientPrivilege, "permission denied to use file \"{}\"", path)
      .with_hint(std::move(hint));
}

SqlError outside_directory(const std::string& path) {
  return path_refused(path,
                      "SQL may name only files in the server's file directory. psql's \\copy "
                      "reads and writes the client's files.");
}

bool is_below(const fs::path& path, const fs::path& directory) {
  return std::ranges::mismatch(directory, path).in1 == directory.end();
}

}  // namespace

FileAccess FileAccess::confined_to(const std::string& directory) {
  std::error_code error;
  const fs::path real = fs::canonical(directory, error);
  if (error || !fs::is_directory(real, error)) {
    throw SqlError(SqlState::UndefinedFile, "directory \"{}\" does not exist", directory);
  }
  return FileAccess(Scope::Directory, real);
}

std::string FileAccess::resolve(const std::string& path) const {
  if (scope_ == Scope::Anything) return path;
  if (scope_ == Scope::None) {
    throw path_refused(path,
                       "Files on the server need a configured file_dir, and a superuser or a "
                       "member of pg_read_server_files or pg_write_server_files. psql's \\copy "
                       "reads and writes the client's files.");
  }
  // The longest start of the path that exists decides, so that a refusal tells nothing of what
  // exists outside. No link or ".." may follow it.
  fs::path start = fs::path(directory_) / path;
  fs::path rest;
  std::error_code error;
  fs::path real = fs::canonical(start, error);
  while (error) {
    if (start.filename() == ".." || !start.has_relative_path() || fs::is_symlink(start, error)) {
      throw outside_directory(path);
    }
    rest = rest.empty() ? start.filename() : start.filename() / rest;
    start = start.parent_path();
    real = fs::canonical(start, error);
  }
  if (!is_below(real, directory_)) throw outside_directory(path);
  return rest.empty() ? real : real / rest;
}

}  // namespace asofdb
