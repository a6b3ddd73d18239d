#pragma once

#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "common/memory/buffer.h"
#include "common/vector/vector.h"
#include "functions/expr/expr.h"

namespace hwy {
class Sorter;
}

namespace asofdb {

// A time of any type as an integer with the same order.
using Ordinal = int64_t;
constexpr Ordinal earliest_ordinal = std::numeric_limits<Ordinal>::min();
constexpr Ordinal latest_ordinal = std::numeric_limits<Ordinal>::max();

// Both ends are included. It starts empty.
struct OrdinalRange {
  Ordinal first = latest_ordinal;
  Ordinal last = earliest_ordinal;

  bool empty() const { return first > last; }
  bool contains(OrdinalRange other) const { return first <= other.first && other.last <= last; }
  void include(OrdinalRange other) {
    first = std::min(first, other.first);
    last = std::max(last, other.last);
  }
};

constexpr OrdinalRange all_ordinals{earliest_ordinal, latest_ordinal};

// An ordinal that grows in the given direction.
inline Ordinal oriented(Ordinal value, bool is_ascending) {
  return is_ascending ? value : ~value;
}

// One direction in which a left row's match is sought.
struct Search {
  bool is_forward = false;
  bool is_strict = false;
};

OrdinalRange range_of(std::span<const Ordinal> times);
bool is_ascending(std::span<const Ordinal> times);

// Whether each value of the type maps to an ordinal on its own. Other types need TimeRanks.
bool has_ordinals(Type type);
Ordinal to_ordinal(const Value& time);
// What is written for a NULL means nothing. The times may lie at `ordinals` already.
void to_ordinals(const Vector& times, Ordinal* ordinals);

// The column whose ordinals are those of `time`, or null. It sees through casts that keep the
// stored integer: to a wider one, and from timestamp to timestamptz in UTC.
const Expr* column_with_same_ordinals(const Expr& time, const Settings& settings);

// Ordinals for times that do not fit 64 bits, such as text, from their rank among the right side's.
class TimeRanks {
 public:
  // The vectors are comparable ones without NULLs.
  TimeRanks(std::vector<Vector> right_times, MemoryPool& memory, const Cancellation& cancellation);
  // Thread-safe. A time that the right side lacks falls between its neighbours.
  void to_ordinals(const Vector& times, Ordinal* ordinals) const;

 private:
  std::vector<Vector> string_owners_;
  PodArray<Int128> integers_;
  PodArray<StringRef> strings_;
};

// A stable sort by time. One for each worker.
class TimeSorter {
 public:
  explicit TimeSorter(MemoryPool& memory);
  ~TimeSorter();

  // Sorts `times`, and sets `order` to where each one was.
  void sort(std::span<Ordinal> times, PodArray<uint32_t>& order);

 private:
  void sort_wide(std::span<Ordinal> times, Ordinal first, PodArray<uint32_t>& order);

  MemoryPool& memory_;
  std::unique_ptr<hwy::Sorter> sorter_;
};

}  // namespace asofdb
