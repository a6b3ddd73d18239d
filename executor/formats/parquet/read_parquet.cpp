#include "executor/formats/parquet/read_parquet.h"

#include <algorithm>

#include "common/types/text_form.h"
#include "executor/formats/parquet/row_group_source.h"
#include "executor/scan/scan_filters.h"

namespace asofdb {
namespace parquet {
namespace {

std::vector<std::string> column_names_of(const ParquetFile& file) {
  std::vector<std::string> names;
  for (const FileColumn& column : file.columns()) {
    check_utf8(column.name());
    names.push_back(column.name());
  }
  mend_column_names(names);
  return names;
}

class ParquetFiles final : public TableFunction {
 public:
  ParquetFiles(const std::vector<std::string>& paths, Nanoseconds nanoseconds,
               const Cancellation* cancellation) {
    for (const std::string& path : paths) {
      if (cancellation != nullptr) cancellation->check();
      add(std::make_shared<ParquetFile>(path, nanoseconds));
    }
  }

  const std::vector<NamedType>& columns() const override { return columns_; }
  double estimated_rows() const override { return rows_; }

  std::shared_ptr<Source> open(const FunctionScan& scan, const ExprList& hints,
                               QueryContext& query) const override {
    const std::vector<PositionedFilter> filters = filters_from(hints, scan);
    std::vector<WantedGroup> groups;
    for (const MatchedFile& matched : files_) {
      std::vector<const FileColumn*> wanted;
      for (const ScanColumn& column : scan.columns) {
        wanted.push_back(matched.columns[column.index]);
        wanted.back()->check_supported();
      }
      for (const RowGroup& group : matched.file->row_groups()) {
        const auto may_match = [&](const PositionedFilter& it) {
          return matched.file->may_match(group, *wanted[it.first], it.second);
        };
        if (std::ranges::all_of(filters, may_match))
          groups.push_back({matched.file, &group, wanted});
      }
    }
    return make_row_group_source(std::move(groups), query);
  }

 private:
  // On the scan's column at that position.
  using PositionedFilter = std::pair<size_t, ColumnFilter>;

  struct MatchedFile {
    std::shared_ptr<const ParquetFile> file;
    // In the order of the result.
    std::vector<const FileColumn*> columns;
  };

  static std::vector<PositionedFilter> filters_from(const ExprList& hints,
                                                    const FunctionScan& scan) {
    std::vector<PositionedFilter> filters;
    for (const ExprPtr& hint : hints) {
      auto filter = as_column_filter(*hint);
      if (!filter) continue;
      const auto column = std::ranges::find(scan.columns, filter->first, &ScanColumn::id);
      if (column == scan.columns.end()) continue;
      filters.emplace_back(column - scan.columns.begin(), std::move(filter->second));
    }
    return filters;
  }

  void add(const std::shared_ptr<const ParquetFile>& file) {
    const std::vector<std::string> names = column_names_of(*file);
    for (size_t i = 0; files_.empty() && i < names.size(); ++i) {
      columns_.push_back({names[i], file->columns()[i].type()});
    }
    MatchedFile& matched = files_.emplace_back(MatchedFile{file, {}});
    const auto mismatch = [&](std::string detail) {
      return SqlError(SqlState::BadCopyFileFormat, "{} and {} have different columns",
                      files_[0].file->description(), file->description())
          .with_detail(std::move(detail));
    };
    for (const NamedType& column : columns_) {
      const size_t index = std::ranges::find(names, column.name) - names.begin();
      if (index == names.size())
        throw mismatch(fmt::format("Only the first has \"{}\".", column.name));
      const FileColumn& found = file->columns()[index];
      if (found.type() != column.type) {
        throw mismatch(fmt::format("Column \"{}\" is {} in the first and {} in the second.",
                                   column.name, column.type.declaration(),
                                   found.type().declaration()));
      }
      matched.columns.push_back(&found);
    }
    if (names.size() > columns_.size()) throw mismatch("The second has more.");
    for (const RowGroup& group : file->row_groups()) rows_ += static_cast<double>(group.row_count);
  }

  std::vector<MatchedFile> files_;
  std::vector<NamedType> columns_;
  double rows_ = 0;
};

}  // namespace
}  // namespace parquet

std::shared_ptr<const TableFunction> bind_read_parquet(FunctionArguments arguments,
                                                       const FileAccess& access,
                                                       const Cancellation* cancellation) {
  const Nanoseconds nanoseconds = arguments.nanoseconds();
  arguments.refuse_others();
  return std::make_shared<parquet::ParquetFiles>(access.expand(arguments.path()), nanoseconds,
                                                 cancellation);
}

}  // namespace asofdb
