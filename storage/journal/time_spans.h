#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "storage/part/part.h"

namespace asofdb {

// A span that starts or ends at one of these is open on that side, whatever the type of its times.
constexpr int64_t earliest_time = std::numeric_limits<int64_t>::min();
constexpr int64_t latest_time = std::numeric_limits<int64_t>::max();

// A set of times, as the integers that their column holds. It may include NULL.
class TimeSpans {
 public:
  TimeSpans() = default;
  // The spans may come in any order, overlap, or be empty.
  explicit TimeSpans(std::vector<TimeBounds> spans, bool has_null = false);
  static TimeSpans everything() { return TimeSpans({{earliest_time, latest_time}}, true); }
  // NULL is before no time.
  static TimeSpans before(int64_t time);

  // Ascending, with a gap between any two.
  const std::vector<TimeBounds>& spans() const { return spans_; }
  bool has_null() const { return has_null_; }
  bool empty() const { return spans_.empty() && !has_null_; }
  bool is_everything() const { return complement().empty(); }

  void add(const TimeSpans& other);
  void remove(const TimeSpans& other);
  TimeSpans complement() const;
  // Closes every gap of at most `narrow_gap` times, and then the narrowest until at most
  // `max_spans` are left.
  void close_gaps(size_t max_spans, uint64_t narrow_gap = 0);

 private:
  std::vector<TimeBounds> spans_;
  bool has_null_ = false;
};

// From `earlier` to `later`, which never overflows.
constexpr uint64_t time_between(int64_t earlier, int64_t later) {
  return static_cast<uint64_t>(later) - static_cast<uint64_t>(earlier);
}

}  // namespace asofdb
