#include "executor/formats/csv/read_csv.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "common/types/ascii.h"
#include "executor/formats/csv/column_detection.h"
#include "executor/formats/records/chunk_source.h"
#include "executor/formats/records/parsed_rows.h"

namespace asofdb {
namespace {

// Shared among the files, each of which gives at least one chunk.
constexpr uint64_t type_sample_bytes = uint64_t{16} << 20;
constexpr size_t type_sample_chunk_bytes = size_t{128} << 10;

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

class CsvFormat final : public FileFormat {
 public:
  explicit CsvFormat(CsvOptions options) : options_(std::move(options)) {}

  FileTable describe(const DataFile& file, FileSurvey& survey) override {
    const uint64_t sample_bytes = options_.detect_all ? std::numeric_limits<uint64_t>::max()
                                                      : type_sample_bytes / survey.file_count;
    const auto layout = std::make_shared<const CsvLayout>(
        detect_layout(file, options_, sample_bytes, survey.cancellation));
    if (layout->names.empty()) return {};
    if (!first_layout_) first_layout_ = layout;
    const std::vector<size_t> positions = survey.names.place(layout->names);
    profiles_.resize(survey.names.all().size());
    FileTable table;
    for (const std::string& name : layout->names) table.columns.push_back({name, TypeId::Unknown});
    table.estimated_rows = sample(file, *layout, positions, sample_bytes, survey.cancellation);
    table.read = [this, file, layout](const FileScan& scan, QueryContext& query) {
      return feed_from_file(
          file, layout->make_chunker(chunk_bytes_for(query), &query.memory),
          [this, layout, wanted = scan.columns, &query](const Chunk& chunk) {
            return parse(chunk, *layout, wanted, query);
          },
          query);
    };
    return table;
  }

  void settle_types(std::span<NamedType> columns) override {
    CsvLayout united = *first_layout_;
    united.names.clear();
    for (const NamedType& column : columns) united.names.push_back(column.name);
    spellings_ = choose_columns(profiles_, united, options_);
    for (size_t i = 0; i < columns.size(); ++i) columns[i].type = spellings_[i].type;
  }

 private:
  // Returns an estimate of the file's rows.
  double sample(const DataFile& file, const CsvLayout& layout, std::span<const size_t> positions,
                uint64_t sample_bytes, const Cancellation* cancellation) {
    FileContents contents(file, cancellation);
    const auto chunker = layout.make_chunker(type_sample_chunk_bytes, nullptr);
    TotalsWatch totals;
    double row_count = 0;
    uint64_t bytes = 0;
    while (const std::optional<Chunk> chunk = read_chunk(contents, *chunker)) {
      for (TableRows rows(*chunk, layout, options_, nullptr); rows.next(); ++row_count) {
        totals.see(rows);
        for (size_t field = 0; field < positions.size(); ++field) {
          ColumnProfile& profile = profiles_[positions[field]];
          if (profile.is_text()) continue;
          if (const auto value = rows.value(field)) profile.add(*value, rows, layout);
        }
      }
      bytes += chunk->bytes.size();
      if (bytes > sample_bytes) return row_count / contents.progress();
    }
    if (!options_.comment) totals.check_at_end(layout);
    return row_count;
  }

  std::vector<Batch> parse(const Chunk& chunk, const CsvLayout& layout,
                           std::span<const FileScan::Column> wanted, QueryContext& query) const {
    Settings settings = query.settings();
    settings.date_order = options_.date_order.value_or(settings.date_order);
    std::vector<NamedType> columns;
    std::vector<FieldParser> parsers;
    for (const FileScan::Column& column : wanted) {
      columns.push_back({layout.names[column.index], column.type});
      parsers.emplace_back(spellings_[column.position], options_.nanoseconds, settings);
    }
    ParsedRows out(columns, chunk.max_records, query.batch_rows());
    for (TableRows rows(chunk, layout, options_, &query.memory); rows.next();) {
      const uint32_t row = out.add_row();
      for (size_t i = 0; i < wanted.size(); ++i) {
        const size_t field = wanted[i].index;
        const bool is_text = spellings_[wanted[i].position].spelling == CsvColumn::Spelling::Text;
        const std::optional<std::string_view> text = is_text ? rows.text(field) : rows.value(field);
        if (!text) {
          out.column(i).set_null(row);
          continue;
        }
        try {
          parsers[i].parse(*text, out.column(i), row);
        } catch (const SqlError& error) {
          throw explained(error, layout.place(rows.line()), columns[i].name, *text);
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
  std::shared_ptr<const CsvLayout> first_layout_;
  // For each column of the united files.
  std::vector<ColumnProfile> profiles_;
  std::vector<CsvColumn> spellings_;
};

}  // namespace

std::unique_ptr<FileFormat> make_csv_format(FunctionArguments& arguments) {
  return std::make_unique<CsvFormat>(parse_csv_options(arguments));
}

}  // namespace asofdb
