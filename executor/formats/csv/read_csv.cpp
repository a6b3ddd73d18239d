#include "executor/formats/csv/read_csv.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "common/types/ascii.h"
#include "executor/formats/csv/column_detection.h"
#include "executor/formats/records/chunk_source.h"
#include "executor/formats/records/parsed_rows.h"
#include "planner/plan/nodes.h"

namespace asofdb {
namespace {

// Shared among the files, each of which gives at least one chunk.
constexpr uint64_t type_sample_bytes = uint64_t{16} << 20;
constexpr size_t type_sample_chunk_bytes = size_t{128} << 10;

struct CsvFile {
  CsvLayout layout;
  // Where each column of the result is in this file's records.
  std::vector<size_t> fields;
};

// Watches for a last row that a spreadsheet has added, which would double every sum.
class TotalsWatch {
 public:
  void see(const TableRows& rows) {
    const std::string_view first = rows.value(0).value_or("");
    const std::string_view label = first.ends_with(':') ? first.substr(0, first.size() - 1) : first;
    is_last_ = std::ranges::any_of(labels, [label](std::string_view known) {
      return ascii::equal_ignoring_case(label, known);
    });
    if (!is_last_) return;
    ++count_;
    label_ = first;
    line_ = rows.line();
  }

  void check_at_end(const CsvLayout& layout) const {
    if (!is_last_ || count_ > 1 || layout.names.size() < 2) return;
    throw SqlError(SqlState::BadCopyFileFormat, "line {} looks like a row of totals", line_)
        .with_hint(fmt::format("Add comment => '{}' to leave it out, or comment => '' to keep it.",
                               label_))
        .with_context(layout.place(line_));
  }

 private:
  static constexpr std::string_view labels[] = {"total", "totals", "grand total"};

  bool is_last_ = false;
  uint64_t count_ = 0;
  std::string label_;
  uint64_t line_ = 0;
};

class CsvFiles final : public TableFunction, public std::enable_shared_from_this<CsvFiles> {
 public:
  CsvFiles(const std::vector<std::string>& paths, CsvOptions options,
           const Cancellation* cancellation)
      : options_(std::move(options)) {
    const uint64_t sample_bytes = options_.detect_all ? std::numeric_limits<uint64_t>::max()
                                                      : type_sample_bytes / paths.size();
    for (const std::string& path : paths) {
      add_file(detect_layout(path, options_, sample_bytes, cancellation));
    }
    if (files_.empty()) {
      throw SqlError(SqlState::BadCopyFileFormat, "file \"{}\" is empty", paths[0]);
    }
    const CsvLayout& first = files_[0].layout;
    std::vector<ColumnProfile> profiles(first.names.size());
    for (const CsvFile& file : files_) rows_ += sample(file, sample_bytes, profiles, cancellation);
    spellings_ = choose_columns(profiles, first, options_);
    for (size_t i = 0; i < spellings_.size(); ++i) {
      columns_.push_back({first.names[i], spellings_[i].type});
    }
  }

  const std::vector<NamedType>& columns() const override { return columns_; }
  double estimated_rows() const override { return rows_; }

  std::shared_ptr<Source> open(const FunctionScan& scan, const ExprList& /*hints*/,
                               QueryContext& query) const override {
    const auto self = shared_from_this();
    std::vector<std::string> paths;
    paths.reserve(files_.size());
    for (const CsvFile& file : files_) paths.push_back(file.layout.path);
    const auto make_chunker = [self, &query](size_t file) {
      return self->files_[file].layout.make_chunker(chunk_bytes_for(query), &query.memory);
    };
    return make_chunk_source(
        feed_from_files(std::move(paths), InputFile::Kind::Regular, make_chunker),
        [self, wanted = scan.columns, &query](const Chunk& chunk) {
          return self->parse(chunk, wanted, query);
        },
        query);
  }

