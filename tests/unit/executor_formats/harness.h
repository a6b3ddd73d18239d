#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "executor/formats/copy_from.h"
#include "executor/formats/copy_to.h"

namespace asofdb::formats_test {

struct ReadOptions {
  uint32_t batch_rows = max_batch_rows;
  // All if empty.
  std::vector<uint32_t> columns;
  // A column's id is its position in the function.
  ExprList hints;
  size_t memory_limit = size_t{256} << 20;
  // No worker reads more than this.
  uint64_t max_rows = UINT64_MAX;
  // Null for a pool of two threads.
  Scheduler* scheduler = nullptr;
};

// Runs the function on two workers, and returns its batches in order.
std::vector<Batch> read_batches(const TableFunction& function, const ReadOptions& options = {});
// Values as text between bars, NULL as ~, and a line end after each row.
std::string rows_as_text(const std::vector<Batch>& batches);
// As "name type, name type".
std::string columns_as_text(const TableFunction& function);
// The text that `run` returns, or its error as "CODE message / context / hint".
std::string text_or_error(const std::function<std::string()>& run);

// Hands out `piece` bytes at a time, each after a turn through the scheduler of ReadOptions.
std::shared_ptr<ByteInput> input_of(std::string bytes, size_t piece,
                                    Scheduler* scheduler = nullptr);
std::string write_batches(const std::vector<NamedType>& columns, const CopyOptions& options,
                          const std::vector<Batch>& batches, uint32_t batch_rows = max_batch_rows);

using NamedTexts = std::vector<std::pair<std::string, std::string>>;
CopyOptions copy_options(const NamedTexts& options, CopyDirection direction,
                         const std::vector<NamedType>& columns);
std::shared_ptr<const TableFunction> bind_function(std::string_view name, const std::string& path,
                                                   const NamedTexts& options = {});

class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  std::string path(const std::string& name) const { return root_ / name; }
  // Returns the path.
  std::string write(const std::string& name, std::string_view bytes) const;

 private:
  std::filesystem::path root_;
};

// What read_csv or read_json makes of these bytes: its columns, a line end and its rows, or an
// error.
std::string read_text_file(std::string_view function, std::string_view bytes,
                           const NamedTexts& options = {}, uint32_t batch_rows = max_batch_rows);

std::string read_file(const std::string& path);

}  // namespace asofdb::formats_test
