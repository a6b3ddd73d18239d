#include "functions/expr/value_set.h"

#include <algorithm>
#include <type_traits>
#include <vector>

#include "common/types/comparable.h"
#include "common/vector/layout_dispatch.h"
#include "common/vector/vector_builder.h"

namespace asofdb {
namespace {

// Up to this many, one vectorized pass for each item beats hashing.
constexpr uint32_t max_scanned_items = 8;

template <typename T>
using ItemTable = DistinctValues<std::conditional_t<sizeof(T) <= sizeof(int64_t), int64_t, T>>;

}  // namespace

template <typename T>
void ValueSet::look_up(const T* values, uint32_t size, int8_t* __restrict found) const {
  if constexpr (sizeof(T) <= sizeof(int64_t)) {
    if (std::holds_alternative<std::monostate>(table_)) {
      std::fill_n(found, size, 0);
      for (const T item : std::span(items_.values<T>(), items_.size())) {
        for (uint32_t row = 0; row < size; ++row) found[row] |= values[row] == item;
      }
      return;
    }
  }
  const auto& table = std::get<ItemTable<T>>(table_);
  for (uint32_t row = 0; row < size; ++row) found[row] = table.find(values[row]) != null_row;
}

ValueSet::ValueSet(const Vector& items) {
  std::vector<uint32_t> present;
  for (uint32_t row = 0; row < items.size(); ++row) {
    if (!items.is_null(row)) present.push_back(row);
  }
  has_null_ = present.size() < items.size();
  items_ = to_comparable(items.take(present).flattened());
  dispatch_comparable(items_.layout(), [&]<typename T>(T) {
    if (sizeof(T) <= sizeof(int64_t) && items_.size() <= max_scanned_items) return;
    auto& table = table_.emplace<ItemTable<T>>();
    table.reserve(items_.size() + 1);
    for (const T& item : std::span(items_.values<T>(), items_.size())) table.add(item);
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
