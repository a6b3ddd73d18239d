#pragma once

#include <cstdint>
#include <variant>

#include "common/vector/distinct_values.h"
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
  void look_up(const T* values, uint32_t size, int8_t* found) const;

  Vector items_;  // comparable and flat, without NULLs
  bool has_null_ = false;
  // None if the items are few enough to scan. Narrow integers are widened.
  std::variant<std::monostate, DistinctValues<int64_t>, DistinctValues<Int128>,
               DistinctValues<StringRef>>
      table_;
};

}  // namespace asofdb
