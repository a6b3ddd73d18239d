#include "catalog/system/standard_domains.h"

#include <algorithm>

namespace asofdb {

std::span<const StandardDomain> standard_domains() {
  static constexpr StandardDomain domains[] = {
      {13001, "cardinal_number", TypeId::Int4,
       [](const Value& value) { return value.as_integer() >= 0; }},
      {13002, "character_data", TypeId::Varchar},
      {13003, "sql_identifier", TypeId::Name},
      {13004, "time_stamp", {TypeId::TimestampTz, 2}},
      {13005, "yes_or_no", TypeId::Varchar,
       [](const Value& value) { return value.bytes() == "YES" || value.bytes() == "NO"; }},
  };
  return domains;
}

const StandardDomain* find_standard_domain(std::string_view schema, std::string_view name) {
  if (schema != "information_schema") return nullptr;
  const auto found = std::ranges::find(standard_domains(), name, &StandardDomain::name);
  return found == standard_domains().end() ? nullptr : &*found;
}

}  // namespace asofdb
