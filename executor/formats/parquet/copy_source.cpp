#include <algorithm>

#include "executor/formats/parquet/copy_parquet.h"
#include "executor/formats/parquet/row_group_source.h"
#include "functions/resolve.h"

namespace asofdb::parquet {
namespace {

// A column of the target, and the file's column that fills it.
struct CopiedColumn {
  NamedType target;
  size_t source;
};

SqlError missing_column(const ParquetFile& file, const std::string& name) {
  return SqlError(SqlState::BadCopyFileFormat, "{} has no column \"{}\"", file.description(), name)
      .with_hint("List the columns to copy, or use INSERT with a SELECT from read_parquet.");
}

// By name or, if no name matches and the counts do, by position. A file that has only some of the
// names is refused, unless it `may_lack` some and has no column that might be one of them renamed.
std::vector<CopiedColumn> match_columns(const CopyTarget& target, const ParquetFile& file,
                                        bool may_lack) {
  std::vector<std::string> names;
  for (const FileColumn& column : file.columns()) names.push_back(column.name());
  const std::vector<std::optional<size_t>> positions = target.find_columns(names);
  const bool is_positional =
      names.size() == target.columns.size() &&
      std::ranges::count(positions, std::optional<size_t>()) == std::ssize(names);
  std::vector<CopiedColumn> matched;
  const NamedType* missing = nullptr;
  for (size_t i = 0; i < target.columns.size(); ++i) {
    const size_t source = is_positional ? i : std::ranges::find(positions, i) - positions.begin();
    if (source < names.size()) {
      matched.push_back({target.columns[i], source});
    } else if (missing == nullptr) {
      missing = &target.columns[i];
    }
  }
  if (missing != nullptr && (!may_lack || matched.size() < names.size())) {
    throw missing_column(file, missing->name);
  }
  return matched;
}

// Text is read as COPY would read it.
ExprPtr cast_for_copy(const FileColumn& from, ColumnId id, const NamedType& to,
                      const FunctionContext& functions) {
  from.check_supported();
  const bool is_assignable = can_coerce(from.type(), to.type, Coercion::Assignment);
  if (!is_assignable && !from.type().is(TypeId::Text)) {
    throw SqlError(SqlState::DatatypeMismatch,
                   "column \"{}\" is of type {} but the file's column \"{}\" is of type {}",
                   to.name, to.type.sql_name(), from.name(), from.type().sql_name())
        .with_hint("Use INSERT with a SELECT from read_parquet, and cast the column.");
  }
  return coerce(make_column(id, from.type()), to.type,
                is_assignable ? Coercion::Assignment : Coercion::Explicit,
                {builtin_functions(), functions, {}});
}

std::unique_ptr<PartFeed> read_for_copy(const std::shared_ptr<const ParquetFile>& file,
                                        const std::vector<CopiedColumn>& matched,
                                        const FileScan& scan, QueryContext& query) {
  std::vector<const FileColumn*> columns;
  ExprList casts;
  for (const FileScan::Column& wanted : scan.columns) {
    const CopiedColumn& column = matched[wanted.index];
    columns.push_back(&file->columns()[column.source]);
    casts.push_back(cast_for_copy(*columns.back(), casts.size(), column.target, query.functions));
  }
  std::vector<WantedGroup> groups;
  for (const RowGroup& group : file->row_groups()) groups.push_back({file, &group, columns});
  return projected(feed_of_row_groups(std::move(groups), query), std::move(casts),
                   file->description(), query);
}

class ReceivedFileFeed final : public PartFeed {
 public:
  ReceivedFileFeed(CopyTargetPtr target, std::shared_ptr<ByteInput> input, FileScan scan,
                   QueryContext& query)
      : target_(std::move(target)),
        input_(std::move(input)),
        scan_(std::move(scan)),
        query_(query) {}

  Task<std::unique_ptr<FilePart>> next() override {
    if (!groups_) co_await receive();
    co_return co_await groups_->next();
  }
  double progress() const override { return 0; }

 private:
  Task<void> receive() {
    PodArray<char> contents(&query_.memory);
    while (true) {
      const std::string_view bytes = co_await input_->read(query_.cancellation);
      if (bytes.empty()) break;
      contents.append(bytes);
    }
    const auto file =
        std::make_shared<const ParquetFile>(std::move(contents), target_->options.nanoseconds);
    groups_ = read_for_copy(file, match_columns(*target_, *file, false), scan_, query_);
  }

  CopyTargetPtr target_;
  std::shared_ptr<ByteInput> input_;
  FileScan scan_;
  QueryContext& query_;
  std::unique_ptr<PartFeed> groups_;
};

}  // namespace

FileTable describe_for_copy(const CopyTargetPtr& target, const DataFile& file, bool may_lack) {
  const Nanoseconds nanoseconds = target->options.nanoseconds;
  FileTable table;
  for (CopiedColumn& column : match_columns(*target, ParquetFile(file, nanoseconds), may_lack)) {
    table.columns.push_back(std::move(column.target));
  }
  table.read = [target, file, nanoseconds, may_lack](const FileScan& scan, QueryContext& query) {
    const auto opened = std::make_shared<const ParquetFile>(file, nanoseconds);
    return read_for_copy(opened, match_columns(*target, *opened, may_lack), scan, query);
  };
  return table;
}

FileReader reader_for_copy(CopyTargetPtr target, std::shared_ptr<ByteInput> input) {
  return [target = std::move(target), input = std::move(input)](const FileScan& scan,
                                                                QueryContext& query) {
    return std::make_unique<ReceivedFileFeed>(target, input, scan, query);
  };
}

}  // namespace asofdb::parquet
