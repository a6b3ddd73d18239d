#include "executor/temporal/slice_merger.h"

#include <algorithm>
#include <functional>

namespace asofdb {
namespace {

// Rows of different runs meet where a stretch ends, and where a run does.
bool has_tie_between_runs(const Ordinal* times, std::span<const RowSpan> runs,
                          const SplicePlan& plan) {
  const auto is_tie = [times](RowSpan a, RowSpan b) { return times[a.end - 1] == times[b.begin]; };
  return std::ranges::adjacent_find(runs, is_tie) != runs.end() ||
         std::ranges::adjacent_find(plan.stretches(), is_tie) != plan.stretches().end();
}

}  // namespace

SliceMerger::SliceMerger(SlicePieces& pieces, const JoinContext& join)
    : pieces_(pieces),
      join_(join),
      sorter_(join.memory()),
      order_(&join.memory()),
      spare_keys_(&join.memory()) {}

Task<void> SliceMerger::merge(SliceRows& rows, bool must_sort) {
  order_.clear();
  rows.is_known_sorted = is_merged(rows);
  if (!rows.is_known_sorted) rows.is_known_sorted = co_await splice(rows);
  if (!rows.is_known_sorted && (must_sort || !pieces_.has_ties_in_order())) {
    co_await sort(rows);
    rows.is_known_sorted = true;
    rows.piece_ends = {rows.size()};
    co_return;
  }
  list_pieces(rows);
}

void SliceMerger::leave_unmerged(SliceRows& rows) {
  order_.clear();
  rows.is_known_sorted = false;
  list_pieces(rows);
}

void SliceMerger::list_pieces(SliceRows& rows) const {
  for (const SlicePieces::Piece& piece : pieces_.pieces()) {
    rows.piece_ends.push_back(piece.positions.end);
  }
}

bool SliceMerger::is_merged(const SliceRows& rows) const {
  return pieces_.has_ties_in_order() &&
         std::ranges::all_of(pieces_.pieces(), [&](const SlicePieces::Piece& piece) {
           const uint32_t first = piece.positions.begin;
           return piece.is_sorted && (first == 0 || rows.times[first - 1] <= rows.times[first]);
         });
}

// Spans that are in order of time and id. Nothing if there are too many, besides the pieces.
std::optional<std::vector<RowSpan>> SliceMerger::find_runs(const SliceRows& rows,
                                                           size_t max_runs) const {
  std::vector<RowSpan> runs;
  const Ordinal* times = rows.times.data();
  for (const SlicePieces::Piece& piece : pieces_.pieces()) {
    auto [begin, end] = piece.positions;
    const bool has_ties_in_order = pieces_.sources()[piece.source].timed->has_ties_in_order;
    for (uint32_t row = piece.is_sorted && has_ties_in_order ? end : begin + 1; row < end; ++row) {
      if (times[row - 1] < times[row]) continue;
      if (times[row - 1] == times[row] && has_ties_in_order) continue;
      if (runs.size() >= max_runs + pieces_.pieces().size()) return std::nullopt;
      runs.push_back({std::exchange(begin, row), row});
    }
    runs.push_back({begin, end});
  }
  return runs;
}

// Cuts the pieces where the stray rows belong. False if they are too many: each costs a few calls
// of the payload's evaluator, which are worth sorting some hundred rows.
Task<bool> SliceMerger::splice(SliceRows& rows) {
  const size_t max_strays = rows.size() / std::max(join_.query.batch_rows() / 8, 2U);
  const std::optional<std::vector<RowSpan>> runs = find_runs(rows, max_strays);
  if (!runs) co_return false;
  const Ordinal* times = rows.times.data();
  std::optional<SplicePlan> plan = SplicePlan::make(
      *runs, max_strays,
      [times](uint32_t a, uint32_t b) { return std::pair(times[a], a) < std::pair(times[b], b); });
  if (plan && !pieces_.has_ties_in_order() && has_tie_between_runs(times, *runs, *plan)) {
    co_await pieces_.load_ids();
    plan = SplicePlan::make(*runs, max_strays, [&](uint32_t a, uint32_t b) {
      return times[a] == times[b] ? pieces_.id_at(a) < pieces_.id_at(b) : times[a] < times[b];
    });
  }
  if (!plan) co_return false;
  plan->apply(rows.times.data());
  if (!rows.keys.empty()) plan->apply(rows.keys.data());
  pieces_.rearrange(plan->stretches());
  co_return true;
}

Task<void> SliceMerger::sort(SliceRows& rows) {
  sorter_.sort(rows.times, order_);
  if (!pieces_.has_ties_in_order()) {
    const std::vector<RowSpan> ties = find_unsettled_ties(rows);
    if (!ties.empty()) {
      co_await pieces_.load_ids();
      sort_by_id(ties);
    }
  }
  rows.reorder_keys(order_, spare_keys_);
}

// The sort is stable, so a tie whose first and last rows have one source has no other.
std::vector<RowSpan> SliceMerger::find_unsettled_ties(const SliceRows& rows) const {
  std::vector<RowSpan> ties;
  const Ordinal* times = rows.times.data();
  const Ordinal* end = rows.times.end();
  for (const Ordinal* first = std::adjacent_find(times, end); first != end;) {
    const Ordinal* after = std::find_if(first, end, [&](Ordinal time) { return time != *first; });
    const RowSpan tie{static_cast<uint32_t>(first - times), static_cast<uint32_t>(after - times)};
    const uint32_t source = pieces_.piece_at(order_[tie.begin]).source;
    if (source != pieces_.piece_at(order_[tie.end - 1]).source ||
        !pieces_.sources()[source].timed->has_ties_in_order) {
      ties.push_back(tie);
    }
    first = std::adjacent_find(after, end);
  }
  return ties;
}

void SliceMerger::sort_by_id(std::span<const RowSpan> ties) {
  struct TiedRow {
    int64_t id;
    uint32_t position;
  };
  PodArray<uint32_t> positions(&join_.memory());
  for (const RowSpan tie : ties) positions.append({order_.data() + tie.begin, tie.size()});
  const PodArray<TiedRow> tied(&join_.memory(), positions.size());
  for (size_t done = 0; done < positions.size(); done += max_batch_rows) {
    join_.query.cancellation.check();
    const Rows batch(positions.data() + done,
                     std::min<size_t>(max_batch_rows, positions.size() - done));
    const Vector ids = pieces_.ids_at(batch);
    for (uint32_t i = 0; i < batch.size(); ++i) tied[done + i] = {ids.at<int64_t>(i), batch[i]};
  }
  TiedRow* next = tied.data();
  for (const RowSpan tie : ties) {
    std::ranges::sort(next, next + tie.size(), {}, &TiedRow::id);
    for (uint32_t row = tie.begin; row < tie.end; ++row) order_[row] = next++->position;
  }
}

}  // namespace asofdb
