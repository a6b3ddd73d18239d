#include "executor/rows/key_cache.h"

#include <algorithm>

#include "common/vector/vector_builder.h"
#include "executor/rows/integer_range.h"
#include "executor/rows/select_rows.h"

namespace asofdb {
namespace {

constexpr uint64_t max_cache_cells = uint64_t{1} << 20;
// Clearing this many cells costs about a tenth of hashing a row.
constexpr uint64_t cache_cells_per_row = 8;
// Neither is a row number or `null_row`.
constexpr uint32_t unknown_id = null_row - 1;
constexpr uint32_t requested_id = null_row - 2;

}  // namespace

bool KeyCache::Axis::covers(const Axis& other) const {
  if (!is_integer || !other.is_integer) {
    return is_integer == other.is_integer && entries == other.entries && constant == other.constant;
  }
  return (has_null || !other.has_null) && other.base >= base &&
         Int128{other.base} + other.size <= Int128{base} + size;
}

KeyCache::Axis KeyCache::Axis::widened_for(const Axis& other) const {
  if (covers(other)) return *this;
  if (!is_integer || !other.is_integer) return other;
  Int128 low = std::min(base, other.base);
  Int128 high = std::max(Int128{base} + size, Int128{other.base} + other.size);
  // With room to spare on the side that grew, so that creeping values do not clear every batch.
  const Int128 slack =
      std::clamp<Int128>((Int128{max_cache_cells} - (high - low)) / 2, 0, (high - low) / 4);
  if (high > Int128{base} + size) high += slack;
  if (low < base) low = std::max<Int128>(low - slack, std::numeric_limits<int64_t>::min());
  if (high - low > max_cache_cells) return other;
  Axis wider = other;
  wider.has_null = has_null || other.has_null;
  wider.base = static_cast<int64_t>(low);
  wider.size = static_cast<uint64_t>(high - low);
  return wider;
}

bool KeyCache::describe(const Vector& key, Axis& axis) {
  if (key.is_dictionary()) {
    axis.entries = key.entries();
    axis.size = key.entries()->size();
    return true;
  }
  if (!is_word_integer(key.layout())) {
    if (key.is_constant()) axis.constant = key.value_at(0);
    return key.is_constant();
  }
  // A few rows are enough to rule out most keys that are far apart.
  const IntegerRange sample = range_of(key, 0, std::min(key.size(), 16U));
  if (!sample.is_empty() && sample.spread() >= max_cache_cells) return false;
  const IntegerRange range = range_of(key, 0, key.is_constant() ? 1 : key.size());
  axis.is_integer = true;
  axis.has_null = key.may_have_nulls();
  if (range.is_empty()) return true;
  axis.base = static_cast<int64_t>(range.min);
  axis.size = static_cast<uint64_t>(range.spread()) + 1;
  return range.spread() < max_cache_cells;
}

bool KeyCache::reset(std::vector<Axis> axes) {
  uint64_t cells = 1;
  for (const Axis& axis : axes) {
    cells *= axis.code_count();
    if (cells > std::min(max_cache_cells, credit_)) return false;
  }
  credit_ -= cells;
  axes_ = std::move(axes);
  ids_.clear();
  ids_.resize(cells, unknown_id);
  return true;
}

bool KeyCache::prepare(std::span<const Vector> keys, uint32_t count) {
  credit_ = std::min(credit_ + count * cache_cells_per_row, 2 * max_cache_cells);
  std::vector<Axis> needed(keys.size());
  bool is_covered = !axes_.empty();
  for (size_t i = 0; i < keys.size(); ++i) {
    if (!describe(keys[i], needed[i])) return false;
    is_covered = is_covered && axes_[i].covers(needed[i]);
  }
  if (is_covered) return true;
  if (!axes_.empty()) {
    std::vector<Axis> wider;
    for (size_t i = 0; i < keys.size(); ++i) wider.push_back(axes_[i].widened_for(needed[i]));
    if (reset(std::move(wider))) return true;
  }
  return reset(std::move(needed));
}

void KeyCache::compute_codes(std::span<const Vector> keys, uint32_t count) {
  codes_.clear();
  codes_.resize(count, 0);
  uint32_t* __restrict codes = codes_.data();
  uint32_t stride = 1;
  for (size_t i = 0; i < keys.size(); ++i) {
    const Vector& key = keys[i];
    const Axis& axis = axes_[i];
    if (axis.code_count() == 1) continue;
    if (key.is_dictionary()) {
      const uint32_t* __restrict entries = key.codes();
      for (size_t row = 0; row < count; ++row) codes[row] += entries[row] * stride;
    } else {
      dispatch_word_integer(key.layout(), [&, stride, count]<typename T>(T) {
        // The differences are small, so their low 32 bits are enough.
        const auto base = static_cast<uint32_t>(axis.base);
        const auto code_of = [base](T value) { return static_cast<uint32_t>(value) - base; };
        if (key.is_flat() && !key.may_have_nulls()) {
          const T* __restrict values = key.values<T>();
          uint32_t* __restrict sums = codes;
          for (size_t row = 0; row < count; ++row) sums[row] += code_of(values[row]) * stride;
          return;
        }
        for (uint32_t row = 0; row < count; ++row) {
          codes[row] += (key.is_null(row) ? axis.size : code_of(key.at<T>(row))) * stride;
        }
      });
    }
    stride *= axis.code_count();
  }
}

void KeyCache::look_up_missed(std::span<const Vector> keys, uint32_t count, uint32_t* ids,
                              const Lookup& lookup) {
  const uint32_t* codes = codes_.data();
  uint32_t* cells = ids_.data();
  missed_.resize(count);
  uint32_t* missed = missed_.data();
  const uint32_t unknown =
      select_rows(count, missed, [=](size_t row) { return ids[row] == unknown_id; });
  // Of the rows with one key, only the first is looked up.
  uint32_t missed_count = 0;
  for (const uint32_t row : std::span(missed, unknown)) {
    missed[missed_count] = row;
    missed_count += std::exchange(cells[codes[row]], requested_id) == unknown_id ? 1 : 0;
  }
  missed_.resize(missed_count);
  std::vector<Vector> missed_keys;
  for (const Vector& key : keys) missed_keys.push_back(key.take(missed_rows()));
  missed_ids_.resize(missed_count);
  lookup(missed_keys, missed_count, missed_ids_.data());
  for (uint32_t i = 0; i < missed_count; ++i) cells[codes[missed[i]]] = missed_ids_[i];
  for (uint32_t row = 0; row < count; ++row) ids[row] = cells[codes[row]];
}

void KeyCache::find(std::span<const Vector> keys, uint32_t count, uint32_t* ids,
                    const Lookup& lookup) {
  missed_.clear();
  if (!prepare(keys, count)) return lookup(keys, count, ids);
  compute_codes(keys, count);
  const uint32_t* codes = codes_.data();
  const uint32_t* cells = ids_.data();
  for (uint32_t row = 0; row < count; ++row) ids[row] = cells[codes[row]];
  uint32_t unknown = 0;
  for (size_t row = 0; row < count; ++row) unknown |= ids[row] == unknown_id ? 1 : 0;
  if (unknown != 0) look_up_missed(keys, count, ids, lookup);
}

}  // namespace asofdb
