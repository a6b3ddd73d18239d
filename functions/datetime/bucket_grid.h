#pragma once

#include <cstdint>
#include <functional>

#include "common/vector/value.h"

namespace asofdb {

// The buckets of time_bucket from the one that holds `start`, while they begin below `finish`.
// Times are the integers that their type stores. A grid of any length takes constant space.
class BucketGrid {
 public:
  struct Arguments {
    Value width;
    Value zone;  // there is none unless it is text
    // For an integer time these may be of a wider type.
    Value start;
    Value finish;
  };

  // Throws 22023 for an argument that is NULL or infinite, and as time_bucket does for the width.
  BucketGrid(Type time, const Arguments& arguments);

  int64_t first() const { return first_; }
  int64_t finish() const { return finish_; }

  // The first bucket of the grid after any bucket of that width, or at least `finish` if none is.
  int64_t after(int64_t bucket) const {
    if (bucket < first_) return first_;
    if (bucket >= finish_) return finish_;
    if (stride_ == 0) return next_on_calendar_(bucket);
    int64_t next = 0;
    return __builtin_add_overflow(bucket, stride_, &next) ? finish_ : next;
  }

 private:
  void set_up_integers(Type time, const Arguments& arguments);
  void set_up_dates(Interval width, int32_t start);
  template <typename P>
  void set_up_timestamps(Interval width, int64_t start, const Value& zone_name);

  int64_t first_ = 0;
  int64_t finish_ = 0;
  int64_t stride_ = 0;  // zero if buckets differ in length
  std::function<int64_t(int64_t)> next_on_calendar_;
};

// Whether a date or timestamp is neither infinity. Every integer is.
bool is_finite_time(Type type, int64_t time);

}  // namespace asofdb
