#include "executor/formats/copy_from.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "common/memory/heap.h"
#include "executor/formats/copy/binary_rows.h"
#include "executor/formats/copy/text_rows.h"
#include "executor/formats/folders/file_set.h"
#include "executor/formats/parquet/copy_parquet.h"
#include "executor/formats/records/chunk_source.h"

namespace asofdb {
namespace {

constexpr double assumed_copy_rows = 1e6;

std::unique_ptr<Chunker> make_copy_chunker(const CopyTarget& target, QueryContext& query) {
  const CopyOptions& options = target.options;
  const bool is_binary = options.is_binary();
  return std::make_unique<Chunker>(
      is_binary ? make_binary_scanner(target.columns.size())
                : make_line_scanner(dialect_of(options), &query.memory),
      is_binary ? Charset() : options.encoding, chunk_bytes_for(query), &query.memory);
}

// `file` is empty unless there are several, when a line alone does not say where an error is.
std::vector<Batch> parse_copy_rows(const InputChunk& chunk, const CopyTarget& target,
                                   const std::string& file, QueryContext& query) {
  try {
    return target.options.is_binary() ? parse_binary_rows(chunk, target, query)
                                      : parse_text_rows(chunk, target, file, query);
  } catch (const SqlError& error) {
    if (file.empty()) throw;
    throw error.with_context(fmt::format("{}, in file \"{}\"", error.context(), file));
  }
}

ChunkParser make_copy_parser(const CopyTargetPtr& target, const std::string& file,
                             const FileScan& scan, QueryContext& query) {
  return [target, file, wanted = scan.columns, &query](const InputChunk& chunk) {
    std::vector<Batch> batches = parse_copy_rows(chunk, *target, file, query);
    for (Batch& batch : batches) {
      const std::vector<Vector> all = std::exchange(batch.columns, {});
      for (const FileScan::Column& column : wanted) batch.columns.push_back(all[column.index]);
    }
    return batches;
  };
}

std::vector<size_t> all_positions(const CopyTarget& target) {
  std::vector<size_t> positions(target.columns.size());
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

// Fits files to the target of a COPY.
class CopiedFiles {
 public:
  CopiedFiles(CopyTarget target, const Cancellation* cancellation)
      : target_(std::move(target)), cancellation_(cancellation) {
    set_.columns = target_.columns;
    set_.progress = target_.progress;
    set_.estimated_rows = assumed_copy_rows;
  }

  void add(const ListedFile& file, bool is_one_of_many) {
    if (cancellation_ != nullptr) cancellation_->check();
    const HeapWatch watch;  // a small compressed file may hold an endless header
    std::vector<FileSet::PathValue> path_values = values_in_path(file);
    std::vector<size_t> expected = all_positions(target_);
    for (const FileSet::PathValue& value : path_values) std::erase(expected, value.position);
    FileTable table =
        target_.options.format == CopyFormat::Parquet
            ? parquet::describe_for_copy(narrowed(expected), file.file, is_one_of_many)
            : describe_rows(file, std::move(expected), is_one_of_many);
    std::vector<std::string> names(table.columns.size());
    std::ranges::transform(table.columns, names.begin(), &NamedType::name);
    std::vector<size_t> positions;
    for (const std::optional<size_t> position : target_.find_columns(names)) {
      positions.push_back(*position);
    }
    set_.add(file.name, file.file.size(), std::move(table), positions).path_values =
        std::move(path_values);
  }

  FileSet finish() {
    std::vector<bool> is_filled(set_.columns.size());
    for (const FileSet::Member& member : set_.members) {
      for (const FileSet::HeldColumn& column : *member.held) is_filled[column.position] = true;
      for (const FileSet::PathValue& value : member.path_values) is_filled[value.position] = true;
    }
    for (size_t i = 0; i < is_filled.size(); ++i) {
      if (is_filled[i]) continue;
      throw SqlError(SqlState::BadCopyFileFormat, "none of the files has a column \"{}\"",
                     set_.columns[i].name)
          .with_hint("List the columns to copy.");
    }
    return std::move(set_);
  }

 private:
  // Keys that the target has no column for are ignored, as are a Parquet file's other columns.
  std::vector<FileSet::PathValue> values_in_path(const ListedFile& file) const {
    std::vector<FolderKey> keys = path_columns(file, target_.options.paths);
    std::vector<std::string> names(keys.size());
    std::ranges::transform(keys, names.begin(), &FolderKey::name);
    const std::vector<std::optional<size_t>> positions = target_.find_columns(names);
    std::vector<FileSet::PathValue> values;
    for (size_t i = 0; i < keys.size(); ++i) {
      if (positions[i]) values.push_back({*positions[i], std::move(keys[i].text)});
    }
    return values;
  }

  // The target with just these columns, in this order.
  CopyTargetPtr narrowed(const std::vector<size_t>& positions) {
    CopyTargetPtr& known = narrowed_[positions];
    if (!known) known = std::make_shared<CopyTarget>(target_.with_columns(positions));
    return known;
  }

  FileTable describe_rows(const ListedFile& listed, std::vector<size_t> positions,
                          bool is_one_of_many) {
    if (listed.was_searched_for() && target_.options.header == CopyHeader::Present) {
      positions = positions_by_header(listed, std::move(positions));
    }
    const CopyTargetPtr target = narrowed(positions);
    const std::string name = is_one_of_many ? listed.name : "";
    const auto read = [target, file = listed.file, name](const FileScan& scan,
                                                         QueryContext& query) {
      return feed_from_file(file, make_copy_chunker(*target, query),
                            make_copy_parser(target, name, scan, query), query);
    };
    return {target->columns, 0, read};
  }

  // By name if every name is a column's. Otherwise by position, as for a single file, unless the
  // names that are known contradict that.
  std::vector<size_t> positions_by_header(const ListedFile& listed,
                                          std::vector<size_t> expected) const {
    const std::vector<std::string> names = read_header(listed.file, target_.options, cancellation_);
    const std::vector<std::optional<size_t>> found = target_.find_columns(names);
    if (!names.empty() && std::ranges::count(found, std::optional<size_t>()) == 0) {
      expected.resize(found.size());
      std::ranges::transform(found, expected.begin(), [](auto position) { return *position; });
    }
    for (size_t i = 0; i < found.size(); ++i) {
      if (!found[i] || (i < expected.size() && *found[i] == expected[i])) continue;
      throw SqlError(SqlState::BadCopyFileFormat,
                     "the columns of file \"{}\" match the table's neither by name nor by position",
                     listed.name)
          .with_detail(fmt::format("Column \"{}\" is in another place.", names[i]))
          .with_hint("Use INSERT with a SELECT from read_csv.");
    }
    return expected;
  }

  CopyTarget target_;
  const Cancellation* cancellation_;
  FileSet set_;
  std::map<std::vector<size_t>, CopyTargetPtr> narrowed_;
};

}  // namespace

std::shared_ptr<const TableFunction> copy_from_input(CopyTarget whole_target,
                                                     std::shared_ptr<ByteInput> input) {
  const auto target = std::make_shared<const CopyTarget>(std::move(whole_target));
  FileTable table{target->columns, assumed_copy_rows};
  if (target->options.format == CopyFormat::Parquet) {
    table.read = parquet::reader_for_copy(target, std::move(input));
  } else {
    table.read = [target, input = std::move(input)](const FileScan& scan, QueryContext& query) {
      return feed_from_input(input, make_copy_chunker(*target, query),
                             make_copy_parser(target, "", scan, query), query);
    };
  }
  FileSet set;
  set.columns = target->columns;
  set.progress = target->progress;
  set.add("STDIN", 0, std::move(table), all_positions(*target));
  return as_table_function(std::move(set));
}

std::shared_ptr<const TableFunction> copy_from_files(CopyTarget target,
                                                     const std::vector<ListedFile>& files,
                                                     const Cancellation* cancellation) {
  if (target.options.format == CopyFormat::Parquet && files[0].file.is_pipe()) {
    throw SqlError(SqlState::WrongObjectType, "\"{}\" is not a regular file", files[0].name);
  }
  CopiedFiles copied(std::move(target), cancellation);
  for (const ListedFile& file : files) copied.add(file, files.size() > 1);
  return as_table_function(copied.finish());
}

}  // namespace asofdb
