#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/type.h"

namespace asofdb {

// How the SQL standard describes a type. What does not apply to it is absent.
struct TypeFacets {
  explicit TypeFacets(Type type);

  std::optional<int32_t> character_maximum_length;
  std::optional<int32_t> character_octet_length;
  std::optional<int32_t> numeric_precision;
  std::optional<int32_t> numeric_precision_radix;
  std::optional<int32_t> numeric_scale;
  std::optional<int32_t> datetime_precision;
  std::optional<std::string> interval_type;
};

// A facet that is a number, with its column in the views and the function that gives it.
struct NumberFacet {
  const char* column;
  const char* function;
  std::optional<int32_t> TypeFacets::* member;
};

constexpr NumberFacet number_facets[] = {
    {"character_maximum_length", "_pg_char_max_length", &TypeFacets::character_maximum_length},
    {"character_octet_length", "_pg_char_octet_length", &TypeFacets::character_octet_length},
    {"numeric_precision", "_pg_numeric_precision", &TypeFacets::numeric_precision},
    {"numeric_precision_radix", "_pg_numeric_precision_radix",
     &TypeFacets::numeric_precision_radix},
    {"numeric_scale", "_pg_numeric_scale", &TypeFacets::numeric_scale},
    {"datetime_precision", "_pg_datetime_precision", &TypeFacets::datetime_precision}};

}  // namespace asofdb
