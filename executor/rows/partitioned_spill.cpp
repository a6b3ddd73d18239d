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
  std::vector<std::vector<Batch>> groups(partition_count);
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
  const uint32_t batch_rows = context_.query.batch_rows();
  std::vector<Batch> batches;
  for (const Batch& stored : co_await file_.read(extent)) {
    for (uint32_t begin = 0; begin < stored.size; begin += batch_rows) {
      batches.push_back(stored.slice(begin, std::min(batch_rows, stored.size - begin)));
    }
  }
  co_return batches;
}

std::vector<SpillExtent> PartitionedSpill::extents_of(uint32_t begin, uint32_t end) const {
  std::vector<SpillExtent> extents;
  for (uint32_t partition = begin; partition < end; ++partition) {
    std::ranges::copy(extents_of(partition), std::back_inserter(extents));
  }
  return extents;
}

std::shared_ptr<Source> make_spill_source(std::shared_ptr<const PartitionedSpill> spill,
                                          std::vector<SpillExtent> extents) {
  return make_extent_source(std::move(extents), [from = std::move(spill)](SpillExtent extent) {
    return from->read(extent);
  });
}

}  // namespace asofdb
