#include "executor/formats/file_functions.h"

namespace asofdb {

TableFunctionBinder file_function_binder(FileAccess /*access*/) {
  return [](std::string_view name,
            std::span<const TableFunctionArgument>) -> std::shared_ptr<const TableFunction> {
    if (name == "read_csv" || name == "read_parquet") throw unsupported(name);
    return nullptr;
  };
}

}  // namespace asofdb
