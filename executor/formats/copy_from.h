#pragma once

#include <memory>
#include <string>
#include <vector>

#include "executor/formats/byte_stream.h"
#include "executor/formats/copy_options.h"
#include "executor/formats/file_access.h"
#include "planner/plan/table_function.h"

// The rows of COPY FROM, to go under an INSERT. They have exactly the types of `columns`, modifiers
// applied, and keep the order of the input, which is parsed in parallel.
namespace asofdb {

struct CopyTarget {
  // For the context of errors.
  std::string table_name;
  std::vector<NamedType> columns;
  CopyOptions options;
};

// May be opened once. Unless the statement fails, it reads `input` to its end, even past an
// end-of-data marker.
std::shared_ptr<const TableFunction> copy_from_input(CopyTarget target,
                                                     std::shared_ptr<ByteInput> input);

std::shared_ptr<const TableFunction> copy_from_file(CopyTarget target, const FileAccess& access,
                                                    const std::string& path);

}  // namespace asofdb
