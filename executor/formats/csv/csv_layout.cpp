#include "executor/formats/csv/csv_layout.h"

#include <algorithm>
#include <map>

#include "common/types/ascii.h"
#include "executor/formats/csv/encoding_detection.h"
#include "executor/formats/records/chunk_source.h"
#include "executor/formats/records/record_reader.h"

namespace asofdb {
namespace {

constexpr size_t layout_sample_bytes = size_t{128} << 10;
constexpr size_t layout_sample_rows = 200;
constexpr size_t max_csv_columns = 1600;

// A record that is not blank.
struct SampleRow {
  uint64_t first_line;
  uint64_t last_line;
  // Trimmed.
  std::vector<std::string> fields;
  bool has_space_after_separators;

  size_t filled() const { return fields.size() - std::ranges::count(fields, ""); }
  // Up to the last field that is filled.
  size_t reach() const {
    size_t size = fields.size();
    while (size > 0 && fields[size - 1].empty()) --size;
    return size;
  }
  bool has_typed_value() const { return std::ranges::any_of(fields, is_typed_value); }
  bool is_remark() const { return fields[0].starts_with('#') || fields[0].starts_with("```"); }
};
using SampleRows = std::vector<SampleRow>;

SampleRow sample_row(const RecordReader& records, uint64_t first_line) {
  SampleRow row{first_line, records.line(), {}, records.fields().size() > 1};
  for (const TextField& field : records.fields()) {
    if (!row.fields.empty() && !field.raw.starts_with(' ')) row.has_space_after_separators = false;
    row.fields.emplace_back(ascii::trimmed(field.text));
  }
  return row;
}

// Stops at a record that it cannot read, and leaves the error in `failure`.
SampleRows sample_rows(const Chunk& chunk, const CsvLayout& layout, const CsvOptions& options,
                       std::optional<SqlError>& failure) {
  SampleRows rows;
  RecordReader records(chunk, layout.dialect, nullptr);
  const std::string comment = options.comment.value_or("");
  try {
    for (uint64_t line = chunk.first_line; rows.size() < layout_sample_rows && records.next();
         line = records.line() + 1) {
      if (line < layout.first_data_line) continue;
      if (!comment.empty() && records.record().starts_with(comment)) continue;
      if (SampleRow row = sample_row(records, line); row.filled() > 0)
        rows.push_back(std::move(row));
    }
  } catch (const SqlError& error) {
    failure = error.with_context(layout.place(records.line()));
  }
  return rows;
}

struct CommonWidth {
  size_t fields = 1;
  size_t rows = 0;
};

// Of the rows that have several fields, unless so few do that their delimiter is only punctuation.
CommonWidth common_width(const SampleRows& rows) {
  std::map<size_t, size_t> rows_by_width;
  size_t divided = 0;
  size_t undivided_since = 0;
  for (const SampleRow& row : rows) {
    if (row.fields.size() > 1) {
      ++divided;
      if (!row.is_remark() || &row == &rows.back()) ++rows_by_width[row.fields.size()];
    } else if (divided > 0 && !row.is_remark()) {
      ++undivided_since;
    }
  }
  CommonWidth common;
  if (divided < undivided_since || (divided == 1 && rows[0].fields.size() == 1)) return common;
  for (const auto& [fields, count] : rows_by_width) {
    if (count > common.rows) common = {fields, count};
  }
  return common;
}

// \" ends a field in a file that doubles its quotes, or is followed by a second quote.
bool has_backslash_escapes(std::string_view text, const Dialect& dialect) {
  const std::string escaped = {'\\', dialect.quote};
  const std::string harmless = {dialect.delimiter, dialect.quote, '\n', '\r', ' '};
  for (size_t at = text.find(escaped); at != std::string_view::npos && at + 2 < text.size();
       at = text.find(escaped, at + 1)) {
    if (harmless.find(text[at + 2]) == std::string::npos) return true;
  }
  return false;
}

std::optional<int> as_year(const std::string& field) {
  const bool is_year = field.size() == 4 && (field.starts_with("19") || field.starts_with("20")) &&
                       field.find_first_not_of("0123456789") == std::string::npos;
  return is_year ? std::optional(std::stoi(field)) : std::nullopt;
}

class LayoutDetector {
 public:
  LayoutDetector(CsvLayout layout, const CsvOptions& options)
      : layout_(std::move(layout)), options_(options) {}

  CsvLayout detect(const DataFile& file) {
    layout_.first_data_line = options_.skip.value_or(0) + 1;
    layout_.dialect.quote = options_.quote;
    layout_.dialect.escape = options_.escape.value_or(options_.quote);
    layout_.dialect.delimiter = options_.delimiter.value_or(',');
    const Chunk chunk = read_start(file);
    choose_delimiter(chunk);
    if (rows_.empty()) return layout_;
    rows_.erase(rows_.begin(), find_table_start());
    read_header();
    return layout_;
  }

