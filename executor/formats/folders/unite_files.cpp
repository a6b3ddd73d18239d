#include "executor/formats/folders/unite_files.h"

#include <algorithm>
#include <map>

#include "common/memory/heap.h"
#include "executor/formats/folders/widening.h"

namespace asofdb {
namespace {

constexpr size_t max_united_columns = 100'000;

template <typename Named>
std::vector<std::string> names_in(const std::vector<Named>& items) {
  std::vector<std::string> names(items.size());
  std::ranges::transform(items, names.begin(), &Named::name);
  return names;
}

class FileUniter {
 public:
  FileUniter(std::unique_ptr<FileFormat> format, const PathOptions& options, FileSurvey survey)
      : options_(options), survey_(std::move(survey)) {
    set_.format = std::move(format);
  }

  FileSet unite(const std::vector<ListedFile>& files) {
    for (const ListedFile& file : files) add(file);
    require_a_readable_file(files[0]);
    set_.format->settle_types(set_.columns);
    for (NamedType& column : set_.columns) {
      if (column.type.is(TypeId::Unknown)) column.type = TypeId::Text;
    }
    add_path_columns();
    return std::move(set_);
  }

 private:
  void add(const ListedFile& file) {
    if (survey_.cancellation != nullptr) survey_.cancellation->check();
    std::vector<FolderKey> keys = path_columns(file, options_);
    FileTable table;
    std::exception_ptr failure;
    try {
      const HeapWatch watch;  // a small compressed file may hold an endless line
      table = set_.format->describe(file.file, survey_);
      if (!table.read) return;
    } catch (const SqlError&) {
      // A filter on its path may yet rule the file out.
      if (keys.empty()) throw;
      failure = std::current_exception();
    }
    const std::vector<size_t> positions = place(names_in(table.columns));
    for (size_t i = 0; i < positions.size(); ++i) {
      widen_column(positions[i], table.columns[i].type, file.name);
    }
    set_.add(file.name, file.file.size(), std::move(table), positions).failure = failure;
    keys_.push_back(std::move(keys));
  }

  std::vector<size_t> place(const std::vector<std::string>& names) {
    std::vector<size_t> positions = survey_.names.place(names);
    const std::vector<std::string>& all = survey_.names.all();
    if (all.size() > max_united_columns) {
      throw SqlError(SqlState::TooManyColumns, "the files have more than {} different columns",
                     max_united_columns);
    }
    while (set_.columns.size() < all.size()) set_.columns.push_back({all[set_.columns.size()], {}});
    typed_by_.resize(all.size());
    return positions;
  }

  void widen_column(size_t position, Type type, const std::string& file) {
    NamedType& column = set_.columns[position];
    const std::optional<Type> widened = widened_type(column.type, type);
    if (!widened) {
      throw SqlError(SqlState::DatatypeMismatch,
                     "column \"{}\" is {} in file \"{}\" but {} in file \"{}\"", column.name,
                     column.type.sql_name(), set_.members[typed_by_[position]].name,
                     type.sql_name(), file)
          .with_hint("Read them apart, cast the column, and combine them with UNION ALL.");
    }
    if (*widened != column.type) typed_by_[position] = set_.members.size();
    column.type = *widened;
  }

  void require_a_readable_file(const ListedFile& first) const {
    if (set_.members.empty()) {
      throw SqlError(SqlState::BadCopyFileFormat, "file \"{}\" is empty", first.file.path());
    }
    const auto has_failed = [](const FileSet::Member& it) { return it.failure != nullptr; };
    if (std::ranges::all_of(set_.members, has_failed)) {
      std::rethrow_exception(set_.members[0].failure);
    }
  }

  // A key that some files also hold as a column keeps that column's type.
  void add_path_columns() {
    const bool has_filename = !options_.filename_column.empty();
    std::map<size_t, std::vector<std::string>> texts;
    for (size_t file = 0; file < keys_.size(); ++file) {
      std::vector<FolderKey>& keys = keys_[file];
      if (has_filename) keys.pop_back();
      const std::vector<size_t> positions = place(names_in(keys));
      for (size_t i = 0; i < keys.size(); ++i) {
        std::vector<std::string>& seen = texts[positions[i]];
        if (keys[i].text) seen.push_back(*keys[i].text);
        set_.members[file].path_values.push_back({positions[i], std::move(keys[i].text)});
      }
    }
    for (const auto& [position, seen] : texts) {
      NamedType& column = set_.columns[position];
      if (column.type.is(TypeId::Unknown)) column.type = folder_key_type(column.name, seen);
    }
    if (has_filename) add_filename_column();
  }

  void add_filename_column() {
    const std::string& name = options_.filename_column;
    if (std::ranges::count(set_.columns, name, &NamedType::name) > 0) {
      throw SqlError(SqlState::DuplicateColumn, "the files already have a column \"{}\"", name)
          .with_hint("Give the new one another name, as in filename => 'source'.");
    }
    for (FileSet::Member& member : set_.members) {
      member.path_values.push_back({set_.columns.size(), member.name});
    }
    set_.columns.push_back({name, TypeId::Text});
  }

  const PathOptions& options_;
  FileSurvey survey_;
  FileSet set_;
  // For each member.
  std::vector<std::vector<FolderKey>> keys_;
  // For each column, the member that last changed its type.
  std::vector<size_t> typed_by_;
};

}  // namespace

FileSet unite_files(const std::vector<ListedFile>& files, std::unique_ptr<FileFormat> format,
                    const PathOptions& options, Scheduler& scheduler,
                    const Cancellation* cancellation) {
  return FileUniter(std::move(format), options, {scheduler, files.size(), cancellation, {}})
      .unite(files);
}

}  // namespace asofdb
