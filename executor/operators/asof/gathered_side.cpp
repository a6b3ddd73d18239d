#include "executor/operators/asof/gathered_side.h"

#include <algorithm>
#include <numeric>

#include "common/vector/vector_builder.h"

namespace asofdb {

class GatheredSide::Reader final : public SideReader {
 public:
  explicit Reader(GatheredSide& side) : side_(side) {}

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
        pieces.push_back((co_await side_.rows_.spill_file().read(run.spilled[index])).at(0));
      }
      rows.times.append(gathered_times(pieces.back()));
      if (side_.has_keys_) rows.keys.append(gathered_keys(pieces.back()));
    }
    if (rows.end_piece()) join_payloads(pieces, rows.size());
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

  GatheredSide& side_;
  Batch payload_;
};

GatheredSide::GatheredSide(const SideColumns& columns, const JoinContext& join)
    : join_(join),
      types_(columns.payload_types()),
      has_keys_(columns.is_left || !columns.keys.empty()),
      rows_(join) {
  types_.insert(types_.begin(), {TypeId::Int8, TypeId::Int4});
}

void GatheredSide::add_samples(std::vector<TimeSample>& samples) const {
  // Wide rows count as several, so that a slice's bytes are bounded too.
  constexpr size_t ordinary_row_bytes = 48;
  for (const GatheredRows::Chunk& chunk : rows_.chunks()) {
    const uint64_t weight = std::max<uint64_t>(chunk.rows.size, chunk.bytes / ordinary_row_bytes);
    for (const Ordinal time : chunk.samples)
      samples.push_back({time, weight / chunk.samples.size()});
  }
}

OrdinalRange GatheredSide::time_range() const {
  OrdinalRange range;
  for (const GatheredRows::Chunk& chunk : rows_.chunks()) range.include(chunk.times);
  return range;
}

bool GatheredSide::needs_sort() const {
  Ordinal previous = earliest_ordinal;
  return !std::ranges::all_of(rows_.chunks(), [&](const GatheredRows::Chunk& chunk) {
    return chunk.is_sorted && std::exchange(previous, chunk.times.last) <= chunk.times.first;
  });
}

Task<void> GatheredSide::divide(const TimeSlices& slices, Travel) {
  plan_runs(slices.count());
  std::vector<Task<void>> workers;
  for (size_t i = 0; i < std::min(runs_.size(), join_.query.scheduler.worker_count()); ++i) {
    workers.push_back(partition_runs(slices));
  }
  co_await when_all(join_.query.scheduler, std::move(workers));
}

// A run is long enough for its pieces to be worth fetching, which takes more from disk than from
// memory, and short enough for every worker to hold one.
void GatheredSide::plan_runs(size_t slice_count) {
  const size_t batch_rows = join_.query.batch_rows();
  const size_t piece_rows = rows_.has_spilled() ? batch_rows : batch_rows / 8;
  const size_t max_rows = std::max(batch_rows * 32, slice_count * piece_rows);
  const size_t max_bytes = join_.memory().limit() / 16 / join_.query.scheduler.worker_count();
  size_t rows = 0;
  size_t bytes = 0;
  for (size_t index = 0; index < rows_.chunks().size(); ++index) {
    if (index == 0 || rows >= max_rows || bytes >= max_bytes) {
      runs_.push_back({index});
      rows = bytes = 0;
    }
    rows += rows_.chunks()[index].rows.size;
    bytes += rows_.chunks()[index].bytes;
    runs_.back().end_chunk = index + 1;
  }
}

Task<void> GatheredSide::partition_runs(const TimeSlices& slices) {
  for (size_t index = next_run_++; index < runs_.size(); index = next_run_++) {
    join_.query.cancellation.check();
    Run& run = runs_[index];
    const std::span chunks =
        std::span(rows_.chunks()).subspan(run.first_chunk, run.end_chunk - run.first_chunk);
    std::vector<Batch> batches;
    for (const GatheredRows::Chunk& chunk : chunks) batches.push_back(co_await rows_.load(chunk));
    partition(batches, slices, run);
    batches.clear();
    for (GatheredRows::Chunk& chunk : chunks) {
      chunk.rows.columns.clear();
      chunk.wide_times = {};
      chunk.charge.resize(0);
    }
    if (should_spill(join_.query)) co_await spill(run);
    if (join_.query.scheduler.has_waiting_work()) co_await Reschedule{join_.query.scheduler};
  }
}

// A counting sort by slice, which keeps the input's order within each.
void GatheredSide::partition(std::span<const Batch> chunks, const TimeSlices& slices,
                             Run& run) const {
  PodArray<uint32_t> targets(&join_.memory());
  for (const Batch& chunk : chunks)
    slices.locate(gathered_times(chunk), targets.extend(chunk.size));
  uint32_t first = null_row;
  uint32_t last = 0;
  for (const uint32_t slice : targets) {
    first = std::min(first, slice);
    last = std::max(last, slice);
  }
  run.first_slice = first;
  run.offsets.assign(last - first + 2, 0);
  uint32_t* counts = run.offsets.data() + 1;
  for (const uint32_t slice : targets) ++counts[slice - first];
  std::partial_sum(run.offsets.begin(), run.offsets.end(), run.offsets.begin());
  std::vector<uint32_t> next_rows = run.offsets;
  uint32_t* __restrict next = next_rows.data();
  for (uint32_t& target : targets) target = next[target - first]++;

  run.rows.size = static_cast<uint32_t>(targets.size());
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

Task<void> GatheredSide::spill(Run& run) {
  std::vector<std::vector<Batch>> pieces(run.offsets.size() - 1);
  for (size_t i = 0; i < pieces.size(); ++i) {
    const uint32_t count = run.offsets[i + 1] - run.offsets[i];
    if (count > 0) pieces[i].push_back(run.rows.slice(run.offsets[i], count));
  }
  run.spilled = co_await rows_.spill_file().write_groups(pieces);
  run.rows = {};
}

std::unique_ptr<SideReader> GatheredSide::open() {
  return std::make_unique<Reader>(*this);
}

}  // namespace asofdb
