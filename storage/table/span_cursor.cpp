#include "storage/table/span_cursor.h"

#include <algorithm>
#include <functional>

namespace asofdb {
namespace {

// Whether a side block can stand as a span's main rows, as after an UPDATE of many rows: it is in
// order, lies wholly before `end`, and no range of ids cuts through it.
bool is_whole_span(const Segment& segment, RowId end, const ColumnTests& tests) {
  const ColumnStats ids = segment.stats(row_id_column);
  return ids.is_sorted && ids.max.as<RowId>() < end &&
         std::ranges::all_of(
             tests,
             [&](const ColumnTest& test) {
               return test.column != row_id_column ||
                      segment.test(row_id_column, *test.filter) == FilterOutcome::AllRows;
             });
}

}  // namespace

SpanCursor::SpanCursor(std::span<const TableVersion> versions, const ColumnTests& tests,
                       MemoryPool* own_memory, IndexLookup* lookup)
    : versions_(versions),
      own_memory_(own_memory),
      lookup_(lookup),
      main_cursor_(versions, Run::Main, tests, lookup) {
  has_started_ = std::ranges::all_of(
      versions, [](const TableVersion& version) { return version.tree(Run::Side).empty(); });
  if (!has_started_) tests_ = tests;
  for (const Run run : runs_in_time_order) {
    if (versions.empty() || versions.front().tree(run).empty()) continue;
    timed_cursors_.emplace(timed_cursors_.begin(), versions, run, tests, lookup);
  }
}

Task<void> SpanCursor::find_side_segments() {
  TableCursor cursor(versions_, Run::Side, tests_, lookup_);
  while (std::optional<Segment> segment = co_await cursor.next()) {
    const auto first_id = segment->stats(row_id_column).min.as<RowId>();
    waiting_.push_back({first_id, *std::move(segment)});
  }
  std::ranges::sort(waiting_, std::greater(), &WaitingSide::first_id);
}

Task<void> SpanCursor::open_side(Segment segment) {
  const std::vector<uint32_t> rows = co_await matching_rows(segment, tests_, own_memory_);
  if (rows.empty()) co_return;
  const Vector ids = (co_await segment.load(row_id_column, own_memory_))->gather(rows);
  OpenSide side{std::move(segment)};
  side.rows.reserve(rows.size());
  for (uint32_t i = 0; i < rows.size(); ++i) side.rows.emplace_back(ids.at<RowId>(i), rows[i]);
  if (!std::ranges::is_sorted(side.rows)) std::ranges::sort(side.rows);
  open_.push_back(std::move(side));
}

RowId SpanCursor::next_side_id() const {
  RowId least = no_row_id;
  for (const OpenSide& side : open_) least = std::min(least, side.rows[side.next].first);
  return least;
}

std::vector<SideRows> SpanCursor::take_side_rows(RowId end) {
  std::vector<SideRows> taken;
  for (OpenSide& side : open_) {
    std::vector<uint32_t> rows;
    for (; side.next < side.rows.size() && side.rows[side.next].first < end; ++side.next) {
      rows.push_back(side.rows[side.next].second);
    }
    if (!rows.empty()) taken.push_back({side.segment, std::move(rows)});
  }
  std::erase_if(open_, [](const OpenSide& side) { return side.next == side.rows.size(); });
  return taken;
}

Task<void> SpanCursor::take_main_rows(RowId end, IdSpan& span) {
  span.main = main_;
  span.begin = main_row_;
  span.end = main_->row_count();
  if (end < main_end_id_) {
    const ColumnDataPtr ids = co_await main_->load(row_id_column, own_memory_);
    span.end = main_row_ = count_ids_below(*ids, main_->row_count(), end);
    main_first_id_ = end;
  } else {
    main_.reset();
  }
  if (span.begin == span.end) span.main.reset();
}

Task<std::optional<IdSpan>> SpanCursor::next() {
  for (; !timed_cursors_.empty(); timed_cursors_.pop_back()) {
    std::optional<Segment> segment = co_await timed_cursors_.back().next();
    if (!segment) continue;
    const uint32_t rows = segment->row_count();
    co_return IdSpan{std::move(segment), 0, rows};
  }
  if (!std::exchange(has_started_, true)) co_await find_side_segments();
  if (!main_) {
    std::optional<Segment> segment = co_await main_cursor_.next();
    if (waiting_.empty() && open_.empty()) {
      if (!segment) co_return std::nullopt;
      const uint32_t rows = segment->row_count();
      co_return IdSpan{std::move(segment), 0, rows};
    }
    main_ = std::move(segment);
    main_row_ = 0;
    const ColumnStats ids = main_ ? main_->stats(row_id_column) : ColumnStats();
    main_first_id_ = main_ ? ids.min.as<RowId>() : no_row_id;
    main_end_id_ = main_ ? ids.max.as<RowId>() + 1 : no_row_id;
  }
  const auto first_id = [&] { return std::min(main_first_id_, next_side_id()); };
  for (; !waiting_.empty() && waiting_.back().first_id <= first_id(); waiting_.pop_back()) {
    const RowId next_waiting = waiting_.size() > 1 ? waiting_.end()[-2].first_id : no_row_id;
    if (is_whole_span(waiting_.back().segment, std::min(first_id(), next_waiting), tests_)) {
      IdSpan whole{waiting_.back().segment, 0, waiting_.back().segment.row_count()};
      waiting_.pop_back();
      co_return whole;
    }
    co_await open_side(waiting_.back().segment);
  }
  if (first_id() == no_row_id) co_return std::nullopt;

  const bool has_main = main_first_id_ == first_id();
  RowId end = has_main ? main_end_id_ : main_first_id_;
  if (!waiting_.empty()) end = std::min(end, waiting_.back().first_id);
  IdSpan span{.side = take_side_rows(end)};
  if (has_main) co_await take_main_rows(end, span);
  co_return span;
}

}  // namespace asofdb
