#include "functions/expr/value_set.h"

#include <algorithm>
#include <bit>

#include "common/hash.h"
#include "common/types/comparable.h"
#include "common/vector/layout_dispatch.h"
#include "common/vector/vector_builder.h"

namespace asofdb {
namespace {

// Up to this many, one vectorized pass for each item beats hashing.
constexpr uint32_t max_scanned_items = 8;

template <typename T>
uint64_t hash_item(const T& value) {
  if constexpr (std::is_same_v<T, StringRef>) {
    return value.hash();
  } else if constexpr (std::is_same_v<T, Int128>) {
    return hash_combine(static_cast<uint64_t>(value >> 64), static_cast<uint64_t>(value));
  } else {
    return hash_integer(static_cast<uint64_t>(value));
  }
}

}  // namespace

template <typename T>
size_t ValueSet::find_slot(const T& value) const {
  const size_t mask = slots_.size() - 1;
  const T* items = items_.values<T>();
  size_t slot = hash_item(value) & mask;
  while (slots_[slot] != 0 && items[slots_[slot] - 1] != value) slot = (slot + 1) & mask;
  return slot;
}

template <typename T>
void ValueSet::look_up(const T* values, uint32_t size, int8_t* __restrict found) const {
  if constexpr (sizeof(T) <= sizeof(int64_t)) {
    if (items_.size() <= max_scanned_items) {
      std::fill_n(found, size, 0);
      for (const T item : std::span(items_.values<T>(), items_.size())) {
        for (uint32_t row = 0; row < size; ++row) found[row] |= values[row] == item;
      }
      return;
    }
  }
  for (uint32_t row = 0; row < size; ++row) found[row] = slots_[find_slot(values[row])] != 0;
}

ValueSet::ValueSet(const Vector& items) {
  std::vector<uint32_t> present;
  for (uint32_t row = 0; row < items.size(); ++row) {
    if (!items.is_null(row)) present.push_back(row);
  }
  has_null_ = present.size() < items.size();
  items_ = to_comparable(items.take(present).flattened());
  slots_.resize(std::bit_ceil(present.size() * 4 + 1));
  dispatch_comparable(items_.layout(), [&]<typename T>(T) {
    for (uint32_t row = 0; row < items_.size(); ++row) {
      slots_[find_slot(items_.values<T>()[row])] = row + 1;
    }
  });
}

Vector ValueSet::contains(const Vector& values) const {
  const Vector keys = to_comparable(values.flattened());
  VectorBuilder out(TypeId::Bool, keys.size());
  auto* found = out.values<int8_t>();
  dispatch_comparable(keys.layout(),
                      [&]<typename T>(T) { look_up(keys.values<T>(), keys.size(), found); });
  out.add_nulls_of(keys);
  for (uint32_t row = 0; has_null_ && row < keys.size(); ++row) {
    if (found[row] == 0) out.set_null(row);
  }
  return out.finish();
}

}  // namespace asofdb
