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
struct ValueSpan {
  int64_t first;
  int64_t last;

  uint64_t width() const { return static_cast<uint64_t>(last) - static_cast<uint64_t>(first); }
  bool operator==(const ValueSpan&) const = default;
};

// Ascending and disjoint: 2 to max_value_spans of them, or none in place of a single one.
using ValueSpans = std::vector<ValueSpan>;
constexpr size_t max_value_spans = 64;

// Covers both lists, which ascend. Closes the gaps that are too narrow to be of use, and then the
// narrowest until the list is short enough.
ValueSpans unite_spans(std::span<const ValueSpan> a, std::span<const ValueSpan> b);

}  // namespace asofdb
