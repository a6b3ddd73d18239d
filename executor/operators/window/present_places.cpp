#include "executor/operators/window/present_places.h"

#include <algorithm>
#include <bit>

#include "executor/operators/window/nth_set_bit.h"

namespace asofdb {

PresentPlaces::PresentPlaces(MemoryPool& pool) : words_(&pool), counts_before_(&pool) {
  words_.push_back(0);
  counts_before_.push_back(0);
}

void PresentPlaces::add(const Vector& values) {
  for (uint32_t row = 0; row < values.size(); ++row) {
    words_.back() |= uint64_t{!values.is_null(row)} << size_ % 64;
    if (++size_ % 64 != 0) continue;
    counts_before_.push_back(counts_before_.back() + std::popcount(words_.back()));
    words_.push_back(0);
  }
}

uint32_t PresentPlaces::count_before(uint32_t place) const {
  const uint64_t earlier = (uint64_t{1} << place % 64) - 1;
  return counts_before_[place / 64] + std::popcount(words_[place / 64] & earlier);
}

uint32_t PresentPlaces::place_of(uint32_t number) const {
  const size_t word = std::ranges::upper_bound(counts_before_, number) - counts_before_.begin() - 1;
  return word * 64 + nth_set_bit(words_[word], number - counts_before_[word]);
}

}  // namespace asofdb
