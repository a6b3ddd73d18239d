#include "executor/formats/file_functions.h"

#include "executor/formats/csv/read_csv.h"
#include "executor/formats/function_arguments.h"
#include "executor/formats/parquet/read_parquet.h"

namespace asofdb {

TableFunctionBinder file_function_binder(FileAccess access, const Cancellation* cancellation) {
  return [access = std::move(access), cancellation](std::string_view name,
                                                    std::span<const TableFunctionArgument> args) {
    std::shared_ptr<const TableFunction> function;
    if (name == "read_csv") function = bind_read_csv({name, args}, access, cancellation);
    if (name == "read_parquet") function = bind_read_parquet({name, args}, access, cancellation);
    return function;
  };
}

}  // namespace asofdb
