#include "functions/strings/character_classes.h"

#include <locale.h>
#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/uchar.h>
#include <wctype.h>

#include <algorithm>
#include <vector>

#include "common/error.h"
#include "common/types/ascii.h"
#include "functions/locale/locales.h"
#include "functions/strings/characters.h"

namespace asofdb {
namespace {

// Unicode has no letters with a case beyond its first two planes.
constexpr char32_t last_cased_character = 0x1ffff;

locale_t load_locale(const char* name) {
  if (const locale_t loaded = newlocale(LC_CTYPE_MASK, name, nullptr)) return loaded;
  throw SqlError(SqlState::UndefinedFile, "could not load locale \"{}\"", name)
      .with_hint("Install it on the server. On Debian it is part of the package libc-bin.");
}

locale_t locale_for(char32_t character, Ctype ctype) {
  if (character < 0x80 || ctype == Ctype::Ascii) {
    static const locale_t plain = load_locale("C");
    return plain;
  }
  static const locale_t unicode = load_locale("C.UTF-8");
  return unicode;
}

// In order of `to`.
std::vector<CaseMapping> all_case_mappings(char32_t last, Ctype ctype) {
  std::vector<CaseMapping> mappings;
  for (char32_t from = 0; from <= last; ++from) {
    for (const char32_t to : {lower_case(from, ctype), upper_case(from, ctype)}) {
      if (to != from) mappings.push_back({from, to});
    }
  }
  std::ranges::sort(mappings, {}, &CaseMapping::to);
  return mappings;
}

bool is_in_icu_class(UChar32 character, CharacterClass wanted) {
  using enum CharacterClass;
  switch (wanted) {
    case Alnum: return u_isalnum(character) != 0;
    case Alpha: return u_isalpha(character) != 0;
    case Digit: return u_isdigit(character) != 0;
    case Graph: return u_isgraph(character) != 0;
    case Lower: return u_islower(character) != 0;
    case Print: return u_isprint(character) != 0;
    case Punct: return u_ispunct(character) != 0;
    case Space: return u_isspace(character) != 0;
    case Upper: return u_isupper(character) != 0;
    case Word: return character == '_' || u_isalnum(character) != 0;
    default: return is_in_class(character, wanted, Ctype::Ascii);
  }
}

// The form of icu::CaseMap's functions for UTF-8.
using IcuCaseMap = void (*)(const char* language, uint32_t options, icu::StringPiece text,
                            icu::ByteSink& sink, icu::Edits* edits, UErrorCode& status);

void icu_title_case(const char* language, uint32_t options, icu::StringPiece text,
                    icu::ByteSink& sink, icu::Edits* edits, UErrorCode& status) {
  icu::CaseMap::utf8ToTitle(language, options, nullptr, text, sink, edits, status);
}

std::string_view convert_with_icu(IcuCaseMap map, std::string_view text, Ctype ctype,
                                  std::string& buffer) {
  buffer.clear();
  icu::StringByteSink<std::string> sink(&buffer);
  UErrorCode status = U_ZERO_ERROR;
  map(icu_case_language(ctype), 0, text, sink, nullptr, status);
  if (U_FAILURE(status)) {
    throw SqlError(SqlState::DataException, "case conversion failed: {}", u_errorName(status));
  }
  check_result_size(buffer.size());
  return buffer;
}

// Tries the text as ASCII first, in a loop that vectorizes.
template <char (*ConvertAscii)(char), char32_t (*Convert)(char32_t, Ctype), IcuCaseMap ConvertIcu>
std::string_view convert_case(std::string_view text, Ctype ctype, std::string& buffer) {
  uint8_t all_bits = 0;
  for (char& c : std::span(buffer.assign(text))) {
    all_bits |= c;
    c = ConvertAscii(c);
  }
  if (ctype == Ctype::Ascii || (all_bits < 0x80 && ctype != Ctype::IcuTurkish)) return buffer;
  if (is_icu(ctype)) return convert_with_icu(ConvertIcu, text, ctype, buffer);
  buffer.clear();
  while (!text.empty()) {
    if (is_ascii(text[0])) {
      buffer += ConvertAscii(text[0]);
      text.remove_prefix(1);
    } else {
      append_code_point(buffer, Convert(take_code_point(text), ctype));
    }
  }
  check_result_size(buffer.size());
  return buffer;
}

}  // namespace

bool is_in_class(char32_t character, CharacterClass wanted, Ctype ctype) {
  using enum CharacterClass;
  if (is_icu(ctype)) return is_in_icu_class(static_cast<UChar32>(character), wanted);
  const locale_t locale = locale_for(character, ctype);
  switch (wanted) {
    case Alnum: return iswalnum_l(character, locale) != 0;
    case Alpha: return iswalpha_l(character, locale) != 0;
    case Digit: return iswdigit_l(character, locale) != 0;
    case Graph: return iswgraph_l(character, locale) != 0;
    case Lower: return iswlower_l(character, locale) != 0;
    case Print: return iswprint_l(character, locale) != 0;
    case Punct: return iswpunct_l(character, locale) != 0;
    case Space: return iswspace_l(character, locale) != 0;
    case Upper: return iswupper_l(character, locale) != 0;
    case Word: return character == '_' || iswalnum_l(character, locale) != 0;
    case Xdigit: return iswxdigit_l(character, locale) != 0;
    // PostgreSQL fixes these, whatever the locale.
    case Ascii: return character < 0x80;
    case Blank: return character == ' ' || character == '\t';
    case Cntrl: return character < 0x20 || (character >= 0x7f && character < 0xa0);
  }
  ASOFDB_UNREACHABLE();
}

char32_t lower_case(char32_t character, Ctype ctype) {
  if (is_icu(ctype)) return u_tolower(static_cast<UChar32>(character));
  return towlower_l(character, locale_for(character, ctype));
}

char32_t upper_case(char32_t character, Ctype ctype) {
  if (is_icu(ctype)) return u_toupper(static_cast<UChar32>(character));
  return towupper_l(character, locale_for(character, ctype));
}

std::span<const CaseMapping> case_mappings_to(char32_t character, Ctype ctype) {
  if (ctype == Ctype::Ascii) {
    static const std::vector<CaseMapping> plain = all_case_mappings(0x7f, ctype);
    return std::ranges::equal_range(plain, character, {}, &CaseMapping::to);
  }
  if (is_icu(ctype)) {
    static const std::vector<CaseMapping> of_icu = all_case_mappings(last_cased_character, ctype);
    return std::ranges::equal_range(of_icu, character, {}, &CaseMapping::to);
  }
  static const std::vector<CaseMapping> unicode = all_case_mappings(last_cased_character, ctype);
  return std::ranges::equal_range(unicode, character, {}, &CaseMapping::to);
}

std::string_view in_lower_case(std::string_view text, Ctype ctype, std::string& buffer) {
  return convert_case<ascii::to_lower, lower_case, icu::CaseMap::utf8ToLower>(text, ctype, buffer);
}

std::string_view in_upper_case(std::string_view text, Ctype ctype, std::string& buffer) {
  return convert_case<ascii::to_upper, upper_case, icu::CaseMap::utf8ToUpper>(text, ctype, buffer);
}

std::string_view with_capitalized_words(std::string_view text, Ctype ctype, std::string& buffer) {
  if (is_icu(ctype)) return convert_with_icu(icu_title_case, text, ctype, buffer);
  bool in_word = false;
  if (ctype == Ctype::Ascii || is_ascii(text)) {
    for (char& c : std::span(buffer.assign(text))) {
      c = in_word ? ascii::to_lower(c) : ascii::to_upper(c);
      in_word = ascii::is_alphanumeric(c);
    }
    return buffer;
  }
  buffer.clear();
  while (!text.empty()) {
    const char32_t character = (in_word ? lower_case : upper_case)(take_code_point(text), ctype);
    append_code_point(buffer, character);
    in_word = is_in_class(character, CharacterClass::Alnum, ctype);
  }
  check_result_size(buffer.size());
  return buffer;
}

}  // namespace asofdb
