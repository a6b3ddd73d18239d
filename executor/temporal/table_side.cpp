#include "executor/temporal/table_side.h"

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "functions/resolve/time_comparison.h"
#include "storage/table/table_cursor.h"
#include "storage/table/table_snapshot.h"

namespace asofdb {
namespace {

std::vector<ScanColumn> columns_read_by(const ExprList& exprs, const ScanFilters& filters) {
  ColumnSet read;
  for (const ExprPtr& expr : exprs) add_columns_of(*expr, read);
  return scan_columns_in(filters.columns, read);
}

// A change of precision keeps the order, which is all that bounds and binary search need.
const Expr* stored_time_column(const Expr& time, const Settings& settings) {
  return column_with_same_ordinals(changes_only_precision(time) ? *time.args[0] : time, settings);
}

// Narrows the range by probing several rows at a time, since each call of `gather` has a cost.
template <typename ReadTimes>
uint32_t search_sorted(ReadTimes read_times, uint32_t size, Ordinal time, bool or_equal) {
  constexpr uint32_t max_probes = 16;
  uint32_t low = 0;
  uint32_t high = size;
  while (low < high) {
    const uint32_t count = std::min(max_probes, high - low);
    uint32_t rows[max_probes];
    Ordinal times[max_probes];
    for (uint32_t i = 0; i < count; ++i) rows[i] = low + (high - low) * (2 * i + 1) / (2 * count);
    read_times(Rows(rows, count), times);
    const auto before =
        static_cast<uint32_t>(std::count_if(times, times + count, [&](Ordinal found) {
          return or_equal ? found <= time : found < time;
        }));
    if (before < count) high = rows[before];
    if (before > 0) low = rows[before - 1] + 1;
  }
  return low;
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
  if (stored_time_column(*resolved.time, join.query.settings()) == nullptr ||
      any_volatile(scan->filters) || any_volatile(resolved.match_exprs())) {
    co_return nullptr;
  }
  if (join.query.transaction.rows.of(*scan)->has_side_rows()) co_return nullptr;
  auto side = std::make_unique<TableSide>(input, std::move(resolved), filters, join);
  if (!co_await side->find_segments()) co_return nullptr;
  co_return side;
}

TableSide::TableSide(const InputChain& input, SideColumns columns, const RuntimeFilters& filters,
                     const JoinContext& join)
    : join_(join),
      table_(join.query.transaction.rows.of(*input.base().as<Scan>())),
      columns_(std::move(columns)),
      filters_(*input.base().as<Scan>(), input.conjuncts(), input.resolve(filters),
               join.query.functions),
      time_column_(columns_read_by({columns_.time}, filters_).at(0).index),
      match_columns_(columns_read_by(columns_.match_exprs(), filters_)),
      payload_columns_(columns_read_by(columns_.payload, filters_)),
      stats_(input.stats_above_base(join.query)) {
  stats_.insert(stats_.begin(), &join.query.stats.of(input.base()));
  if (!columns_.is_left) {
    filters_.add(
        {stored_time_column(*columns_.time, join.query.settings())->column,
         std::make_shared<const ColumnFilter>(ColumnFilter{ColumnFilter::Kind::IsNotNull})});
  }
}

void TableSide::to_time_ordinals(const Vector& stored, Ordinal* ordinals) const {
  const Expr& time = *columns_.time;
  if (!changes_only_precision(time)) return to_ordinals(stored, ordinals);
  to_ordinals(
      time.function->kernel({{&stored, 1}, stored.size(), time.type, join_.query.functions}),
      ordinals);
}

Ordinal TableSide::to_time_ordinal(const Value& stored) const {
  Ordinal ordinal = to_ordinal(stored);
  if (changes_only_precision(*columns_.time))
    to_time_ordinals(Vector::constant(stored, 1), &ordinal);
  return ordinal;
}

// False if some block has no bounds.
Task<bool> TableSide::find_segments() {
  TableCursor cursor(co_await table_->versions(), Run::Main, filters_.stored);
  matching_ = co_await cursor.all();
  was_read_ = std::vector<std::atomic<bool>>(matching_.size());
  Ordinal previous = earliest_ordinal;
  for (const Segment& segment : matching_) {
    const ColumnStats stats = segment.stats(time_column_);
    const bool is_all_null = stats.null_count == segment.row_count();
    if (!is_all_null && (stats.min.is_null() || stats.max.is_null())) co_return false;
    // Blocks without times go just after one another, so that slices can be cut between them.
    if (is_all_null && previous < latest_ordinal) ++previous;
    const OrdinalRange times =
        is_all_null ? OrdinalRange{previous, previous}
                    : OrdinalRange{to_time_ordinal(stats.min), to_time_ordinal(stats.max)};
    segments_.push_back({&segment, times, stats.is_sorted});
    previous = times.last;
  }
  co_return true;
}

bool TableSide::overlaps_little() const {
  const auto max_overlapping_rows = static_cast<int64_t>(join_.slice_rows() * 4);
  std::vector<std::pair<Ordinal, int64_t>> changes;
  for (const TimedSegment& timed : segments_) {
    changes.emplace_back(timed.times.first, timed.segment->row_count());
    changes.emplace_back(timed.times.last, -int64_t{timed.segment->row_count()});
  }
  std::sort(changes.begin(), changes.end());
  int64_t overlapping = 0;
  return std::ranges::all_of(changes, [&](const auto& change) {
    return (overlapping += change.second) <= max_overlapping_rows;
  });
}

uint64_t TableSide::row_count() const {
  uint64_t rows = 0;
  for (const TimedSegment& timed : segments_) rows += timed.segment->row_count();
  return rows;
}

uint64_t TableSide::null_time_count() const {
  uint64_t rows = 0;
  for (const TimedSegment& timed : segments_) rows += timed.segment->stats(time_column_).null_count;
  return rows;
}

std::optional<uint32_t> TableSide::key_column() const {
  if (columns_.keys.size() != 1 || !columns_.keys[0]->is(ExprKind::Column)) return std::nullopt;
  return columns_read_by(columns_.keys, filters_).at(0).index;
}

void TableSide::add_samples(std::vector<TimeSample>& samples) const {
  for (const TimedSegment& timed : segments_) {
    const uint32_t rows = timed.segment->row_count();
    // Several to a slice, since workers that take turns all go at the pace of the largest.
    const uint64_t parts = divide_up(rows, join_.slice_rows() / 8);
    const Int128 span = Int128{timed.times.last} - timed.times.first;
    for (uint64_t part = 0; part < parts; ++part) {
      samples.push_back(
          {static_cast<Ordinal>(timed.times.first + span * part / parts), rows / parts});
    }
  }
}

OrdinalRange TableSide::time_range() const {
  OrdinalRange range;
  for (const TimedSegment& timed : segments_) range.include(timed.times);
  return range;
}

bool TableSide::needs_sort() const {
  Ordinal previous = earliest_ordinal;
  return !std::ranges::all_of(segments_, [&](const TimedSegment& timed) {
    return timed.is_sorted && std::exchange(previous, timed.times.last) <= timed.times.first;
  });
}

Task<void> TableSide::divide(const TimeSlices& slices, SliceOrder) {
  slices_ = &slices;
  segments_of_slice_.resize(slices.count());
  for (uint32_t segment = 0; segment < segments_.size(); ++segment) {
    const Ordinal ends[] = {segments_[segment].times.first, segments_[segment].times.last};
    uint32_t found[2];
    slices.locate(ends, found);
    for (uint32_t slice = found[0]; slice <= found[1]; ++slice) {
      segments_of_slice_[slice].push_back(segment);
    }
  }
  co_return;
}

std::unique_ptr<SideReader> TableSide::open() {
  return std::make_unique<TableReader>(*this);
}

// Blocks count as skipped from the first read on, until they are read themselves.
void TableSide::count_read(size_t segment, uint32_t rows) {
  for (OperatorStats* stats : stats_) stats->rows += rows;
  if (was_read_[segment].exchange(true)) return;
  if (blocks_read_++ == 0) stats_[0]->blocks_skipped += table_->total(&RunTotals::blocks);
  ++stats_[0]->blocks_read;
  --stats_[0]->blocks_skipped;
}

TableReader::TableReader(TableSide& side)
    : side_(side),
      selector_(side.filters_, side.join_.query.functions),
      match_(side.columns_.match_exprs(), ids_of(side.match_columns_), side.join_.query.functions),
      payload_(side.columns_.payload, ids_of(side.payload_columns_), side.join_.query.functions),
      encoder_(side.columns_, side.join_.keys),
      listed_rows_(&side.join_.memory()) {}

Task<void> TableReader::read(size_t slice, SliceRows& rows) {
  clear(rows);
  const OrdinalRange wanted = side_.slices_->range(slice);
  for (const uint32_t segment : side_.segments_of_slice_[slice]) {
    const TableSide::TimedSegment& timed = side_.segments_[segment];
    uint32_t begin = 0;
    uint32_t end = timed.segment->row_count();
    if (timed.is_sorted) {
      begin = co_await count_before(segment, wanted.first, false);
      end = co_await count_before(segment, wanted.last, true);
    }
    if (begin < end) co_await append(segment, begin, end, wanted, {}, rows);
  }
}

void TableReader::clear(SliceRows& rows) {
  rows.clear();
  pieces_.clear();
  listed_rows_.clear();
}

Task<void> TableReader::append(size_t segment, uint32_t begin, uint32_t end, OrdinalRange times,
                               std::span<const ColumnTest> also, SliceRows& rows) {
  const TableSide::TimedSegment& timed = side_.segments_[segment];
  side_.join_.query.cancellation.check();
  if (!co_await selector_.start(*timed.segment, begin, end, also)) co_return;
  const auto columns = co_await load_columns(*timed.segment, side_.match_columns_);
  const uint32_t first_row = rows.size();
  Piece piece{{}, begin};
  const bool is_within =
      timed.is_sorted || (times.first <= timed.times.first && timed.times.last <= times.last);
  if (!is_within || !selector_.passes_all()) piece.listed = listed_rows_.size();
  while (const auto selection = selector_.next(side_.join_.query.batch_rows())) {
    if (selection->count == 0) continue;
    encoder_.append(match_.evaluate(read_selection(columns, *selection)), timed.times.first, rows);
    if (!is_within) {
      list_rows_within(*selection, times, rows);
    } else if (piece.listed) {
      uint32_t* listed = listed_rows_.extend(selection->count);
      for (uint32_t i = 0; i < selection->count; ++i) listed[i] = (*selection)[i];
    }
  }
  side_.count_read(segment, rows.size() - first_row);
  if (!rows.end_piece()) co_return;
  rows.is_known_sorted &=
      timed.is_sorted && (first_row == 0 || rows.times[first_row - 1] <= rows.times[first_row]);
  piece.columns = co_await load_columns(*timed.segment, side_.payload_columns_);
  pieces_.push_back(std::move(piece));
}

// Drops those of the rows just added that belong to other slices, and notes where the rest are.
void TableReader::list_rows_within(Selection selection, OrdinalRange times, SliceRows& rows) {
  const uint32_t first = rows.size() - selection.count;
  Ordinal* added_times = rows.times.data() + first;
  KeyId* added_keys = rows.keys.empty() ? nullptr : rows.keys.data() + first;
  uint32_t* listed = listed_rows_.extend(selection.count);
  uint32_t kept = 0;
  for (uint32_t i = 0; i < selection.count; ++i) {
    const Ordinal time = added_times[i];
    listed[kept] = selection[i];
    added_times[kept] = time;
    if (added_keys != nullptr) added_keys[kept] = added_keys[i];
    kept += static_cast<uint32_t>(time >= times.first) & static_cast<uint32_t>(time <= times.last);
  }
  listed_rows_.resize(listed_rows_.size() - (selection.count - kept));
  rows.times.resize(first + kept);
  if (added_keys != nullptr) rows.keys.resize(first + kept);
}

Batch TableReader::payload(size_t piece_index, Selection rows) {
  const Piece& piece = pieces_[piece_index];
  const uint32_t* listed = piece.listed ? listed_rows_.data() + *piece.listed : nullptr;
  Selection stored{piece.begin + rows.begin, rows.count};
  if (rows.rows != nullptr) {
    payload_rows_.resize(rows.count);
    for (uint32_t i = 0; i < rows.count; ++i) {
      payload_rows_[i] = listed != nullptr ? listed[rows.rows[i]] : piece.begin + rows.rows[i];
    }
    stored.rows = payload_rows_.data();
  } else if (listed != nullptr) {
    stored.rows = listed + rows.begin;
  }
  const Batch inputs = read_selection(piece.columns, stored);
  return {payload_.evaluate(inputs), rows.count};
}

Task<uint32_t> TableReader::count_before(size_t segment, Ordinal time, bool or_equal) {
  const TableSide::TimedSegment& timed = side_.segments_[segment];
  const uint32_t size = timed.segment->row_count();
  if (or_equal ? timed.times.last <= time : timed.times.last < time) co_return size;
  if (or_equal ? timed.times.first > time : timed.times.first >= time) co_return 0;
  const ColumnDataPtr column = co_await timed.segment->load(side_.time_column_);
  const auto read = [&](Rows rows, Ordinal* times) {
    side_.to_time_ordinals(column->gather(rows), times);
  };
  co_return search_sorted(read, size, time, or_equal);
}

Task<void> TableReader::read_times(size_t segment, Rows rows, Ordinal* times) {
  const Segment& stored = *side_.segments_[segment].segment;
  side_.to_time_ordinals((co_await stored.load(side_.time_column_))->gather(rows), times);
}

}  // namespace asofdb
