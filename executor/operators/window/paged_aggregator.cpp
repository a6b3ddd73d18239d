#include "executor/operators/window/paged_aggregator.h"

#include <algorithm>
#include <bit>

#include "common/memory/heap.h"
#include "common/vector/vector_builder.h"
#include "executor/operators/window/frame_aggregates.h"

namespace asofdb {

// A state for each of some frames, to which their parts are added in order.
class PagedAggregator::FrameStates {
 public:
  FrameStates(PagedAggregator& owner, uint32_t count)
      : owner_(owner),
        rows_(owner.rows_),
        function_(*owner.call_.aggregate),
        memory_(owner.context_.memory()),
        count_(count),
        arena_(&memory_),
        context_{arena_, owner.context_.query.functions},
        states_(function_, memory_) {
    states_.add(count);
  }

  Task<void> add(const PlaceRanges& ranges) {
    // The pages of each range's first and last row.
    std::vector<uint32_t> heads(count_, null_row);
    std::vector<uint32_t> tails(count_, null_row);
    for (uint32_t i = 0, head = 0, tail = 0; i < count_; ++i) {
      if (ranges.begin[i] == ranges.end[i]) continue;
      heads[i] = head = rows_.page_of(ranges.begin[i], head);
      tails[i] = tail = rows_.page_of(ranges.end[i] - 1, tail);
    }
    if (have_few_rows(ranges, count_)) co_return co_await add_by_rows(ranges, heads, tails);
    PlaceRanges whole_pages(count_);
    for (uint32_t i = 0; i < count_; ++i) {
      whole_pages.begin[i] = whole_pages.end[i] = 0;
      if (heads[i] == null_row) continue;
      const bool has_whole_head = ranges.begin[i] == rows_.first_of(heads[i]);
      const bool has_whole_tail = ranges.end[i] == rows_.first_of(tails[i] + 1);
      whole_pages.begin[i] = heads[i] + (has_whole_head ? 0 : 1);
      whole_pages.end[i] = tails[i] + (has_whole_tail ? 1 : 0);
      if (has_whole_tail || tails[i] < whole_pages.begin[i]) tails[i] = null_row;
      if (has_whole_head) heads[i] = null_row;
    }
    co_await add_within_pages(ranges, heads);
    co_await add_whole_pages(whole_pages);
    co_await add_within_pages(ranges, tails);
  }

  Vector finalize() {
    const HeapWatch watch;
    return function_.finalize(states_.states(), 0, count_, context_);
  }

 private:
  static uint32_t row_in(const RowPage& page, uint32_t place) {
    return std::clamp(place, page.first, page.end()) - page.first;
  }

  // Takes each range from page to page.
  Task<void> add_by_rows(const PlaceRanges& ranges, std::vector<uint32_t>& pages, Rows last_pages) {
    while (std::ranges::any_of(pages, [](uint32_t page) { return page != null_row; })) {
      co_await rows_.visit(pages, [&](const RowPage& page, uint32_t begin, uint32_t end) {
        std::vector<StateRange> pieces;
        pieces.reserve(end - begin);
        for (uint32_t i = begin; i < end; ++i) {
          pieces.push_back({i, row_in(page, ranges.begin[i]), row_in(page, ranges.end[i])});
        }
        RangeAggregator(owner_.call_, page.rows, memory_)
            .add_rows(pieces, states_.states(), context_);
      });
      for (uint32_t i = 0; i < count_; ++i) {
        pages[i] = pages[i] < last_pages[i] ? pages[i] + 1 : null_row;
      }
    }
  }

