#include "executor/operators/join/key_sets.h"

#include <atomic>
#include <bit>
#include <mutex>

#include "common/vector/value_hash.h"
#include "executor/rows/select_rows.h"

namespace asofdb {
namespace {

// Calls `visit(row, value)` for the rows in [begin, end) that are not NULL.
template <typename T, typename Visitor>
void for_each_present(const Vector& values, size_t begin, size_t end, Visitor visit) {
  if (values.is_flat() && !values.may_have_nulls()) {
    const T* flat = values.values<T>();
    for (size_t row = begin; row < end; ++row) visit(row, flat[row]);
    return;
  }
  for (size_t row = begin; row < end; ++row) {
    if (!values.is_null(row)) visit(row, values.at<T>(row));
  }
}

template <typename T, typename Contains>
uint32_t select_contained(const Vector& keys, uint32_t* rows, Contains contains) {
  if (keys.is_flat() && !keys.may_have_nulls()) {
    return select_rows(keys.size(), rows, [flat = keys.values<T>(), contains](size_t row) {
      return contains(flat[row]);
    });
  }
  return select_rows(keys.size(), rows,
                     [&](size_t row) { return !keys.is_null(row) && contains(keys.at<T>(row)); });
}

void set_bits_shared(uint64_t& word, uint64_t mask) {
  const std::atomic_ref shared(word);
  if ((shared.load(std::memory_order_relaxed) & mask) != mask) {
    shared.fetch_or(mask, std::memory_order_relaxed);
  }
}

// Each value sets four bits of one word, so a test reads memory once.
class BloomFilter final : public KeyFilter {
 public:
  BloomFilter(size_t rows, MemoryPool& pool) : words_(&pool) {
    constexpr size_t least_words = 512;
    words_.resize(std::bit_ceil(std::max(rows / 4, least_words)), 0);
    shift_ = 64 - std::countr_zero(words_.size());
  }

  // Thread-safe.
  void add(const Vector& values, size_t begin, size_t end) {
    dispatch_comparable(values.layout(), [&]<typename T>(T) {
      for_each_present<T>(values, begin, end, [&](uint32_t, const T& value) {
        const uint64_t hash = hash_value(value);
        set_bits_shared(words_[hash >> shift_], mask_of(hash));
      });
    });
  }

  uint32_t select(const Vector& keys, uint32_t* rows) const override {
    return dispatch_comparable(keys.layout(), [&]<typename T>(T) {
      return select_contained<T>(keys, rows, [words = words_.data(), shift = shift_](const T& key) {
        const uint64_t hash = hash_value(key);
        return (~words[hash >> shift] & mask_of(hash)) == 0;
      });
    });
  }

 private:
  static uint64_t mask_of(uint64_t hash) {
    const auto bit = [hash](int shift) { return uint64_t{1} << (hash >> shift) % 64; };
    return bit(0) | bit(6) | bit(12) | bit(18);
  }

  PodArray<uint64_t> words_;
  uint32_t shift_;
};

}  // namespace

Task<IntegerRange> find_range(Vector values, OperatorContext context) {
  std::mutex mutex;
  IntegerRange range;
  co_await context.for_ranges(values.size(), context.task_rows(), [&](size_t begin, size_t end) {
    const IntegerRange part = range_of(values, begin, end);
    const std::lock_guard lock(mutex);
    range.add(part);
  });
  co_return range;
}

bool KeyBitmap::suits(Layout layout, const IntegerRange& range, size_t rows) {
  // At these bounds it is about the size of a hash table, or else fits in a core's first cache.
  constexpr size_t bits_per_row = 256;
  constexpr size_t spare_bits = size_t{1} << 18;
  return is_word_integer(layout) &&
         range.spread() < std::min(rows * bits_per_row + spare_bits, size_t{1} << 32);
}

KeyBitmap::KeyBitmap(const IntegerRange& range, MemoryPool& pool)
    : min_(static_cast<int64_t>(range.min)),
      size_(static_cast<uint64_t>(range.spread()) + 1),
      words_(&pool) {
  words_.resize(bits::word_count(size_ + 1), 0);
}

Task<std::shared_ptr<KeyBitmap>> KeyBitmap::build(Vector values, IntegerRange range,
                                                  OperatorContext context) {
  auto bitmap = std::make_shared<KeyBitmap>(range, context.memory());
  co_await context.for_ranges(values.size(), context.task_rows(), [&](size_t begin, size_t end) {
    // Keys often come in order, so the bits of one word are gathered before it is written.
    uint64_t word = 0;
    uint64_t mask = 0;
    dispatch_word_integer(values.layout(), [&]<typename T>(T) {
      for_each_present<T>(values, begin, end, [&](uint32_t, T value) {
        const uint64_t offset = offset_of(value, bitmap->min_, bitmap->size_);
        if (offset / 64 != word) set_bits_shared(bitmap->words_[word], std::exchange(mask, 0));
        word = offset / 64;
        mask |= uint64_t{1} << offset % 64;
      });
    });
    set_bits_shared(bitmap->words_[word], mask);
  });
  co_return bitmap;
}

uint32_t KeyBitmap::select(const Vector& keys, uint32_t* rows) const {
  return dispatch_word_integer(keys.layout(), [&]<typename T>(T) {
    return select_contained<T>(keys, rows,
                               [words = words_.data(), min = min_, size = size_](T key) {
                                 return bits::get(words, offset_of(key, min, size));
                               });
  });
}

Task<std::shared_ptr<KeyFilter>> build_bloom_filter(Vector values, OperatorContext context) {
  auto filter = std::make_shared<BloomFilter>(values.size(), context.memory());
  co_await context.for_ranges(values.size(), context.task_rows(),
                              [&](size_t begin, size_t end) { filter->add(values, begin, end); });
  co_return filter;
}

}  // namespace asofdb
