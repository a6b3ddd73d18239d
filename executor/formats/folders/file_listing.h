#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "common/async/cancellation.h"
#include "executor/formats/file_access.h"
#include "executor/formats/input_file.h"

namespace asofdb {

struct ListedFile {
  DataFile file;
  // Its path, starting as the user wrote it.
  std::string name;
  // How much of `name` the user wrote. The rest was found by the listing.
  size_t written_size;

  bool was_searched_for() const { return written_size < name.size(); }
};

// Blocks. The files that `path` stands for, in order of name: one file, all those below a folder,
// or the matches of `*`, `?`, `[...]` and `**`. docs/files.md says which are passed over. Throws if
// there is none, or if a folder cannot be read. `kind` is for a path that names one file.
std::vector<ListedFile> list_files(const FileAccess& access, const std::string& path,
                                   InputFile::Kind kind, const Cancellation* cancellation);

}  // namespace asofdb
