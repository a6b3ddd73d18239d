#include "executor/formats/parquet/read_parquet.h"

#include <algorithm>

#include "common/types/text_form.h"
#include "executor/formats/parquet/row_group_source.h"
#include "executor/formats/parquet/statistics.h"

namespace asofdb {
namespace parquet {
namespace {

std::vector<NamedType> columns_in(const ParquetFile& file) {
  std::vector<std::string> names;
  for (const FileColumn& column : file.columns()) {
    check_utf8(column.name());
    names.push_back(column.name());
  }
  mend_column_names(names);
  std::vector<NamedType> columns;
  columns.reserve(names.size());
  for (size_t i = 0; i < names.size(); ++i) columns.push_back({names[i], file.columns()[i].type()});
  return columns;
}

std::unique_ptr<PartFeed> read_matching_groups(const std::shared_ptr<const ParquetFile>& file,
                                               const FileScan& scan, QueryContext& query) {
  WantedRows wanted{file};
  for (const FileScan::Column& column : scan.columns) {
    const FileColumn& stored = file->columns()[column.index];
    wanted.columns.push_back(stored.is_untyped() ? stored.read_into(column.type) : stored);
  }
  const TrustedStatistics statistics(file->footer());
  for (const RowGroup& group : file->row_groups()) {
    const auto may_match = [&](const FileScan::Filter& filter) {
      return statistics.may_match(group, wanted.columns[filter.column], filter.test);
    };
    if (std::ranges::all_of(scan.filters, may_match)) wanted.groups.push_back(&group);
  }
  return feed_of_row_groups(std::move(wanted), query);
}

class ParquetFormat final : public FileFormat {
 public:
  explicit ParquetFormat(Nanoseconds nanoseconds) : nanoseconds_(nanoseconds) {}

  FileTable describe(const DataFile& file, FileSurvey& survey) override {
    auto opened = std::make_shared<const ParquetFile>(file, nanoseconds_);
    FileTable table{columns_in(*opened)};
    for (size_t i = 0; survey.file_count > 1 && i < table.columns.size(); ++i) {
      if (opened->columns()[i].is_untyped()) table.columns[i].type = TypeId::Unknown;
    }
    for (const RowGroup& group : opened->row_groups()) {
      table.estimated_rows += static_cast<double>(group.row_count);
    }
    // The footers of many files would fill the memory, so each is read again in its turn.
    if (survey.file_count > 1) opened.reset();
    table.read = [this, file, opened](const FileScan& scan, QueryContext& query) {
      return read_matching_groups(
          opened ? opened : std::make_shared<const ParquetFile>(file, nanoseconds_), scan, query);
    };
    return table;
  }

 private:
  Nanoseconds nanoseconds_;
};

}  // namespace
}  // namespace parquet

std::unique_ptr<FileFormat> make_parquet_format(FunctionArguments& arguments) {
  return std::make_unique<parquet::ParquetFormat>(arguments.nanoseconds());
}

}  // namespace asofdb
