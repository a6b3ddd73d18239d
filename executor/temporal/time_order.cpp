#include "executor/temporal/time_order.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>

#include "common/types/comparable.h"
#include "common/types/datetime/time_zone.h"
#include "common/vector/integer_runs.h"
#include "common/vector/layout_dispatch.h"
#include "executor/temporal/sort_kernels.h"

namespace asofdb {
namespace {

template <typename T>
void collect_distinct(std::span<const Vector> parts, PodArray<T>& sorted,
                      const Cancellation& cancellation) {
  for (const Vector& part : parts) {
    cancellation.check();
    for (uint32_t row = 0; row < part.size(); ++row) sorted.push_back(part.at<T>(row));
  }
  std::sort(sorted.begin(), sorted.end(), [&](const T& a, const T& b) {
    cancellation.check();
    return a < b;
  });
  sorted.resize(std::unique(sorted.begin(), sorted.end()) - sorted.begin());
}

template <typename T>
void rank_among(const PodArray<T>& sorted, const Vector& times, Ordinal* ordinals) {
  for (uint32_t row = 0; row < times.size(); ++row) {
    const T& time = times.at<T>(row);
    const T* next = std::lower_bound(sorted.begin(), sorted.end(), time);
    ordinals[row] = (next - sorted.begin()) * 2 + (next != sorted.end() && *next == time ? 1 : 0);
  }
}

}  // namespace

OrdinalRange range_of(std::span<const Ordinal> times) {
  const auto [first, last] = extremes_of(times);
  return {first, last};
}

bool is_ascending(std::span<const Ordinal> times) {
  return ascending_prefix(times) == times.size();
}

bool has_ordinals(Type type) {
  const Layout layout = comparable_type(type).layout();
  return layout != Layout::String && layout != Layout::I128;
}

Ordinal to_ordinal(const Value& time) {
  return static_cast<Ordinal>(to_comparable(time).as_integer());
}

void to_ordinals(const Vector& times, Ordinal* ordinals) {
  const Vector flat = to_comparable(times).flattened();
  if (flat.values<Ordinal>() == ordinals) return;
  dispatch_integer(flat.layout(),
                   [&]<typename T>(T) { std::copy_n(flat.values<T>(), flat.size(), ordinals); });
}

const Expr* column_with_same_ordinals(const Expr& time, const Settings& settings) {
  if (time.is(ExprKind::Column)) return &time;
  if (!time.is(ExprKind::Cast)) return nullptr;
  const Type from = time.args[0]->type;
  const bool widens =
      from.is_integer() && time.type.is_integer() && from.width() < time.type.width();
  const bool adds_utc =
      from.is_timestamp() && time.type.is_timestamptz() && time.type.typmod == no_typmod &&
      from.has_nanoseconds() == time.type.has_nanoseconds() &&
      settings.time_zone->has_fixed_offset() && settings.time_zone->to_local(0) == 0;
  return widens || adds_utc ? column_with_same_ordinals(*time.args[0], settings) : nullptr;
}

TimeRanks::TimeRanks(std::vector<Vector> right_times, MemoryPool& memory,
                     const Cancellation& cancellation)
    : integers_(&memory), strings_(&memory) {
  if (right_times.empty()) return;
  if (right_times[0].layout() == Layout::String) {
    collect_distinct(right_times, strings_, cancellation);
    string_owners_ = std::move(right_times);
  } else {
    collect_distinct(right_times, integers_, cancellation);
  }
}

void TimeRanks::to_ordinals(const Vector& times, Ordinal* ordinals) const {
  if (times.layout() == Layout::String) {
    rank_among(strings_, times, ordinals);
  } else {
    rank_among(integers_, times, ordinals);
  }
}

TimeSorter::TimeSorter(MemoryPool& memory) : memory_(memory) {}

TimeSorter::~TimeSorter() = default;

// Each time's offset and position are packed into one integer, which makes the sort stable.
void TimeSorter::sort(std::span<Ordinal> times, PodArray<uint32_t>& order) {
  if (!sorter_) sorter_ = std::make_unique<hwy::Sorter>();
  const size_t size = times.size();
  order.resize(size);
  const OrdinalRange range = range_of(times);
  const auto first = static_cast<uint64_t>(range.first);
  const int position_bits = std::bit_width(size);
  if (std::bit_width(static_cast<uint64_t>(range.last) - first) + position_bits > 64) {
    return sort_wide(times, range.first, order);
  }
  const std::span packed(reinterpret_cast<uint64_t*>(times.data()), size);
  pack_with_positions(packed, first, position_bits);
  // Finding out that there is more than jitter costs as much as sorting some thousand rows.
  constexpr size_t rows_worth_trying = 16384;
  if (size < rows_worth_trying || !sort_jittered(packed)) {
    (*sorter_)(packed.data(), size, hwy::SortAscending());
  }
  unpack_positions(packed, first, position_bits, order.data());
}

void TimeSorter::sort_wide(std::span<Ordinal> times, Ordinal first, PodArray<uint32_t>& order) {
  PodArray<hwy::uint128_t> packed(&memory_, times.size());
  for (size_t i = 0; i < times.size(); ++i) {
    packed[i].hi = static_cast<uint64_t>(times[i]) - static_cast<uint64_t>(first);
    packed[i].lo = i;
  }
  (*sorter_)(packed.data(), packed.size(), hwy::SortAscending());
  for (size_t i = 0; i < times.size(); ++i) {
    times[i] = static_cast<Ordinal>(packed[i].hi + static_cast<uint64_t>(first));
    order[i] = static_cast<uint32_t>(packed[i].lo);
  }
}

}  // namespace asofdb
