#include "storage/encoding/value_spans.h"

#include <algorithm>
#include <functional>

#include "common/types/comparable.h"

namespace asofdb {
namespace {

// `later` does not start before `earlier`. Zero if no integer lies between them.
uint64_t gap_between(ComparableSpan earlier, ComparableSpan later) {
  return later.low <= earlier.high ? 0 : ComparableSpan{earlier.high, later.low}.extent() - 1;
}

uint64_t widest_useless_gap(std::span<const ComparableSpan> spans) {
  return std::ranges::max(spans, {}, &ComparableSpan::extent).extent() / 8;
}

void close_gaps(ValueSpans& spans, uint64_t widest_closed) {
  size_t kept = 0;
  for (const ComparableSpan span : spans) {
    if (kept > 0 && gap_between(spans[kept - 1], span) <= widest_closed) {
      spans[kept - 1].high = std::max(spans[kept - 1].high, span.high);
    } else {
      spans[kept++] = span;
    }
  }
  spans.resize(kept);
}

// The widest gap that must go for the list to be short enough.
uint64_t widest_surplus_gap(const ValueSpans& spans) {
  std::vector<uint64_t> gaps;
  for (size_t i = 1; i < spans.size(); ++i) gaps.push_back(gap_between(spans[i - 1], spans[i]));
  const auto surplus = gaps.begin() + (max_value_spans - 1);
  std::ranges::nth_element(gaps, surplus, std::greater());
  return *surplus;
}

}  // namespace

bool has_spans(Type type) {
  if (!type.is_orderable()) return false;
  const Layout layout = comparable_type(type).layout();
  return layout == Layout::I16 || layout == Layout::I32 || layout == Layout::I64;
}

int64_t comparable_integer(const Value& value) {
  return static_cast<int64_t>(is_own_comparable(value.type()) ? value.as_integer()
                                                              : to_comparable(value).as_integer());
}

ValueSpans unite_spans(std::span<const ComparableSpan> a, std::span<const ComparableSpan> b) {
  const uint64_t useless = std::max(widest_useless_gap(a), widest_useless_gap(b));
  if (a.size() == 1 && b.size() == 1 &&
      std::max(gap_between(a[0], b[0]), gap_between(b[0], a[0])) <= useless) {
    return {};
  }
  ValueSpans spans(a.size() + b.size());
  std::ranges::merge(a, b, spans.begin(), {}, &ComparableSpan::low, &ComparableSpan::low);
  close_gaps(spans, useless);
  if (spans.size() > max_value_spans) close_gaps(spans, widest_surplus_gap(spans));
  if (spans.size() == 1) return {};
  return {spans.begin(), spans.end()};  // with no spare capacity, since it is kept
}

}  // namespace asofdb
