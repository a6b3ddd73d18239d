#include "functions/patterns/regex_options.h"

#include "common/error.h"
#include "functions/strings/characters.h"

namespace asofdb {

RegexOptions::RegexOptions(const ScalarCall& call, std::string_view letters)
    : flags{.ctype = call.context.ctype} {
  while (!letters.empty()) {
    const std::string_view letter = take_character(letters);
    if (letter[0] == 'g') {
      is_global = true;
    } else if (letter[0] == 'e') {
      // Unlike (?e), this has always chosen basic syntax in PostgreSQL.
      flags.flavor = RegexFlags::Flavor::Basic;
    } else if (!flags.set(letter[0])) {
      throw SqlError(SqlState::InvalidParameterValue, "invalid regular expression option: \"{}\"",
                     letter);
    }
  }
}

}  // namespace asofdb
