#include "storage/encoding/vector_column.h"

#include <algorithm>
#include <vector>

#include "common/types/comparable.h"
#include "common/vector/layout_dispatch.h"
#include "storage/encoding/column_parts.h"
#include "storage/encoding/integer_kernels.h"
#include "storage/encoding/integer_set.h"
#include "storage/encoding/masks.h"

namespace asofdb {
namespace {

using encoding::mark_where;

ColumnFilter comparable_filter(ColumnFilter filter) {
  if (filter.lower) filter.lower->value = to_comparable(filter.lower->value);
  if (filter.upper) filter.upper->value = to_comparable(filter.upper->value);
  for (Value& value : filter.values) value = to_comparable(value);
  return filter;
}

void mark_integers(const ColumnFilter& filter, const Vector& keys, uint64_t* hits) {
  const size_t width = keys.type().width();
  const auto greatest = static_cast<int64_t>(~uint64_t{0} >> (65 - 8 * width));
  const encoding::IntegerSet set(filter, {-greatest - 1, greatest});
  if (set.has_few_ranges()) {
    for (const encoding::IntegerRange& range : set.ranges()) {
      encoding::mark_within({keys.values<void>(), width}, keys.size(), range.low, range.extent(),
                            hits);
    }
    return;
  }
  const PodArray<int64_t> wide(nullptr, keys.size());
  dispatch_integer(keys.layout(),
                   [&]<typename T>(T) { std::copy_n(keys.values<T>(), keys.size(), wide.data()); });
  set.mark_members(wide, hits);
}

template <typename T>
T raw_key(const Value& value) {
  if constexpr (std::is_same_v<T, StringRef>) {
    return StringRef(value.bytes());
  } else {
    return value.as<T>();
  }
}

// For keys that are too wide for SIMD lanes.
template <typename T>
void mark_wide(const ColumnFilter& filter, const Vector& keys, uint64_t* hits) {
  const T* slots = keys.values<T>();
  if (filter.kind == ColumnFilter::Kind::In) {
    std::vector<T> list(filter.values.size());
    std::ranges::transform(filter.values, list.begin(), raw_key<T>);
    return mark_where(keys.size(), hits, [&](size_t row) {
      return list.size() <= 8 ? std::find(list.begin(), list.end(), slots[row]) != list.end()
                              : std::binary_search(list.begin(), list.end(), slots[row]);
    });
  }
  const T low = filter.lower ? raw_key<T>(filter.lower->value) : T{};
  const T high = filter.upper ? raw_key<T>(filter.upper->value) : T{};
  if (filter.lower && filter.upper && filter.lower->inclusive && filter.upper->inclusive &&
      low == high) {
    return mark_where(keys.size(), hits, [&](size_t row) { return slots[row] == low; });
  }
  mark_where(keys.size(), hits, [&](size_t row) {
    const T& key = slots[row];
    return (!filter.lower || (filter.lower->inclusive ? key >= low : key > low)) &&
           (!filter.upper || (filter.upper->inclusive ? key <= high : key < high));
  });
}

void mark_keys(const ColumnFilter& filter, const Vector& keys, uint64_t* hits) {
  if (keys.layout() == Layout::String) return mark_wide<StringRef>(filter, keys, hits);
  if (keys.layout() == Layout::I128) return mark_wide<Int128>(filter, keys, hits);
  mark_integers(filter, keys, hits);
}

void filter_flat(const ColumnFilter& filter, const Vector& values, uint64_t* mask) {
  if (!encoding::filter_nulls(filter, values.validity(), 0, values.size(), mask)) return;
  std::vector<uint64_t> hits(bits::word_count(values.size()));
  if (is_own_comparable(values.type())) {
    mark_keys(filter, values, hits.data());
  } else {
    mark_keys(comparable_filter(filter), to_comparable(values), hits.data());
  }
  encoding::keep_bits(hits.data(), 0, values.size(), true, mask);
}

class VectorColumn final : public ColumnData {
 public:
  explicit VectorColumn(Vector values) : values_(std::move(values)) {}

  Vector read(uint32_t begin, uint32_t count) const override { return values_.slice(begin, count); }
  Vector gather(Rows rows) const override { return values_.take(rows); }

  void filter(const ColumnFilter& filter, uint32_t begin, uint32_t count,
              uint64_t* mask) const override {
    if (!values_.is_constant()) {
      filter_flat(filter, values_.slice(begin, count).flattened(), mask);
    } else if (!may_match(filter)) {
      encoding::clear_mask(mask, count);
    }
  }

  bool may_match(const ColumnFilter& filter) const override {
    if (!values_.is_constant()) return true;
    uint64_t mask = 1;
    filter_flat(filter, values_.slice(0, 1).flattened(), &mask);
    return mask != 0;
  }

 private:
  Vector values_;
};

}  // namespace

std::shared_ptr<const ColumnData> wrap_vector(Vector values) {
  return std::make_shared<VectorColumn>(std::move(values));
}

}  // namespace asofdb
