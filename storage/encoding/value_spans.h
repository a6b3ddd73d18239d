#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/vector/vector.h"

// Bounds with gaps. One late row or bad clock stretches a minimum and a maximum over all of
// history, but adds only a point to a list of spans.
namespace asofdb {

// Whether the type compares as an integer of 16 to 64 bits. Spans hold those integers.
bool has_spans(Type type);
int64_t comparable_integer(const Value& value);

// Both ends are included.
struct ComparableSpan {
  int64_t low;
  int64_t high;

  uint64_t extent() const { return static_cast<uint64_t>(high) - static_cast<uint64_t>(low); }
  bool operator==(const ComparableSpan&) const = default;
};

// Ascending and disjoint: 2 to max_value_spans of them, or none in place of a single one.
using ValueSpans = std::vector<ComparableSpan>;
constexpr size_t max_value_spans = 64;

// Covers both lists, which ascend. Closes the gaps that are too narrow to be of use, and then the
// narrowest until the list is short enough.
ValueSpans unite_spans(std::span<const ComparableSpan> a, std::span<const ComparableSpan> b);

}  // namespace asofdb
