#include <algorithm>

#include "common/types/comparable.h"
#include "common/vector/layout_dispatch.h"
#include "storage/encoding/column_data.h"
#include "storage/encoding/vector_column.h"

namespace asofdb {
namespace {

// Statistics stay in memory for every block, so longer bounds are not kept.
constexpr size_t max_bound_bytes = 256;

struct ExtremeRows {
  uint32_t least;
  uint32_t greatest;
  bool is_sorted;
};

// `keys` is flat, and not all NULL.
template <typename T>
ExtremeRows find_extremes(const Vector& keys, bool has_nulls) {
  const T* slots = keys.values<T>();
  const uint32_t size = keys.size();
  if (!has_nulls && std::is_sorted(slots, slots + size)) return {0, size - 1, true};
  uint32_t first = 0;
  while (keys.is_null(first)) ++first;
  ExtremeRows rows{first, first, false};
  T least = slots[first];
  T greatest = least;
  for (uint32_t row = first; row < size; ++row) {
    if (has_nulls && !bits::get(keys.validity(), row)) continue;
    if (slots[row] < least) [[unlikely]] {
      least = slots[row];
      rows.least = row;
    } else if (greatest < slots[row]) [[unlikely]] {
      greatest = slots[row];
      rows.greatest = row;
    }
  }
  return rows;
}

bool passes_lower(const ColumnFilter& filter, const Value& value) {
  if (!filter.lower) return true;
  const std::weak_ordering order = compare_values(value, filter.lower->value);
  return filter.lower->inclusive ? order >= 0 : order > 0;
}

bool passes_upper(const ColumnFilter& filter, const Value& value) {
  if (!filter.upper) return true;
  const std::weak_ordering order = compare_values(value, filter.upper->value);
  return filter.upper->inclusive ? order <= 0 : order < 0;
}

// For the rows that are not NULL.
FilterOutcome test_bounds(const ColumnFilter& filter, const Value& min, const Value& max) {
  if (filter.kind == ColumnFilter::Kind::Range) {
    if (!passes_lower(filter, max) || !passes_upper(filter, min)) return FilterOutcome::NoRows;
    return passes_lower(filter, min) && passes_upper(filter, max) ? FilterOutcome::AllRows
                                                                  : FilterOutcome::SomeRows;
  }
  const auto first = std::ranges::partition_point(
      filter.values, [&](const Value& value) { return compare_values(value, min) < 0; });
  if (first == filter.values.end() || compare_values(*first, max) > 0) return FilterOutcome::NoRows;
  return compare_values(min, max) == 0 ? FilterOutcome::AllRows : FilterOutcome::SomeRows;
}

bool passes_within(const ColumnFilter& filter, const ValueSpans& spans) {
  const auto reaches_span = [&](Int128 first, Int128 last) {
    const auto span = std::ranges::lower_bound(spans, first, {}, &ComparableSpan::high);
    return span != spans.end() && span->low <= last;
  };
  if (filter.kind == ColumnFilter::Kind::In) {
    return std::ranges::any_of(filter.values, [&](const Value& value) {
      const int64_t integer = comparable_integer(value);
      return reaches_span(integer, integer);
    });
  }
  const auto included = [](const ColumnFilter::Bound& bound, int inward) {
    return Int128{comparable_integer(bound.value)} + (bound.inclusive ? 0 : inward);
  };
  return reaches_span(filter.lower ? included(*filter.lower, 1) : spans.front().low,
                      filter.upper ? included(*filter.upper, -1) : spans.back().high);
}

ComparableSpan bounding_span(const ColumnStats& stats) {
  return {comparable_integer(stats.min), comparable_integer(stats.max)};
}

void add_near_order(const Vector& keys, ColumnStats& stats) {
  std::optional<NearOrder> order = find_near_order(keys, bounding_span(stats), stats.is_sorted);
  if (!order) return;
  stats.spans = order->spans();
  stats.near_order = std::make_shared<const NearOrder>(std::move(*order));
}

}  // namespace

ValueSpans merged_spans(const ColumnStats& a, const ColumnStats& b) {
  // Floats are slow to convert, and every commit merges.
  const Type type = a.min.type();
  if (a.spans.empty() && b.spans.empty() && !(is_own_comparable(type) && has_spans(type)))
    return {};
  const ComparableSpan whole_a = bounding_span(a);
  const ComparableSpan whole_b = bounding_span(b);
  return unite_spans(a.spans.empty() ? std::span(&whole_a, 1) : a.spans,
                     b.spans.empty() ? std::span(&whole_b, 1) : b.spans);
}

ColumnStats compute_stats(const Vector& values) {
  if (values.is_constant() && values.size() > 0) {
    ColumnStats stats = compute_stats(values.slice(0, 1).flattened());
    stats.null_count *= values.size();
    return stats;
  }
  const Vector flat = values.flattened();
  ColumnStats stats{Value::null(flat.type()), Value::null(flat.type())};
  if (flat.may_have_nulls()) {
    stats.null_count = flat.size() - bits::count(flat.validity(), flat.size());
  }
  if (stats.null_count == flat.size() || !flat.type().is_orderable()) return stats;
  const Vector keys = to_comparable(flat);
  const ExtremeRows rows = dispatch_comparable(
      keys.layout(), [&]<typename T>(T) { return find_extremes<T>(keys, stats.null_count > 0); });
  stats.is_sorted = rows.is_sorted;
  if (flat.layout() != Layout::String ||
      std::max(flat.string_at(rows.least).size(), flat.string_at(rows.greatest).size()) <=
          max_bound_bytes) {
    stats.min = flat.value_at(rows.least);
    stats.max = flat.value_at(rows.greatest);
  }
  if (has_spans(flat.type())) add_near_order(keys, stats);
  return stats;
}

FilterOutcome test_stats(const ColumnFilter& filter, const ColumnStats& stats, uint64_t row_count) {
  const bool has_nulls = stats.null_count > 0;
  const bool has_values = stats.null_count < row_count;
  if (filter.kind == ColumnFilter::Kind::IsNull) {
    if (!has_nulls) return FilterOutcome::NoRows;
    return has_values ? FilterOutcome::SomeRows : FilterOutcome::AllRows;
  }
  if (!has_values) return FilterOutcome::NoRows;
  FilterOutcome outcome = FilterOutcome::AllRows;
  if (filter.kind != ColumnFilter::Kind::IsNotNull) {
    if (stats.min.is_null()) return FilterOutcome::SomeRows;
    outcome = test_bounds(filter, stats.min, stats.max);
    if (outcome == FilterOutcome::SomeRows && !stats.spans.empty() &&
        !passes_within(filter, stats.spans)) {
      return FilterOutcome::NoRows;
    }
  }
  return outcome == FilterOutcome::AllRows && has_nulls ? FilterOutcome::SomeRows : outcome;
}

}  // namespace asofdb
