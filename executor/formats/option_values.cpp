#include "executor/formats/option_values.h"

#include "common/types/ascii.h"

namespace asofdb {

std::optional<bool> boolean_from_name(std::string_view name) {
  const std::string word = ascii::lowered(name);
  if (word == "true" || word == "on" || word == "1") return true;
  if (word == "false" || word == "off" || word == "0") return false;
  return std::nullopt;
}

std::string filename_column(std::string_view value) {
  const std::optional<bool> is_wanted = boolean_from_name(value);
  return std::string(!is_wanted ? value : *is_wanted ? "filename" : "");
}

std::optional<TextEncoding> text_encoding_from_name(std::string_view name) {
  std::string word = ascii::lowered(name);
  std::erase_if(word, [](char c) { return !ascii::is_alphanumeric(c); });
  if (word == "utf8" || word == "unicode" || word == "sqlascii") return TextEncoding::Utf8;
  if (word == "latin1" || word == "iso88591") return TextEncoding::Latin1;
  if (word == "win1252" || word == "windows1252" || word == "cp1252") {
    return TextEncoding::Windows1252;
  }
  if (word == "utf16" || word == "utf16le") return TextEncoding::Utf16Le;
  if (word == "utf16be") return TextEncoding::Utf16Be;
  return std::nullopt;
}

Nanoseconds parse_nanoseconds_option(std::string_view name) {
  const std::string word = ascii::lowered(name);
  if (word == "refuse") return Nanoseconds::Refuse;
  if (word == "truncate") return Nanoseconds::Truncate;
  if (word == "bigint") return Nanoseconds::Bigint;
  throw SqlError(SqlState::InvalidParameterValue,
                 "nanoseconds must be \"refuse\", \"truncate\" or \"bigint\", not \"{}\"", name);
}

}  // namespace asofdb
