#pragma once

#include <algorithm>
#include <cstdint>

#include "common/types/datetime/calendar.h"
#include "common/types/datetime/time_zone.h"

// Where a bucket on a zone's wall clock begins, given that the clock skips some times and repeats
// others. Instants are finite, and results are not checked against the range of timestamps.
namespace asofdb {

// The first instant at which the clock shows `local`, or the end of the gap if it skips that.
inline int64_t first_instant_from(int64_t local, const TimeZone& zone) {
  TimeZone::Span span = zone.span_at(local - micros_per_day);
  while (local - span.offset_micros() >= span.end) span = zone.span_at(span.end);
  return std::max(span.start, local - span.offset_micros());
}

// The latest time that the clock has shown by `instant`, which stands still while it repeats
// itself.
inline int64_t latest_time_shown(int64_t instant, const TimeZone& zone) {
  TimeZone::Span span = zone.span_at(instant);
  int64_t latest = instant + span.offset_micros();
  // No clock has gone back by more than a day.
  while (span.start > instant - micros_per_day) {
    span = zone.span_at(span.start - 1);
    latest = std::max(latest, span.end - 1 + span.offset_micros());
  }
  return latest;
}

// For a width below a day. `floor` takes a wall-clock time to the start of its bucket. A bucket
// begins each time that the clock shows a start, and at the end of a gap that skips one. A gap that
// is a multiple of the width disturbs no bucket, so it begins none.
template <typename Floor>
int64_t short_bucket_start(int64_t instant, int64_t width, const TimeZone& zone,
                           const Floor& floor) {
  TimeZone::Span span = zone.span_at(instant);
  while (true) {
    const int64_t local_start = floor(instant + span.offset_micros());
    const int64_t start = local_start - span.offset_micros();
    if (start >= span.start) [[likely]] {
      return start;
    }
    const TimeZone::Span before = zone.span_at(span.start - 1);
    const int64_t gap = span.offset_micros() - before.offset_micros();
    const bool is_skipped = local_start >= span.start + before.offset_micros();
    if (is_skipped && gap % width != 0) return span.start;
    instant = span.start - 1;
    span = before;
  }
}

}  // namespace asofdb
