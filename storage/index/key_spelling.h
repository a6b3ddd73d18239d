#pragma once

#include <cstdint>
#include <cstring>
#include <string>

// How an EncodedKey spells its values. A prefix has a mark and then the bytes of each value, and
// last a byte that tells whether any is NULL. No prefix starts with another.
namespace asofdb::key_spelling {

constexpr char value_mark = 1;
constexpr char null_mark = 2;
constexpr char above_every_mark = 3;

constexpr uint64_t sign_bit = uint64_t{1} << 63;

inline void append_word(uint64_t word, std::string& out) {
  const uint64_t big_endian = __builtin_bswap64(word);
  out.append(reinterpret_cast<const char*>(&big_endian), sizeof(word));
}

inline uint64_t read_word(const char* bytes) {
  uint64_t big_endian;
  std::memcpy(&big_endian, bytes, sizeof(big_endian));
  return __builtin_bswap64(big_endian);
}

}  // namespace asofdb::key_spelling
