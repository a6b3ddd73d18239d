#pragma once

#include <memory>

#include "executor/formats/file_format.h"
#include "executor/formats/function_arguments.h"

namespace asofdb {

// Objects, one after another or in an array. Their keys are the columns.
std::unique_ptr<FileFormat> make_json_format(FunctionArguments& arguments);

}  // namespace asofdb
