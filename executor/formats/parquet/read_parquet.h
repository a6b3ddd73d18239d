#pragma once

#include <memory>

#include "executor/formats/file_access.h"
#include "executor/formats/function_arguments.h"

namespace asofdb {

// Reads the files' footers.
std::shared_ptr<const TableFunction> bind_read_parquet(FunctionArguments arguments,
                                                       const FileAccess& access);

}  // namespace asofdb
