#include "executor/operators/sort/spilled_runs.h"

#include <algorithm>
#include <numeric>

#include "common/vector/vector_builder.h"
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

}  // namespace

size_t bytes_to_sort(const BatchList& rows) {
  return rows.bytes() + rows.rows() * sort_bytes_per_row;
}

SpilledRuns::SpilledRuns(SortSpec spec, OperatorContext context)
    : spec_(std::move(spec)),
      context_(context),
      file_(context.query, context.stats),
      first_rows_(context.memory()) {}

Task<void> SpilledRuns::write_run(BatchList rows, uint64_t& rows_so_far) {
  const ArrivalColumns arrival(rows, std::exchange(rows_so_far, rows_so_far + rows.rows()));
  const SortedBatch sorted = co_await sort_rows(std::move(rows), spec_.types, spec_.keys, context_);
  const auto take = [&](Rows taken) {
    Batch batch = sorted.stored.batch.take(taken);
    arrival.add_to(batch, taken);
    return batch;
  };
  // The merge holds a piece of every run, so short runs, which will be many, have short pieces.
  const size_t batch_rows = context_.query.batch_rows();
  const size_t piece_rows =
      std::clamp<size_t>(sorted.size() / 64, divide_up(batch_rows, 8), 2 * batch_rows);
  std::vector<SpillExtent> written;
  std::vector<uint32_t> firsts;
  for (size_t begin = 0; begin < sorted.size();) {
    context_.query.cancellation.check();
    std::vector<std::vector<Batch>> pieces;
    for (; begin < sorted.size() && pieces.size() < pieces_per_write; begin += piece_rows) {
      firsts.push_back(sorted.order[begin]);
      pieces.push_back({take(sorted.rows(begin, std::min(piece_rows, sorted.size() - begin)))});
    }
    std::ranges::copy(co_await file_.write_groups(pieces), std::back_inserter(written));
  }
  Batch first_rows = take(firsts);
  const std::lock_guard lock(mutex_);
  first_rows_.add(std::move(first_rows));
  std::ranges::copy(written, std::back_inserter(pieces_));
  ++run_count_;
  row_count_ += sorted.size();
}

// Loads pieces in the order of their first rows, and sorts them with what the last slab left over.
// The rows before the first row of the next piece are then all in hand, and make the slab. No more
// than a piece of each run is left over. Sorting again is faster than merging a row at a time.
class MergedRuns final : public SortedSlabs {
 public:
  explicit MergedRuns(std::unique_ptr<SpilledRuns> runs)
      : runs_(std::move(runs)),
        context_(runs_->context_),
        spec_(runs_->spec_),
        left_over_(context_.memory()) {
    for (int i = 0; i < 2; ++i) {
      spec_.keys.push_back({static_cast<uint32_t>(spec_.types.size())});
      spec_.types.emplace_back(TypeId::Int8);
    }
  }

  Task<void> plan_slabs() {
    first_rows_ = co_await sort_rows(runs_->first_rows_.take(), spec_.types, spec_.keys, context_);
    const size_t piece_overhead = sort_bytes_per_row * runs_->row_count_ / runs_->pieces_.size();
    const size_t budget = spill_budget(context_.query) / 2;
    size_t bytes = 0;
    slab_ends_.push_back(0);
    for (uint32_t i = 0; i < first_rows_.size(); ++i) {
      // Loading fewer pieces than are left over would mostly sort the same rows again.
      const size_t least = budget == 0 ? runs_->run_count_ : runs_->run_count_ / 8 + 1;
      if (bytes > budget && i - slab_ends_.back() >= least) {
        slab_ends_.push_back(i);
        bytes = 0;
      }
      bytes += runs_->pieces_[first_rows_.order[i]].bytes + piece_overhead;
    }
    slab_ends_.push_back(first_rows_.size());
  }

  size_t count() const override { return slab_ends_.size() - 1; }

  void rewind() override { next_slab_ = 0; }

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
      context_.query.cancellation.check();
      for (Batch& batch : co_await runs_->file_.read(runs_->pieces_[first_rows_.order[i]])) {
        // Copied, since what was read is charged already and would count twice.
        for (Vector& column : batch.columns) {
          if (column.layout() != Layout::String) column = column.compacted();
        }
        rows.add(std::move(batch));
      }
    }
  }

  std::unique_ptr<SpilledRuns> runs_;
  const OperatorContext context_;
  SortSpec spec_;
  SortedBatch first_rows_;
  std::vector<uint32_t> slab_ends_;  // places in the order of the pieces, after a first 0
  size_t next_slab_ = 0;
  BatchList left_over_;
};

Task<std::shared_ptr<SortedSlabs>> merge_runs(std::unique_ptr<SpilledRuns> runs) {
  auto merged = std::make_shared<MergedRuns>(std::move(runs));
  co_await merged->plan_slabs();
  co_return merged;
}

}  // namespace asofdb
