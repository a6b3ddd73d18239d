#include "executor/formats/csv/table_rows.h"

#include <algorithm>

#include "common/types/ascii.h"

namespace asofdb {

TableRows::TableRows(const Chunk& chunk, const CsvLayout& layout, const CsvOptions& options,
                     MemoryPool* pool)
    : layout_(layout),
      options_(options),
      records_(chunk, layout.dialect, pool),
      is_past_header_(chunk.first_line >= layout.first_data_line) {}

bool TableRows::next() {
  while (read_record()) {
    if (is_skipped()) continue;
    if (records_.fields().size() != layout_.names.size()) check_width();
    return true;
  }
  return false;
}

bool TableRows::read_record() {
  try {
    return records_.next();
  } catch (const SqlError& error) {
    const SqlError located = error.with_context(layout_.place(line()));
    if (error.state() != SqlState::CharacterNotInRepertoire) {
      throw located.with_hint("Close the quote, or add quote => '' if quotes are ordinary text.");
    }
    if (records_.record().find('\0') != std::string_view::npos) {
      throw located.with_hint("Text cannot hold a zero byte. Remove it from the file.");
    }
    throw located.with_hint("If the file is not UTF-8, add encoding => 'win1252'.");
  }
}

bool TableRows::is_blank_from(size_t field) const {
  return std::ranges::all_of(records_.fields().subspan(field),
                             [](const TextField& it) { return ascii::trimmed(it.text).empty(); });
}

bool TableRows::is_skipped() {
  if (!is_past_header_ && line() < layout_.first_data_line) return true;
  is_past_header_ = true;
  const std::optional<std::string>& comment = options_.comment;
  if (comment && !comment->empty() && records_.record().starts_with(*comment)) return true;
  return !options_.keep_blank_rows && is_blank_from(0);
}

void TableRows::check_width() const {
  const size_t found = records_.fields().size();
  const size_t expected = layout_.names.size();
  const bool is_short = found < expected;
  if (is_short ? options_.null_padding || is_blank_from(0) : is_blank_from(expected)) return;
  throw SqlError(SqlState::BadCopyFileFormat, "line {} has {} field{}, but the table has {}",
                 line(), found, found == 1 ? "" : "s", expected)
      .with_hint(is_short ? "To fill short rows with NULL, add null_padding => true. To leave out "
                            "lines that start with some text, add comment => 'text'."
                          : fmt::format("A value that holds \"{}\" must be in quotes. If that is "
                                        "not the separator, add delimiter => 'character'.",
                                        layout_.dialect.delimiter))
      .with_context(fmt::format("{}: \"{}\"", layout_.place(line()), excerpt(records_.record())));
}

std::optional<std::string_view> TableRows::text(size_t field) const {
  if (field >= records_.fields().size()) return std::nullopt;
  const TextField& found = records_.fields()[field];
  const std::string_view text =
      layout_.trims && found.is_verbatim() ? ascii::trimmed(found.text) : found.text;
  const bool is_null =
      options_.null_text ? found.is_verbatim() && text == *options_.null_text : text.empty();
  return is_null ? std::nullopt : std::optional(text);
}

std::optional<std::string_view> TableRows::value(size_t field) const {
  const std::string_view value = ascii::trimmed(text(field).value_or(""));
  if (value.empty()) return std::nullopt;
  const bool is_null = !ascii::is_digit(value[0]) && !options_.null_text && is_null_word(value);
  return is_null ? std::nullopt : std::optional(value);
}

}  // namespace asofdb
