#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "functions/locale/character_type.h"

// The classes and cases of characters. Thread-safe. Beyond ASCII, Ctype::Unicode asks the C
// library, and throws 58P01 if that lacks the locale C.UTF-8.
namespace asofdb {

enum class CharacterClass : uint8_t {
  Alnum,
  Alpha,
  Ascii,
  Blank,
  Cntrl,
  Digit,
  Graph,
  Lower,
  Print,
  Punct,
  Space,
  Upper,
  Word,
  Xdigit,
};

bool is_in_class(char32_t character, CharacterClass wanted, Ctype ctype);

char32_t lower_case(char32_t character, Ctype ctype);
char32_t upper_case(char32_t character, Ctype ctype);

struct CaseMapping {
  char32_t from;
  char32_t to;
};
// The other characters whose lower or upper case is this one, as the Kelvin sign's is 'k'.
std::span<const CaseMapping> case_mappings_to(char32_t character, Ctype ctype);

// Each character maps to one character, perhaps of another size, or with ICU to several. These
// replace the contents of `buffer`, and return a view of it.
std::string_view in_lower_case(std::string_view text, Ctype ctype, std::string& buffer);
std::string_view in_upper_case(std::string_view text, Ctype ctype, std::string& buffer);
std::string_view with_capitalized_words(std::string_view text, Ctype ctype, std::string& buffer);

}  // namespace asofdb
