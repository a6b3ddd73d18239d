#include "executor/operators/range/stored_history.h"

#include <algorithm>

#include "executor/operators/sort/sorter.h"
#include "executor/rows/spill_budget.h"

namespace asofdb {
namespace {

SortSpec by_key_and_time(const SideColumns& columns) {
  SortSpec spec{columns.payload_types(), {{gathered_key_column}, {gathered_time_column}}};
  spec.types.insert(spec.types.begin(), {TypeId::Int8, TypeId::Int4});
  return spec;
}

// Splits a slab so that the parts that all workers hold at once take about half its memory.
uint32_t rows_per_part(const SortedBatch& slab, const OperatorContext& join) {
  const size_t share = slab.size() / (2 * join.query.scheduler.worker_count());
  return static_cast<uint32_t>(
      std::clamp<size_t>(share, join.query.batch_rows(), join.task_rows()));
}

}  // namespace

// One slab of the sorted left rows.
class StoredHistory::SortedRuns final : public RunSupply {
 public:
  SortedRuns(std::shared_ptr<const StoredHistory> history, std::shared_ptr<SortedSlabs> slabs)
      : history_(std::move(history)), slabs_(std::move(slabs)) {}

  Task<void> prepare() override {
    slab_ = co_await slabs_->next();
    run_rows_ = rows_per_part(slab_, history_->setup_->context);
  }
  size_t run_count() const override { return divide_up(slab_.size(), run_rows_); }
  std::unique_ptr<RunReader> open() override { return std::make_unique<Reader>(*this); }

 private:
  class Reader final : public RunReader {
   public:
    explicit Reader(const SortedRuns& runs) : runs_(runs) {}

    Task<void> read_run(size_t index, LeftRun& run) override {
      const RangeShape& shape = runs_.history_->setup_->shape;
      const size_t begin = index * runs_.run_rows_;
      const auto count =
          static_cast<uint32_t>(std::min<size_t>(runs_.run_rows_, runs_.slab_.size() - begin));
      const Positions all = first_positions(gathered_payload_column + shape.left.payload.size());
      fill_run_from(runs_.slab_.read(all, begin, count), shape, run);
      pages_ = runs_.history_->pages_for(run);
      if (pages_.empty()) pages_.push_back(0);
      next_page_ = 0;
      co_return;
    }
    Task<std::shared_ptr<const KeyHistory>> next_history() override {
      return runs_.history_->read_page(pages_[next_page_++]);
    }
    bool has_more_histories() const override { return next_page_ < pages_.size(); }

   private:
    const SortedRuns& runs_;
    std::vector<uint32_t> pages_;
    size_t next_page_ = 0;
  };

  std::shared_ptr<const StoredHistory> history_;
  std::shared_ptr<SortedSlabs> slabs_;
  SortedBatch slab_;
  uint32_t run_rows_ = 1;
};

Task<void> StoredHistory::read(Stream rows) {
  const OperatorContext& join = setup_->context;
  SortSpec spec = by_key_and_time(setup_->shape.right);
  if (setup_->shape.has_ends()) spec.types.back() = TypeId::Int8;
  const Positions all = first_positions(spec.types.size());
  std::shared_ptr<SortedSlabs> slabs = co_await sort_stream(std::move(rows), spec, join);
  BatchList sorted(join.memory());
  if (slabs->count() == 1 && spill_budget(join.query) > 0) {
    sorted = co_await collect(read_slabs(slabs, all, join.query, nullptr), join);
  } else {
    file_.emplace(join.query, join.stats);
    for (size_t i = 0; i < slabs->count(); ++i) {
      const SortedBatch slab = co_await slabs->next();
      const uint32_t page_rows = rows_per_part(slab, join);
      for (uint32_t begin = 0; begin < slab.size(); begin += page_rows) {
        const Batch page = slab.read(all, begin, std::min(page_rows, slab.size() - begin));
        const SpillExtent extent = co_await file_->write({&page, 1});
        add_page(page).extent = extent;
      }
    }
    if (!pages_.empty()) co_return;
  }
  slabs.reset();
  StoredRows stored = co_await store_rows(std::move(sorted), spec.types, join);
  if (stored.batch.size > 0) add_page(stored.batch);
  whole_ = std::make_shared<const KeyHistory>(std::move(stored), setup_->shape.has_ends(), 0,
                                              join.memory());
}

StoredHistory::Page& StoredHistory::add_page(const Batch& rows) {
  const std::span<const KeyId> keys = gathered_keys(rows);
  const std::span<const Ordinal> times = gathered_times(rows);
  Page page{{keys.front(), times.front()}, {keys.back(), times.back()}};
  if (setup_->shape.has_ends()) {
    page.least_end = range_of({rows.columns.back().values<Ordinal>(), rows.size}).first;
  }
  page.first_row = std::exchange(row_count_, row_count_ + rows.size);
  times_.include(range_of(times));
  least_end_ = std::min(least_end_, page.least_end);
  return pages_.emplace_back(page);
}

Task<std::shared_ptr<const KeyHistory>> StoredHistory::read_page(size_t index) const {
  if (whole_) co_return whole_;
  StoredRows rows{(co_await file_->read(pages_[index].extent)).at(0), {}};
  co_return std::make_shared<const KeyHistory>(std::move(rows), setup_->shape.has_ends(),
                                               pages_[index].first_row, setup_->context.memory());
}

std::vector<uint32_t> StoredHistory::pages_for(const LeftRun& run) const {
  std::vector<uint32_t> firsts(run.size());
  std::vector<uint32_t> lasts(run.size());
  Ordinal end_limit = run.end_limits.empty() ? latest_ordinal : earliest_ordinal;
  for (uint32_t row = 0; row < run.size(); ++row) {
    const KeyId key = run.keys[row];
    if (key == unmatched_left_key) continue;
    const OrdinalRange times = run.times_of(row);
    const auto first = std::ranges::lower_bound(pages_, Place(key, times.first), {}, &Page::last);
    const auto end = std::ranges::upper_bound(pages_, Place(key, times.last), {}, &Page::first);
    firsts[row] = first < end ? first - pages_.begin() : 1;
    lasts[row] = first < end ? end - pages_.begin() - 1 : 0;
    if (!run.end_limits.empty()) end_limit = std::max(end_limit, run.end_limits[row]);
  }
  std::vector<uint32_t> pages = numbers_covered(run, firsts, lasts);
  std::erase_if(pages, [&](uint32_t page) { return pages_[page].least_end > end_limit; });
  return pages;
}

Task<std::vector<std::shared_ptr<RunSupply>>> StoredHistory::sort_into_runs(Stream left) const {
  const OperatorContext& join = setup_->context;
  const std::shared_ptr<SortedSlabs> slabs =
      co_await sort_stream(std::move(left), by_key_and_time(setup_->shape.left), join);
  std::vector<std::shared_ptr<RunSupply>> supplies(slabs->count());
  for (auto& supply : supplies) supply = std::make_shared<SortedRuns>(shared_from_this(), slabs);
  co_return supplies;
}

}  // namespace asofdb
