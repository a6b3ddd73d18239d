#pragma once

#include "common/hash.h"
#include "common/vector/layout_dispatch.h"
#include "common/vector/vector.h"

// Values as bit patterns and byte strings, whatever they mean in SQL.
namespace asofdb::encoding {

template <typename Visitor>
decltype(auto) dispatch_raw(Layout layout, Visitor&& visit) {
  if (layout == Layout::String) return visit(StringRef{});
  return dispatch_width(layout, visit);
}

template <typename T>
uint64_t hash_raw(const T& value) {
  if constexpr (std::is_same_v<T, StringRef>) {
    return value.hash();
  } else if constexpr (sizeof(T) > sizeof(uint64_t)) {
    return hash_combine(static_cast<uint64_t>(value >> 64), static_cast<uint64_t>(value));
  } else {
    return hash_integer(static_cast<uint64_t>(value));
  }
}

// The slots of a flat vector, with no NULLs.
inline Vector without_validity(const Vector& values) {
  return Vector::flat(values.type(), values.size(), values.values<void>(), nullptr, values.owner());
}

}  // namespace asofdb::encoding
