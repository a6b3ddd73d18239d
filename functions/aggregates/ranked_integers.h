#pragma once

#include <cstdint>

#include "common/memory/buffer.h"

namespace asofdb {

// Finds the integer at a rank without sorting them all, as Floyd and Rivest do: a sample gives two
// values that almost surely enclose that rank, and only the integers between them are sorted.
class RankedIntegers {
 public:
  explicit RankedIntegers(PodArray<int64_t> values) : values_(std::move(values)) {}

  uint32_t size() const { return values_.size(); }
  // The least has rank 0.
  int64_t at_rank(uint32_t rank);

 private:
  bool has_sorted(uint32_t rank) const { return rank - first_sorted_rank_ < sorted_.size(); }
  void sort_around(uint32_t rank);

  PodArray<int64_t> values_;
  PodArray<int64_t> sorted_;
  uint32_t first_sorted_rank_ = 0;
  int selections_ = 0;
};

}  // namespace asofdb
