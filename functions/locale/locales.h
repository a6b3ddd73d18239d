#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "functions/locale/character_type.h"

// Locales by name. Those that PostgreSQL takes from the C library, such as en_US.UTF-8, are served
// by ICU too, so that nothing depends on which locales a machine has generated.
namespace asofdb {

class Collator;

constexpr std::string_view c_locale = "C";
constexpr std::string_view new_database_locale = "C.UTF-8";

struct Locale {
  static Locale of_icu(std::string_view icu_name);

  // Null where text is ordered by code point. Throws as Collator::of does.
  const Collator* collator() const;

  std::string name;
  Ctype ctype = Ctype::Ascii;
  std::string icu_name;  // empty for C and C.UTF-8
};

// By a name in the C library's style: C, POSIX, C.UTF-8, en_US, en_US.UTF-8 or en_US.utf8.
std::optional<Locale> find_locale(std::string_view name);

// ICU's locales as language tags, the root first: und, af, af-NA ...
const std::vector<std::string>& icu_locale_tags();
// Their languages and countries, sorted: af_NA, af_ZA ...
const std::vector<std::string>& libc_locale_names();

// The language by whose rules ICU changes case for a Ctype of its own.
const char* icu_case_language(Ctype ctype);

}  // namespace asofdb
