#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "storage/encoding/value_spans.h"

namespace asofdb {

constexpr size_t max_outliers = 2048;

// A row whose value is far from those of its neighbours: it came late, or from a bad clock.
struct Outlier {
  int64_t value;
  uint32_t row;

  auto operator<=>(const Outlier&) const = default;
};

// How a nearly sorted column of one block departs from order. Its core is the rows that are neither
// NULL nor outliers. Values are comparable integers.
struct NearOrder {
  // The outliers may come in any order.
  NearOrder(ComparableSpan core_bounds, uint64_t core_lag, std::vector<Outlier> found);

  ValueSpans spans() const;
  size_t byte_size() const {
    return sizeof(*this) + outliers.size() * (sizeof(Outlier) + sizeof(uint32_t));
  }

  ComparableSpan core;
  // The most by which a value of the core is less than an earlier one. Zero if the core is sorted.
  uint64_t lag;
  std::vector<Outlier> outliers;       // by value, then by row
  std::vector<uint32_t> outlier_rows;  // ascending
};

// `keys` is a flat vector of comparable integers, with these bounds. Nothing, and soon, if it is
// far from sorted; nothing either if it is sorted and has no outliers.
std::optional<NearOrder> find_near_order(const Vector& keys, ComparableSpan bounds, bool is_sorted);

}  // namespace asofdb
