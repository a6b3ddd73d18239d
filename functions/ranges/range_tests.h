#pragma once

#include "common/types/nested/range.h"

// How two ranges of one type lie to each other.
namespace asofdb::range_test {

inline bool contains(const RangeType& type, const RangeView& a, const RangeView& b) {
  if (a.is_empty || b.is_empty) return b.is_empty;
  return type.compare(a.lower, b.lower) <= 0 && type.compare(b.upper, a.upper) <= 0;
}

inline bool is_before(const RangeType& type, const RangeView& a, const RangeView& b) {
  return !a.is_empty && !b.is_empty && type.compare(a.upper, b.lower) < 0;
}

inline bool overlaps(const RangeType& type, const RangeView& a, const RangeView& b) {
  return !a.is_empty && !b.is_empty && !is_before(type, a, b) && !is_before(type, b, a);
}

inline bool ends_no_later(const RangeType& type, const RangeView& a, const RangeView& b) {
  return !a.is_empty && !b.is_empty && type.compare(a.upper, b.upper) <= 0;
}

inline bool starts_no_earlier(const RangeType& type, const RangeView& a, const RangeView& b) {
  return !a.is_empty && !b.is_empty && type.compare(a.lower, b.lower) >= 0;
}

inline bool is_adjacent(const RangeType& type, const RangeView& a, const RangeView& b) {
  return !a.is_empty && !b.is_empty &&
         (type.are_adjacent(a.upper, b.lower) || type.are_adjacent(b.upper, a.lower));
}

}  // namespace asofdb::range_test
