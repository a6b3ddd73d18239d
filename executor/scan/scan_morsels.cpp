#include "executor/scan/scan_morsels.h"

#include <algorithm>

#include "storage/table/sorted_rows.h"

namespace asofdb {
namespace {

// Enough for the workers to share evenly.
constexpr size_t morsels_per_worker = 8;
constexpr uint64_t max_worker_rows_in_morsel = 16;

// In rows of a plain scan.
uint64_t work_of_main_rows(const IdSpan& span) {
  constexpr uint64_t rows_per_visit = 256;
  if (!span.main || !span.main->candidates()) return span.end - span.begin;
  return rows_per_visit + span.main->candidates()->size();
}

void narrow_main_rows(IdSpan& span, const ColumnTests& tests) {
  if (!span.main || span.main->candidates()) return;
  const RowRange rows = rows_that_may_pass(*span.main, tests);
  span.begin = std::max(span.begin, rows.begin);
  span.end = std::min(span.end, rows.end);
  if (span.begin >= span.end) span = {.side = std::move(span.side)};
}

}  // namespace

ScanMorsels::ScanMorsels(std::span<const TableVersion> versions, const ColumnTests& tests,
                         IndexLookup* lookup, uint32_t worker_rows, Scheduler& scheduler,
                         OperatorStats& stats)
    : cursor_(versions, tests, nullptr, lookup),
      tests_(tests),
      worker_rows_(worker_rows),
      worker_count_(scheduler.worker_count()),
      stats_(stats),
      looked_ahead_(scheduler) {
  for (const TableVersion& version : versions)
    stats_.blocks_skipped += version.total(&RunTotals::blocks);
}

// A morsel is a span, or part of one where there are too few for the workers to share evenly.
Task<void> ScanMorsels::start() {
  const uint64_t rows = co_await look_ahead();
  max_workers_ = std::max<size_t>(has_ended_ ? 1 : worker_count_, rows / worker_rows_);
  const uint64_t even_share = rows / (worker_count_ * morsels_per_worker);
  morsel_rows_ =
      worker_rows_ * std::clamp<uint64_t>(even_share / worker_rows_, 1, max_worker_rows_in_morsel);
}

Task<uint64_t> ScanMorsels::look_ahead() {
  const uint64_t wanted = worker_count_ * morsels_per_worker * max_block_rows;
  uint64_t rows = 0;
  for (bool has_more = true; has_more && rows < wanted;) {
    std::optional<IdSpan> span = co_await cursor_.next();
    has_more = span.has_value();
    const bool starts_block = has_more && span->main && span->begin == 0;
    if (has_more) narrow_main_rows(*span, tests_);
    const std::lock_guard lock(mutex_);
    has_ended_ = !has_more;
    if (!has_more) continue;
    rows += work_of_main_rows(*span);
    for (const SideRows& side : span->side) rows += side.rows.size();
    if (starts_block) {
      ++stats_.blocks_read;
      --stats_.blocks_skipped;
    }
    if (span->main || !span->side.empty()) spans_.push_back(*std::move(span));
  }
  co_return rows;
}

ScanMorsel ScanMorsels::take_first() {
  IdSpan& first = spans_.front();
  if (first.side.empty() && first.end - first.begin > morsel_rows_ && !first.main->candidates()) {
    first.begin += morsel_rows_;
    return {next_index_++, {first.main, first.begin - morsel_rows_, first.begin}};
  }
  ScanMorsel morsel{next_index_++, std::move(first)};
  spans_.pop_front();
  return morsel;
}

Task<std::optional<ScanMorsel>> ScanMorsels::claim() {
  std::optional<ScanMorsel> morsel;
  bool is_turn = false;
  const auto try_claim = [&] {
    const std::lock_guard lock(mutex_);
    if (!spans_.empty()) morsel = take_first();
    if (morsel || has_ended_) return true;
    return is_turn = !std::exchange(is_looking_ahead_, true);
  };
  while (true) {
    if (!try_claim()) co_await looked_ahead_.wait_until(try_claim);
    if (!std::exchange(is_turn, false)) co_return morsel;
    std::exception_ptr failure;
    try {
      co_await look_ahead();
    } catch (...) {
      failure = std::current_exception();
    }
    {
      const std::lock_guard lock(mutex_);
      is_looking_ahead_ = false;
      has_ended_ = has_ended_ || failure;
    }
    looked_ahead_.notify_all();
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace asofdb
