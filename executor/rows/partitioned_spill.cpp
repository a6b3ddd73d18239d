#include "executor/rows/partitioned_spill.h"

#include <algorithm>

#include "common/hash_table.h"
#include "common/memory/memory_budget.h"
#include "common/vector/vector_builder.h"
#include "executor/rows/extent_source.h"

namespace asofdb {
namespace {

class SpillSink final : public Sink {
 public:
  SpillSink(PartitionedSpill& spill, MemoryPool& pool) : spill_(spill), pool_(pool) {}

  std::unique_ptr<SinkState> open() override { return std::make_unique<State>(*this); }
  Task<void> finish(std::vector<std::unique_ptr<SinkState>> states) override {
    for (const auto& state : states) co_await state->pause();
  }

 private:
  struct State final : SinkState {
    explicit State(SpillSink& sink) : spill(sink.spill_), rows(sink.pool_) {}
    void consume(Batch batch, MorselIndex /*morsel*/) override { rows.add(std::move(batch)); }
    bool needs_pause() const override { return rows.bytes() >= spill.write_bytes(); }
    Task<void> pause() override { return spill.write(rows.take()); }

    PartitionedSpill& spill;
    BatchList rows;
  };

  PartitionedSpill& spill_;
  MemoryPool& pool_;
};

Batch concatenate_entries(std::span<const BatchList::Entry> entries,
                          const std::vector<Type>& types) {
  Batch joined;
  for (const auto& entry : entries) joined.size += entry.batch.size;
  for (size_t position = 0; position < types.size(); ++position) {
    std::vector<Vector> parts;
    for (const auto& entry : entries) parts.push_back(entry.batch.columns[position]);
    joined.columns.push_back(concatenate(types[position], parts));
  }
  return joined;
}

}  // namespace

PartitionedSpill::PartitionedSpill(std::vector<Type> types, Positions keys, OperatorContext context)
    : types_(std::move(types)),
      keys_(std::move(keys)),
      context_(context),
      key_format_(pick(types_, keys_)),
      file_(context.query, context.stats),
      partitions_(partition_count) {
  key_format_.allow_nulls();
}

size_t PartitionedSpill::write_bytes() const {
  const QueryContext& query = context_.query;
  return std::min(size_t{8} << 20,
                  budget::spill_buffers.of(query.memory_share()) / query.scheduler.worker_count());
}

std::vector<std::vector<Batch>> PartitionedSpill::split(const Batch& rows) const {
  std::vector<std::vector<Batch>> groups(partition_count);
  if (keys_.empty()) {
    groups[0].push_back(rows);
    return groups;
  }
  const Batch keys = pick(rows, keys_);
  std::vector<std::vector<uint32_t>> members(partition_count);
  std::vector<uint64_t> packed(size_t{max_batch_rows} * key_format_.words());
  std::vector<uint32_t> hashes(max_batch_rows);
  for (uint32_t begin = 0; begin < rows.size; begin += max_batch_rows) {
    const uint32_t count = std::min(max_batch_rows, rows.size - begin);
    key_format_.pack(keys.columns, begin, count, packed.data());
    key_format_.hash(packed.data(), count, hashes.data());
    for (uint32_t i = 0; i < count; ++i) {
      members[HashTable::partition_of(hashes[i], partition_bits)].push_back(begin + i);
    }
  }
  for (uint32_t partition = 0; partition < partition_count; ++partition) {
    if (!members[partition].empty()) groups[partition].push_back(rows.take(members[partition]));
  }
  return groups;
}

Task<void> PartitionedSpill::write_slice(Batch rows) {
  const std::vector<std::vector<Batch>> groups = split(std::exchange(rows, {}));
  const std::vector<SpillExtent> extents = co_await file_.write_groups(groups);
  const std::lock_guard lock(mutex_);
  for (uint32_t partition = 0; partition < partition_count; ++partition) {
    if (groups[partition].empty()) continue;
    partitions_[partition].extents.push_back(extents[partition]);
    partitions_[partition].rows += groups[partition][0].size;
    partitions_[partition].bytes += extents[partition].bytes;
  }
}

Task<void> PartitionedSpill::write(BatchList rows) {
  const std::span entries(rows.entries());
  const size_t step = divide_up(entries.size(), rows.bytes() / (2 * write_bytes()) + 1);
  for (size_t begin = 0; begin < entries.size(); begin += step) {
    context_.query.cancellation.check();
    const auto slice = entries.subspan(begin, std::min(step, entries.size() - begin));
    co_await write_slice(concatenate_entries(slice, types_));
  }
}

Task<void> PartitionedSpill::write(Stream stream) {
  SpillSink sink(*this, context_.memory());
  co_await drain(std::move(stream), sink, context_.query, &context_.stats);
}

Task<std::vector<Batch>> PartitionedSpill::read(SpillExtent extent) const {
  context_.query.cancellation.check();
  std::vector<Batch> batches;
  for (const Batch& stored : co_await file_.read(extent)) {
    append_slices(stored, context_.query.batch_rows(), batches);
  }
  co_return batches;
}

size_t PartitionRun::rows() const {
  size_t count = 0;
  for (uint32_t partition = begin; partition < end; ++partition) count += spill->rows_of(partition);
  return count;
}

std::vector<SpillExtent> PartitionRun::extents() const {
  std::vector<SpillExtent> all;
  for (uint32_t partition = begin; partition < end; ++partition) {
    std::ranges::copy(spill->extents_of(partition), std::back_inserter(all));
  }
  return all;
}

Stream PartitionRun::open() const {
  const auto read = [from = spill](SpillExtent extent) { return from->read(extent); };
  return Stream::from(make_extent_source(extents(), read), {}, nullptr);
}

}  // namespace asofdb
