#include <algorithm>

#include "common/types/ascii.h"
#include "executor/formats/parquet/copy_parquet.h"
#include "executor/formats/parquet/row_group_source.h"
#include "functions/expr/evaluator.h"
#include "functions/resolve.h"

namespace asofdb::parquet {
namespace {

class CastingReader final : public SourceReader {
 public:
  CastingReader(std::unique_ptr<SourceReader> input, Evaluator casts)
      : input_(std::move(input)), casts_(std::move(casts)) {}

  Task<std::optional<MorselIndex>> next_morsel() override { return input_->next_morsel(); }
  std::optional<Batch> next_batch() override {
    std::optional<Batch> batch = input_->next_batch();
    if (batch) batch->columns = casts_.evaluate(*batch);
    return batch;
  }

 private:
  std::unique_ptr<SourceReader> input_;
  Evaluator casts_;
};

class CopySource final : public Source {
 public:
  CopySource(CopyTarget target, std::vector<ScanColumn> wanted, std::shared_ptr<ByteInput> input,
             std::string path, QueryContext& query)
      : target_(std::move(target)),
        wanted_(std::move(wanted)),
        input_(std::move(input)),
        path_(std::move(path)),
        query_(query) {}

  Task<void> prepare() override {
    const std::shared_ptr<const ParquetFile> file = co_await load();
    const std::vector<const FileColumn*> matched = match_columns(*file);
    std::vector<const FileColumn*> columns;
    for (const ScanColumn& column : wanted_) {
      columns.push_back(matched[column.index]);
      ids_.push_back(column.id);
      casts_.push_back(cast(*columns.back(), column.id, target_.columns[column.index]));
    }
    std::vector<WantedGroup> groups;
    for (const RowGroup& group : file->row_groups()) groups.push_back({file, &group, columns});
    groups_ = make_row_group_source(std::move(groups), query_);
  }

  size_t max_workers() const override { return query_.scheduler.worker_count(); }

  std::unique_ptr<SourceReader> open() override {
    return std::make_unique<CastingReader>(groups_->open(),
                                           Evaluator(casts_, ids_, query_.functions));
  }

 private:
  Task<std::shared_ptr<const ParquetFile>> load() {
    const Nanoseconds nanoseconds = target_.options.nanoseconds;
    std::shared_ptr<const ParquetFile> file;
    if (!input_) {
      co_await run_blocking(query_.scheduler,
                            [&] { file = std::make_shared<ParquetFile>(path_, nanoseconds); });
      co_return file;
    }
    PodArray<char> contents(&query_.memory);
    while (true) {
      const std::string_view bytes = co_await input_->read(query_.cancellation);
      if (bytes.empty()) co_return std::make_shared<ParquetFile>(std::move(contents), nanoseconds);
      contents.append(bytes);
    }
  }

  // SQL folds names to lower case and files do not, so case counts only between two candidates.
  const FileColumn* find_column(const ParquetFile& file, const std::string& name) const {
    const FileColumn* alike = nullptr;
    for (const FileColumn& column : file.columns()) {
      if (column.name() == name) return &column;
      const bool is_taken =
          std::ranges::count(target_.columns, column.name(), &NamedType::name) > 0;
      if (!alike && !is_taken && ascii::equal_ignoring_case(column.name(), name)) alike = &column;
    }
    return alike;
  }

  // By name if the file has every name, and otherwise by position.
  std::vector<const FileColumn*> match_columns(const ParquetFile& file) const {
    std::vector<const FileColumn*> matched;
    for (const NamedType& column : target_.columns) {
      if (const FileColumn* found = find_column(file, column.name)) {
        matched.push_back(found);
      } else if (file.columns().size() != target_.columns.size()) {
        throw SqlError(SqlState::BadCopyFileFormat, "{} has no column \"{}\"", file.description(),
                       column.name)
            .with_hint("List the columns to copy, or give the file as many columns as the table.");
      }
    }
    if (matched.size() == target_.columns.size()) return matched;
    const std::vector<const FileColumn*> named = std::exchange(matched, {});
    for (const FileColumn& column : file.columns()) {
      if (std::ranges::count(named, &column) > 0 &&
          find_column(file, target_.columns[matched.size()].name) != &column) {
        throw SqlError(SqlState::BadCopyFileFormat,
                       "the columns of {} match the table's neither by name nor by position",
                       file.description())
            .with_detail(fmt::format("Column \"{}\" is in another place.", column.name()))
            .with_hint("Use INSERT with a SELECT from read_parquet.");
      }
      matched.push_back(&column);
    }
    return matched;
  }

  // Text is read as COPY would read it.
  ExprPtr cast(const FileColumn& from, ColumnId id, const NamedType& to) const {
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
                  {builtin_functions(), query_.functions, {}});
  }

  CopyTarget target_;
  std::vector<ScanColumn> wanted_;
  std::shared_ptr<ByteInput> input_;
  std::string path_;
  QueryContext& query_;
  std::vector<ColumnId> ids_;
  ExprList casts_;
  std::shared_ptr<Source> groups_;
};

}  // namespace

std::shared_ptr<Source> open_copy_source(CopyTarget target, std::vector<ScanColumn> wanted,
                                         std::shared_ptr<ByteInput> input, std::string path,
                                         QueryContext& query) {
  return std::make_shared<CopySource>(std::move(target), std::move(wanted), std::move(input),
                                      std::move(path), query);
}

}  // namespace asofdb::parquet
