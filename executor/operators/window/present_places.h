#pragma once

#include "executor/operators/window/window_rows.h"

namespace asofdb {

// The places at which an argument is not NULL, numbered in order, for IGNORE NULLS. It takes a bit
// and a half for each row. Thread-safe once all are added.
class PresentPlaces {
 public:
  explicit PresentPlaces(MemoryPool& pool);

  // The argument at the next places.
  void add(const Vector& values);

  // How many lie before `place`, which may be the end.
  uint32_t count_before(uint32_t place) const;
  // The one that has `number` others before it.
  uint32_t place_of(uint32_t number) const;

 private:
  uint32_t size_ = 0;
  // The last word is never full.
  PodArray<uint64_t> words_;
  PodArray<uint32_t> counts_before_;  // of each word
};

}  // namespace asofdb
