#include "executor/rows/key_changes.h"

#include "common/vector/layout_dispatch.h"
#include "executor/rows/select_rows.h"

namespace asofdb {

void mark_changes(const Vector& keys, uint8_t* __restrict changes) {
  if (keys.is_constant() || keys.size() < 2) return;
  const size_t count = keys.size() - 1;
  dispatch_comparable(keys.layout(), [&]<typename T>(T) {
    if (keys.is_flat() && !keys.may_have_nulls()) {
      const T* __restrict values = keys.values<T>();
      for (size_t i = 0; i < count; ++i) changes[i] |= values[i] != values[i + 1] ? 1 : 0;
      return;
    }
    const uint32_t* codes = keys.is_dictionary() ? keys.codes() : nullptr;
    for (uint32_t i = 0; i < count; ++i) {
      if (codes != nullptr && codes[i] == codes[i + 1]) continue;
      const bool is_null = keys.is_null(i);
      if (is_null != keys.is_null(i + 1) || (!is_null && keys.at<T>(i) != keys.at<T>(i + 1))) {
        changes[i] = 1;
      }
    }
  });
}

Rows RunFinder::starts_in(const Batch& batch) {
  changes_.clear();
  changes_.resize(batch.size, 0);
  changes_[0] = std::exchange(has_last_row_, true) ? 0 : 1;
  last_row_.resize(keys_.size());
  for (size_t i = 0; i < keys_.size(); ++i) {
    const Vector& key = batch.columns[keys_[i]];
    // Batches of one stream may differ in their types' modifiers.
    if (changes_[0] == 0 && key.value_at(0) != last_row_[i].retyped(key.type())) changes_[0] = 1;
    mark_changes(key, changes_.data() + 1);
    last_row_[i] = key.value_at(batch.size - 1);
  }
  starts_.resize(batch.size);
  const size_t count =
      select_rows(batch.size, starts_.data(), [&](size_t row) { return changes_[row] != 0; });
  return {starts_.data(), count};
}

}  // namespace asofdb
