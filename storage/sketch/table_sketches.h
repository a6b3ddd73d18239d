#pragma once

#include <cstdint>
#include <map>
#include <mutex>

#include "storage/sketch/distinct_sketch.h"

namespace asofdb {

// A distinct-count sketch for each column id. Sketches only grow and only guide plans, so all
// versions of a table share one of these and commits copy nothing. Thread-safe.
class TableSketches {
 public:
  void add(uint32_t column, const Vector& values);
  void merge(uint32_t column, const DistinctSketch& sketch);
  double estimate(uint32_t column) const;
  std::map<uint32_t, DistinctSketch> all() const;

 private:
  struct Entry {
    DistinctSketch sketch;
    mutable double estimate = -1;  // negative once the sketch has changed
  };

  mutable std::mutex mutex_;
  std::map<uint32_t, Entry> entries_;
};

}  // namespace asofdb
