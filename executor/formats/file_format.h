#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "executor/formats/column_names.h"
#include "executor/formats/input_file.h"
#include "executor/pipeline/query_context.h"
#include "functions/set_function.h"
#include "storage/encoding/column_data.h"

// What a format supplies: the columns of one file, and its rows. The code in folders/ makes one
// table of many files, and spreads the reading over the workers.
namespace asofdb {

// The rows that one worker takes at a time, such as a chunk of text or a row group. It may outlive
// its feed.
class FilePart {
 public:
  virtual ~FilePart() = default;
  // Runs once, before `next_batch`, beside the loading of other parts. If several parts fail here,
  // the earliest one's error is reported.
  virtual Task<void> load() = 0;
  virtual std::optional<Batch> next_batch() = 0;
};

// Cuts one file into parts, in order. This is the serial share of reading it. Calls never overlap.
class PartFeed {
 public:
  virtual ~PartFeed() = default;
  // Null at the end, after which it is not called again.
  virtual Task<std::unique_ptr<FilePart>> next() = 0;
  // How much of the file the parts so far cover, from 0 to 1.
  virtual double progress() const = 0;
};

// What a query wants of one file.
struct FileScan {
  struct Column {
    // In FileTable::columns.
    size_t index;
    // Among the columns of all files, as given by FileSurvey::names.
    size_t position;
    // What the batches must hold: the file's own type or, if it left that open, the settled one.
    Type type;
  };
  struct Filter {
    // In `columns`.
    size_t column;
    ColumnFilter test;
  };

  std::vector<Column> columns;
  // The query applies these anyway. A format may use them to skip rows.
  std::vector<Filter> filters;
};

// Thread-safe, and may block. The query outlives the feed and its parts.
using FileReader = std::function<std::unique_ptr<PartFeed>(const FileScan&, QueryContext&)>;

// One file. A query may name many thousands, so `read` should hold little, and no open file.
struct FileTable {
  // The names are distinct. TypeId::Unknown leaves a column's type to the other files and to
  // FileFormat::settle_types.
  std::vector<NamedType> columns;
  double estimated_rows = 0;
  // Null for an empty file, which has not even columns.
  FileReader read;
};

// What a format may know of the other files while it describes one.
struct FileSurvey {
  Scheduler& scheduler;
  size_t file_count = 1;
  const Cancellation* cancellation = nullptr;
  // For a format that pools what it learns of a column from several files.
  UnitedNames names;
};

// It outlives the readers that it makes, which may refer to it.
class FileFormat {
 public:
  virtual ~FileFormat() = default;
  // Blocks. Called for each file in turn.
  virtual FileTable describe(const DataFile& file, FileSurvey& survey) = 0;
  // Called after the last file, with the columns of all of them. A format that infers types from
  // values sets them here. A type that stays unknown becomes text.
  virtual void settle_types(std::span<NamedType> /*columns*/) {}

  // Where its readers send notices. Thread-safe, and may be null.
  std::function<void(const SqlError&)> notify;
};

// The rows of `feed` as `exprs`, in which column id i stands for the feed's i-th column. `place` is
// the context of their errors.
std::unique_ptr<PartFeed> projected(std::unique_ptr<PartFeed> feed, ExprList exprs,
                                    std::string place, QueryContext& query);

}  // namespace asofdb