 private:
  // The chunk in which the table starts, and the next, as the first may hold little of it.
  Chunk read_start(const DataFile& file) const {
    FileContents contents(file);
    const auto chunker = layout_.make_chunker(layout_sample_bytes, nullptr);
    Chunk start;
    while (std::optional<Chunk> chunk = read_chunk(contents, *chunker)) {
      if (chunk->first_line <= layout_.first_data_line) {
        start = std::move(*chunk);
      } else {
        start.bytes.append(chunk->bytes);
        break;
      }
    }
    return start;
  }

  // The one that divides the most rows alike. Commas lose a tie, since text and numbers hold them.
  void choose_delimiter(const Chunk& chunk) {
    std::string candidates = ",|;\t";
    const std::string_view text = chunk.text();
    if (text.starts_with("sep=") && text.find_first_of("\r\n") == 5 && !options_.skip) {
      candidates = text[4];
      layout_.first_data_line = 2;
    }
    if (options_.delimiter) candidates = *options_.delimiter;
    std::optional<SqlError> failure;
    CsvLayout trial = layout_;
    for (const char delimiter : candidates) {
      trial.dialect.delimiter = delimiter;
      trial.dialect.escape = options_.escape.value_or(
          has_backslash_escapes(text, trial.dialect) ? '\\' : options_.quote);
      std::optional<SqlError> trial_failure;
      SampleRows rows = sample_rows(chunk, trial, options_, trial_failure);
      const CommonWidth width = common_width(rows);
      if (delimiter != candidates[0] && (width.rows == 0 || width.rows < width_.rows)) continue;
      layout_.dialect = trial.dialect;
      rows_ = std::move(rows);
      width_ = width;
      failure = trial_failure;
    }
    if (rows_.empty() && failure) throw SqlError(*failure);
  }

  // Passes over a title, remarks and the like. They are narrower than the table, or mostly empty.
  SampleRows::iterator find_table_start() {
    if (options_.skip) return rows_.begin();
    size_t width = 1;
    for (const SampleRow& row : rows_) {
      if (row.fields.size() == width_.fields) width = std::max(width, row.reach());
    }
    const auto is_wide = [&](const SampleRow& row) { return row.fields.size() >= width; };
    const auto is_full = [&](const SampleRow& row) {
      // The column of a data frame's index has no name.
      return row.filled() * 2 > width || (width == 2 && row.reach() == 2);
    };
    auto start = std::ranges::find_if(
        rows_, [&](const SampleRow& row) { return is_wide(row) && is_full(row); });
    if (start == rows_.end() || start->has_typed_value())
      start = std::ranges::find_if(rows_, is_wide);
    if (start == rows_.begin() || start == rows_.end()) return rows_.begin();
    const SampleRow& above = *(start - 1);
    const bool is_adjacent = above.last_line + 1 == start->first_line;
    if (is_adjacent && !above.is_remark() && (is_full(above) || !is_header(start))) {
      throw SqlError(SqlState::BadCopyFileFormat,
                     "line {} has {} field{}, but the lines below it have {}", above.first_line,
                     above.fields.size(), above.fields.size() == 1 ? "" : "s", width)
          .with_hint(fmt::format("If it is not part of the table, add skip => {}. If \"{}\" is not "
                                 "the separator, give the right one as delimiter => ';'.",
                                 above.last_line, layout_.dialect.delimiter))
          .with_context(layout_.place(above.first_line));
    }
    return start;
  }

  static bool is_word(const std::string& field) {
    return !field.empty() && !is_null_word(field) && !is_typed_value(field) &&
           !ascii::equal_ignoring_case(field, "nan");
  }

  // Whether one of the row's fields that `accepts` stands above a column of numbers or dates.
  bool has_above_typed_column(SampleRows::const_iterator row,
                              bool (*accepts)(const std::string&)) const {
    for (size_t i = 0; i < row->fields.size(); ++i) {
      if (!accepts(row->fields[i])) continue;
      size_t typed = 0;
      size_t words = 0;
      for (auto below = row + 1; below != rows_.end(); ++below) {
        if (i >= below->fields.size()) continue;
        typed += is_typed_value(below->fields[i]) ? 1 : 0;
        words += is_word(below->fields[i]) ? 1 : 0;
      }
      if (typed > 0 && words == 0) return true;
    }
    return false;
  }

  // A row of words is a header, and so is one with a word above a column of numbers or dates.
  bool is_header(SampleRows::const_iterator row) const {
    if (options_.header) return *options_.header;
    return !row->has_typed_value() || has_above_typed_column(row, is_word);
  }

  // As in "country,2020,2021", above columns that hold no years.
  bool starts_with_run_of_years() const {
    const std::vector<std::string>& fields = rows_[0].fields;
    for (size_t i = 1; i < fields.size() && rows_.size() > 1; ++i) {
      const std::optional<int> year = as_year(fields[i]);
      const std::optional<int> before = as_year(fields[i - 1]);
      if (!year || !before || std::abs(*year - *before) != 1) continue;
      const auto has_years = [i](const SampleRow& row) {
        return i < row.fields.size() && as_year(row.fields[i]) && as_year(row.fields[i - 1]);
      };
      if (std::none_of(rows_.begin() + 1, rows_.end(), has_years)) return true;
    }
    return false;
  }

