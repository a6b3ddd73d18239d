#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/types/text_form.h"
#include "executor/formats/typing/typing_options.h"

namespace asofdb {

// How the values of a column are spelled, and what they become.
struct ColumnReading {
  enum class Spelling : uint8_t {
    Text,
    Unseen,  // text for want of values, so that a number or time is refused
    Sql,     // as the type's input function wants
    Number,
    Time,
    DateTime,
  };

  Type type = TypeId::Text;
  Spelling spelling = Spelling::Text;
  DecimalMark decimal = DecimalMark::Point;
  DateOrder date_order = DateOrder::Ymd;
  std::string_view currency;
  // The user chose the type, so a number may be rounded to it, and 007 is 7.
  bool is_declared = false;
  // No row was left out when the type was chosen.
  bool is_from_all_rows = false;
  std::string name;
};

// Converts the fields of one column. It refers to its arguments. Not thread-safe.
class FieldParser {
 public:
  FieldParser(const ColumnReading& column, const TypingOptions& options, const Settings& settings);

  // Throws for a value that the column's type would not hold exactly. What the file itself calls a
  // number is never a code.
  void parse(std::string_view text, VectorBuilder& out, uint32_t row, bool is_number = false) {
    if (short_cut_ == nullptr || !short_cut_(text, out, row)) parse_any(text, out, row, is_number);
  }
  // Adds where the value is, and which option would read it.
  SqlError explained(const SqlError& error, std::string_view place, std::string_view text) const;

 private:
  void parse_any(std::string_view text, VectorBuilder& out, uint32_t row, bool is_number);
  void parse_number(std::string_view text, VectorBuilder& out, uint32_t row, bool is_number);
  void parse_time(std::string_view text, VectorBuilder& out, uint32_t row) const;
  void parse_date_time(std::string_view text, VectorBuilder& out, uint32_t row) const;
  void refuse_unexpected(std::string_view text);
  void check_nanoseconds(bool has_any, std::string_view text) const;

  const ColumnReading& column_;
  const TypingOptions& options_;
  const Settings& settings_;
  TextParser parse_sql_;
  // For the usual spelling of the column's values. It returns false for any other.
  bool (*short_cut_)(std::string_view, VectorBuilder&, uint32_t) = nullptr;
  std::string plain_;
};

}  // namespace asofdb
