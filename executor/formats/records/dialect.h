#pragma once

#include <cstdint>
#include <string_view>

namespace asofdb {

enum class LineEnd : uint8_t { Any, Lf, Cr, CrLf };

// text[position] is a line feed or a carriage return.
inline LineEnd line_end_at(std::string_view text, size_t position) {
  if (text[position] == '\n') return LineEnd::Lf;
  return position + 1 < text.size() && text[position + 1] == '\n' ? LineEnd::CrLf : LineEnd::Cr;
}

// How a text is divided into records and fields.
struct Dialect {
  enum class Style : uint8_t {
    CopyText,  // backslash escapes, and no quotes
    CopyCsv,   // a quote may open anywhere in a field
    // Line ends may be mixed, and no line ends the data. A quote counts only at the start of a
    // field, and reaches past its line only if the one that closes it ends a field.
    EverydayCsv,
  };
  // Where spaces align the columns, a run of them is one delimiter. This says when a single space
  // is not.
  enum class Alignment : uint8_t { None, Never, BeforeTimes, Always };

  Style style = Style::EverydayCsv;
  char delimiter = ',';
  char quote = '"';
  char escape = '"';
  Alignment alignment = Alignment::None;

  // Whether text[position], outside quotes, opens them. `text` starts with a record.
  bool opens_quotes(std::string_view text, size_t position) const {
    if (text[position] != quote || style == Style::CopyText) return false;
    if (style == Style::CopyCsv) return true;
    while (position > 0 && text[position - 1] == ' ' && delimiter != ' ') --position;
    if (position == 0) return true;
    const char before = text[position - 1];
    return before == delimiter || before == '\n' || before == '\r';
  }

  // Whether only spaces lie between text[position] and the end of its field.
  bool ends_field_after(std::string_view text, size_t position) const {
    while (++position < text.size() && text[position] != delimiter) {
      if (text[position] != ' ') return text[position] == '\n' || text[position] == '\r';
    }
    return true;
  }

  // Whether text[position], inside quotes, makes the next byte data.
  bool escapes_next(std::string_view text, size_t position) const {
    return text[position] == escape && position + 1 < text.size() &&
           (text[position + 1] == quote || text[position + 1] == escape);
  }
};

}  // namespace asofdb
