#include "executor/operators/window/sliding_ranks.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "common/types/comparable.h"
#include "executor/rows/select_rows.h"
#include "functions/aggregates/float_order.h"

namespace asofdb {
namespace {

// Sorts plain integers, each a key with the row number in its low bits. The few rows whose keys
// differ only in those bits are then sorted again.
void sort_rows_by_float(std::span<uint32_t> rows, const Vector& values, MemoryPool& pool) {
  const auto key_of = [floats = values.values<double>()](uint32_t row) {
    return float_order_key(floats[row]);
  };
  const int64_t row_mask = std::bit_ceil(uint64_t{values.size()}) - 1;
  const PodArray<int64_t> packed(&pool, rows.size());
  std::ranges::transform(rows, packed.begin(),
                         [&](uint32_t row) { return (key_of(row) & ~row_mask) | row; });
  sort_order_keys(packed);
  std::ranges::transform(packed, rows.begin(), [&](int64_t key) { return key & row_mask; });
  // Equal values tie too, and are common, so one pass with no branch looks for any disorder.
  bool is_sorted = true;
  int64_t last = std::numeric_limits<int64_t>::min();
  for (const uint32_t row : rows) {
    const int64_t key = key_of(row);
    is_sorted &= std::exchange(last, key) <= key;
  }
  if (is_sorted) return;
  const auto ties = [&](int64_t a, int64_t b) { return (a | row_mask) == (b | row_mask); };
  for (const int64_t *run = packed.begin(), *end = packed.end();
       (run = std::adjacent_find(run, end, ties)) != end;) {
    const int64_t* next = std::find_if_not(run, end, [&](int64_t key) { return ties(key, *run); });
    const std::span tied = rows.subspan(run - packed.begin(), next - run);
    if (!std::ranges::is_sorted(tied, {}, key_of)) std::ranges::sort(tied, {}, key_of);
    run = next;
  }
}

}  // namespace

SlidingRanks::SlidingRanks(const Vector& values, uint32_t first, MemoryPool& pool)
    : first_(first), sorted_rows_(&pool, values.size()), rank_of_row_(&pool), words_(&pool) {
  sorted_rows_.resize(select_rows(values.size(), sorted_rows_.data(),
                                  [&](size_t row) { return !values.is_null(row); }));
  if (values.type().is(TypeId::Float8)) {
    sort_rows_by_float(sorted_rows_, values, pool);
  } else {
    const Vector keys = to_comparable(values);
    std::ranges::sort(sorted_rows_, {}, [&](uint32_t row) { return keys.at<Int128>(row); });
  }
  rank_of_row_.resize(values.size(), null_row);
  for (uint32_t rank = 0; rank < sorted_rows_.size(); ++rank) {
    rank_of_row_[sorted_rows_[rank]] = rank;
  }
  words_.resize(bits::word_count(sorted_rows_.size()), 0);
  constexpr size_t fanout = size_t{1} << fanout_bits;
  for (size_t nodes = words_.size(); nodes > fanout;) {
    nodes = divide_up(nodes, fanout);
    levels_.emplace_back(&pool).resize(nodes, 0);
  }
}

void SlidingRanks::find_word(uint32_t rank) {
  constexpr int max_steps = 8;
  for (int step = 0; step < max_steps; ++step) {
    if (rank < below_word_) {
      below_word_ -= count_in(--word_);
    } else {
      below_word_ += count_in(word_++);
    }
    if (rank - below_word_ < count_in(word_)) return;
  }
  word_ = below_word_ = 0;
  for (size_t level = levels_.size(); level-- > 0; word_ <<= fanout_bits) {
    while (below_word_ + levels_[level][word_] <= rank) below_word_ += levels_[level][word_++];
  }
  while (below_word_ + count_in(word_) <= rank) below_word_ += count_in(word_++);
}

}  // namespace asofdb
