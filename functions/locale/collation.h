#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/type.h"
#include "functions/locale/locales.h"

// The collations that COLLATE can name. Under each, texts are equal only if their bytes are.
namespace asofdb {

// A place in all_collations. The numbers are not stable: files name a collation.
enum class Collation : uint16_t { Default, C, Posix, UcsBasic, CUtf8 };

enum class CollationProvider : char { Database = 'd', Libc = 'c', Icu = 'i' };

// A row of pg_collation.
struct CollationInfo {
  Collation id;
  Oid oid;
  std::string name;
  CollationProvider provider;
  std::string locale;  // empty for the default, which has the database's
  bool needs_utf8;
};

std::span<const CollationInfo> all_collations();
const CollationInfo& collation_info(Collation collation);
std::optional<Collation> find_collation(std::string_view name);
// Not for the default.
Locale locale_of(Collation collation);

// Text-like types and their arrays.
constexpr bool is_collatable(Type type) {
  return Type(type.id).is_text_like();
}

constexpr Collation collation_of_type(Type type) {
  return type.id == TypeId::Name ? Collation::C : Collation::Default;
}

// An expression's collation, and how it came by it. A stronger derivation prevails.
struct DerivedCollation {
  enum class Strength : uint8_t {
    None,
    Implicit,  // from a column or a type
    Conflict,  // from two columns that differ, which is an error only where it is needed
    Explicit,  // from COLLATE
  };

  Collation id = Collation::Default;
  Strength strength = Strength::None;

  // That of a table's column, where Default stands for its type's.
  static constexpr DerivedCollation of_column(Collation declared) {
    return {declared, declared == Collation::Default ? Strength::None : Strength::Implicit};
  }

  friend bool operator==(const DerivedCollation&, const DerivedCollation&) = default;
};

}  // namespace asofdb
