#pragma once

#include <memory>

#include "common/async/cancellation.h"
#include "executor/formats/file_access.h"
#include "executor/formats/function_arguments.h"

namespace asofdb {

// Reads the files' footers.
std::shared_ptr<const TableFunction> bind_read_parquet(FunctionArguments arguments,
                                                       const FileAccess& access,
                                                       const Cancellation* cancellation);

}  // namespace asofdb
