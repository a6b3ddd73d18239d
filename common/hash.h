#pragma once

#include <cstdint>
#include <string_view>

#include "common/type.h"

namespace asofdb {

// Distinct-count sketches are stored, so these functions are part of the file format.

constexpr uint64_t hash_integer(uint64_t value) {
  const UInt128 product = static_cast<UInt128>(value ^ 0x2d358dccaa6c78a5) * 0x9e3779b97f4a7c15;
  const uint64_t folded = static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
  return folded * 0xd6e8feb86659fd93 ^ folded >> 32;
}

constexpr uint64_t hash_combine(uint64_t hash, uint64_t next) {
  return hash_integer(hash * 0xbf58476d1ce4e5b9 + next);
}

uint64_t hash_bytes(std::string_view bytes);

}  // namespace asofdb
