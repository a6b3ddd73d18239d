#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/types/text_form.h"
#include "executor/formats/copy_options.h"
#include "executor/formats/csv/value_spellings.h"

namespace asofdb {

// How the values of a column are spelled, and what they become.
struct CsvColumn {
  enum class Spelling : uint8_t {
    Text,
    Sql,  // as the type's input function wants
    Number,
    ExactNumber,  // one that the type would round is refused
    Time,
    DateTime,
  };

  Type type = TypeId::Text;
  Spelling spelling = Spelling::Text;
  DecimalMark decimal = DecimalMark::Point;
  DateOrder date_order = DateOrder::Ymd;
};

// Converts the fields of one column. Not thread-safe.
class FieldParser {
 public:
  FieldParser(const CsvColumn& column, Nanoseconds nanoseconds, const Settings& settings);

  // Throws for a value that the column's type would not hold exactly.
  void parse(std::string_view text, VectorBuilder& out, uint32_t row);

 private:
  bool parse_date_time(std::string_view text, VectorBuilder& out, uint32_t row) const;
  void check_nanoseconds(const TimeOfDay& time, std::string_view text) const;

  CsvColumn column_;
  Nanoseconds nanoseconds_;
  const Settings& settings_;
  TextParser parse_sql_;
  std::string plain_;
};

}  // namespace asofdb
