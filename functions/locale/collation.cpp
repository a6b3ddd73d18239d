#include "functions/locale/collation.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace asofdb {
namespace {

// These are known without asking ICU.
const std::vector<CollationInfo>& fixed_collations() {
  static const std::vector<CollationInfo> collations = {
      {Collation::Default, 100, "default", CollationProvider::Database, "", false},
      {Collation::C, 950, "C", CollationProvider::Libc, "C", false},
      {Collation::Posix, 951, "POSIX", CollationProvider::Libc, "POSIX", false},
      {Collation::UcsBasic, 12340, "ucs_basic", CollationProvider::Libc, "C", true},
      {Collation::CUtf8, 12341, "C.utf8", CollationProvider::Libc, "C.utf8", true},
  };
  return collations;
}

// The names are those that initdb gives on a machine with every locale.
std::vector<CollationInfo> list_collations() {
  std::vector<CollationInfo> all = fixed_collations();
  const auto add = [&](std::string name, CollationProvider provider, std::string locale) {
    all.push_back({static_cast<Collation>(all.size()), all.back().oid + 1, std::move(name),
                   provider, std::move(locale), provider == CollationProvider::Libc});
  };
  for (const std::string& tag : icu_locale_tags()) add(tag + "-x-icu", CollationProvider::Icu, tag);
  for (const std::string& name : libc_locale_names()) {
    add(name + ".utf8", CollationProvider::Libc, name + ".utf8");
    add(name, CollationProvider::Libc, name + ".utf8");
  }
  return all;
}

std::optional<Collation> find_among(std::span<const CollationInfo> collations,
                                    std::string_view name) {
  const auto found = std::ranges::find(collations, name, &CollationInfo::name);
  return found == collations.end() ? std::nullopt : std::optional(found->id);
}

}  // namespace

std::span<const CollationInfo> all_collations() {
  static const std::vector<CollationInfo> collations = list_collations();
  return collations;
}

const CollationInfo& collation_info(Collation collation) {
  const auto index = static_cast<size_t>(collation);
  return collation <= Collation::CUtf8 ? fixed_collations()[index] : all_collations()[index];
}

std::optional<Collation> find_collation(std::string_view name) {
  if (const std::optional<Collation> fixed = find_among(fixed_collations(), name)) return fixed;
  // As macOS and the BSDs spell it.
  constexpr std::string_view other_suffix = ".UTF-8";
  if (!name.ends_with(other_suffix)) return find_among(all_collations(), name);
  name.remove_suffix(other_suffix.size());
  return find_collation(std::string(name) + ".utf8");
}

Locale locale_of(Collation collation) {
  const CollationInfo& info = collation_info(collation);
  return info.provider == CollationProvider::Icu ? Locale::of_icu(info.locale)
                                                 : find_locale(info.locale).value();
}

}  // namespace asofdb
