#pragma once

#include <cstdint>
#include <string>

namespace asofdb {

enum class FileUse : uint8_t { Read, Write };

// Which files SQL may name. A refused path throws 42501.
class FileAccess {
 public:
  static FileAccess none() { return FileAccess(Scope::None, {}); }
  static FileAccess anything() { return FileAccess(Scope::Anything, {}); }
  // Only what is below `directory` once symbolic links are resolved. Relative paths start there.
  // Throws 58P01 if there is no such directory.
  static FileAccess confined_to(const std::string& directory);

  // The path to open. The file need not exist.
  std::string resolve(const std::string& path) const;

 private:
  enum class Scope : uint8_t { None, Directory, Anything };

  FileAccess(Scope scope, std::string directory)
      : scope_(scope), directory_(std::move(directory)) {}

  Scope scope_;
  std::string directory_;
};

}  // namespace asofdb
