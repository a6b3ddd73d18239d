#pragma once

#include <memory>

#include "executor/pipeline/operator_context.h"
#include "executor/pipeline/runtime_filter.h"
#include "executor/rows/integer_range.h"

// Sets of the values in a column of StoredRows, leaving out NULL.
namespace asofdb {

Task<IntegerRange> find_range(Vector values, OperatorContext context);

// The exact set, as a bit for each integer of a range.
class KeyBitmap final : public KeyFilter {
 public:
  // Whether a bitmap is compact enough for `rows` values in this range, which is not empty.
  static bool suits(Layout layout, const IntegerRange& range, size_t rows);
  static Task<std::shared_ptr<KeyBitmap>> build(Vector values, IntegerRange range,
                                                OperatorContext context);

  KeyBitmap(const IntegerRange& range, MemoryPool& pool);

  // The number of integers in the range. The bit at this offset is clear.
  uint64_t size() const { return size_; }
  int64_t min() const { return min_; }
  const PodArray<uint64_t>& words() const { return words_; }
  bool is_full() const { return bits::count(words_.data(), size_) == size_; }

  uint32_t select(const Vector& keys, uint32_t* rows) const override;

  // `size` for a value outside the range.
  static uint64_t offset_of(int64_t value, int64_t min, uint64_t size) {
    return std::min(static_cast<uint64_t>(value) - static_cast<uint64_t>(min), size);
  }

 private:
  int64_t min_;
  uint64_t size_;
  PodArray<uint64_t> words_;
};

// Lets at most about one in two hundred other values through. For comparable values of any layout.
Task<std::shared_ptr<KeyFilter>> build_bloom_filter(Vector values, OperatorContext context);

}  // namespace asofdb
