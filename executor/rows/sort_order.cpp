#include "executor/rows/sort_order.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <mutex>
#include <numeric>

namespace asofdb {
namespace {

using SortWords = std::span<uint64_t>;

// Keys of up to this many bits are sorted by counting.
constexpr size_t max_counted_bits = 12;
// One thread sorts this many words in some 20 ms, which bounds how long a cancel waits.
constexpr size_t max_bucket_words = size_t{1} << 21;

void sort_words_serially(SortWords words) {
  constexpr size_t few_words = 16;
  if (words.size() <= few_words) return std::sort(words.begin(), words.end());
  if (std::ranges::is_sorted(words)) return;
  thread_local const hwy::Sorter sorter;
  sorter(words.data(), words.size(), hwy::SortAscending());
}

// A stable distribution of items into buckets, in two passes over chunks of them.
class Distribution {
 public:
  Distribution(size_t size, size_t buckets, OperatorContext context)
      : context_(context),
        buckets_(buckets),
        chunk_(std::clamp<size_t>(size / (context.query.scheduler.worker_count() * 8),
                                  context.task_rows(), max_bucket_words)),
        digits_(&context.memory(), size),
        cursors_(&context.memory()) {
    cursors_.resize(divide_up(size, chunk_) * buckets, 0);
  }

  // `classify` writes the buckets of a range of items. Returns where each bucket starts and ends.
  Task<std::vector<size_t>> count(std::function<void(size_t, size_t, uint16_t*)> classify) {
    co_await context_.for_ranges(digits_.size(), chunk_, [&](size_t begin, size_t end) {
      const std::span digits(&digits_[begin], end - begin);
      classify(begin, end, digits.data());
      uint32_t* counts = cursors_of(begin);
      for (const uint16_t digit : digits) ++counts[digit];
    });
    std::vector<size_t> bounds{0};
    uint32_t total = 0;
    for (size_t bucket = 0; bucket < buckets_; ++bucket) {
      for (size_t i = bucket; i < cursors_.size(); i += buckets_) {
        total += std::exchange(cursors_[i], total);
      }
      bounds.push_back(total);
    }
    co_return bounds;
  }

  template <typename T, typename ItemAt>
  Task<void> scatter(T* target, ItemAt item_at) {
    return context_.for_ranges(digits_.size(), chunk_, [=, this](size_t begin, size_t end) {
      uint32_t* cursors = cursors_of(begin);
      const uint16_t* digits = digits_.data();
      T* to = target;
      const ItemAt item = item_at;
      for (size_t i = begin; i < end; ++i) to[cursors[digits[i]]++] = item(i);
    });
  }

 private:
  uint32_t* cursors_of(size_t item) const { return &cursors_[item / chunk_ * buckets_]; }

  OperatorContext context_;
  size_t buckets_;
  size_t chunk_;
  PodArray<uint16_t> digits_;
  PodArray<uint32_t> cursors_;
};

// Splitters as an implicit binary tree, whose root is at index 1.
std::vector<uint64_t> choose_splitters(SortWords words, size_t buckets) {
  constexpr size_t samples_per_bucket = 32;
  std::vector<uint64_t> sample(buckets * samples_per_bucket);
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = words[hash_integer(i) % words.size()];
  std::ranges::sort(sample);
  std::vector<uint64_t> tree(buckets);
  for (size_t node = 1; node < buckets; ++node) {
    const size_t level_size = std::bit_floor(node);
    tree[node] = sample[(2 * (node - level_size) + 1) * sample.size() / (2 * level_size)];
  }
  return tree;
}

// Splits the words into just enough ranges to share out, since vqsort partitions faster.
Task<void> sort_words_in_parallel(SortWords words, OperatorContext context) {
  const size_t buckets = std::bit_ceil(
      std::max(context.query.scheduler.worker_count() * 4, words.size() / max_bucket_words));
  const std::vector<uint64_t> splitters = choose_splitters(words, buckets);
  Distribution distribution(words.size(), buckets, context);
  const auto bounds = co_await distribution.count([&](size_t begin, size_t end, uint16_t* digits) {
    const uint64_t* tree = splitters.data();
    const size_t leaves = buckets;
    for (const uint64_t word : words.subspan(begin, end - begin)) {
      size_t node = 1;
      for (size_t level = 1; level < leaves; level *= 2) node = 2 * node + (word >= tree[node]);
      *digits++ = node - leaves;
    }
  });
  const PodArray<uint64_t> scratch(&context.memory(), words.size());
  co_await distribution.scatter(scratch.data(), [words](size_t i) { return words[i]; });
  co_await context.for_each(buckets, [&](size_t bucket) {
    const SortWords part(&scratch[bounds[bucket]], bounds[bucket + 1] - bounds[bucket]);
    sort_words_serially(part);
    std::ranges::copy(part, words.begin() + bounds[bucket]);
  });
}

// Sorts by the first piece of the keys, then each run of ties by the next piece, and so on.
class RowSorter {
 public:
  RowSorter(const SortFields& fields, OperatorContext context)
      : fields_(fields), context_(context) {}

  Task<void> sort(SortWords words) {
    if (!is_large(words)) {
      co_await context_.for_each(1, [&](size_t) { sort_small({words, {}}); });
      co_return;
    }
    large_runs_.push_back({words, {}});
    while (!large_runs_.empty()) {
      const Run run = large_runs_.back();
      large_runs_.pop_back();
      co_await sort_large(run);
    }
  }

