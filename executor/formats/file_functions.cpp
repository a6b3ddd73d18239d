#include "executor/formats/file_functions.h"

#include <algorithm>

#include "executor/formats/csv/read_csv.h"
#include "executor/formats/folders/unite_files.h"
#include "executor/formats/function_arguments.h"
#include "executor/formats/json/read_json.h"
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
    {"read_json", make_json_format},
    {"read_parquet", make_parquet_format},
};

FileSet bind_file_function(const FileFunction& function, FunctionArguments arguments,
                           const FileAccess& access, Scheduler& scheduler,
                           const Cancellation* cancellation) {
  const PathOptions options{arguments.flag("hive_partitioning"),
                            filename_column(arguments.text("filename").value_or("false"))};
  std::unique_ptr<FileFormat> format = function.make_format(arguments);
  arguments.refuse_others();
  const std::vector<ListedFile> files =
      list_files(access, arguments.path(), InputFile::Kind::Regular, cancellation);
  return unite_files(files, std::move(format), options, scheduler, cancellation);
}

}  // namespace

TableFunctionBinder file_function_binder(FileAccess access, Scheduler& scheduler,
                                         const Cancellation* cancellation, ProgressWatcher watch,
                                         NoticeSink notify) {
  return [access = std::move(access), &scheduler, cancellation, watch = std::move(watch),
          notify = std::move(notify)](
             std::string_view name,
             std::span<const TableFunctionArgument> args) -> std::shared_ptr<const TableFunction> {
    const auto* found = std::ranges::find(file_functions, name, &FileFunction::name);
    if (found == std::end(file_functions)) return nullptr;
    FileSet files = bind_file_function(*found, {name, args}, access, scheduler, cancellation);
    files.format->notify = notify;
    if (watch) watch(files.progress);
    return as_table_function(std::move(files));
  };
}

}  // namespace asofdb
