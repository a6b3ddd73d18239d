#include "executor/formats/file_functions.h"

#include <algorithm>

#include "executor/formats/csv/read_csv.h"
#include "executor/formats/folders/unite_files.h"
#include "executor/formats/function_arguments.h"
#include "executor/formats/option_values.h"
#include "executor/formats/parquet/read_parquet.h"

namespace asofdb {
namespace {

struct FileFunction {
  std::string_view name;
  // Takes the format's own options from the arguments.
  std::unique_ptr<FileFormat> (*make_format)(FunctionArguments&);
};

constexpr FileFunction file_functions[] = {
    {"read_csv", make_csv_format},
    {"read_parquet", make_parquet_format},
};

std::shared_ptr<const TableFunction> bind_file_function(const FileFunction& function,
                                                        FunctionArguments arguments,
                                                        const FileAccess& access,
                                                        const Cancellation* cancellation) {
  const PathOptions options{arguments.flag("hive_partitioning"),
                            filename_column(arguments.text("filename").value_or("false"))};
  std::unique_ptr<FileFormat> format = function.make_format(arguments);
  arguments.refuse_others();
  const std::vector<ListedFile> files =
      list_files(access, arguments.path(), InputFile::Kind::Regular, cancellation);
  return as_table_function(unite_files(files, std::move(format), options, cancellation));
}

}  // namespace

TableFunctionBinder file_function_binder(FileAccess access, const Cancellation* cancellation) {
  return [access = std::move(access), cancellation](std::string_view name,
                                                    std::span<const TableFunctionArgument> args) {
    const auto* found = std::ranges::find(file_functions, name, &FileFunction::name);
    return found == std::end(file_functions)
               ? nullptr
               : bind_file_function(*found, {name, args}, access, cancellation);
  };
}

}  // namespace asofdb