 private:
  // Rows whose keys are equal up to `place`.
  struct Run {
    SortWords words;
    SortFields::Place place;
  };

  bool is_large(SortWords words) const { return words.size() > 2 * context_.task_rows(); }

  // Whether rows that tie in the piece at `place` could differ in a later one.
  bool has_later_pieces(SortFields::Place place) const {
    return !fields_.is_end(fields_.after(place, 0)) ||
           !fields_.is_end(fields_.after(place, ~uint64_t{0}));
  }

  template <typename Visitor>
  void for_each_tie(Run sorted, Visitor&& visit) const {
    const SortWords words = sorted.words;
    const uint32_t shift = fields_.row_bits();
    for (size_t begin = 0, end = 0; begin < words.size(); begin = end) {
      const uint64_t word = words[begin];
      for (end = begin + 1; end < words.size() && (words[end] ^ word) >> shift == 0;) ++end;
      if (end - begin == 1) continue;
      const SortFields::Place next = fields_.after(sorted.place, word);
      if (!fields_.is_end(next)) visit(Run{words.subspan(begin, end - begin), next});
    }
  }

  void sort_small(Run run) const {
    std::vector<Run> pending;
    while (true) {
      run.place = fields_.skip_shared_bytes(run.place, run.words);
      fields_.load(run.place, run.words);
      sort_words_serially(run.words);
      if (has_later_pieces(run.place)) for_each_tie(run, [&](Run tie) { pending.push_back(tie); });
      if (pending.empty()) return;
      run = pending.back();
      pending.pop_back();
    }
  }

  Task<void> sort_large(Run run) {
    const SortWords words = run.words;
    const SortFields::Place place = fields_.skip_shared_bytes(run.place, words);
    co_await context_.for_ranges(words.size(), context_.task_rows(), [&](size_t begin, size_t end) {
      fields_.load(place, words.subspan(begin, end - begin));
    });
    co_await sort_words_in_parallel(words, context_);
    if (!has_later_pieces(place)) co_return;
    const std::vector<SortWords> parts = split_between_ties(words);
    co_await context_.for_each(parts.size(), [&](size_t part) {
      for_each_tie({parts[part], place}, [&](Run tie) {
        if (!is_large(tie.words)) return sort_small(tie);
        const std::lock_guard lock(mutex_);
        large_runs_.push_back(tie);
      });
    });
  }

  std::vector<SortWords> split_between_ties(SortWords words) const {
    const uint64_t any_row = (uint64_t{1} << fields_.row_bits()) - 1;
    std::vector<SortWords> parts;
    while (!words.empty()) {
      const uint64_t last = words[std::min<size_t>(words.size(), context_.task_rows()) - 1];
      const size_t size = std::ranges::upper_bound(words, last | any_row) - words.begin();
      parts.push_back(words.first(size));
      words = words.subspan(size);
    }
    return parts;
  }

  const SortFields& fields_;
  OperatorContext context_;
  std::mutex mutex_;
  std::vector<Run> large_runs_;
};

Task<PodArray<uint32_t>> order_by_counting(const SortFields& fields, uint32_t size,
                                           OperatorContext context) {
  const size_t bits = fields.total_bits();
  Distribution distribution(size, size_t{1} << bits, context);
  co_await distribution.count([&](size_t begin, size_t end, uint16_t* digits) {
    uint64_t block[1024];
    for (; begin < end; begin += std::size(block)) {
      const SortWords words(block, std::min(std::size(block), end - begin));
      std::iota(words.begin(), words.end(), begin);
      fields.load({}, words);
      const size_t shift = 64 - bits;
      for (const uint64_t word : words) *digits++ = word >> shift;
    }
  });
  PodArray<uint32_t> order(&context.memory(), size);
  co_await distribution.scatter(order.data(), [](size_t row) { return row; });
  co_return order;
}

template <typename T>
Task<PodArray<T>> number_rows(uint32_t size, OperatorContext context) {
  PodArray<T> rows(&context.memory(), size);
  co_await context.for_ranges(size, context.task_rows(), [&](size_t begin, size_t end) {
    std::iota(&rows[begin], &rows[end], begin);
  });
  co_return rows;
}

}  // namespace

Task<PodArray<uint32_t>> sort_order(std::vector<SortColumn> keys, uint32_t size,
                                    OperatorContext context) {
  const SortFields fields = co_await SortFields::make(std::move(keys), size, context);
  const size_t bits = fields.total_bits();
  if (bits == 0) co_return co_await number_rows<uint32_t>(size, context);
  if (bits <= max_counted_bits && size >> bits > 0) {
    co_return co_await order_by_counting(fields, size, context);
  }
  const PodArray<uint64_t> words = co_await number_rows<uint64_t>(size, context);
  RowSorter sorter(fields, context);
  co_await sorter.sort({words.data(), size});
  PodArray<uint32_t> order(&context.memory(), size);
  co_await context.for_ranges(size, context.task_rows(), [&](size_t begin, size_t end) {
    const uint32_t mask = fields.row_of(~uint64_t{0});
    std::transform(&words[begin], &words[end], &order[begin],
                   [mask](uint64_t word) { return word & mask; });
  });
  co_return order;
}

}  // namespace asofdb
