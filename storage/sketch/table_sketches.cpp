#include "storage/sketch/table_sketches.h"

namespace asofdb {

void TableSketches::add(uint32_t column, const Vector& values) {
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_[column];
  entry.sketch.add(values);
  entry.estimate = -1;
}

void TableSketches::merge(uint32_t column, const DistinctSketch& sketch) {
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_[column];
  entry.sketch.merge(sketch);
  entry.estimate = -1;
}

double TableSketches::estimate(uint32_t column) const {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(column);
  if (found == entries_.end()) return 0;
  const Entry& entry = found->second;
  if (entry.estimate < 0) entry.estimate = entry.sketch.estimate();
  return entry.estimate;
}

std::map<uint32_t, DistinctSketch> TableSketches::all() const {
  const std::lock_guard lock(mutex_);
  std::map<uint32_t, DistinctSketch> sketches;
  for (const auto& [column, entry] : entries_) sketches.emplace(column, entry.sketch);
  return sketches;
}

}  // namespace asofdb
