#include "storage/records/type_codec.h"

#include <algorithm>

#include "common/error.h"
#include "storage/records/records.pb.h"

namespace asofdb {

// An enum is stored as PostgreSQL's pseudo-type for all enums, or for arrays, with its own oid for
// a modifier. So reading rows takes no catalog.
void encode_type(Type type, stored::Type& target) {
  if (type.id == TypeId::Enum) {
    const TypeInfo& any = type_info(TypeId::Enum);
    target.set_oid(type.is_array ? any.array_oid : any.oid);
    return target.set_typmod(static_cast<int32_t>(type.enum_oid));
  }
  target.set_oid(type.oid());
  target.set_typmod(type.declared_typmod());
  target.set_digits(type.digits);
  target.set_scale(type.scale);
}

Type decode_type(const stored::Type& source) {
  const Type as_enum = Type::of_enum(static_cast<Oid>(source.typmod()));
  if (source.oid() == type_info(TypeId::Enum).oid) return as_enum;
  if (source.oid() == type_info(TypeId::Enum).array_oid) return as_enum.array_of();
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
