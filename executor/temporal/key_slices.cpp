#include "executor/temporal/key_slices.h"

#include <algorithm>
#include <array>

#include "executor/temporal/stored_key_runs.h"
#include "executor/temporal/table_reader.h"

namespace asofdb {
namespace {

// Those of these stored rows that have one of these times.
struct TimedSpan {
  const TimedSegment* timed;
  RowSpan rows;
  OrdinalRange times;
};

bool is_searchable(const TimedSegment& timed) {
  return timed.is_sorted() && timed.outliers().empty();
}

class KeySlicedSide final : public Side {
 public:
  KeySlicedSide(TableSide& table, MemoryPool& memory) : table_(table), spans_(&memory) {}

  void add(TimedSpan span) {
    TimedSpan* last = spans_.size() > slice_starts_.back() ? &spans_.back() : nullptr;
    if (last != nullptr && last->timed == span.timed && last->rows.end == span.rows.begin &&
        last->times.contains(all_ordinals) && span.times.contains(all_ordinals)) {
      last->rows.end = span.rows.end;
    } else {
      spans_.push_back(span);
    }
  }
  void end_slice() { slice_starts_.push_back(spans_.size()); }

  void add_samples(std::vector<TimeSample>&) const override {}
  OrdinalRange time_range() const override { return table_.time_range(); }
  bool needs_sort() const override { return false; }
  Task<void> divide(const TimeSlices&, SliceOrder) override { co_return; }
  std::unique_ptr<SideReader> open() override { return std::make_unique<Reader>(*this); }

 private:
  class Reader final : public SideReader {
   public:
    explicit Reader(KeySlicedSide& side) : side_(side), reader_(side.table_) {}

    Task<void> read(size_t slice, SliceRows& rows) override {
      reader_.clear(rows);
      for (size_t i = side_.slice_starts_[slice]; i < side_.slice_starts_[slice + 1]; ++i) {
        TimedSpan span = side_.spans_[i];
        if (is_searchable(*span.timed)) {
          const RowSpan found = co_await span.timed->find_core_rows(span.times);
          span.rows = {std::max(span.rows.begin, found.begin), std::min(span.rows.end, found.end)};
        }
        if (span.rows.begin >= span.rows.end) continue;
        co_await reader_.append_span(*span.timed, span.rows, span.times, rows);
      }
      co_await reader_.end_spans(rows);
    }

    Batch payload(size_t piece, Selection rows) override { return reader_.payload(piece, rows); }
    void copy_payload(size_t piece, Selection rows, std::span<VectorBuilder> out,
                      uint32_t begin) override {
      reader_.copy_payload(piece, rows, out, begin);
    }

   private:
    const KeySlicedSide& side_;
    TableReader reader_;
  };

  TableSide& table_;
  PodArray<TimedSpan> spans_;
  std::vector<size_t> slice_starts_{0};
};

// The left side's, and the right side's.
using RunsOfBoth = std::array<std::span<const StoredKeyRun>, 2>;

uint64_t rows_of(const RunsOfBoth& both) {
  uint64_t rows = 0;
  for (const auto runs : both) {
    for (const StoredKeyRun& run : runs) rows += run.rows.size();
  }
  return rows;
}

class KeySlicer {
 public:
  KeySlicer(TableSide& left, TableSide& right, uint64_t rows_per_slice, MemoryPool& memory)
      : rows_per_slice_(rows_per_slice),
        sides_{std::make_unique<KeySlicedSide>(left, memory),
               std::make_unique<KeySlicedSide>(right, memory)} {}

  // False if the key's rows are so far from time order that each of its slices would read most.
  bool add_key(const RunsOfBoth& runs) {
    const uint64_t rows = rows_of(runs);
    if (rows > rows_per_slice_) return add_long_key(runs, rows);
    for (size_t side = 0; side < sides_.size(); ++side) {
      for (const StoredKeyRun& run : runs[side])
        sides_[side]->add({run.timed, run.rows, all_ordinals});
    }
    open_rows_ += rows;
    if (open_rows_ >= rows_per_slice_ / 2) end_slice();
    return true;
  }

