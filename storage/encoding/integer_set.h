#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "storage/encoding/column_data.h"

namespace asofdb::encoding {

// Both ends are included.
struct IntegerRange {
  int64_t low;
  int64_t high;

  uint64_t extent() const { return static_cast<uint64_t>(high) - static_cast<uint64_t>(low); }
};

// A filter translated to the integers that stand for a column's values.
class IntegerSet {
 public:
  // The least integer whose value is at least `value`, or greater than it if `after`.
  using Locator = std::function<Int128(const Value& value, bool after)>;

  // The integers of `domain` that pass a Range or In filter. Values must not fall as the integers
  // rise.
  IntegerSet(const ColumnFilter& filter, IntegerRange domain, const Locator& locate);
  // For values that are their own integers.
  IntegerSet(const ColumnFilter& filter, IntegerRange domain);
  explicit IntegerSet(IntegerRange range) : ranges_{range} {}

  // Ascending, with gaps between them.
  std::span<const IntegerRange> ranges() const { return ranges_; }
  bool empty() const { return ranges_.empty(); }
  // Whether one SIMD pass for each range beats looking each value up.
  bool has_few_ranges() const { return ranges_.size() <= 8; }

  // Sets bit i of `hits` where values[i] is in the set.
  void mark_members(std::span<const int64_t> values, uint64_t* hits) const;

 private:
  void add(Int128 low, Int128 end, IntegerRange domain);

  std::vector<IntegerRange> ranges_;
};

// The least integer of `domain` for which `is_before` is false, or one more than its last.
template <typename Predicate>
Int128 first_not_before(IntegerRange domain, Predicate is_before) {
  Int128 low = domain.low;
  Int128 end = Int128{domain.high} + 1;
  while (low < end) {
    const Int128 middle = low + ((end - low) >> 1);
    if (is_before(static_cast<int64_t>(middle))) {
      low = middle + 1;
    } else {
      end = middle;
    }
  }
  return low;
}

}  // namespace asofdb::encoding
