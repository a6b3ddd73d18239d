#include "common/vector/value.h"

#include "common/hash.h"
#include "common/vector/layout_dispatch.h"

namespace asofdb {

Value Value::of_integer(Type type, Int128 raw) {
  return dispatch_integer(type.layout(),
                          [&]<typename T>(T) { return of(type, static_cast<T>(raw)); });
}

Value Value::of_bytes(Type type, std::string bytes) {
  Value value(type, false);
  value.bytes_ = std::move(bytes);
  return value;
}

Int128 Value::as_integer() const {
  return dispatch_integer(type_.layout(), [&]<typename T>(T) -> Int128 { return as<T>(); });
}

Value Value::retyped(Type type) const {
  ASOFDB_CHECK(is_null_ || type.layout() == type_.layout());
  Value value = *this;
  value.type_ = type;
  return value;
}

uint64_t Value::hash() const {
  if (!bytes_.empty()) return hash_bytes(bytes_);
  return hash_combine(static_cast<uint64_t>(fixed_ >> 64) + is_null_,
                      static_cast<uint64_t>(fixed_));
}

}  // namespace asofdb
