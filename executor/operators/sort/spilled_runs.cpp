#include "executor/operators/sort/spilled_runs.h"

#include <algorithm>
#include <cmath>

#include "common/memory/memory_budget.h"
#include "common/vector/vector_builder.h"
#include "executor/rows/extent_source.h"
#include "executor/rows/spill_budget.h"

namespace asofdb {
namespace {

// A word for each row, a second while the words are distributed, and the order.
constexpr size_t sort_bytes_per_row = 24;
constexpr size_t pieces_per_write = 16;

// Adds the two columns that make the order total to rows that were stored in the order of arrival.
class ArrivalColumns {
 public:
  ArrivalColumns(const BatchList& rows, uint64_t first_number) : first_number_(first_number) {
    uint32_t end = 0;
    for (const auto& [batch, morsel] : rows.entries()) {
      end += batch.size;
      if (!morsels_.empty() && morsels_.back() == morsel) {
        ends_.back() = end;
      } else {
        morsels_.push_back(morsel);
        ends_.push_back(end);
      }
    }
  }

  void add_to(Batch& batch, Rows rows) const {
    VectorBuilder morsels(TypeId::Int8, batch.size);
    VectorBuilder numbers(TypeId::Int8, batch.size);
    for (uint32_t i = 0; i < batch.size; ++i) {
      morsels.set(i, morsels_[std::ranges::upper_bound(ends_, rows[i]) - ends_.begin()]);
      numbers.set(i, first_number_ + rows[i]);
    }
    batch.columns.push_back(morsels.finish());
    batch.columns.push_back(numbers.finish());
  }

 private:
  uint64_t first_number_;
  std::vector<MorselIndex> morsels_;
  std::vector<uint32_t> ends_;
};

// A merge holds a piece of each run and the first row of every piece, which together are fewest at
// the square root. But a piece should also be worth a read.
size_t least_piece_rows(size_t run_rows, const SortedBatch& sample, const QueryContext& query) {
  constexpr size_t least_read_bytes = size_t{16} << 10;
  const Batch& stored = sample.stored.batch;
  size_t bytes = 0;
  for (const MemoryCharge& charge : sample.stored.charges) bytes += charge.bytes();
  const size_t worth_a_read = std::min(divide_up(query.batch_rows(), 8),
                                       divide_up(least_read_bytes, bytes / stored.size + 1));
  return std::max(worth_a_read, static_cast<size_t>(std::sqrt(run_rows)));
}

}  // namespace

size_t bytes_to_sort(const BatchList& rows) {
  return rows.bytes() + rows.rows() * sort_bytes_per_row;
}

SpilledRuns::SpilledRuns(SortSpec spec, OperatorContext context)
    : spec_(std::move(spec)),
      context_(context),
      file_(std::make_shared<SpillFile>(context.query, context.stats)) {}

Task<void> SpilledRuns::write_run(BatchList rows, uint64_t& rows_so_far) {
  const ArrivalColumns arrival(rows, std::exchange(rows_so_far, rows_so_far + rows.rows()));
  const SortedBatch sorted = co_await sort_rows(std::move(rows), spec_.types, spec_.keys, context_);
  const auto take = [&](Rows taken) {
    Batch batch = sorted.stored.batch.take(taken);
    arrival.add_to(batch, taken);
    return batch;
  };
  const size_t piece_rows = std::min(
      std::max<size_t>(sorted.size() / 64, least_piece_rows(sorted.size(), sorted, context_.query)),
      size_t{2} * context_.query.batch_rows());
  Run run;
  co_await write_pieces(sorted, piece_rows, take, run);
  const std::lock_guard lock(mutex_);
  runs_.push_back(std::move(run));
}

Task<void> SpilledRuns::write_pieces(const SortedBatch& sorted, size_t piece_rows,
                                     std::function<Batch(Rows)> take, Run& run) {
  std::vector<uint32_t> firsts;
  for (size_t begin = 0; begin < sorted.size();) {
    context_.query.cancellation.check();
    std::vector<std::vector<Batch>> pieces;
    for (; begin < sorted.size() && pieces.size() < pieces_per_write; begin += piece_rows) {
      firsts.push_back(sorted.order[begin]);
      pieces.push_back({take(sorted.rows(begin, std::min(piece_rows, sorted.size() - begin)))});
    }
    std::ranges::copy(co_await file_->write_groups(pieces), std::back_inserter(run.pieces));
  }
  const Batch first_rows = take(firsts);
  run.first_rows.push_back(co_await file_->write({&first_rows, 1}));
  run.rows += sorted.size();
}

size_t SpilledRuns::Run::bytes_to_merge() const {
  size_t bytes = std::ranges::max(pieces, {}, &SpillExtent::bytes).bytes;
  for (const SpillExtent& extent : first_rows) bytes += extent.bytes;
  return bytes + (pieces.size() + rows / pieces.size()) * sort_bytes_per_row;
}

// Loads pieces in the order of their first rows, and sorts them with what the last slab left over.
// The rows before the first row of the next piece are then all in hand, and make the slab. No more
// than a piece of each run is left over. Sorting again is faster than merging a row at a time.
class MergedRuns final : public SortedSlabs {
 public:
  explicit MergedRuns(const SpilledRuns& source)
      : file_(source.file_),
        context_(source.context_),
        spec_(source.spec_),
        left_over_(context_.memory()) {
    for (int i = 0; i < 2; ++i) {
      spec_.keys.push_back({static_cast<uint32_t>(spec_.types.size())});
      spec_.types.emplace_back(TypeId::Int8);
    }
  }

