#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>

// The protocol's 16-bit and 32-bit integers.
namespace asofdb {

static_assert(std::endian::native == std::endian::little);

template <typename T>
constexpr T swap_wire_bytes(T value) {
  static_assert(sizeof(T) == 2 || sizeof(T) == 4);
  return static_cast<T>(sizeof(T) == 2 ? __builtin_bswap16(value) : __builtin_bswap32(value));
}

template <typename T>
T load_big_endian(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return swap_wire_bytes(value);
}

template <typename T>
void store_big_endian(char* bytes, T value) {
  value = swap_wire_bytes(value);
  std::memcpy(bytes, &value, sizeof(T));
}

template <typename T>
void append_big_endian(std::string& out, T value) {
  char bytes[sizeof(T)];
  store_big_endian(bytes, value);
  out.append(bytes, sizeof(T));
}

}  // namespace asofdb
