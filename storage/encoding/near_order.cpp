#include "storage/encoding/near_order.h"

#include <algorithm>
#include <limits>

#include "common/vector/bits.h"

namespace asofdb {
namespace {

// Evenly spaced rows whose values do not fall. Every other row is judged by its neighbours here.
using Trend = std::vector<Outlier>;

int64_t saturated_sum(int64_t value, Int128 offset) {
  using Limits = std::numeric_limits<int64_t>;
  return static_cast<int64_t>(std::clamp<Int128>(value + offset, Limits::min(), Limits::max()));
}

Trend longest_ascending_subsequence(std::span<const Outlier> samples) {
  // For each length, the subsequence of that length whose last value is least.
  std::vector<int64_t> last_values;
  std::vector<uint32_t> last_samples;
  std::vector<uint32_t> previous(samples.size());
  for (uint32_t i = 0; i < samples.size(); ++i) {
    const auto length = static_cast<size_t>(
        std::ranges::upper_bound(last_values, samples[i].value) - last_values.begin());
    last_values.resize(std::max(last_values.size(), length + 1));
    last_samples.resize(last_values.size());
    last_values[length] = samples[i].value;
    last_samples[length] = i;
    if (length > 0) previous[i] = last_samples[length - 1];
  }
  Trend trend(last_samples.size());
  uint32_t sample = trend.empty() ? 0 : last_samples.back();
  for (size_t i = trend.size(); i-- > 0; sample = previous[sample]) trend[i] = samples[sample];
  return trend;
}

// Outliers at either end break no order. They show by lying further from the middle than the
// middle is wide. Returns the indexes that remain, if at most `margin` go at each end.
template <typename ValueAt>
std::pair<size_t, size_t> without_distant_ends(size_t size, size_t margin, ValueAt value_at) {
  const ComparableSpan middle{value_at(margin), value_at(size - 1 - margin)};
  // Where the middle is one value, its neighbours are not distant.
  const Int128 reach = Int128{middle.extent()} + 1;
  size_t begin = 0;
  size_t end = size;
  while (value_at(begin) < middle.low - reach) ++begin;
  while (value_at(end - 1) > middle.high + reach) --end;
  return {begin, end};
}

template <typename T>
class OrderFinder {
 public:
  OrderFinder(const Vector& keys, ComparableSpan bounds)
      : values_(keys.values<T>()),
        validity_(keys.validity()),
        size_(keys.size()),
        bounds_(bounds) {}

  std::optional<NearOrder> for_sorted() const {
    const auto [begin, end] = without_distant_ends(size_, std::min(size_ / 8, 16U),
                                                   [&](size_t row) { return values_[row]; });
    if (end - begin == size_) return std::nullopt;
    std::vector<Outlier> outliers;
    for (uint32_t row = 0; row < begin; ++row) outliers.push_back({values_[row], row});
    for (uint32_t row = end; row < size_; ++row) outliers.push_back({values_[row], row});
    return NearOrder({values_[begin], values_[end - 1]}, 0, std::move(outliers));
  }

  std::optional<NearOrder> for_unsorted() const {
    const Trend trend = find_trend();
    if (trend.empty()) return std::nullopt;
    const ComparableSpan span{trend.front().value, trend.back().value};
    if (auto order = follow(trend, span.extent() / 128)) return order;
    // Too much jitter to search by, but bad clocks can still be kept out of the bounds.
    if (bounds_.low >= span.low - Int128{span.extent()} &&
        bounds_.high <= span.high + Int128{span.extent()}) {
      return std::nullopt;
    }
    return follow(trend, span.extent());
  }

 private:
  bool is_null(uint32_t row) const { return validity_ != nullptr && !bits::get(validity_, row); }

  // Empty if there is none. Of random samples about an eighth would ascend.
  Trend find_trend() const {
    constexpr uint32_t max_samples = 256;
    // Odd, so as not to fall in step with faults that recur with each batch.
    const uint32_t stride = size_ / max_samples | 1;
    std::vector<Outlier> samples;
    for (uint32_t row = stride / 2; row < size_; row += stride) {
      if (!is_null(row)) samples.push_back({values_[row], row});
    }
    const Trend trend = longest_ascending_subsequence(samples);
    if (trend.size() <= samples.size() / 4) return {};
    const auto [begin, end] = without_distant_ends(trend.size(), trend.size() / 8,
                                                   [&](size_t i) { return trend[i].value; });
    return {trend.begin() + begin, trend.begin() + end};
  }

  // A row is an outlier if it lies more than `slack` outside the trend's values around it. Nothing
  // if there are too many.
  std::optional<NearOrder> follow(const Trend& trend, uint64_t slack) const {
    // A flag that is seldom set would fill the footer with its exceptions.
    const bool is_level = trend.front().value == trend.back().value;
    const size_t limit = std::min<size_t>(size_ / 4, is_level ? max_value_spans : max_outliers);
    std::vector<Outlier> outliers;
    ComparableSpan core{trend.front().value, std::numeric_limits<int64_t>::min()};
    uint64_t lag = 0;
    uint32_t row = 0;
    for (size_t next = 0; next <= trend.size(); ++next) {
      const bool is_last = next == trend.size();
      const int64_t low = saturated_sum(trend[next == 0 ? 0 : next - 1].value, -Int128{slack});
      const int64_t high = saturated_sum(trend[is_last ? next - 1 : next].value, slack);
      for (const uint32_t end = is_last ? size_ : trend[next].row; row < end; ++row) {
        if (is_null(row)) continue;
        const int64_t value = values_[row];
        if (value < low || value > high) [[unlikely]] {
          if (outliers.size() == limit) return std::nullopt;
          outliers.push_back({value, row});
          continue;
        }
        core = {std::min(core.low, value), std::max(core.high, value)};
        lag = std::max(lag, ComparableSpan{value, core.high}.extent());
      }
    }
    return NearOrder(core, lag, std::move(outliers));
  }

  const T* values_;
  const uint64_t* validity_;
  uint32_t size_;
  ComparableSpan bounds_;
};

}  // namespace

NearOrder::NearOrder(ComparableSpan core_bounds, uint64_t core_lag, std::vector<Outlier> found)
    : core(core_bounds), lag(core_lag), outliers(std::move(found)) {
  for (const Outlier& outlier : outliers) outlier_rows.push_back(outlier.row);
  if (!std::ranges::is_sorted(outlier_rows)) std::ranges::sort(outlier_rows);
  std::ranges::sort(outliers);
}

ValueSpans NearOrder::spans() const {
  if (outliers.empty()) return {};
  ValueSpans points;
  for (const Outlier& outlier : outliers) points.push_back({outlier.value, outlier.value});
  return unite_spans({&core, 1}, points);
}

std::optional<NearOrder> find_near_order(const Vector& keys, ComparableSpan bounds,
                                         bool is_sorted) {
  constexpr uint32_t min_rows = 8;
  if (keys.size() < min_rows || bounds.extent() == 0) return std::nullopt;
  const auto find = [&]<typename T>(T) {
    const OrderFinder<T> finder(keys, bounds);
    return is_sorted ? finder.for_sorted() : finder.for_unsorted();
  };
  if (keys.layout() == Layout::I16) return find(int16_t{});
  return keys.layout() == Layout::I32 ? find(int32_t{}) : find(int64_t{});
}

}  // namespace asofdb
