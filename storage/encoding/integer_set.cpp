#include "storage/encoding/integer_set.h"

#include <algorithm>
#include <tuple>

#include "storage/encoding/masks.h"

namespace asofdb::encoding {

IntegerSet::IntegerSet(const ColumnFilter& filter, IntegerRange domain, const Locator& locate) {
  if (filter.kind == ColumnFilter::Kind::In) {
    for (const Value& value : filter.values) add(locate(value, false), locate(value, true), domain);
    return;
  }
  const auto& [lower, upper] = std::tie(filter.lower, filter.upper);
  add(lower ? locate(lower->value, !lower->inclusive) : Int128{domain.low},
      upper ? locate(upper->value, upper->inclusive) : Int128{domain.high} + 1, domain);
}

IntegerSet::IntegerSet(const ColumnFilter& filter, IntegerRange domain)
    : IntegerSet(filter, domain, [domain](const Value& value, bool after) {
        return std::min(value.as_integer(), Int128{domain.high} + 1) + (after ? 1 : 0);
      }) {}

void IntegerSet::add(Int128 low, Int128 end, IntegerRange domain) {
  low = std::max<Int128>(low, domain.low);
  end = std::min(end, Int128{domain.high} + 1);
  if (low >= end) return;
  const auto high = static_cast<int64_t>(end - 1);
  if (!ranges_.empty() && low <= Int128{ranges_.back().high} + 1) {
    ranges_.back().high = std::max(ranges_.back().high, high);
  } else {
    ranges_.push_back({static_cast<int64_t>(low), high});
  }
}

void IntegerSet::mark_members(std::span<const int64_t> values, uint64_t* hits) const {
  if (empty()) return;
  const IntegerRange hull{ranges_.front().low, ranges_.back().high};
  const auto position = [&](int64_t value) { return IntegerRange{hull.low, value}.extent(); };
  // A bitmap is worth clearing if it takes no more than a few words for each value.
  if (hull.extent() / 256 >= values.size()) {
    mark_where(values.size(), hits, [&](size_t i) {
      const auto range = std::ranges::lower_bound(ranges_, values[i], {}, &IntegerRange::high);
      return range != ranges_.end() && range->low <= values[i];
    });
    return;
  }
  const uint64_t outside = hull.extent() + 1;
  std::vector<uint64_t> members(bits::word_count(outside + 1));
  for (const IntegerRange& range : ranges_) {
    set_bits(members.data(), position(range.low), position(range.high) + 1);
  }
  mark_where(values.size(), hits, [&](size_t i) {
    return bits::get(members.data(), std::min(position(values[i]), outside));
  });
}

}  // namespace asofdb::encoding
