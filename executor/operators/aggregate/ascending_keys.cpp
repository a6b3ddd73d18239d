#include "executor/operators/aggregate/ascending_keys.h"

#include <algorithm>

#include "common/vector/indexed_loop.h"
#include "common/vector/vector_builder.h"
#include "executor/rows/integer_range.h"
#include "executor/rows/stepwise_growth.h"

namespace asofdb {

bool AscendingKeys::suits(std::span<const Type> types) {
  return types.size() == 1 && is_word_integer(types[0].layout());
}

bool AscendingKeys::can_add(const Vector& keys) const {
  constexpr uint32_t max_size = uint32_t{1} << 31;  // a hash table then refuses more by name
  if (keys.may_have_nulls() || size() >= max_size) return false;
  const Vector flat = (keys.is_constant() ? keys.slice(0, 1) : keys).flattened();
  return dispatch_word_integer(flat.layout(), [&]<typename T>(T) {
    const T* values = flat.values<T>();
    uint32_t descents = 0;
    for (size_t row = 1; row < flat.size(); ++row) descents += values[row] < values[row - 1];
    return descents == 0 && (values_.empty() || values_.back() <= values[0]);
  });
}

void AscendingKeys::add(const Vector& keys, uint32_t* ids) {
  const Vector flat = keys.flattened();
  dispatch_word_integer(flat.layout(), [&]<typename T>(T) {
    const T* values = flat.values<T>();
    const uint32_t count = flat.size();
    uint32_t id = !values_.empty() && values_.back() == values[0] ? size() - 1 : size();
    ids[0] = id;
    for (size_t row = 1; row < count; ++row) ids[row] = id += values[row] != values[row - 1];
    values_.resize(id + 1);
    for_each_index({ids, count}, [values, stored = values_.data()](size_t row, uint32_t place) {
      stored[place] = int64_t{values[row]};
    });
  });
}

Task<void> AscendingKeys::grow(OperatorContext context) {
  return reserve_in_steps(values_, capacity() * 2, &pool_, context);
}

Vector AscendingKeys::read(uint32_t begin, uint32_t count) const {
  VectorBuilder keys(type_, count);
  dispatch_word_integer(type_.layout(), [&]<typename T>(T) {
    std::ranges::transform(values().subspan(begin, count), keys.values<T>(),
                           [](int64_t value) { return static_cast<T>(value); });
  });
  return keys.finish();
}

}  // namespace asofdb
