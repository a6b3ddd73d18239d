#include "executor/temporal/gathered_side.h"

#include <algorithm>

namespace asofdb {

void GatheredSide::add_samples(std::vector<TimeSample>& samples) const {
  for (const GatheredRows::Chunk& chunk : rows_.chunks()) {
    const uint64_t weight = sample_weight({chunk.rows.size, chunk.bytes});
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

std::vector<PartitionedSide::ChunkSize> GatheredSide::chunk_sizes() const {
  std::vector<ChunkSize> sizes;
  for (const GatheredRows::Chunk& chunk : rows_.chunks())
    sizes.push_back({chunk.rows.size, chunk.bytes});
  return sizes;
}

Task<std::vector<Batch>> GatheredSide::take_chunks(size_t first, size_t end) {
  std::vector<Batch> batches;
  for (GatheredRows::Chunk& chunk : std::span(rows_.chunks()).subspan(first, end - first)) {
    batches.push_back(co_await rows_.load(chunk));
    chunk.rows.columns.clear();
    chunk.wide_times = {};
    chunk.charge.resize(0);
  }
  co_return batches;
}

}  // namespace asofdb
