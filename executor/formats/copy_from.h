#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "executor/formats/byte_stream.h"
#include "executor/formats/copy_options.h"
#include "executor/formats/copy_progress.h"
#include "executor/formats/folders/file_listing.h"
#include "executor/formats/skipped_rows.h"
#include "planner/plan/table_function.h"

// The rows of COPY FROM, to go under an INSERT. They have exactly the types of `columns`, modifiers
// applied, and keep the order of the input, which is parsed in parallel.
namespace asofdb {

struct CopyTarget {
  // For the context of errors.
  std::string table_name;
  std::vector<NamedType> columns;
  CopyOptions options;
  // Copies of the target share these.
  std::shared_ptr<CopyProgress> progress = std::make_shared<CopyProgress>();
  std::shared_ptr<SkippedRows> skipped = std::make_shared<SkippedRows>();

  // The column that each name stands for, if any, and none twice. SQL folds names to lower case and
  // files do not, so case counts only between two candidates.
  std::vector<std::optional<size_t>> find_columns(std::span<const std::string> names) const;
  CopyTarget with_columns(std::span<const size_t> positions) const;
};
using CopyTargetPtr = std::shared_ptr<const CopyTarget>;

// May be opened once. Unless the statement fails, it reads `input` to its end, even past an
// end-of-data marker.
std::shared_ptr<const TableFunction> copy_from_input(CopyTarget target,
                                                     std::shared_ptr<ByteInput> input);

// Blocks, to match the files' columns to the target's.
std::shared_ptr<const TableFunction> copy_from_files(CopyTarget target,
                                                     const std::vector<ListedFile>& files,
                                                     const Cancellation* cancellation);

}  // namespace asofdb
