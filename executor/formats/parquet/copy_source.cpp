#include <algorithm>

#include "executor/formats/parquet/copy_parquet.h"
#include "executor/formats/parquet/exact_cast.h"
#include "executor/formats/parquet/row_group_source.h"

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

std::unique_ptr<PartFeed> read_for_copy(const std::shared_ptr<const ParquetFile>& file,
                                        const std::vector<CopiedColumn>& matched,
                                        Nanoseconds nanoseconds, const FileScan& scan,
                                        QueryContext& query) {
  WantedRows wanted{file};
  ExprList casts;
  for (const FileScan::Column& scanned : scan.columns) {
    const auto& [target, source] = matched[scanned.index];
    const FileColumn& column =
        wanted.columns.emplace_back(file->columns()[source].read_into(target.type));
    column.check_supported();
    ExprPtr cast =
        exact_cast(make_column(casts.size(), column.type()), target, nanoseconds, query.functions);
    if (!cast) {
      throw SqlError(SqlState::DatatypeMismatch,
                     "column \"{}\" is of type {} but the file's column \"{}\" is of type {}",
                     target.name, target.type.sql_name(), column.name(),
                     file->columns()[source].type().sql_name())
          .with_hint("Use INSERT with a SELECT from read_parquet, and cast the column.");
    }
    casts.push_back(std::move(cast));
  }
  for (const RowGroup& group : file->row_groups()) wanted.groups.push_back(&group);
  return projected(feed_of_row_groups(std::move(wanted), query), std::move(casts),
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
    groups_ = read_for_copy(file, match_columns(*target_, *file, false),
                            target_->options.nanoseconds, scan_, query_);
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
    return read_for_copy(opened, match_columns(*target, *opened, may_lack), nanoseconds, scan,
                         query);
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
