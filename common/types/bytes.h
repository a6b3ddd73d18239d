#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>
#include <string_view>

// Plain values within byte strings, at any alignment.
namespace asofdb::unaligned {

static_assert(std::endian::native == std::endian::little);

template <typename T>
T load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return value;
}
template <typename T>
T load(std::string_view bytes, size_t offset = 0) {
  return load<T>(&bytes[offset]);
}
template <typename T>
void append(std::string& out, T value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof(T));
}

template <typename T>
T byte_swapped(T value) {
  char* bytes = reinterpret_cast<char*>(&value);
  std::reverse(bytes, bytes + sizeof(T));
  return value;
}
template <typename T>
void append_big_endian(std::string& out, T value) {
  append(out, byte_swapped(value));
}

}  // namespace asofdb::unaligned
