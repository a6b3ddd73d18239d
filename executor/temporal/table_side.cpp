#include "executor/temporal/table_side.h"

#include <algorithm>
#include <functional>

#include "common/types/comparable.h"
#include "executor/temporal/table_reader.h"
#include "functions/expr/expr_analysis.h"
#include "storage/table/table_snapshot.h"

namespace asofdb {
namespace {

// A stray row is spliced into its slice by itself, at about the cost of sweeping this many.
constexpr uint64_t rows_per_stray = 512;

std::vector<ScanColumn> columns_read_by(const ExprList& exprs, const ScanFilters& filters) {
  ColumnSet read;
  for (const ExprPtr& expr : exprs) add_columns_of(*expr, read);
  return scan_columns_in(filters.columns, read);
}

}  // namespace

Task<std::unique_ptr<TableSide>> TableSide::try_open(const InputChain& input,
                                                     const SideColumns& columns,
                                                     const RuntimeFilters& filters,
                                                     const JoinContext& join) {
  const auto* scan = input.base().as<Scan>();
  if (scan == nullptr || !has_ordinals(columns.time->type)) co_return nullptr;
  SideColumns resolved = input.resolve(columns);
  // A block that straddles slices is read for each of them.
  const auto any_volatile = [](const ExprList& exprs) {
    return std::ranges::any_of(exprs, [](const ExprPtr& expr) { return is_volatile(*expr); });
  };
  if (any_volatile(scan->filters) || any_volatile(resolved.match_exprs())) co_return nullptr;
  // Right rows whose times only become equal need not be stored in written order.
  std::optional<TimeColumn> time =
      TimeColumn::find(resolved.time, !columns.is_left, *scan,
                       *join.query.transaction.rows.of(*scan), join.query.functions);
  if (!time) co_return nullptr;
  auto side =
      std::make_unique<TableSide>(input, std::move(resolved), *std::move(time), filters, join);
  side->versions_ = co_await side->table_->versions();
  co_return side;
}

TableSide::TableSide(const InputChain& input, SideColumns columns, TimeColumn time,
                     const RuntimeFilters& filters, const JoinContext& join)
    : join_(join),
      table_(join.query.transaction.rows.of(*input.base().as<Scan>())),
      columns_(std::move(columns)),
      filters_(*input.base().as<Scan>(), input.conjuncts(), input.resolve(filters),
               join.query.functions),
      time_(std::move(time)),
      match_columns_(columns_read_by(columns_.match_exprs(), filters_)),
      payload_columns_(columns_read_by(columns_.payload, filters_)),
      stats_(input.stats_above_base(join.query)) {
  stats_.insert(stats_.begin(), &join.query.stats.of(input.base()));
  if (!columns_.is_left) {
    filters_.add({time_.id(), std::make_shared<const ColumnFilter>(
                                  ColumnFilter{ColumnFilter::Kind::IsNotNull})});
  }
}

std::vector<ScanColumn> TableSide::key_columns() const {
  return columns_read_by(columns_.keys, filters_);
}

std::optional<uint32_t> TableSide::key_column() const {
  if (columns_.keys.size() != 1 || !columns_.keys[0]->is(ExprKind::Column)) return std::nullopt;
  return key_columns().at(0).index;
}

uint64_t TableSide::live_rows() const {
  return table_->live_rows();
}

Task<bool> TableSide::has_rows(uint64_t count) const {
  TimeCursor cursor = by_time(false);
  for (uint64_t rows = 0; rows < count;) {
    const std::optional<Segment> segment = co_await cursor.next(earliest_ordinal);
    if (!segment) co_return false;
    rows += segment->row_count();
  }
  co_return true;
}

TimeCursor TableSide::by_time(bool is_forward) const {
  return {versions_, filters_.stored, time_.index(), is_forward,
          [this](int64_t stored) { return time_.to_ordinal(stored); }};
}

Task<void> TableSide::list_segments() {
  for (size_t run = 0; run < run_count; ++run) {
    TableCursor cursor(versions_, static_cast<Run>(run), filters_.stored);
    while (std::optional<Segment> segment = co_await cursor.next()) {
      join_.query.cancellation.check();
      segments_.emplace_back(std::move(*segment), time_);
    }
  }
  Ordinal previous = earliest_ordinal;
  for (TimedSegment& timed : segments_) {
    OrdinalRange& core = timed.core;
    if (core.empty()) {
      // Blocks without times go just after one another, so that slices can be cut between them.
      if (previous < latest_ordinal) ++previous;
      core = {previous, previous};
    }
    previous = core.last;
  }
  has_ties_in_order_ = sort_for_reading(segments_, std::identity());
}

uint64_t TableSide::listed_rows() const {
  uint64_t rows = 0;
  for (const TimedSegment& timed : segments_) rows += timed.segment.row_count();
  return rows;
}

uint64_t TableSide::null_time_count() const {
  uint64_t rows = 0;
  for (const TimedSegment& timed : segments_) rows += timed.null_count;
  return rows;
}

bool TableSide::overlaps_little() const {
  std::vector<std::pair<Ordinal, int64_t>> changes;
  for (const TimedSegment& timed : segments_) {
    changes.emplace_back(timed.core.first, timed.segment.row_count());
    changes.emplace_back(timed.core.last, -int64_t{timed.segment.row_count()});
  }
  std::sort(changes.begin(), changes.end());
  int64_t overlapping = 0;
  return has_few_outliers() && std::ranges::all_of(changes, [&](const auto& change) {
           return std::cmp_less_equal(overlapping += change.second, max_overlapping_rows());
         });
}

// Each slice in which a segment has outliers visits it. Those that are closer together than its
// core is long are taken to share a slice.
bool TableSide::has_few_outliers() const {
  constexpr uint64_t negligible_visits = 1024;
  uint64_t visits = 0;
  for (const TimedSegment& timed : segments_) {
    std::optional<Int128> slice_end;
    for (const Outlier& outlier : timed.outliers()) {
      const Ordinal time = timed.time_of(outlier);
      if (slice_end && time <= *slice_end) continue;
      slice_end = Int128{time} + timed.core.last - timed.core.first;
      ++visits;
    }
  }
  return visits <= listed_rows() / rows_per_stray + negligible_visits;
}

void TableSide::add_samples(std::vector<TimeSample>& samples) const {
  // Several to a slice, since workers that take turns all go at the pace of the largest.
  for (const TimedSegment& timed : segments_) timed.add_samples(join_.slice_rows() / 8, samples);
}

OrdinalRange TableSide::time_range() const {
  OrdinalRange range;
  for (const TimedSegment& timed : segments_) range.include(timed.bounds());
  return range;
}

// Of two segments that overlap, the smaller counts as strays.
bool TableSide::needs_sort() const {
  uint64_t strays = 0;
  const TimedSegment* previous = nullptr;
  for (const TimedSegment& timed : segments_) {
    strays += timed.is_sorted() ? timed.outliers().size() : timed.segment.row_count();
    if (previous != nullptr && previous->core.last > timed.core.first) {
      strays += std::min(previous->segment.row_count(), timed.segment.row_count());
      if (previous->segment.row_count() > timed.segment.row_count()) continue;
    }
    previous = &timed;
  }
  return strays > listed_rows() / rows_per_stray;
}

Task<void> TableSide::divide(const TimeSlices& slices, SliceOrder) {
  slices_ = &slices;
  segments_of_slice_.resize(slices.count());
  for (const TimedSegment& timed : segments_) {
    for (const uint32_t slice : timed.slices_in(slices))
      segments_of_slice_[slice].push_back(&timed);
  }
  // Most slices have a written order even if the table has none.
  for (size_t slice = 0; !has_ties_in_order_ && slice < slices.count(); ++slice) {
    sort_for_reading(segments_of_slice_[slice],
                     [](const TimedSegment* timed) -> auto& { return *timed; });
  }
  co_return;
}

std::unique_ptr<SideReader> TableSide::open() {
  return std::make_unique<TableReader>(*this);
}

std::optional<ColumnTest> TableSide::test_for_times(const TimedSegment& timed,
                                                    OrdinalRange times) const {
  const Type type = time_.stored_type();
  if (time_.is_computed() || !is_own_comparable(type)) return std::nullopt;
  if (columns_.is_left && timed.null_count > 0) return std::nullopt;
  ColumnFilter filter;
  const OrdinalRange bounds = timed.bounds();
  if (times.first > bounds.first) filter.lower = {Value::of_integer(type, times.first)};
  if (times.last < bounds.last) filter.upper = {Value::of_integer(type, times.last)};
  return ColumnTest{time_.index(), std::make_shared<const ColumnFilter>(std::move(filter))};
}

// Blocks count as skipped from the first read on, until they are read themselves.
void TableSide::count_read(const Segment& segment, uint32_t rows) {
  for (OperatorStats* stats : stats_) stats->rows += rows;
  const std::lock_guard lock(read_blocks_mutex_);
  if (!read_blocks_.insert(segment.address()).second) return;
  if (read_blocks_.size() == 1) stats_[0]->blocks_skipped += table_->total(&RunTotals::blocks);
  ++stats_[0]->blocks_read;
  --stats_[0]->blocks_skipped;
}

}  // namespace asofdb
