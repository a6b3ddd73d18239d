#include "executor/temporal/time_walk.h"

#include <algorithm>

#include "storage/part/id_columns.h"

namespace asofdb {
namespace {

uint32_t first_stride_rows(const JoinContext& join) {
  return join.query.batch_rows() * 2;
}

}  // namespace

TimeWalk::TimeWalk(TableSide& table, bool is_forward, const JoinContext& join)
    : table_(table),
      is_forward_(is_forward),
      join_(join),
      cursor_(table.by_time(is_forward)),
      reader_(table),
      from_(is_forward ? earliest_ordinal : latest_ordinal),
      stride_rows_(first_stride_rows(join)) {}

void TimeWalk::jump_to(Int128 time) {
  if (is_forward_ ? time <= from_ : time >= from_) return;
  from_ = time;
  stride_rows_ = first_stride_rows(join_);
}

Task<std::optional<OrdinalRange>> TimeWalk::next_step() {
  if (from_ < earliest_ordinal || from_ > latest_ordinal) co_return std::nullopt;
  const uint64_t rows = co_await collect_readings();
  judge_overlap(rows);
  if (readings_.empty() || is_futile_) co_return std::nullopt;
  co_await trim_readings();
  sort_for_reading(readings_, [](const Reading& reading) -> auto& { return reading.timed; });
  unread_ids_end_ = std::numeric_limits<int64_t>::max();
  from_ = Int128{far_end()} + (is_forward_ ? 1 : -1);
  if (rows < max_block_rows) stride_rows_ = std::min(stride_rows_ * 2, max_block_rows);
  co_return times_;
}

void TimeWalk::narrow_to(OrdinalRange times) {
  times_ = {std::max(times_.first, times.first), std::min(times_.last, times.last)};
}

// Takes segments from the nearest on, and ends the step where the first of their strides does.
// Returns the rows of the strides.
Task<uint64_t> TimeWalk::collect_readings() {
  // Segments that have only outliers ahead end no step, so there could be any number of them.
  constexpr size_t many_segments = 64;
  const auto from = static_cast<Ordinal>(from_);
  const auto up_to = [&](Ordinal to) {
    return is_forward_ ? OrdinalRange{from, to} : OrdinalRange{to, from};
  };
  times_ = up_to(is_forward_ ? latest_ordinal : earliest_ordinal);
  readings_.clear();
  is_long_tie_ = false;
  cursor_.move_to(from);
  uint64_t rows = 0;
  while (!may_give_up_ || rows <= table_.max_overlapping_rows()) {
    std::optional<Segment> segment = co_await cursor_.next(far_end());
    if (!segment) break;
    join_.query.cancellation.check();
    auto& [timed, stride] =
        readings_.emplace_back(TimedSegment(std::move(*segment), table_.time()));
    if (is_long_tie_) continue;
    stride = co_await timed.stride_from(from, is_forward_, stride_rows_);
    rows += stride.rows.size();
    is_long_tie_ = stride.times.empty();
    narrow_to(is_long_tie_ ? up_to(from) : stride.times);
    if (readings_.size() < many_segments) continue;
    if (const auto outliers = timed.outliers_within(times_); !outliers.empty()) {
      narrow_to(up_to(timed.time_of(is_forward_ ? outliers.front() : outliers.back())));
    }
  }
  co_return rows;
}

// For the strides that go further than the step.
Task<void> TimeWalk::trim_readings() {
  for (auto& [timed, stride] : readings_) {
    if (is_long_tie_ || !times_.contains(stride.times)) {
      stride = {co_await timed.find_core_rows(times_), times_};
    }
  }
}

// Costs are in rows of a sweep. A search is worth some hundreds, and a row that storage tests a
// fraction of one. A step over a few segments is free, being what the walk is chosen for.
void TimeWalk::judge_overlap(uint64_t rows) {
  const uint64_t cost = readings_.size() * (join_.query.batch_rows() / 4) + rows / 8;
  overlap_cost_ += cost - std::min(cost, join_.slice_rows() / 4);
  is_futile_ = may_give_up_ &&
               (rows > table_.max_overlapping_rows() || overlap_cost_ > table_.live_rows() / 4);
}

Task<void> TimeWalk::read_part(std::vector<ColumnTest> tests, SliceRows& rows) {
  const TiePart part = is_long_tie_ ? co_await next_tie_part() : TiePart();
  const OrdinalRange ids{part.first_id, std::exchange(unread_ids_end_, part.first_id) - 1};
  if (is_long_tie_) {
    tests.push_back({row_id_column, std::make_shared<const ColumnFilter>(
                                        filter_for_id_range(ids.first, ids.last + 1))});
  }
  reader_.clear(rows);
  for (Reading& reading : readings_) {
    if (reading.timed.ids.last < ids.first || reading.timed.ids.first > ids.last) continue;
    const RowSpan core_rows = &reading == part.leader ? part.leader_rows : reading.stride.rows;
    co_await reader_.append(reading.timed, core_rows, times_, tests, rows);
  }
  if (part.leader != nullptr) part.leader->stride.rows.end = part.leader_rows.begin;
  co_await reader_.merge(rows);
}

// The ids from which on no sorted segment has more than a stride of unread rows.
Task<TimeWalk::TiePart> TimeWalk::next_tie_part() {
  TiePart part;
  for (size_t i = readings_.size(); i-- > 0;) {
    Reading& reading = readings_[i];
    const auto& [timed, stride] = reading;
    if (stride.rows.empty() || timed.ids.last < part.first_id) continue;
    if (!timed.is_sorted() || !timed.has_ties_in_order) continue;
    const RowSpan last{stride.rows.end - std::min(stride.rows.size(), stride_rows_),
                       stride.rows.end};
    const ColumnDataPtr ids = co_await timed.segment.load(row_id_column);
    const auto first_id = ids->read(last.begin, 1).at<int64_t>(0);
    if (first_id >= part.first_id) part = {first_id, &reading, last};
  }
  part.first_id = std::min(part.first_id, unread_ids_end_);
  stride_rows_ = std::min(stride_rows_ * 2, max_block_rows);
  co_return part;
}

}  // namespace asofdb
