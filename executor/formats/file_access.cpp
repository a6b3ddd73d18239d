#include "executor/formats/file_access.h"

#include <glob.h>

#include <algorithm>
#include <filesystem>

#include "common/error.h"

namespace asofdb {
namespace {

namespace fs = std::filesystem;

constexpr const char* wildcards = "*?[";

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

std::string escape_wildcards(const std::string& path) {
  std::string escaped;
  for (const char c : path) {
    if (c == '*' || c == '?' || c == '[' || c == '\\') escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::vector<std::string> matching_paths(const std::string& pattern) {
  glob_t found{};
  const std::unique_ptr<glob_t, decltype(&globfree)> cleanup(&found, globfree);
  if (glob(pattern.c_str(), GLOB_MARK | GLOB_NOSORT, nullptr, &found) != 0) return {};
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  std::erase_if(paths, [](const std::string& path) { return path.ends_with('/'); });
  std::ranges::sort(paths);
  return paths;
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
                       "Files on the server need a superuser and a configured file_dir. psql's "
                       "\\copy reads and writes the client's files.");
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

std::vector<std::string> FileAccess::expand(const std::string& pattern) const {
  const std::string literal = resolve(pattern);
  const size_t wildcard = pattern.find_first_of(wildcards);
  std::error_code error;
  if (wildcard == std::string::npos || fs::exists(literal, error)) return {literal};
  const size_t slash = pattern.rfind('/', wildcard);
  const size_t fixed = slash == std::string::npos ? 0 : slash + 1;
  const fs::path start = resolve(pattern.substr(0, fixed));
  std::vector<std::string> paths =
      matching_paths(fs::path(escape_wildcards(start)) / pattern.substr(fixed));
  if (paths.empty()) throw SqlError(SqlState::UndefinedFile, "no file matches \"{}\"", pattern);
  for (std::string& path : paths) path = resolve(path);
  return paths;
}

}  // namespace asofdb
