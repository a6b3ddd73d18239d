#include "executor/operators/join/join_index.h"

#include <bit>
#include <numeric>

#include "common/hash_table.h"
#include "executor/rows/packed_rows.h"

namespace asofdb {
namespace {

// Each task links its rows from last to first, so an input of one task has its chains in order.
constexpr size_t index_task_rows = 32768;

class CrossIndex final : public JoinIndex {
 public:
  CrossIndex(uint32_t size, MemoryPool& pool) : JoinIndex(pool), size_(size) {
    has_duplicates_ = size > 1;
    next_.resize(size);
    std::iota(next_.begin(), next_.end(), 1);
    if (size > 0) next_.back() = null_row;
  }

  void find(std::span<const Vector> /*keys*/, uint32_t count, uint32_t* first,
            Scratch& /*scratch*/) const override {
    std::fill_n(first, count, size_ > 0 ? 0 : null_row);
  }

 private:
  uint32_t size_;
};

// For one integer key whose values lie close together. A key's chain is found by its offset in the
// range or, if the range has many gaps, by its rank among the keys. Nothing is hashed or compared.
class DenseIndex final : public JoinIndex {
 public:
  DenseIndex(std::shared_ptr<const KeyBitmap> keys, MemoryPool& pool)
      : JoinIndex(pool), keys_(std::move(keys)), ranks_(&pool), heads_(&pool) {}

  Task<void> link(Vector values, OperatorContext context) {
    const size_t key_count = bits::count(keys_->words().data(), keys_->size());
    const bool is_ranked = keys_->size() > std::max<size_t>(4 * key_count, 4096);
    if (is_ranked) rank_words();
    // The last head is for the keys that are absent.
    heads_.resize((is_ranked ? key_count : keys_->size()) + 1);
    const size_t null_count =
        values.may_have_nulls() ? values.size() - bits::count(values.validity(), values.size()) : 0;
    has_duplicates_ = key_count + null_count < values.size();
    if (has_duplicates_) next_.resize(values.size());
    co_await context.for_ranges(heads_.size(), 8 * index_task_rows, [&](size_t begin, size_t end) {
      std::fill(&heads_[begin], &heads_[end], null_row);
    });
    co_await context.for_ranges(values.size(), index_task_rows,
                                [&](size_t begin, size_t end) { link_rows(values, begin, end); });
  }

  void find(std::span<const Vector> keys, uint32_t count, uint32_t* first,
            Scratch& /*scratch*/) const override {
    const Vector key = keys[0].flattened();
    find_heads(key, 0, count, first);
    const uint32_t* heads = heads_.data();
    for (uint32_t row = 0; row < count; ++row) first[row] = heads[first[row]];
    for (uint32_t row = 0; key.may_have_nulls() && row < count; ++row) {
      if (key.is_null(row)) first[row] = null_row;
    }
  }

  std::shared_ptr<const KeyBitmap> bitmap() const override { return keys_; }

 private:
  void rank_words() {
    ranks_.resize(keys_->words().size());
    uint32_t rank = 0;
    for (size_t i = 0; i < ranks_.size(); ++i) {
      ranks_[i] = std::exchange(rank, rank + std::popcount(keys_->words()[i]));
    }
  }

  // Writes the places in `heads_` of rows [begin, begin + count) of a flat vector.
  void find_heads(const Vector& key, size_t begin, size_t count, uint32_t* places) const {
    dispatch_word_integer(key.layout(), [&, count, places]<typename T>(T) {
      const T* values = key.values<T>() + begin;
      const int64_t min = keys_->min();
      const uint64_t size = keys_->size();
      if (ranks_.empty()) {
        for (size_t i = 0; i < count; ++i) places[i] = KeyBitmap::offset_of(values[i], min, size);
        return;
      }
      const uint64_t* words = keys_->words().data();
      const uint32_t* ranks = ranks_.data();
      const uint32_t absent = heads_.size() - 1;
      for (size_t i = 0; i < count; ++i) {
        const uint64_t offset = KeyBitmap::offset_of(values[i], min, size);
        const uint64_t up_to_key = words[offset / 64] << (63 - offset % 64);
        const uint32_t rank = ranks[offset / 64] + std::popcount(up_to_key) - 1;
        const auto is_present = static_cast<uint32_t>(static_cast<int64_t>(up_to_key) >> 63);
        places[i] = (rank & is_present) | (absent & ~is_present);
      }
    });
  }

  void link_rows(const Vector& values, size_t begin, size_t end) {
    const PodArray<uint32_t> places(nullptr, end - begin);
    find_heads(values, begin, end - begin, places.data());
    const bool has_duplicates = has_duplicates_;
    const uint64_t* validity = values.validity();
    uint32_t* heads = heads_.data();
    uint32_t* next = next_.data();
    for (size_t row = end; row-- > begin;) {
      if (validity != nullptr && !bits::get(validity, row)) continue;
      uint32_t& head = heads[places[row - begin]];
      if (has_duplicates) {
        next[row] = std::atomic_ref(head).exchange(row, std::memory_order_relaxed);
      } else {
        head = row;
      }
    }
  }

