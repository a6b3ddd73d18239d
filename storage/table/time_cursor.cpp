#include "storage/table/time_cursor.h"

#include <algorithm>
#include <limits>

namespace asofdb {
namespace {

constexpr ComparableSpan all_times{std::numeric_limits<int64_t>::min(),
                                   std::numeric_limits<int64_t>::max()};

}  // namespace

TimeCursor::TimeCursor(std::span<const TableVersion> versions, ColumnTests tests, uint32_t column,
                       bool is_forward, ToTime to_time)
    : tests_(std::move(tests)),
      column_(column),
      is_forward_(is_forward),
      to_time_(std::move(to_time)),
      time_(is_forward ? all_times.low : all_times.high) {
  for (const TableVersion& version : versions) {
    for (size_t run = 0; run < run_count; ++run) {
      if (const auto& root = version.tree(static_cast<Run>(run)).root()) add_node(version, *root);
    }
  }
}

void TimeCursor::move_to(int64_t time) {
  ASOFDB_CHECK(!is_before(time, time_));
  time_ = time;
  for (Item& item : yielded_) push(std::move(item));
  yielded_.clear();
}

Task<std::optional<Segment>> TimeCursor::next(int64_t limit) {
  while (!heap_.empty() && !is_before(limit, heap_.front().nearest)) {
    std::ranges::pop_heap(heap_, heap_order());
    Item item = std::move(heap_.back());
    heap_.pop_back();
    if (is_before(item.nearest, time_)) {
      push(std::move(item));
    } else if (const auto* node = std::get_if<const PartTree::Node*>(&item.rows)) {
      open_node(*item.version, **node);
    } else if (const auto* part = std::get_if<const Part*>(&item.rows)) {
      co_await open_part(*item.version, **part);
    } else if (may_match(std::get<Segment>(item.rows), tests_)) {
      co_return std::get<Segment>(yielded_.emplace_back(std::move(item)).rows);
    }
  }
  co_return std::nullopt;
}

// False if the cursor has passed all its times.
bool TimeCursor::find_nearest(Item& item) const {
  const auto spans = item.spans.empty() ? std::span(&item.bounds, 1) : std::span(item.spans);
  const auto after = std::ranges::partition_point(spans, [&](ComparableSpan span) {
    return is_forward_ ? to_time_(span.high) < time_ : to_time_(span.low) <= time_;
  });
  if (after == (is_forward_ ? spans.end() : spans.begin())) return false;
  item.nearest = is_forward_ ? std::max(time_, to_time_(after->low))
                             : std::min(time_, to_time_(after[-1].high));
  return true;
}

void TimeCursor::push(Item item) {
  if (!find_nearest(item)) return;
  heap_.push_back(std::move(item));
  std::ranges::push_heap(heap_, heap_order());
}

void TimeCursor::add(Item item, const ColumnStats& stats, uint64_t row_count) {
  if (stats.null_count == row_count) return;
  item.bounds = stats.min.is_null()
                    ? all_times
                    : ComparableSpan{comparable_integer(stats.min), comparable_integer(stats.max)};
  item.spans = stats.spans;
  push(std::move(item));
}

void TimeCursor::add_node(const TableVersion& version, const PartTree::Node& node) {
  const MergedStats& below = stats_below(node, column_at(*version.columns(), column_));
  add({&version, &node}, below.stats, below.row_count);
}

void TimeCursor::open_node(const TableVersion& version, const PartTree::Node& node) {
  if (!may_match(node, *version.columns(), tests_)) return;
  for (const auto& [key, child] : node.children) add_node(version, *child);
  for (const auto& [key, part] : node.entries) {
    add({&version, part.get()}, part->stats(column_at(*version.columns(), column_)),
        part->row_count());
  }
}

Task<void> TimeCursor::open_part(const TableVersion& version, const Part& part) {
  if (!may_match(part, *version.columns(), tests_)) co_return;
  const MarkedPart& marked = *version.parts().find(part.id());
  const FooterPtr footer = co_await load_footer(part);
  for (uint32_t block = 0; block < part.shape().block_count; ++block) {
    const Segment segment(marked, footer, block, version.columns());
    add({&version, segment}, segment.stats(column_), segment.row_count());
  }
}

}  // namespace asofdb
