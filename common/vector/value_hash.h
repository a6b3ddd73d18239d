#pragma once

#include <cstdint>
#include <type_traits>

#include "common/hash.h"
#include "common/string_ref.h"

namespace asofdb {

// The hash of an integer or a string. Distinct-count sketches are stored, so this is part of the
// file format.
template <typename T>
uint64_t hash_value(const T& value) {
  if constexpr (std::is_same_v<T, StringRef>) {
    return value.hash();
  } else if constexpr (sizeof(T) > sizeof(uint64_t)) {
    return hash_combine(static_cast<uint64_t>(value >> 64), static_cast<uint64_t>(value));
  } else {
    return hash_integer(static_cast<uint64_t>(value));
  }
}

}  // namespace asofdb
