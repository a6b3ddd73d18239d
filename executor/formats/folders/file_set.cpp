#include "executor/formats/folders/file_set.h"

#include <algorithm>

#include "common/types/text_form.h"
#include "executor/formats/folders/counted_feed.h"
#include "executor/formats/folders/part_source.h"
#include "executor/formats/folders/widening.h"
#include "executor/pipeline/row_error.h"
#include "executor/scan/scan_filters.h"
#include "functions/expr/evaluator.h"
#include "functions/expr/expr_analysis.h"
#include "planner/plan/nodes.h"

namespace asofdb {
namespace {

using Member = FileSet::Member;

std::string place_of(const Member& member) {
  return fmt::format("file \"{}\"", member.name);
}

// One scan's reading of the set. Thread-safe.
class SetScan {
 public:
  SetScan(std::shared_ptr<const FileSet> files, std::vector<ScanColumn> wanted,
          const ExprList& hints, QueryContext& query)
      : files_(std::move(files)), wanted_(std::move(wanted)), query_(query) {
    for (const ExprPtr& hint : hints) {
      if (auto filter = as_column_filter(*hint)) filters_.push_back(std::move(*filter));
    }
    for (const Member& member : files_->members) {
      query.cancellation.check();
      const auto passes = [&](const ExprPtr& hint) { return may_pass(member, hint); };
      if (!std::ranges::all_of(hints, passes)) continue;
      members_.push_back(&member);
      files_->progress->total_bytes += static_cast<int64_t>(member.size);
    }
  }

  size_t file_count() const { return members_.size(); }

  std::unique_ptr<PartFeed> open(size_t file) const {
    const Member& member = *members_[file];
    if (member.failure) std::rethrow_exception(member.failure);
    FileScan scan;
    ExprList exprs;
    for (const ScanColumn& column : wanted_) {
      const std::optional<size_t> index = held_index(member, column.index);
      exprs.push_back(index ? read_column(member, *index, column, scan)
                            : make_constant(path_value(member, column.index)));
    }
    std::unique_ptr<PartFeed> feed =
        counted(member.read(scan, query_), member.size, *files_->progress);
    const auto is_as_read = [](const ExprPtr& expr) { return expr->is(ExprKind::Column); };
    if (std::ranges::all_of(exprs, is_as_read)) return feed;
    return projected(std::move(feed), std::move(exprs), place_of(member), query_);
  }

 private:
  static std::optional<size_t> held_index(const Member& member, size_t position) {
    const std::vector<FileSet::HeldColumn>& held = *member.held;
    if (position < held.size() && held[position].position == position) return position;
    const auto found = std::ranges::find(held, position, &FileSet::HeldColumn::position);
    return found == held.end() ? std::nullopt : std::optional<size_t>(found - held.begin());
  }

  static const FileSet::PathValue* find_path_value(const Member& member, size_t position) {
    const auto found =
        std::ranges::find(member.path_values, position, &FileSet::PathValue::position);
    return found == member.path_values.end() ? nullptr : &*found;
  }

  Value path_value(const Member& member, size_t position) const {
    const NamedType& column = files_->columns[position];
    const FileSet::PathValue* found = find_path_value(member, position);
    try {
      return folder_key_value(found ? found->text : std::nullopt, column.type, query_.settings());
    } catch (const SqlError& error) {
      throw error.with_context(fmt::format("{}, column {}", place_of(member), column.name));
    }
  }

  // Adds the column to `scan`, and returns its values in the set's type.
  ExprPtr read_column(const Member& member, size_t index, ScanColumn column, FileScan& scan) const {
    const Type united = files_->columns[column.index].type;
    const Type own = (*member.held)[index].type;
    const Type type = own.is(TypeId::Unknown) ? united : own;
    const auto number = static_cast<ColumnId>(scan.columns.size());
    scan.columns.push_back({index, column.index, type});
    if (type != united) return widen(make_column(number, type), united, query_.functions);
    for (const auto& [id, test] : filters_) {
      if (id == column.id) scan.filters.push_back({number, test});
    }
    return make_column(number, type);
  }

  // False if the hint reads only columns that have one value throughout the file, and rejects them.
  bool may_pass(const Member& member, const ExprPtr& hint) const {
    if (is_volatile(*hint)) return true;
    Batch row{{}, 1};
    std::vector<ColumnId> ids;
    try {
      for (const ColumnId id : columns_of(*hint)) {
        const auto column = std::ranges::find(wanted_, id, &ScanColumn::id);
        if (column == wanted_.end() || held_index(member, column->index)) return true;
        if (member.failure && !find_path_value(member, column->index)) return true;
        row.columns.push_back(Vector::constant(path_value(member, column->index), 1));
        ids.push_back(id);
      }
      uint32_t selected = 0;
      return Evaluator({hint}, ids, query_.functions).select(row, &selected) > 0;
    } catch (const SqlError& error) {
      if (!is_row_error(error, query_.functions)) throw;
      return true;  // the filter raises it, if a row gets that far
    }
  }

  std::shared_ptr<const FileSet> files_;
  std::vector<ScanColumn> wanted_;
  QueryContext& query_;
  std::vector<std::pair<ColumnId, ColumnFilter>> filters_;
  std::vector<const Member*> members_;
};

class FileSetFunction final : public TableFunction {
 public:
  explicit FileSetFunction(FileSet files) : files_(std::make_shared<FileSet>(std::move(files))) {}

  const std::vector<NamedType>& columns() const override { return files_->columns; }
  double estimated_rows() const override { return files_->estimated_rows; }

  std::shared_ptr<Source> open(const FunctionScan& scan, const ExprList& hints,
                               QueryContext& query) const override {
    const auto reading = std::make_shared<SetScan>(files_, scan.columns, hints, query);
    return make_part_source(
        reading->file_count(), [reading](size_t file) { return reading->open(file); }, query);
  }

 private:
  std::shared_ptr<const FileSet> files_;
};

}  // namespace

std::vector<FolderKey> path_columns(const ListedFile& file, const PathOptions& options) {
  std::vector<FolderKey> keys;
  if (options.hive_partitioning != false) {
    keys = folder_keys(
        std::string_view(file.name).substr(options.hive_partitioning ? 0 : file.written_size));
  }
  if (!options.filename_column.empty()) {
    check_utf8(file.name);
    keys.push_back({options.filename_column, file.name});
  }
  return keys;
}

FileSet::Member& FileSet::add(std::string name, uint64_t size, FileTable table,
                              const std::vector<size_t>& positions) {
  auto held = std::make_shared<std::vector<HeldColumn>>();
  for (size_t i = 0; i < positions.size(); ++i) {
    held->push_back({positions[i], table.columns[i].type});
  }
  Member member{std::move(name), size, held, {}, std::move(table.read), nullptr};
  // Most files have the columns of the one before.
  if (!members.empty() && *members.back().held == *held) member.held = members.back().held;
  estimated_rows += table.estimated_rows;
  return members.emplace_back(std::move(member));
}

std::shared_ptr<const TableFunction> as_table_function(FileSet files) {
  return std::make_shared<FileSetFunction>(std::move(files));
}

}  // namespace asofdb
