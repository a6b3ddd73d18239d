#include "functions/locale/collation.h"

#include <algorithm>

#include "common/types/ascii.h"

namespace asofdb {
namespace {

constexpr LocaleInfo locales[] = {
    {c_locale, Ctype::Ascii},   {new_database_locale, Ctype::Unicode}, {"C.utf8", Ctype::Unicode},
    {"C.UTF8", Ctype::Unicode}, {"C.utf-8", Ctype::Unicode},
};

constexpr CollationInfo collations[] = {
    {Collation::Default, 100, "default", "", false},
    {Collation::C, 950, "C", "C", false},
    {Collation::Posix, 951, "POSIX", "POSIX", false},
    {Collation::UcsBasic, 12340, "ucs_basic", "C", true},
    {Collation::CUtf8, 12341, "C.utf8", "C.utf8", true},
};

}  // namespace

const LocaleInfo* find_locale(std::string_view name) {
  const auto exact = std::ranges::find(locales, name, &LocaleInfo::name);
  if (exact != std::end(locales)) return exact;
  const std::string lowered = ascii::lowered(name);
  if (lowered == "posix") return find_locale(c_locale);
  const auto alike = std::ranges::find(
      locales, lowered, [](const LocaleInfo& locale) { return ascii::lowered(locale.name); });
  return alike == std::end(locales) ? nullptr : alike;
}

std::span<const CollationInfo> all_collations() {
  return collations;
}

const CollationInfo& collation_info(Collation collation) {
  return collations[static_cast<size_t>(collation)];
}

std::optional<Collation> find_collation(std::string_view name) {
  const auto found = std::ranges::find(collations, name, &CollationInfo::name);
  return found == std::end(collations) ? std::nullopt : std::optional(found->id);
}

}  // namespace asofdb
