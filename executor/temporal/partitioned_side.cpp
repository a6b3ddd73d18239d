#include "executor/temporal/partitioned_side.h"

#include <algorithm>
#include <numeric>

#include "common/memory/memory_budget.h"
#include "common/vector/indexed_loop.h"
#include "common/vector/vector_builder.h"

namespace asofdb {

class PartitionedSide::Reader final : public SideReader {
 public:
  explicit Reader(PartitionedSide& side) : side_(side) {}

  Task<void> read(size_t slice, SliceRows& rows) override {
    rows.clear();
    rows.is_known_sorted = false;
    payload_ = {};
    std::vector<Batch> pieces;
    for (const Run& run : side_.runs_) {
      const size_t index = slice - run.first_slice;
      if (slice < run.first_slice || index + 1 >= run.offsets.size()) continue;
      const uint32_t count = run.offsets[index + 1] - run.offsets[index];
      if (count == 0) continue;
      if (run.spilled.empty()) {
        pieces.push_back(run.rows.slice(run.offsets[index], count));
      } else {
        pieces.push_back((co_await side_.spill_file_.get().read(run.spilled[index])).at(0));
      }
      rows.times.append(gathered_times(pieces.back()));
      if (side_.has_keys_) rows.keys.append(gathered_keys(pieces.back()));
    }
    if (!rows.end_piece()) co_return;
    join_payloads(pieces, rows.size());
    if (side_.has_ids_) restore_written_order(rows);
  }

  Batch payload(size_t, Selection rows) override {
    if (rows.rows == nullptr) return payload_.slice(rows.begin, rows.count);
    return payload_.take({rows.rows, rows.count});
  }

 private:
  // The pieces are too small to be batches of their own.
  void join_payloads(std::span<const Batch> pieces, uint32_t size) {
    payload_.size = size;
    for (size_t column = gathered_payload_column; column < side_.types_.size(); ++column) {
      VectorBuilder builder(side_.types_[column], size, &side_.join_.memory());
      uint32_t row = 0;
      for (const Batch& piece : pieces) {
        builder.copy(piece.columns[column], row);
        row += piece.size;
      }
      payload_.columns.push_back(builder.finish());
    }
  }

  void restore_written_order(SliceRows& rows) {
    MemoryPool& memory = side_.join_.memory();
    PodArray<Ordinal> spare(&memory);
    spare.append({payload_.columns.back().values<Ordinal>(), payload_.size});
    payload_.columns.pop_back();
    if (is_ascending(spare)) return;
    PodArray<uint32_t> order(&memory);
    TimeSorter(memory).sort(spare, order);
    for (uint32_t row = 0; row < payload_.size; ++row) spare[row] = rows.times[order[row]];
    std::swap(spare, rows.times);
    PodArray<KeyId> spare_keys(&memory);
    rows.reorder_keys(order, spare_keys);
    payload_ = payload_.take(order);
  }

