#include "storage/records/type_codec.h"

#include <algorithm>

#include "common/error.h"
#include "storage/records/records.pb.h"

namespace asofdb {

void encode_type(Type type, stored::Type& target) {
  target.set_oid(type.oid());
  target.set_typmod(type.declared_typmod());
  target.set_digits(type.digits);
  target.set_scale(type.scale);
}

Type decode_type(const stored::Type& source) {
  std::optional<Type> type = Type::from_oid(source.oid(), source.typmod());
  if (!type) throw SqlError(SqlState::DataCorrupted, "type {} is unknown", source.oid());
  if (std::max(source.digits(), source.scale()) > max_numeric_digits ||
      (source.digits() != 0 && !type->is(TypeId::Numeric))) {
    throw SqlError(SqlState::DataCorrupted, "a stored type is malformed");
  }
  type->digits = static_cast<uint8_t>(source.digits());
  type->scale = static_cast<uint8_t>(source.scale());
  return *type;
}

}  // namespace asofdb
