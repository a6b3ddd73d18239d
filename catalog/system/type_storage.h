#pragma once

#include "common/type.h"

namespace asofdb {

// How PostgreSQL would store a type, as pg_type and pg_attribute report it.
struct TypeStorage {
  int16_t length;
  bool is_by_value;
  char alignment;
  char strategy;

  explicit TypeStorage(Type type) {
    const int16_t own_length = type_info(type.id).length;
    length = type.is_array ? -1 : own_length;
    is_by_value = length > 0 && length <= 8 && length != 6;
    const bool is_wide = own_length == 8 || type.element().is_interval() ||
                         type.id == TypeId::Record || type.id == TypeId::Point ||
                         type.id == TypeId::TimeTz || type.id == TypeId::Int8Range ||
                         type.id == TypeId::TsRange || type.id == TypeId::TsTzRange;
    const bool is_bytes = length == 1 || type.is(TypeId::Name) || type.is(TypeId::Uuid);
    alignment = is_wide ? 'd' : is_bytes ? 'c' : length == 2 || type.is(TypeId::Tid) ? 's' : 'i';
    const bool is_plain = length != -1 || type.is(TypeId::Int2Vector) || type.is(TypeId::OidVector);
    const bool stays_inline =
        type.is(TypeId::Numeric) || type.is(TypeId::Inet) || type.is(TypeId::Cidr);
    strategy = is_plain ? 'p' : stays_inline ? 'm' : 'x';
  }
};

}  // namespace asofdb
