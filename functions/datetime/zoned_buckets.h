#pragma once

#include <algorithm>
#include <cstdint>

#include "common/types/datetime/precision.h"
#include "common/types/datetime/time_zone.h"

// Where a bucket on a zone's wall clock begins, given that the clock skips some times and repeats
// others. Instants are finite, and results are not checked against the range of timestamps.
namespace asofdb {

// A TimeZone::Span in ticks. Ends that lie beyond 64 bits are infinite.
struct TickSpan {
  int64_t start;
  int64_t end;
  int64_t offset;
};

template <typename P>
TickSpan tick_span_at(int64_t instant, const TimeZone& zone) {
  const auto ticks = [](int64_t micros) {
    return static_cast<int64_t>(
        std::clamp<Int128>(P::ticks_of(micros), timestamp_minus_infinity, timestamp_infinity));
  };
  const TimeZone::Span span = zone.span_at(P::micros_of(instant));
  return {ticks(span.start), ticks(span.end), span.offset * P::per_second};
}

// The first instant at which the clock shows `local`, or the end of the gap if it skips that.
template <typename P = Micros>
int64_t first_instant_from(int64_t local, const TimeZone& zone) {
  TickSpan span = tick_span_at<P>(local - P::per_day, zone);
  while (local - span.offset >= span.end) span = tick_span_at<P>(span.end, zone);
  return std::max(span.start, local - span.offset);
}

// The latest time that the clock has shown by `instant`, which stands still while it repeats
// itself.
template <typename P = Micros>
int64_t latest_time_shown(int64_t instant, const TimeZone& zone) {
  TickSpan span = tick_span_at<P>(instant, zone);
  int64_t latest = instant + span.offset;
  // No clock has gone back by more than a day.
  while (span.start > instant - P::per_day) {
    span = tick_span_at<P>(span.start - 1, zone);
    latest = std::max(latest, span.end - 1 + span.offset);
  }
  return latest;
}

// For a width below a day. `floor` takes a wall-clock time to the start of its bucket. A bucket
// begins each time that the clock shows a start, and at the end of a gap that skips one. A gap that
// is a multiple of the width disturbs no bucket, so it begins none.
template <typename P = Micros, typename Floor>
int64_t short_bucket_start(int64_t instant, int64_t width, const TimeZone& zone,
                           const Floor& floor) {
  TickSpan span = tick_span_at<P>(instant, zone);
  while (true) {
    const int64_t local_start = floor(instant + span.offset);
    const int64_t start = local_start - span.offset;
    if (start >= span.start) [[likely]] {
      return start;
    }
    const TickSpan before = tick_span_at<P>(span.start - 1, zone);
    const int64_t gap = span.offset - before.offset;
    const bool is_skipped = local_start >= span.start + before.offset;
    if (is_skipped && gap % width != 0) return span.start;
    instant = span.start - 1;
    span = before;
  }
}

// Where the next of those buckets begins after the one that holds `instant`.
template <typename P = Micros, typename Floor>
int64_t next_short_bucket_start(int64_t instant, int64_t width, const TimeZone& zone,
                                const Floor& floor) {
  while (true) {
    const TickSpan span = tick_span_at<P>(instant, zone);
    const int64_t next = floor(instant + span.offset) + width - span.offset;
    if (next < span.end) [[likely]] {
      return next;
    }
    instant = span.end;
    if (short_bucket_start<P>(instant, width, zone, floor) == instant) return instant;
  }
}

}  // namespace asofdb
