#include "catalog/information_schema/type_facets.h"

#include "common/types/ascii.h"
#include "common/types/datetime/interval_typmod.h"
#include "common/vector/vector_builder.h"

namespace asofdb {
namespace {

constexpr int32_t typmod_header_bytes = 4;

void set_number_facets(TypeFacets& facets, Type type) {
  const bool is_decimal = type.is(TypeId::Numeric);
  facets.numeric_precision_radix = is_decimal ? 10 : 2;
  if (type.is_integer()) {
    facets.numeric_precision = 8 * type.width();
    facets.numeric_scale = 0;
  } else if (!is_decimal) {
    facets.numeric_precision = type.is(TypeId::Float4) ? 24 : 53;
  } else if (type.typmod >= typmod_header_bytes) {
    const int32_t packed = type.typmod - typmod_header_bytes;
    facets.numeric_precision = packed >> 16;
    facets.numeric_scale = packed & 0xffff;
  }
}

void set_character_facets(TypeFacets& facets, Type type) {
  constexpr int64_t max_character_bytes = 4;
  facets.character_octet_length = max_value_bytes;
  if (type.typmod < typmod_header_bytes || type.is(TypeId::Text)) return;
  facets.character_maximum_length = type.typmod - typmod_header_bytes;
  facets.character_octet_length = *facets.character_maximum_length * max_character_bytes;
}

void set_interval_facets(TypeFacets& facets, Type type) {
  facets.datetime_precision = IntervalTypmod(type.typmod).precision(type.has_nanoseconds() ? 9 : 6);
  const std::string declaration = ascii::uppered(type.declaration());
  const size_t blank = declaration.find(' ');
  if (blank != std::string::npos) facets.interval_type = declaration.substr(blank + 1);
}

}  // namespace

TypeFacets::TypeFacets(Type type) {
  if (type.is_number()) {
    set_number_facets(*this, type);
  } else if (type.is_text_like() && !type.is(TypeId::Name)) {
    set_character_facets(*this, type);
  } else if (type.is_interval()) {
    set_interval_facets(*this, type);
  } else if (type.is(TypeId::Date)) {
    datetime_precision = 0;
  } else if (type.is(TypeId::Time) || type.is(TypeId::TimeTz) || type.is_timestamp()) {
    datetime_precision = type.declared_typmod() < 0 ? 6 : type.declared_typmod();
  }
}

}  // namespace asofdb