  PartitionedSide& side_;
  Batch payload_;
};

PartitionedSide::PartitionedSide(const SideColumns& columns, const JoinContext& join, bool has_ids)
    : join_(join),
      types_(columns.payload_types()),
      has_ids_(has_ids),
      has_keys_(columns.is_left || !columns.keys.empty()),
      spill_file_(join) {
  types_.insert(types_.begin(), {TypeId::Int8, TypeId::Int4});
  if (has_ids) types_.emplace_back(TypeId::Int8);
}

Task<void> PartitionedSide::divide(const TimeSlices& slices, SliceOrder) {
  plan_runs(slices.count());
  co_await join_.run_workers(runs_.size(), [&] { return partition_runs(slices); });
}

// A run is long enough for its pieces to be worth fetching, which takes more from disk than from
// memory, and short enough for every worker to hold one.
void PartitionedSide::plan_runs(size_t slice_count) {
  const std::vector<ChunkSize> sizes = chunk_sizes();
  size_t all_bytes = 0;
  for (const ChunkSize& size : sizes) all_bytes += size.bytes;
  const size_t limit = join_.query.memory_share();
  const size_t batch_rows = join_.query.batch_rows();
  const size_t piece_rows =
      all_bytes > budget::query_is_short.of(limit) ? batch_rows * 2 : batch_rows / 2;
  const size_t max_rows = std::max(batch_rows * 32, slice_count * piece_rows);
  const size_t max_bytes = budget::asof_runs.of(limit) / join_.query.scheduler.worker_count();
  ChunkSize run_size{};
  for (size_t index = 0; index < sizes.size(); ++index) {
    if (index == 0 || run_size.rows >= max_rows || run_size.bytes >= max_bytes) {
      runs_.push_back({index});
      run_size = {};
    }
    run_size.rows += sizes[index].rows;
    run_size.bytes += sizes[index].bytes;
    runs_.back().end_chunk = index + 1;
  }
}

Task<void> PartitionedSide::partition_runs(const TimeSlices& slices) {
  for (size_t index = next_run_++; index < runs_.size(); index = next_run_++) {
    join_.query.check_in();
    Run& run = runs_[index];
    {
      const std::vector<Batch> chunks = co_await take_chunks(run.first_chunk, run.end_chunk);
      if (chunks.empty()) continue;
      const NodeTimer timer(join_.query, &join_.stats);
      partition(chunks, slices, run);
    }
    if (should_spill(join_.query)) co_await spill(run);
    co_await YieldPoint{join_.query.scheduler};
  }
}

// A counting sort by slice, which keeps the input's order within each.
void PartitionedSide::partition(std::span<const Batch> chunks, const TimeSlices& slices,
                                Run& run) const {
  PodArray<uint32_t> targets(&join_.memory());
  for (const Batch& chunk : chunks) run.rows.size += chunk.size;
  targets.reserve(run.rows.size);
  for (const Batch& chunk : chunks) {
    slices.locate(gathered_times(chunk), targets.extend(chunk.size));
  }
  uint32_t first = null_row;
  uint32_t last = 0;
  for (const uint32_t slice : targets) {
    first = std::min(first, slice);
    last = std::max(last, slice);
  }
  run.first_slice = first;
  run.offsets.assign(last - first + 2, 0);
  uint32_t* counts = run.offsets.data() + 1;
  for_each_index(targets, [=](size_t, uint32_t slice) { ++counts[slice - first]; });
  std::partial_sum(run.offsets.begin(), run.offsets.end(), run.offsets.begin());
  std::vector<uint32_t> next_rows = run.offsets;
  for_each_index(targets, [next = next_rows.data(), rows = targets.data(), first](
                              size_t i, uint32_t slice) { rows[i] = next[slice - first]++; });

  for (size_t column = 0; column < types_.size(); ++column) {
    VectorBuilder builder(types_[column], run.rows.size, &join_.memory());
    const uint32_t* chunk_targets = targets.data();
    for (const Batch& chunk : chunks) {
      builder.scatter(chunk.columns[column], {chunk_targets, chunk.size});
      chunk_targets += chunk.size;
    }
    builder.own_strings(0, run.rows.size);
    run.rows.columns.push_back(builder.finish());
  }
}

Task<void> PartitionedSide::spill(Run& run) {
  std::vector<std::vector<Batch>> pieces(run.offsets.size() - 1);
  for (size_t i = 0; i < pieces.size(); ++i) {
    const uint32_t count = run.offsets[i + 1] - run.offsets[i];
    if (count > 0) pieces[i].push_back(run.rows.slice(run.offsets[i], count));
  }
  run.spilled = co_await spill_file_.get().write_groups(pieces);
  run.rows = {};
}

std::unique_ptr<SideReader> PartitionedSide::open() {
  return std::make_unique<Reader>(*this);
}

}  // namespace asofdb
