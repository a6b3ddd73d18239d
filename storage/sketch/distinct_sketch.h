#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/vector/vector.h"

namespace asofdb {

// Estimates how many distinct values other than NULL it has seen, typically within 3%
// (HyperLogLog). A plain value of 1 KB; not thread-safe.
class DistinctSketch {
 public:
  // Any shape. Values that are equal in SQL count once.
  void add(const Vector& values);
  void merge(const DistinctSketch& other);
  double estimate() const;

  std::string serialize() const;
  // Throws XX001. No bytes give an empty sketch.
  static DistinctSketch deserialize(std::string_view bytes);

 private:
  static constexpr int index_bits = 10;

  void add_hash(uint64_t hash);

  std::array<uint8_t, size_t{1} << index_bits> ranks_{};
};

}  // namespace asofdb