  // A wrong guess would silently lose a row, or add one.
  void refuse_doubtful_header() const {
    if (options_.header || has_above_typed_column(rows_.begin(), is_word)) return;
    const auto is_missing = [](const std::string& field) {
      return !field.empty() && is_null_word(field);
    };
    const bool is_doubtful = layout_.has_header ? has_above_typed_column(rows_.begin(), is_missing)
                                                : starts_with_run_of_years();
    if (!is_doubtful) return;
    throw SqlError(SqlState::BadCopyFileFormat, "line {} may hold column names or data",
                   rows_[0].first_line)
        .with_hint("Add header => true or header => false.")
        .with_context(layout_.place(rows_[0].first_line));
  }

  // Its commas can make a sentence as wide as the table, but a space follows them.
  void refuse_divided_title() const {
    if (rows_.size() < 3 || !rows_[0].has_space_after_separators ||
        rows_[1].has_space_after_separators || !std::ranges::all_of(rows_[1].fields, is_word) ||
        !has_above_typed_column(rows_.begin() + 1, is_word)) {
      return;
    }
    throw SqlError(SqlState::BadCopyFileFormat, "line {} may be a title or the column names",
                   rows_[0].first_line)
        .with_hint(fmt::format("If it is a title, add skip => {}; otherwise header_rows => 1, or 2 "
                               "if the next line holds units.",
                               rows_[0].last_line))
        .with_context(layout_.place(rows_[0].first_line));
  }

  void read_header() {
    const SampleRow& first = rows_[0];
    layout_.has_header = is_header(rows_.begin());
    if (!options_.skip && !options_.header_rows) refuse_divided_title();
    refuse_doubtful_header();
    layout_.trims = options_.trim.value_or(first.has_space_after_separators);
    layout_.first_data_line = first.first_line;
    // A separator at the end of each line makes no column.
    size_t width = 0;
    for (const SampleRow& row : rows_) width = std::max(width, row.reach());
    if (layout_.has_header) {
      width = std::min(width, first.fields.size());
      layout_.names = first.fields;
      layout_.first_data_line = first.last_line + options_.header_rows.value_or(1);
    } else if (!options_.null_padding) {
      width = std::min(width, first.fields.size());
    }
    if (width > max_csv_columns) {
      throw SqlError(SqlState::TooManyColumns, "file \"{}\" has more than {} columns", layout_.path,
                     max_csv_columns);
    }
    layout_.names.resize(width);
    mend_column_names(layout_.names);
    if (layout_.has_header && !options_.header_rows) refuse_row_of_units();
  }

  // It would silently turn columns of numbers into text.
  void refuse_row_of_units() const {
    if (rows_.size() < 4 || options_.all_text || rows_[1].has_typed_value()) return;
    const SampleRow& suspect = rows_[1];
    size_t typed_columns = 0;
    size_t spoilt_columns = 0;
    for (size_t i = 0; i < suspect.fields.size(); ++i) {
      if (!std::all_of(rows_.begin() + 2, rows_.end(), [i](const SampleRow& row) {
            return i < row.fields.size() && is_typed_value(row.fields[i]);
          })) {
        continue;
      }
      const std::string& field = suspect.fields[i];
      std::string plain;
      ++typed_columns;
      if (!field.empty() && !is_null_word(field) && field != options_.null_text &&
          !read_number(field, DecimalMark::Point, plain)) {
        ++spoilt_columns;
      }
    }
    if (typed_columns < 2 || spoilt_columns == 0) return;
    throw SqlError(SqlState::BadCopyFileFormat,
                   "line {} has words where the lines below it have numbers or dates",
                   suspect.first_line)
        .with_hint(fmt::format("If it holds units, add header_rows => 2; if it holds the column "
                               "names, skip => {}; if it is data, header_rows => 1.",
                               suspect.first_line - 1))
        .with_context(layout_.place(suspect.first_line));
  }

  CsvLayout layout_;
  const CsvOptions& options_;
  SampleRows rows_;
  CommonWidth width_;
};

}  // namespace

std::unique_ptr<Chunker> CsvLayout::make_chunker(size_t chunk_bytes, MemoryPool* pool) const {
  return std::make_unique<Chunker>(make_line_scanner(dialect, pool), encoding, chunk_bytes, pool);
}

std::string CsvLayout::place(uint64_t line) const {
  return fmt::format("file \"{}\", line {}", path, line);
}

CsvLayout detect_layout(const DataFile& file, const CsvOptions& options, uint64_t sample_bytes,
                        const Cancellation* cancellation) {
  const TextEncoding encoding = detect_encoding(file, options.encoding, sample_bytes, cancellation);
  return LayoutDetector({file.path(), encoding}, options).detect(file);
}

}  // namespace asofdb
