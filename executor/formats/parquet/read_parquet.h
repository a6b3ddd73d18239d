#pragma once

#include <memory>

#include "executor/formats/file_format.h"
#include "executor/formats/function_arguments.h"

namespace asofdb {

// Describes a file from its footer.
std::unique_ptr<FileFormat> make_parquet_format(FunctionArguments& arguments);

}  // namespace asofdb
