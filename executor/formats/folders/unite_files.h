#pragma once

#include <memory>
#include <vector>

#include "executor/formats/folders/file_set.h"

namespace asofdb {

// Blocks, to describe each file. The table has every column that any of them has, in a type that
// holds the values of all, and then the columns of their paths. Throws 42804 if there is no such
// type.
FileSet unite_files(const std::vector<ListedFile>& files, std::unique_ptr<FileFormat> format,
                    const PathOptions& options, Scheduler& scheduler,
                    const Cancellation* cancellation);

}  // namespace asofdb
