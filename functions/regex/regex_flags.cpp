#include "functions/regex/regex_flags.h"

namespace asofdb {

bool RegexFlags::set(char letter) {
  switch (letter) {
    case 'b': flavor = Flavor::Basic; break;
    case 'e': flavor = Flavor::Extended; break;
    case 'q': flavor = Flavor::Literal; break;
    case 'c':
    case 'i': ignores_case = letter == 'i'; break;
    case 'm':
    case 'n':
    case 's': dot_excludes_newline = anchors_at_newline = letter != 's'; break;
    case 'p':
    case 'w':
      dot_excludes_newline = letter == 'p';
      anchors_at_newline = letter == 'w';
      break;
    case 't':
    case 'x': ignores_white_space = letter == 'x'; break;
    default: return false;
  }
  return true;
}

}  // namespace asofdb