  Task<void> plan_slabs(std::vector<SpilledRuns::Run> runs) {
    BatchList first_rows(context_.memory());
    for (const SpilledRuns::Run& run : runs) {
      for (const SpillExtent& extent : run.first_rows) co_await read_into(first_rows, extent);
      std::ranges::copy(run.pieces, std::back_inserter(pieces_));
      row_count_ += run.rows;
    }
    first_rows_ = co_await sort_rows(std::move(first_rows), spec_.types, spec_.keys, context_);
    const size_t piece_overhead = sort_bytes_per_row * row_count_ / pieces_.size();
    const size_t budget = spill_budget(context_.query) / 2;
    size_t bytes = 0;
    slab_ends_.push_back(0);
    for (uint32_t i = 0; i < first_rows_.size(); ++i) {
      // Loading fewer pieces than are left over would mostly sort the same rows again.
      const size_t least = budget == 0 ? runs.size() : runs.size() / 8 + 1;
      if (bytes > budget && i - slab_ends_.back() >= least) {
        slab_ends_.push_back(i);
        bytes = 0;
      }
      bytes += pieces_[first_rows_.order[i]].bytes + piece_overhead;
    }
    slab_ends_.push_back(first_rows_.size());
  }

  size_t row_count() const { return row_count_; }
  size_t count() const override { return slab_ends_.size() - 1; }

  Task<SortedBatch> next() override {
    const uint32_t begin = slab_ends_[next_slab_];
    const uint32_t end = slab_ends_[++next_slab_];
    BatchList rows = left_over_.take();
    rows.merge(co_await load(begin, end));
    const bool is_last = end == first_rows_.size();
    const uint32_t fence_row = rows.rows();
    if (!is_last) rows.add(first_rows_.stored.batch.take(first_rows_.rows(end, 1)));
    SortedBatch sorted = co_await sort_rows(std::move(rows), spec_.types, spec_.keys, context_);
    if (is_last) co_return sorted;
    const size_t fence = std::ranges::find(sorted.order, fence_row) - sorted.order.begin();
    if (fence + 1 < sorted.size()) {
      left_over_.add(sorted.stored.batch.take(sorted.rows(fence + 1, sorted.size() - fence - 1)));
    }
    sorted.order.resize(fence);
    co_return sorted;
  }

 private:
  Task<BatchList> load(uint32_t begin, uint32_t end) const {
    constexpr uint32_t readers = 4;
    std::vector<BatchList> lists;
    std::vector<Task<void>> reads;
    lists.reserve(readers);
    for (uint32_t i = 0; i < readers; ++i) {
      reads.push_back(load_every(readers, begin + i, end, lists.emplace_back(context_.memory())));
    }
    co_await when_all(context_.query.scheduler, std::move(reads));
    for (uint32_t i = 1; i < readers; ++i) lists[0].merge(lists[i].take());
    co_return lists[0].take();
  }

  Task<void> load_every(uint32_t step, uint32_t begin, uint32_t end, BatchList& rows) const {
    for (uint32_t i = begin; i < end; i += step) {
      co_await read_into(rows, pieces_[first_rows_.order[i]]);
    }
  }

  Task<void> read_into(BatchList& rows, SpillExtent extent) const {
    for (Batch& batch : co_await file_->read(extent)) {
      rows.add(detached_from_extent(std::move(batch)));
    }
  }

  const std::shared_ptr<const SpillFile> file_;
  const OperatorContext context_;
  SortSpec spec_;
  std::vector<SpillExtent> pieces_;
  size_t row_count_ = 0;
  SortedBatch first_rows_;
  std::vector<uint32_t> slab_ends_;  // places in the order of the pieces, after a first 0
  size_t next_slab_ = 0;
  BatchList left_over_;
};

// How many runs, from the first, memory allows one merge to take.
size_t SpilledRuns::mergeable_runs() const {
  constexpr size_t most_if_forced = 6;
  if (spill_budget(context_.query) == 0) return std::min(runs_.size(), most_if_forced);
  const size_t budget = budget::one_operator.of(context_.query.memory_share()) / 2;
  size_t count = 0;
  for (size_t bytes = 0; count < runs_.size(); ++count) {
    bytes += runs_[count].bytes_to_merge();
    if (bytes > budget && count >= 2) break;
  }
  return count;
}

std::vector<SpilledRuns::Run> SpilledRuns::take_runs(size_t count) {
  std::vector<Run> taken(std::move_iterator(runs_.begin()),
                         std::move_iterator(runs_.begin() + count));
  runs_.erase(runs_.begin(), runs_.begin() + count);
  return taken;
}

// The result goes last, so that every run is merged once before any is merged again.
Task<void> SpilledRuns::merge_first_runs(size_t count) {
  MergedRuns merged(*this);
  co_await merged.plan_slabs(take_runs(count));
  Run run;
  for (size_t i = 0; i < merged.count(); ++i) {
    const SortedBatch slab = co_await merged.next();
    if (slab.size() == 0) continue;
    const auto take = [&](Rows rows) { return slab.stored.batch.take(rows); };
    co_await write_pieces(slab, least_piece_rows(merged.row_count(), slab, context_.query), take,
                          run);
  }
  runs_.push_back(std::move(run));
}

Task<std::shared_ptr<SortedSlabs>> merge_runs(std::unique_ptr<SpilledRuns> runs) {
  for (size_t count = runs->mergeable_runs(); count < runs->runs_.size();
       count = runs->mergeable_runs()) {
    co_await runs->merge_first_runs(count);
  }
  auto merged = std::make_shared<MergedRuns>(*runs);
  co_await merged->plan_slabs(runs->take_runs(runs->runs_.size()));
  co_return merged;
}

}  // namespace asofdb
