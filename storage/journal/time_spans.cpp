#include "storage/journal/time_spans.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace asofdb {
namespace {

// `later` does not start before `earlier`.
uint64_t times_in_gap(TimeBounds earlier, TimeBounds later) {
  return later.first <= earlier.last ? 0 : time_between(earlier.last, later.first) - 1;
}

void join_across(std::vector<TimeBounds>& spans, uint64_t widest_closed) {
  size_t kept = 0;
  for (const TimeBounds span : spans) {
    if (kept > 0 && times_in_gap(spans[kept - 1], span) <= widest_closed) {
      spans[kept - 1].last = std::max(spans[kept - 1].last, span.last);
    } else {
      spans[kept++] = span;
    }
  }
  spans.resize(kept);
}

}  // namespace

TimeSpans::TimeSpans(std::vector<TimeBounds> spans, bool has_null)
    : spans_(std::move(spans)), has_null_(has_null) {
  std::erase_if(spans_, [](TimeBounds span) { return span.first > span.last; });
  if (!std::ranges::is_sorted(spans_, {}, &TimeBounds::first)) {
    std::ranges::sort(spans_, {}, &TimeBounds::first);
  }
  join_across(spans_, 0);
}

TimeSpans TimeSpans::before(int64_t time) {
  return time == earliest_time ? TimeSpans() : TimeSpans({{earliest_time, time - 1}}, false);
}

void TimeSpans::add(const TimeSpans& other) {
  std::vector<TimeBounds> all(spans_.size() + other.spans_.size());
  std::ranges::merge(spans_, other.spans_, all.begin(), {}, &TimeBounds::first, &TimeBounds::first);
  join_across(all, 0);
  spans_ = std::move(all);
  has_null_ = has_null_ || other.has_null_;
}

void TimeSpans::remove(const TimeSpans& other) {
  TimeSpans absent = complement();
  absent.add(other);
  *this = absent.complement();
}

TimeSpans TimeSpans::complement() const {
  TimeSpans gaps;
  gaps.has_null_ = !has_null_;
  int64_t next = earliest_time;
  for (const auto [first, last] : spans_) {
    if (first > next) gaps.spans_.push_back({next, first - 1});
    if (last == latest_time) return gaps;
    next = last + 1;
  }
  gaps.spans_.push_back({next, latest_time});
  return gaps;
}

void TimeSpans::close_gaps(size_t max_spans, uint64_t narrow_gap) {
  if (spans_.size() > max_spans) {
    std::vector<uint64_t> gaps(spans_.size() - 1);
    for (size_t i = 0; i < gaps.size(); ++i) gaps[i] = times_in_gap(spans_[i], spans_[i + 1]);
    const auto surplus = gaps.begin() + static_cast<ptrdiff_t>(max_spans - 1);
    std::ranges::nth_element(gaps, surplus, std::greater());
    narrow_gap = std::max(narrow_gap, *surplus);
  }
  join_across(spans_, narrow_gap);
}

}  // namespace asofdb
