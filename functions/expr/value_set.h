#pragma once

#include <cstdint>
#include <vector>

#include "common/vector/vector.h"

namespace asofdb {

// The right side of IN. Thread-safe.
class ValueSet {
 public:
  // `items` have an orderable type, and may repeat or be NULL.
  explicit ValueSet(const Vector& items);

  // For each row, true if it is among the items, else NULL if it or an item is NULL, else false.
  Vector contains(const Vector& values) const;

 private:
  template <typename T>
  size_t find_slot(const T& value) const;
  template <typename T>
  void look_up(const T* values, uint32_t size, int8_t* found) const;

  Vector items_;  // comparable and flat, without NULLs
  bool has_null_ = false;
  // Open addressing. Each slot holds an item's row plus one, or zero.
  std::vector<uint32_t> slots_;
};

}  // namespace asofdb