 private:
  // Files may have their columns in different orders.
  void add_file(CsvLayout layout) {
    if (layout.names.empty()) return;
    const CsvLayout& first = files_.empty() ? layout : files_[0].layout;
    if (!std::ranges::is_permutation(first.names, layout.names)) {
      throw SqlError(SqlState::BadCopyFileFormat, "files \"{}\" and \"{}\" have different columns",
                     first.path, layout.path)
          .with_detail(fmt::format("The first has {}. The second has {}.",
                                   fmt::join(first.names, ", "), fmt::join(layout.names, ", ")));
    }
    std::vector<size_t> fields;
    fields.reserve(first.names.size());
    for (const std::string& name : first.names) {
      fields.push_back(std::ranges::find(layout.names, name) - layout.names.begin());
    }
    files_.push_back({std::move(layout), std::move(fields)});
  }

  // Returns an estimate of the file's rows.
  double sample(const CsvFile& file, uint64_t sample_bytes, std::span<ColumnProfile> profiles,
                const Cancellation* cancellation) const {
    FileContents contents(file.layout.path, InputFile::Kind::Regular, cancellation);
    const auto chunker = file.layout.make_chunker(type_sample_chunk_bytes, nullptr);
    TotalsWatch totals;
    double row_count = 0;
    uint64_t bytes = 0;
    while (const std::optional<Chunk> chunk = read_chunk(contents, *chunker)) {
      for (TableRows rows(*chunk, file.layout, options_, nullptr); rows.next(); ++row_count) {
        totals.see(rows);
        for (size_t i = 0; i < profiles.size(); ++i) {
          if (profiles[i].is_text()) continue;
          if (const auto value = rows.value(file.fields[i])) {
            profiles[i].add(*value, rows, file.layout);
          }
        }
      }
      bytes += chunk->bytes.size();
      if (bytes > sample_bytes) return row_count / contents.progress();
    }
    if (!options_.comment) totals.check_at_end(file.layout);
    return row_count;
  }

  std::vector<Batch> parse(const Chunk& chunk, std::span<const ScanColumn> wanted,
                           QueryContext& query) const {
    const CsvFile& file = files_[chunk.file];
    Settings settings = query.settings();
    settings.date_order = options_.date_order.value_or(settings.date_order);
    std::vector<NamedType> columns;
    std::vector<FieldParser> parsers;
    for (const ScanColumn& column : wanted) {
      columns.push_back(columns_[column.index]);
      parsers.emplace_back(spellings_[column.index], options_.nanoseconds, settings);
    }
    ParsedRows out(columns, chunk.max_records, query.batch_rows());
    for (TableRows rows(chunk, file.layout, options_, &query.memory); rows.next();) {
      const uint32_t row = out.add_row();
      for (size_t i = 0; i < wanted.size(); ++i) {
        const size_t field = file.fields[wanted[i].index];
        const bool is_text = spellings_[wanted[i].index].spelling == CsvColumn::Spelling::Text;
        const std::optional<std::string_view> text = is_text ? rows.text(field) : rows.value(field);
        if (!text) {
          out.column(i).set_null(row);
          continue;
        }
        try {
          parsers[i].parse(*text, out.column(i), row);
        } catch (const SqlError& error) {
          throw explained(error, file.layout.place(rows.line()), columns[i].name, *text);
        }
      }
    }
    return out.finish();
  }

  SqlError explained(const SqlError& error, const std::string& place, const std::string& column,
                     std::string_view value) const {
    const SqlError located =
        error.with_context(fmt::format("{}, column {}: \"{}\"", place, column, excerpt(value)));
    if (!error.hint().empty() || std::ranges::count(options_.types, column, &NamedType::name) > 0) {
      return located;
    }
    return located.with_hint(fmt::format(
        "Add types => '{} text'{}.", column,
        options_.detect_all ? "" : ", or detect_all => true to judge types by every row"));
  }

  CsvOptions options_;
  std::vector<CsvFile> files_;
  std::vector<CsvColumn> spellings_;
  std::vector<NamedType> columns_;
  double rows_ = 0;
};

}  // namespace

std::shared_ptr<const TableFunction> bind_read_csv(FunctionArguments arguments,
                                                   const FileAccess& access,
                                                   const Cancellation* cancellation) {
  CsvOptions options = parse_csv_options(arguments);
  return std::make_shared<CsvFiles>(access.expand(arguments.path()), std::move(options),
                                    cancellation);
}

}  // namespace asofdb
