#include "executor/formats/copy/hints.h"

#include <algorithm>
#include <array>

#include "common/types/ascii.h"

namespace asofdb {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

std::string hint_for_separator(const CopyTarget& target, std::string_view line) {
  const CopyOptions& options = target.options;
  const auto needed = static_cast<ptrdiff_t>(target.columns.size()) - 1;
  if (needed < 1 || std::ranges::count(line, options.delimiter) == needed) return {};
  for (const char other : {';', '\t', '|', ','}) {
    if (other == options.delimiter || std::ranges::count(line, other) < needed) continue;
    if (other == '\t')
      return "The line has tabs. If they separate its values, add DELIMITER E'\\t'.";
    const std::string delimiter = fmt::format("DELIMITER '{}'", other);
    const std::string option = options.format == CopyFormat::Csv ? delimiter
                               : other == ','                    ? "FORMAT csv"
                                                                 : "FORMAT csv and " + delimiter;
    return fmt::format("If \"{}\" separates the line's values, use {}.", other, option);
  }
  return {};
}

bool looks_like_null(std::string_view value) {
  constexpr std::array<std::string_view, 8> words = {"",     "na",   "n/a", "#n/a",
                                                     "null", "none", "\\n", "-"};
  return std::ranges::find(words, ascii::lowered(value)) != words.end();
}

bool starts_with_day_or_month(std::string_view value) {
  const size_t end = value.find_first_not_of(decimal_digits);
  return (end == 1 || end == 2) && (value[end] == '/' || value[end] == '.' || value[end] == '-');
}

}  // namespace

std::string hint_for_bytes(std::string_view line) {
  if (line.starts_with("\x1f\x8b")) return "The data is gzipped. Decompress it first.";
  if (line.starts_with("PGCOPY")) return "The data is in binary format. Add FORMAT binary.";
  if (line.starts_with("PAR1")) return "The data is a Parquet file. Add FORMAT parquet.";
  if (line.starts_with("PK\x03\x04")) {
    return "The data is a workbook or a zip archive. Save it as CSV first.";
  }
  if (line.starts_with("\xff\xfe") || line.starts_with("\xfe\xff")) {
    return "The data is UTF-16. Save it as UTF-8, or load it with read_csv.";
  }
  if (line.find('\0') != std::string_view::npos) return {};
  return "If the data is not UTF-8, name its encoding, as in ENCODING 'WIN1252'.";
}

std::string hint_for_record(const CopyTarget& target, BadLine line) {
  const CopyOptions& options = target.options;
  if (line.text.empty()) return "The line is blank. Remove it, or load the file with read_csv.";
  if (line.text == "PGCOPY") return hint_for_bytes(line.text);
  if (std::string hint = hint_for_separator(target, line.text); !hint.empty()) return hint;
  if (line.text.back() == options.delimiter) {
    return "The line ends with a delimiter. Remove it, or load the file with read_csv.";
  }
  if (options.format == CopyFormat::Csv && options.escape != '\\' &&
      line.text.find("\\\"") != std::string_view::npos) {
    return "If a backslash escapes quotes in this file, add ESCAPE '\\'.";
  }
  return {};
}

std::string hint_for_value(const CopyTarget& target, BadLine line, Type type,
                           std::string_view value) {
  const CopyOptions& options = target.options;
  if (std::string hint = hint_for_separator(target, line.text);
      !hint.empty() && value == line.text) {
    return hint;
  }
  if (looks_like_null(value) && value != options.null_text) {
    return fmt::format("If \"{0}\" stands for a missing value, add NULL '{0}'.", value);
  }
  if (value == options.null_text && options.format == CopyFormat::Csv) {
    return "A quoted value is not NULL unless FORCE_NULL names its column.";
  }
  const bool has_digits = value.find_first_of(decimal_digits) != std::string_view::npos;
  if (line.number == 1 && !has_digits) return "If the first line names the columns, add HEADER.";
  if (options.format == CopyFormat::Text && value.starts_with('"')) {
    return "If the values are quoted, add FORMAT csv.";
  }
  if (type.is_number() && has_digits && value.find(',') != std::string_view::npos) {
    return "COPY reads no commas in numbers. read_csv does.";
  }
  const bool has_date = type.is(TypeId::Date) || type.is_timestamp();
  if (has_date && starts_with_day_or_month(value)) {
    return "SET DateStyle to 'ISO, DMY' or 'ISO, MDY' to say whether the day or month comes first.";
  }
  return {};
}

}  // namespace asofdb
