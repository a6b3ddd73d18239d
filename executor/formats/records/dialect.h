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
    // Line ends may be mixed, a quote counts only at the start of a field, and no line ends the
    // data.
    EverydayCsv,
  };

  Style style = Style::EverydayCsv;
  char delimiter = ',';
  char quote = '"';
  char escape = '"';

  // Whether text[position], outside quotes, opens them. `text` starts with a record.
  bool opens_quotes(std::string_view text, size_t position) const {
    if (text[position] != quote || style == Style::CopyText) return false;
    if (style == Style::CopyCsv) return true;
    while (position > 0 && text[position - 1] == ' ' && delimiter != ' ') --position;
    if (position == 0) return true;
    const char before = text[position - 1];
    return before == delimiter || before == '\n' || before == '\r';
  }

  // Whether text[position], inside quotes, makes the next byte data.
  bool escapes_next(std::string_view text, size_t position) const {
    return text[position] == escape && position + 1 < text.size() &&
           (text[position + 1] == quote || text[position + 1] == escape);
  }
};

}  // namespace asofdb
