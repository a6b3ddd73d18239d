#include "tests/unit/executor_formats/harness.h"

#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>

#include "common/async/thread_pool.h"
#include "common/types/text_form.h"
#include "executor/formats/file_functions.h"
#include "executor/pipeline/pipeline.h"
#include "planner/plan/nodes.h"

namespace asofdb::formats_test {
namespace {

Scheduler& workers(Scheduler* chosen = nullptr) {
  if (chosen) return *chosen;
  static ThreadPool pool(2);
  return pool;
}

using Morsels = std::map<MorselIndex, std::vector<Batch>>;

Task<void> read_morsels(Source& source, uint64_t max_rows, Morsels& morsels) {
  const std::unique_ptr<SourceReader> reader = source.open();
  while (const std::optional<MorselIndex> morsel = co_await reader->next_morsel()) {
    while (std::optional<Batch> batch = reader->next_batch()) {
      if (batch->size > max_rows) co_return;
      max_rows -= batch->size;
      // The originals may be charged to the query's pool.
      for (Vector& column : batch->columns) column = column.compacted();
      morsels[*morsel].push_back(std::move(*batch));
    }
  }
}

class StringInput final : public ByteInput {
 public:
  StringInput(std::string bytes, size_t piece, Scheduler& scheduler)
      : bytes_(std::move(bytes)), piece_(piece), scheduler_(scheduler) {}

  Task<std::string_view> read(Cancellation& /*cancellation*/) override {
    co_await Reschedule{scheduler_};
    const std::string_view piece = std::string_view(bytes_).substr(position_, piece_);
    position_ += piece.size();
    co_return piece;
  }

 private:
  std::string bytes_;
  size_t piece_;
  Scheduler& scheduler_;
  size_t position_ = 0;
};

struct StringOutput final : ByteOutput {
  Task<void> write(std::string_view more) override {
    bytes += more;
    co_return;
  }
  Task<void> close() override { co_return; }

  std::string bytes;
};

}  // namespace

std::vector<Batch> read_batches(const TableFunction& function, const ReadOptions& options) {
  Settings settings;
  settings.debug_batch_rows = options.batch_rows;
  const FunctionContext functions{settings};
  Cancellation cancellation;
  const ColumnTable columns;
  MemoryPool memory(options.memory_limit);
  PlanStats stats(memory);
  Scheduler& scheduler = workers(options.scheduler);
  QueryContext query{scheduler, cancellation, functions, columns, memory, stats};
  FunctionScan scan;
  for (uint32_t i = 0; options.columns.empty() && i < function.columns().size(); ++i) {
    scan.columns.push_back({i, i});
  }
  for (const uint32_t i : options.columns) scan.columns.push_back({i, i});

  const std::shared_ptr<Source> source = function.open(scan, options.hints, query);
  sync_wait(source->prepare());
  Morsels morsels[2];
  std::vector<Task<void>> tasks;
  for (Morsels& own : morsels) tasks.push_back(read_morsels(*source, options.max_rows, own));
  sync_wait(when_all(scheduler, std::move(tasks)));
  morsels[0].merge(morsels[1]);
  std::vector<Batch> all;
  for (const auto& [index, batches] : morsels[0])
    all.insert(all.end(), batches.begin(), batches.end());
  return all;
}

std::string rows_as_text(const std::vector<Batch>& batches) {
  const Settings settings;
  std::string text;
  for (const Batch& batch : batches) {
    for (uint32_t row = 0; row < batch.size; ++row) {
      for (const Vector& column : batch.columns) {
        if (&column != batch.columns.data()) text += '|';
        text += column.is_null(row) ? "~" : print_value(column.value_at(row), settings);
      }
      text += '\n';
    }
  }
  return text;
}

std::string columns_as_text(const TableFunction& function) {
  std::string text;
  for (const NamedType& column : function.columns()) {
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", column.name, column.type.name());
  }
  return text;
}

std::string text_or_error(const std::function<std::string()>& run) {
  try {
    return run();
  } catch (const SqlError& error) {
    return fmt::format("{} {} / {} / {}", sql_state_code(error.state()), error.message(),
                       error.context(), error.hint());
  }
}

std::shared_ptr<ByteInput> input_of(std::string bytes, size_t piece, Scheduler* scheduler) {
  return std::make_shared<StringInput>(std::move(bytes), piece, workers(scheduler));
}

std::string write_batches(const std::vector<NamedType>& columns, const CopyOptions& options,
                          const std::vector<Batch>& batches, uint32_t batch_rows) {
  Settings settings;
  settings.debug_batch_rows = batch_rows;
  StringOutput output;
  MemoryPool memory;
  SpillSpace spill_space(std::filesystem::temp_directory_path());
  const auto writer =
      make_batch_writer(columns, options, settings, output, workers(), memory, spill_space);
  for (const Batch& batch : batches) sync_wait(writer->write(batch));
  sync_wait(writer->finish());
  return output.bytes;
}

CopyOptions copy_options(const NamedTexts& options, CopyDirection direction,
                         const std::vector<NamedType>& columns) {
  std::vector<CopyOption> given;
  for (const auto& [name, value] : options) given.push_back({name, value});
  return parse_copy_options(given, direction, columns);
}

std::shared_ptr<const TableFunction> bind_function(std::string_view name, const std::string& path,
                                                   const NamedTexts& options) {
  std::vector<TableFunctionArgument> arguments = {{"", Value::text(path)}};
  for (const auto& [option, value] : options) arguments.push_back({option, Value::text(value)});
  return file_function_binder(FileAccess::anything(), workers())(name, arguments);
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "asofdb-formats-XXXXXX";
  ASOFDB_CHECK(mkdtemp(pattern.data()) != nullptr);
  root_ = std::filesystem::canonical(pattern);
}

TemporaryFolder::~TemporaryFolder() {
  std::filesystem::remove_all(root_);
}

std::string TemporaryFolder::write(const std::string& name, std::string_view bytes) const {
  std::filesystem::create_directories((root_ / name).parent_path());
  std::ofstream(root_ / name, std::ios::binary) << bytes;
  return path(name);
}

std::string read_text_file(std::string_view function, std::string_view bytes,
                           const NamedTexts& options, uint32_t batch_rows) {
  const TemporaryFolder folder;
  return text_or_error([&] {
    const auto table = bind_function(function, folder.write("file", bytes), options);
    return columns_as_text(*table) + "\n" + rows_as_text(read_batches(*table, {batch_rows}));
  });
}

std::string read_file(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

}  // namespace asofdb::formats_test
