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

Nanoseconds parse_nanoseconds_option(std::string_view name) {
  const std::string word = ascii::lowered(name);
  if (word == "refuse") return Nanoseconds::Refuse;
  if (word == "truncate") return Nanoseconds::Truncate;
  if (word == "bigint") return Nanoseconds::Bigint;
  throw SqlError(SqlState::InvalidParameterValue,
                 "nanoseconds must be \"refuse\", \"truncate\" or \"bigint\", not \"{}\"", name);
}

}  // namespace asofdb
