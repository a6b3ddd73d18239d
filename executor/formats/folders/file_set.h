#pragma once

#include <cstddef>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "executor/formats/copy_options.h"
#include "executor/formats/copy_progress.h"
#include "executor/formats/file_format.h"
#include "executor/formats/folders/file_listing.h"
#include "executor/formats/folders/hive_folders.h"
#include "planner/plan/table_function.h"

namespace asofdb {

// The columns that a file's path gives values: its folders' keys, and last its name if wanted.
std::vector<FolderKey> path_columns(const ListedFile& file, const PathOptions& options);

// Files as one table. A column takes its values from the file if that has it, else from the file's
// path, and else is NULL. A scan does not open the files whose paths its filters rule out.
struct FileSet {
  // One of a file's own columns.
  struct HeldColumn {
    size_t position;
    Type type;
    friend bool operator==(const HeldColumn&, const HeldColumn&) = default;
  };
  struct PathValue {
    size_t position;
    std::optional<std::string> text;
  };
  struct Member {
    std::string name;
    uint64_t size;
    // In the file's order.
    std::shared_ptr<const std::vector<HeldColumn>> held;
    std::vector<PathValue> path_values;
    FileReader read;
    // Why the file could not be described. It fails only the scans that need the file.
    std::exception_ptr failure;
  };

  // `positions` has the place in `columns` of each of the table's.
  Member& add(std::string name, uint64_t size, FileTable table,
              const std::vector<size_t>& positions);

  std::vector<NamedType> columns;
  std::vector<Member> members;
  double estimated_rows = 0;
  // Scans add to it.
  std::shared_ptr<CopyProgress> progress = std::make_shared<CopyProgress>();
  // Kept for the members' readers.
  std::unique_ptr<FileFormat> format;
};

std::shared_ptr<const TableFunction> as_table_function(FileSet files);

}  // namespace asofdb
