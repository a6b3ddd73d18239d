#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "common/vector/layout_dispatch.h"
#include "common/vector/vector.h"

namespace asofdb {

constexpr bool is_word_integer(Layout layout) {
  return layout == Layout::I8 || layout == Layout::I16 || layout == Layout::I32 ||
         layout == Layout::I64;
}

// Calls `visit(T{})` for a layout that is_word_integer.
template <typename Visitor>
decltype(auto) dispatch_word_integer(Layout layout, Visitor&& visit) {
  switch (layout) {
    case Layout::I8: return visit(int8_t{});
    case Layout::I16: return visit(int16_t{});
    case Layout::I32: return visit(int32_t{});
    case Layout::I64: return visit(int64_t{});
    default: ASOFDB_UNREACHABLE();
  }
}

// The least and greatest of some integers.
struct IntegerRange {
  Int128 min = std::numeric_limits<Int128>::max();
  Int128 max = std::numeric_limits<Int128>::min();

  bool is_empty() const { return min > max; }
  // One less than the number of integers in a range that is not empty.
  UInt128 spread() const { return static_cast<UInt128>(max) - static_cast<UInt128>(min); }
  void add(const IntegerRange& other) {
    min = std::min(min, other.min);
    max = std::max(max, other.max);
  }
};

// Of the rows [begin, end) that are not NULL, in a vector of any integer layout and any shape.
IntegerRange range_of(const Vector& values, uint32_t begin, uint32_t end);

}  // namespace asofdb