  KeySlices finish() {
    end_slice();
    return {count_, std::move(sides_[0]), std::move(sides_[1])};
  }

 private:
  void end_slice() {
    for (const auto& side : sides_) side->end_slice();
    open_rows_ = 0;
    ++count_;
  }

  TimeSlices slice_times(const RunsOfBoth& both) const {
    std::vector<TimeSample> samples;
    for (const auto runs : both) {
      for (const StoredKeyRun& run : runs) {
        add_even_samples(run.times, run.rows.size(), rows_per_slice_ / 8 + 1, samples);
      }
    }
    return {std::move(samples), rows_per_slice_};
  }

  bool add_long_key(const RunsOfBoth& both, uint64_t rows) {
    if (open_rows_ > 0) end_slice();
    const TimeSlices slices = slice_times(both);
    std::vector<std::array<std::vector<TimedSpan>, 2>> spans(slices.count());
    uint64_t rows_to_read = 0;
    for (size_t side = 0; side < sides_.size(); ++side) {
      for (const StoredKeyRun& run : both[side]) {
        uint32_t ends[2];
        slices.locate(std::array{run.times.first, run.times.last}, ends);
        const uint64_t readings = is_searchable(*run.timed) ? 1 : ends[1] - ends[0] + 1;
        rows_to_read += run.rows.size() * readings;
        if (rows_to_read > 3 * rows + 4 * uint64_t{max_block_rows}) return false;
        for (uint32_t slice = ends[0]; slice <= ends[1]; ++slice) {
          spans[slice][side].push_back(
              {run.timed, run.rows, ends[0] == ends[1] ? all_ordinals : slices.range(slice)});
        }
      }
    }
    for (const auto& slice : spans) {
      for (size_t side = 0; side < sides_.size(); ++side) {
        for (const TimedSpan& span : slice[side]) sides_[side]->add(span);
      }
      end_slice();
    }
    return true;
  }

  uint64_t rows_per_slice_;
  std::array<std::unique_ptr<KeySlicedSide>, 2> sides_;
  uint64_t open_rows_ = 0;
  size_t count_ = 0;
};

// Renumbers the keys in the order in which the left table has them, and sorts the runs by that, so
// that neighbours in a slice are mostly neighbours in storage. Those that it lacks come last.
void order_by_key(std::span<StoredKeyRun> left, std::span<StoredKeyRun> right,
                  const JoinContext& join) {
  PodArray<KeyId> ranks(&join.memory());
  ranks.resize(join.keys.size(), null_row);
  KeyId next_rank = 0;
  for (const StoredKeyRun& run : left) {
    if (ranks[run.key] == null_row) ranks[run.key] = next_rank++;
  }
  for (const auto runs : {left, right}) {
    for (StoredKeyRun& run : runs) run.key = ranks[run.key];
    if (!std::ranges::is_sorted(runs, {}, &StoredKeyRun::key)) {
      std::ranges::stable_sort(runs, {}, &StoredKeyRun::key);
    }
  }
}

std::span<const StoredKeyRun> take_runs_of(KeyId key, std::span<const StoredKeyRun>& runs) {
  size_t count = 0;
  while (count < runs.size() && runs[count].key == key) ++count;
  return std::exchange(runs, runs.subspan(count)).first(count);
}

}  // namespace

Task<std::optional<KeySlices>> slice_by_key(TableSide& left, TableSide& right,
                                            uint64_t rows_per_slice, const JoinContext& join) {
  auto left_runs = co_await find_key_runs(left, join);
  if (!left_runs) co_return std::nullopt;
  auto right_runs = co_await find_key_runs(right, join);
  if (!right_runs) co_return std::nullopt;
  order_by_key(*left_runs, *right_runs, join);
  KeySlicer slicer(left, right, rows_per_slice, join.memory());
  for (RunsOfBoth rest{*left_runs, *right_runs}; !rest[0].empty();) {
    join.query.cancellation.check();
    const KeyId key = rest[0].front().key;
    if (!slicer.add_key({take_runs_of(key, rest[0]), take_runs_of(key, rest[1])})) {
      co_return std::nullopt;
    }
  }
  co_return slicer.finish();
}

}  // namespace asofdb