  std::shared_ptr<const KeyBitmap> keys_;
  PodArray<uint32_t> ranks_;  // how many keys precede each word of the bitmap, if ranked
  PodArray<uint32_t> heads_;
};

// A slot for each distinct key, which holds the head of its chain.
class HashIndex final : public JoinIndex {
 public:
  HashIndex(const std::vector<Type>& types, std::vector<bool> matches_nulls, MemoryPool& pool)
      : JoinIndex(pool), matches_nulls_(std::move(matches_nulls)), keys_(types, &pool) {
    if (std::ranges::find(matches_nulls_, true) != matches_nulls_.end()) keys_.allow_nulls();
  }

  // The strings of the keys must outlive the index.
  Task<void> link(std::vector<Vector> keys, uint32_t size, OperatorContext context) {
    table_ = HashTable::uninitialized(size, &context.memory());
    keys_.resize(size);
    next_.resize(size);
    co_await context.for_ranges(table_.slot_count(), 8 * index_task_rows,
                                [&](size_t begin, size_t end) { table_.clear(begin, end); });
    co_await context.for_ranges(size, index_task_rows,
                                [&](size_t begin, size_t end) { link_rows(keys, begin, end); });
  }

  void find(std::span<const Vector> keys, uint32_t count, uint32_t* first,
            Scratch& scratch) const override {
    const RowFormat& format = keys_.format();
    const size_t words = format.words();
    scratch.packed.resize(count * words);
    scratch.hashes.resize(count + HashTable::look_ahead, 0);
    const uint64_t* packed = scratch.packed.data();
    const uint32_t* hashes = scratch.hashes.data();
    format.pack(keys, 0, count, scratch.packed.data());
    format.hash(packed, count, scratch.hashes.data());
    // Slots and keys are read in separate passes, so that the cache misses of each overlap.
    const uint64_t* stored = keys_.row(0);
    for (uint32_t i = 0; i < count; ++i) {
      table_.prefetch(hashes[i + HashTable::look_ahead]);
      first[i] = table_.find(hashes[i], [](uint32_t) { return true; }).row();
      __builtin_prefetch(stored + (first[i] == null_row ? 0 : first[i]) * words);
    }
    format.with_equality([&](auto equal) {
      for (uint32_t i = 0; i < count; ++i) {
        const auto matches = [&](uint32_t row) {
          return equal(packed + i * words, stored + row * words);
        };
        if (first[i] == null_row || matches(first[i])) continue;
        first[i] = table_.find(hashes[i], matches).row();
      }
    });
    const std::vector<const Vector*> nullable = keys_that_reject_nulls(keys);
    for (uint32_t i = 0; !nullable.empty() && i < count; ++i) {
      if (has_null(nullable, i)) first[i] = null_row;
    }
  }

 private:
  std::vector<const Vector*> keys_that_reject_nulls(std::span<const Vector> keys) const {
    std::vector<const Vector*> found;
    for (size_t i = 0; i < keys.size(); ++i) {
      if (!matches_nulls_[i] && keys[i].may_have_nulls()) found.push_back(&keys[i]);
    }
    return found;
  }
  static bool has_null(const std::vector<const Vector*>& keys, uint32_t row) {
    return std::ranges::any_of(keys, [row](const Vector* key) { return key->is_null(row); });
  }

  void link_rows(std::span<const Vector> keys, size_t begin, size_t end) {
    const uint32_t count = end - begin;
    const PodArray<uint32_t> hashes(nullptr, count);
    keys_.format().pack(keys, begin, count, keys_.row(begin));
    keys_.format().hash(keys_.row(begin), count, hashes.data());
    const std::vector<const Vector*> nullable = keys_that_reject_nulls(keys);
    bool has_duplicates = false;
    for (uint32_t i = count; i-- > 0;) {
      if (i >= HashTable::look_ahead) table_.prefetch(hashes[i - HashTable::look_ahead]);
      if (has_null(nullable, begin + i)) continue;
      link_row(begin + i, hashes[i]);
      has_duplicates = has_duplicates || next_[begin + i] != null_row;
    }
    if (has_duplicates) has_duplicates_ = true;
  }

  void link_row(uint32_t row, uint32_t hash) {
    next_[row] = table_.exchange(hash, row, [&](uint32_t other) {
      return keys_.format().equal(keys_.row(row), keys_.row(other));
    });
  }

  std::vector<bool> matches_nulls_;
  PackedRows keys_;
  HashTable table_;
};

}  // namespace

Task<std::unique_ptr<JoinIndex>> JoinIndex::build(std::vector<Vector> keys,
                                                  std::vector<bool> matches_nulls, uint32_t size,
                                                  OperatorContext context) {
  if (keys.empty() || size == 0) co_return std::make_unique<CrossIndex>(size, context.memory());
  if (keys.size() == 1 && is_word_integer(keys[0].layout()) &&
      !(matches_nulls[0] && keys[0].may_have_nulls())) {
    const IntegerRange range = co_await find_range(keys[0], context);
    if (range.is_empty()) co_return std::make_unique<CrossIndex>(0, context.memory());
    if (KeyBitmap::suits(keys[0].layout(), range, size)) {
      auto index = std::make_unique<DenseIndex>(co_await KeyBitmap::build(keys[0], range, context),
                                                context.memory());
      co_await index->link(keys[0], context);
      co_return index;
    }
  }
  std::vector<Type> types;
  for (const Vector& key : keys) types.push_back(key.type());
  auto index = std::make_unique<HashIndex>(types, std::move(matches_nulls), context.memory());
  co_await index->link(std::move(keys), size, context);
  co_return index;
}

}  // namespace asofdb
