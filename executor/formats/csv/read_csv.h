#pragma once

#include <memory>

#include "executor/formats/file_format.h"
#include "executor/formats/function_arguments.h"

namespace asofdb {

// Describes a file from a sample of it. The samples of all files decide the types together.
std::unique_ptr<FileFormat> make_csv_format(FunctionArguments& arguments);

}  // namespace asofdb
