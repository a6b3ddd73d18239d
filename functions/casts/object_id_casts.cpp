#include "functions/casts/cast_groups.h"

// Casts between numbers and oid or reg*. Those from and to names belong to the catalog.
namespace asofdb {
namespace {

int64_t bigint_to_oid(int64_t value) {
  if (value != static_cast<Oid>(value)) {
    throw SqlError(SqlState::NumericValueOutOfRange, "OID out of range");
  }
  return value;
}

template <typename T>
int64_t integer_to_oid(T value) {
  return static_cast<Oid>(value);
}

}  // namespace

void register_object_id_casts(FunctionRegistry& registry) {
  using enum TypeId;
  const auto add_relabels = [&](TypeId a, TypeId b) {
    registry.add_cast(a, b, Coercion::Implicit, relabel_kernel(), cast_never_fails);
    registry.add_cast(b, a, Coercion::Implicit, relabel_kernel(), cast_never_fails);
  };
  for (const TypeId type : {ObjectId, RegClass, RegType, RegProc, RegProcedure, RegOper,
                            RegOperator, RegNamespace, RegRole}) {
    if (type != ObjectId) add_relabels(ObjectId, type);
    registry.add_cast(Int2, type, Coercion::Implicit, row_kernel(integer_to_oid<int16_t>),
                      cast_never_fails);
    registry.add_cast(Int4, type, Coercion::Implicit, row_kernel(integer_to_oid<int32_t>),
                      cast_never_fails);
    registry.add_cast(Int8, type, Coercion::Implicit, row_kernel(bigint_to_oid));
    registry.add_cast(type, Int4, Coercion::Assignment,
                      row_kernel([](int64_t oid) { return static_cast<int32_t>(oid); }),
                      cast_never_fails);
    registry.add_cast(type, Int8, Coercion::Assignment, relabel_kernel(), cast_never_fails);
  }
  add_relabels(RegProc, RegProcedure);
  add_relabels(RegOper, RegOperator);
}

}  // namespace asofdb
