#include "executor/formats/csv/dialect_detection.h"

#include <algorithm>
#include <compare>
#include <optional>

#include "common/types/ascii.h"

namespace asofdb {
namespace {

constexpr size_t convincing_rows = 100;

// Whether quotes are escaped as \". The pair alone proves nothing: in a file that doubles its
// quotes it also occurs at the end of a field, or before a second quote.
bool has_backslash_escapes(std::string_view text, const Dialect& dialect) {
  const std::string escaped = {'\\', dialect.quote};
  const std::string harmless = {dialect.delimiter, dialect.quote, '\n', '\r', ' '};
  for (size_t at = text.find(escaped); at != std::string_view::npos && at + 2 < text.size();
       at = text.find(escaped, at + 1)) {
    if (harmless.find(text[at + 2]) == std::string::npos) return true;
  }
  return false;
}

struct TableScore {
  // Words stand above numbers or times, as many as there are columns.
  bool has_header = false;
  // Only where there is no header.
  size_t typed_columns = 0;
  size_t rows = 0;

  friend auto operator<=>(const TableScore&, const TableScore&) = default;
};

// Above words, "tags" is the name of a column, where "Tags" or "all tags" may be a title.
bool starts_with_identifier(const SampleRows& rows) {
  const auto is_plain = [](char c) {
    return (c >= 'a' && c <= 'z') || ascii::is_digit(c) || c == '_';
  };
  return rows.size() > 1 && !rows[1].follows_gap && std::ranges::all_of(rows[0].text, is_plain);
}

// Nothing if the delimiter is only punctuation.
std::optional<TableScore> score_of(const DialectSample& sample) {
  const std::span<const SampleRow> run = longest_run(sample.rows);
  if (run.empty() || run[0].cells.size() == 1) return std::nullopt;
  const TableShape shape = TableShape::of(run);
  TableScore score;
  size_t undivided = 0;
  for (const SampleRow& row : sample.rows) {
    score.rows += shape.has_width(row) ? 1 : 0;
    score.has_header |= &row < run.data() && shape.lead && shape.has_width(row) && row.typed == 0;
    if (&row > run.data() && row.cells.size() == 1 && !is_remark(row.text)) ++undivided;
  }
  if (!score.has_header) {
    score.typed_columns = run.back().typed;
    if (undivided > score.rows || (score.rows == 1 && sample.rows.size() > 1)) return std::nullopt;
  }
  if (sample.dialect.alignment == Dialect::Alignment::None) {
    const bool is_one_column =
        !shape.lead && sample.dialect.delimiter != ',' && starts_with_identifier(sample.rows);
    return is_one_column ? std::nullopt : std::optional(score);
  }
  // Any sentence has spaces, so a space counts as the delimiter only if it separates typed values
  // or aligns columns, and never below a header of one name.
  const bool has_one_name = sample.rows[0].cells.size() == 1 && !score.has_header;
  const bool is_wide = sample.dialect.alignment == Dialect::Alignment::Always;
  const bool has_values = shape.lead && (score.has_header || score.typed_columns > 1 ||
                                         score.rows == sample.rows.size());
  return !has_one_name && (has_values || is_wide) ? std::optional(score) : std::nullopt;
}

class DialectDetector {
 public:
  DialectDetector(const std::string& path, std::string_view text, uint64_t first_line,
                  const CsvOptions& options)
      : path_(path), text_(text), first_line_(first_line), options_(options) {}

  DialectSample detect() {
    // Commas come last, since text and numbers hold them too.
    std::string delimiters = "\t;|,";
    if (text_.starts_with("sep=") && text_.find_first_of("\r\n") == 5 && !options_.skip) {
      delimiters = text_[4];
      skip_ = 1;
    }
    if (options_.delimiter) delimiters = *options_.delimiter;
    for (const char delimiter : delimiters) {
      if (!score_.has_header && text_.find(delimiter) != std::string_view::npos) {
        consider(sample(delimiter));
      }
    }
    if (!best_) best_ = sample(delimiters.back());
    const std::span<const SampleRow> run = longest_run(best_->rows);
    const bool is_typed = !run.empty() && run.back().typed == run.back().cells.size();
    if (!score_.has_header && !is_typed && (delimiters.size() > 1 || delimiters == " ")) {
      using enum Dialect::Alignment;
      for (const Dialect::Alignment alignment : {Always, BeforeTimes, Never}) {
        consider(sample(' ', alignment));
      }
    }
    return std::move(*best_);
  }

 private:
  DialectSample sample(char delimiter,
                       Dialect::Alignment alignment = Dialect::Alignment::None) const {
    const bool has_apostrophes =
        text_.starts_with('\'') && text_.find('"') == std::string_view::npos;
    Dialect dialect{.delimiter = delimiter,
                    .quote = options_.quote.value_or(has_apostrophes ? '\'' : '"'),
                    .alignment = alignment};
    dialect.escape =
        options_.escape.value_or(has_backslash_escapes(text_, dialect) ? '\\' : dialect.quote);
    RecordReader records(text_, first_line_, LineEnd::Any, dialect, nullptr);
    return {dialect, sample_rows(records, path_, options_, skip_, convincing_rows)};
  }

  void consider(DialectSample sample) {
    const std::optional<TableScore> score = score_of(sample);
    if (!score || *score <= score_) return;
    // Spaces must do better than find more numbers in what punctuation has divided.
    if (sample.dialect.delimiter == ' ' && score_.rows > 0 && best_->dialect.delimiter != ' ' &&
        !score->has_header) {
      return;
    }
    score_ = *score;
    best_ = std::move(sample);
  }

  const std::string& path_;
  std::string_view text_;
  uint64_t first_line_;
  const CsvOptions& options_;
  uint64_t skip_ = options_.skip.value_or(0);
  std::optional<DialectSample> best_;
  TableScore score_;
};

}  // namespace

DialectSample detect_dialect(const std::string& path, std::string_view text, uint64_t first_line,
                             const CsvOptions& options) {
  return DialectDetector(path, text, first_line, options).detect();
}

}  // namespace asofdb
