#include "common/types/scalars/point.h"

#include "common/error.h"
#include "common/types/ascii.h"
#include "common/types/scalars/number_text.h"

namespace asofdb {

PlanePoint PlanePoint::parse(std::string_view text) {
  std::string_view rest = ascii::trimmed(text);
  if (rest.ends_with(')') && ascii::take(rest, '(')) rest.remove_suffix(1);
  const size_t comma = rest.find(',');
  if (comma == std::string_view::npos) throw_invalid_input(text, TypeId::Point);
  try {
    return {parse_float<double>(rest.substr(0, comma)),
            parse_float<double>(rest.substr(comma + 1))};
  } catch (const SqlError& error) {
    if (error.state() != SqlState::InvalidTextRepresentation) throw;
    throw_invalid_input(text, TypeId::Point);
  }
}

void PlanePoint::print(int extra_digits, std::string& out) const {
  append_float(x, extra_digits, out += '(');
  append_float(y, extra_digits, out += ',');
  out += ')';
}

}  // namespace asofdb
