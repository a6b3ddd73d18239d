#include "functions/locale/locales.h"

#include <unicode/locid.h>

#include <algorithm>
#include <cstdint>
#include <set>
#include <span>

#include "common/types/ascii.h"
#include "functions/locale/collator.h"

namespace asofdb {
namespace {

struct CaseRules {
  const char* language;
  Ctype ctype;
};

constexpr CaseRules special_case_rules[] = {
    {"tr", Ctype::IcuTurkish}, {"az", Ctype::IcuTurkish}, {"lt", Ctype::IcuLithuanian},
    {"el", Ctype::IcuGreek},   {"nl", Ctype::IcuDutch},   {"hy", Ctype::IcuArmenian}};

Ctype icu_ctype_of(std::string_view name) {
  const std::string language = ascii::lowered(name.substr(0, name.find_first_of("-_@.")));
  for (const CaseRules& rules : special_case_rules) {
    if (language == rules.language) return rules.ctype;
  }
  return Ctype::Icu;
}

std::span<const icu::Locale> available_icu_locales() {
  int32_t count = 0;
  const icu::Locale* locales = icu::Locale::getAvailableLocales(count);
  return {locales, static_cast<size_t>(count)};
}

}  // namespace

Locale Locale::of_icu(std::string_view icu_name) {
  return {std::string(icu_name), icu_ctype_of(icu_name),
          std::string(icu_name.empty() ? "und" : icu_name)};
}

const Collator* Locale::collator() const {
  return icu_name.empty() ? nullptr : &Collator::of(icu_name);
}

std::optional<Locale> find_locale(std::string_view name) {
  const std::string lowered = ascii::lowered(name);
  if (lowered == "c" || lowered == "posix") return Locale{std::string(c_locale)};
  const std::string base(name.substr(0, name.find('.')));
  const std::string_view encoding = std::string_view(lowered).substr(base.size());
  if (!encoding.empty() && encoding != ".utf-8" && encoding != ".utf8") return std::nullopt;
  if (base == "C" || base == "c") return Locale{"C" + std::string(name.substr(1)), Ctype::Unicode};
  if (!std::ranges::binary_search(libc_locale_names(), base)) return std::nullopt;
  // The C library has the same cases everywhere, but for the dotted and dotless i.
  const bool is_turkish = icu_ctype_of(base) == Ctype::IcuTurkish;
  return Locale{std::string(name), is_turkish ? Ctype::IcuTurkish : Ctype::Unicode, base};
}

const std::vector<std::string>& icu_locale_tags() {
  static const std::vector<std::string> tags = [] {
    std::vector<std::string> all{"und"};
    for (const icu::Locale& locale : available_icu_locales()) {
      UErrorCode status = U_ZERO_ERROR;
      const auto tag = locale.toLanguageTag<std::string>(status);
      if (U_SUCCESS(status)) all.push_back(tag);
    }
    return all;
  }();
  return tags;
}

const std::vector<std::string>& libc_locale_names() {
  static const std::vector<std::string> names = [] {
    std::set<std::string> all;
    for (const icu::Locale& locale : available_icu_locales()) {
      // Regions such as 419, Latin America, have three digits.
      const std::string country = locale.getCountry();
      if (country.size() == 2) all.insert(locale.getLanguage() + ("_" + country));
    }
    return std::vector(all.begin(), all.end());
  }();
  return names;
}

const char* icu_case_language(Ctype ctype) {
  const auto* rules = std::ranges::find(special_case_rules, ctype, &CaseRules::ctype);
  return rules == std::end(special_case_rules) ? "" : rules->language;
}

}  // namespace asofdb
