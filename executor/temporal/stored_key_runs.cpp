#include "executor/temporal/stored_key_runs.h"

#include <algorithm>
#include <atomic>

#include "common/vector/integer_runs.h"
#include "executor/scan/row_selector.h"
#include "functions/expr/evaluator.h"
#include "functions/expr/expr_analysis.h"

namespace asofdb {
namespace {

class KeyRunFinder {
 public:
  KeyRunFinder(const TableSide& table, const JoinContext& join)
      : table_(table), join_(join), key_columns_(table.key_columns()) {
    // Reading a run costs as much as partitioning this many rows by time.
    const uint64_t least_mean_rows = join.query.batch_rows() / 16 + 1;
    uint64_t rows = 0;
    for (const TimedSegment& timed : table.segments()) {
      rows += timed.segment.row_count();
      found_.emplace_back(&join.memory());
    }
    spare_runs_ = static_cast<int64_t>(rows / least_mean_rows + found_.size());
  }

  Task<std::optional<PodArray<StoredKeyRun>>> find() {
    co_await join_.run_workers(found_.size(), [this] { return work(); });
    if (spare_runs_ < 0) co_return std::nullopt;
    PodArray<StoredKeyRun> all(&join_.memory());
    for (const PodArray<StoredKeyRun>& runs : found_) all.append(runs);
    co_return all;
  }

 private:
  struct Worker {
    Evaluator keys;
    KeyEncoder encoder;
    std::vector<KeyId> ids;
    std::vector<Ordinal> times;
  };

  Task<void> work() {
    const SideColumns& columns = table_.columns();
    Worker worker{{columns.keys, ids_of(key_columns_), join_.query.functions},
                  {join_.keys, columns.is_left ? unmatched_left_key : unwanted_right_key}};
    for (size_t i = next_segment_++; i < found_.size() && spare_runs_ >= 0; i = next_segment_++) {
      join_.query.check_in();
      co_await read_segment(table_.segments()[i], worker, found_[i]);
      spare_runs_ -= std::ssize(found_[i]);
      co_await YieldPoint{join_.query.scheduler};
    }
  }

  Task<void> read_segment(const TimedSegment& timed, Worker& worker,
                          PodArray<StoredKeyRun>& runs) const {
    const auto keys = co_await load_columns(timed.segment, key_columns_);
    const uint32_t size = timed.segment.row_count();
    if (std::ranges::all_of(read_selection(keys, {0, 1}).columns, &Vector::is_constant)) {
      encode_keys(keys, {0, 1}, worker);
      runs.push_back({&timed, {0, size}, timed.bounds(), worker.ids[0]});
      co_return;
    }
    const ColumnDataPtr times = co_await timed.segment.load(table_.time().index());
    const NodeTimer timer(join_.query, &join_.stats);
    for (uint32_t begin = 0; begin < size && std::ssize(runs) <= spare_runs_;) {
      const Selection batch{begin, std::min(join_.query.batch_rows(), size - begin)};
      encode_keys(keys, batch, worker);
      worker.times.resize(batch.count);
      table_.time().to_ordinals(read_selection(*times, batch), worker.times.data());
      add_runs(timed, begin, worker, runs);
      begin += batch.count;
    }
  }

  static void encode_keys(std::span<const ColumnDataPtr> keys, Selection rows, Worker& worker) {
    worker.ids.resize(rows.count);
    worker.encoder.encode(worker.keys.evaluate(read_selection(keys, rows)), rows.count,
                          worker.ids.data());
  }

  static void add_runs(const TimedSegment& timed, uint32_t first_row, const Worker& worker,
                       PodArray<StoredKeyRun>& runs) {
    for (uint32_t begin = 0, count = 0; begin < worker.ids.size(); begin += count) {
      count = equal_prefix(std::span(worker.ids).subspan(begin));
      if (runs.empty() || runs.back().key != worker.ids[begin]) {
        runs.push_back({&timed, {first_row + begin, first_row + begin}, {}, worker.ids[begin]});
      }
      runs.back().rows.end += count;
      runs.back().times.include(range_of(std::span(worker.times).subspan(begin, count)));
    }
  }

  const TableSide& table_;
  const JoinContext& join_;
  const std::vector<ScanColumn> key_columns_;
  std::vector<PodArray<StoredKeyRun>> found_;  // for each segment
  std::atomic<size_t> next_segment_ = 0;
  std::atomic<int64_t> spare_runs_;
};

}  // namespace

Task<std::optional<PodArray<StoredKeyRun>>> find_key_runs(const TableSide& table,
                                                          const JoinContext& join) {
  // The keys are computed for rows that the filters reject too.
  const ExprList& keys = table.columns().keys;
  if (keys.empty() || table.null_time_count() > 0 ||
      std::ranges::any_of(keys, [](const ExprPtr& key) { return can_fail(*key); })) {
    co_return std::nullopt;
  }
  KeyRunFinder finder(table, join);
  co_return co_await finder.find();
}

}  // namespace asofdb