  // Adds what each range has of the page that is given for it.
  Task<void> add_within_pages(const PlaceRanges& ranges, Rows pages) {
    co_await rows_.visit(pages, [&](const RowPage& page, uint32_t begin, uint32_t end) {
      PlaceRanges pieces(end - begin);
      for (uint32_t i = begin; i < end; ++i) {
        pieces.begin[i - begin] = row_in(page, ranges.begin[i]);
        pieces.end[i - begin] = row_in(page, ranges.end[i]);
      }
      StateArray partial(function_, memory_);
      const RangeAggregator aggregator(owner_.call_, page.rows, memory_);
      const uint32_t first =
          aggregate_ranges(function_, aggregator, pieces, end - begin, partial, context_);
      StateMerges merges;
      for (uint32_t i = begin; i < end; ++i) merges.add(i, first + i - begin);
      merges.apply(function_, states_.states(), partial.states(), context_);
    });
  }

  // Neighbouring frames mostly have the same whole pages, and then share one state for them.
  Task<void> add_whole_pages(const PlaceRanges& pages) {
    StateArray shared(function_, memory_);
    StateMerges from_tree;
    StateMerges from_shared;
    for (uint32_t i = 0, state = 0; i < count_; ++i) {
      const uint32_t end = pages.end[i];
      if (pages.begin[i] >= end) continue;
      if (i == 0 || pages.begin[i] != pages.begin[i - 1] || end != pages.end[i - 1]) {
        state = shared.add(1);
        for (uint32_t page = pages.begin[i]; page < end;) {
          const int level = std::min<int>(std::countr_zero(page), std::bit_width(end - page) - 1);
          const uint32_t node = (owner_.first_leaf_ + page) >> level;
          co_await owner_.compute_node(node);
          from_tree.add(state, node);
          page += 1U << level;
        }
      }
      from_shared.add(i, state);
    }
    from_tree.apply(function_, shared.states(), owner_.tree_.states(), context_);
    from_shared.apply(function_, states_.states(), shared.states(), context_);
  }

  PagedAggregator& owner_;
  const PagedRows& rows_;
  const AggregateFunction& function_;
  MemoryPool& memory_;
  const uint32_t count_;
  Arena arena_;
  AggregateContext context_;
  StateArray states_;
};

PagedAggregator::PagedAggregator(const PlacedWindowCall& call, const PagedRows& rows,
                                 OperatorContext context)
    : call_(call),
      rows_(rows),
      context_(context),
      first_leaf_(std::bit_ceil(rows.page_count())),
      tree_(*call.aggregate, context.memory()),
      is_computed_(size_t{first_leaf_} + rows.page_count()),
      arena_(&context.memory()) {
  tree_.add(is_computed_.size());
}

Task<Vector> PagedAggregator::aggregate(std::vector<PlaceRanges> parts,
                                        const PlaceContext& places) {
  const PodArray<uint32_t> frame_of_row(nullptr, places.count);
  const uint32_t count = keep_distinct_frames(parts, places, frame_of_row.data());
  FrameStates states(*this, count);
  for (const PlaceRanges& part : parts) co_await states.add(part);
  const Vector values = states.finalize();
  co_return count == places.count ? values : values.take({frame_of_row.data(), places.count});
}

bool PagedAggregator::is_computed(uint32_t node) {
  const std::lock_guard lock(mutex_);
  return is_computed_[node];
}

Task<void> PagedAggregator::compute_node(uint32_t node) {
  if (is_computed(node)) co_return;
  std::shared_ptr<const RowPage> page;
  if (node >= first_leaf_) {
    page = co_await rows_.load(node - first_leaf_);
  } else {
    co_await compute_node(2 * node);
    co_await compute_node(2 * node + 1);
  }
  const std::lock_guard lock(mutex_);
  if (is_computed_[node]) co_return;  // by another worker, meanwhile
  AggregateContext context{arena_, context_.query.functions};
  if (page) {
    const StateRange all{node, 0, page->rows.size()};
    RangeAggregator(call_, page->rows, context_.memory())
        .add_rows({&all, 1}, tree_.states(), context);
  } else {
    StateMerges children;
    children.add(node, 2 * node);
    children.add(node, 2 * node + 1);
    children.apply(*call_.aggregate, tree_.states(), tree_.states(), context);
  }
  is_computed_[node] = true;
}

}  // namespace asofdb
