#pragma once

#include <span>
#include <string_view>

#include "common/vector/value.h"

namespace asofdb {

// A domain of information_schema. A value that is cast to one has its base type.
struct StandardDomain {
  Oid oid;
  std::string_view name;
  Type base;
  // Null if it admits every value of that type.
  bool (*admits)(const Value& value) = nullptr;
};

std::span<const StandardDomain> standard_domains();
// Null if there is none.
const StandardDomain* find_standard_domain(std::string_view schema, std::string_view name);

}  // namespace asofdb
