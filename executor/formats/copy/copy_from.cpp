#include "executor/formats/copy_from.h"

#include <algorithm>
#include <map>
#include <numeric>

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
      is_binary ? TextEncoding::Utf8 : options.encoding, chunk_bytes_for(query), &query.memory);
}

ChunkParser make_copy_parser(CopyTargetPtr target, const FileScan& scan, QueryContext& query) {
  return [target = std::move(target), wanted = scan.columns, &query](const Chunk& chunk) {
    std::vector<Batch> batches = target->options.is_binary()
                                     ? parse_binary_rows(chunk, *target, query)
                                     : parse_text_rows(chunk, *target, query);
    for (Batch& batch : batches) {
      const std::vector<Vector> all = std::exchange(batch.columns, {});
      for (const FileScan::Column& column : wanted) batch.columns.push_back(all[column.index]);
    }
    return batches;
  };
}

// With several files, the line alone does not say where an error is.
ChunkParser naming_file(ChunkParser parse, std::string name) {
  return [parse = std::move(parse), name = std::move(name)](const Chunk& chunk) {
    try {
      return parse(chunk);
    } catch (const SqlError& error) {
      throw error.with_context(fmt::format("{}, in file \"{}\"", error.context(), name));
    }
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
    set_.estimated_rows = assumed_copy_rows;
  }

  void add(const ListedFile& file, bool is_one_of_many) {
    if (cancellation_ != nullptr) cancellation_->check();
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
    set_.add(file.name, std::move(table), positions).path_values = std::move(path_values);
  }

  FileSet finish(const std::string& path) {
    std::vector<bool> is_filled(set_.columns.size());
    for (const FileSet::Member& member : set_.members) {
      for (const FileSet::HeldColumn& column : *member.held) is_filled[column.position] = true;
      for (const FileSet::PathValue& value : member.path_values) is_filled[value.position] = true;
    }
    for (size_t i = 0; i < is_filled.size(); ++i) {
      if (is_filled[i]) continue;
      throw SqlError(SqlState::BadCopyFileFormat, "no file in \"{}\" has a column \"{}\"", path,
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
    const auto read = [target, listed, is_one_of_many](const FileScan& scan, QueryContext& query) {
      ChunkParser parse = make_copy_parser(target, scan, query);
      if (is_one_of_many) parse = naming_file(std::move(parse), listed.name);
      return feed_from_file(listed.file, make_copy_chunker(*target, query), std::move(parse),
                            query);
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
                             make_copy_parser(target, scan, query), query);
    };
  }
  FileSet set;
  set.columns = target->columns;
  set.add("STDIN", std::move(table), all_positions(*target));
  return as_table_function(std::move(set));
}

std::shared_ptr<const TableFunction> copy_from_files(CopyTarget target, const FileAccess& access,
                                                     const std::string& path,
                                                     const Cancellation* cancellation) {
  const bool may_be_pipe = target.options.format != CopyFormat::Parquet;
  const std::vector<ListedFile> files = list_files(
      access, path, may_be_pipe ? InputFile::Kind::RegularOrPipe : InputFile::Kind::Regular,
      cancellation);
  CopiedFiles copied(std::move(target), cancellation);
  for (const ListedFile& file : files) copied.add(file, files.size() > 1);
  return as_table_function(copied.finish(path));
}

}  // namespace asofdb
