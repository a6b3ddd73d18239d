#include "executor/operators/aggregate/hash_grouping.h"

#include <algorithm>
#include <atomic>
#include <bit>

#include "common/memory/memory_budget.h"
#include "executor/operators/aggregate/range_merge.h"
#include "executor/operators/aggregate/sorted_ordered_set.h"
#include "executor/pipeline/range_source.h"
#include "executor/rows/spill_budget.h"
#include "functions/aggregates/ordered_set_aggregate.h"

namespace asofdb {
namespace {

class TableSource final : public RangeSource {
 public:
  TableSource(std::shared_ptr<const GroupTable> table, const QueryContext& query)
      : RangeSource(query), table_(std::move(table)) {}

 private:
  size_t size() const override { return table_->size(); }
  Batch read(size_t begin, uint32_t count) const override { return table_->read(begin, count); }

  std::shared_ptr<const GroupTable> table_;
};

// Roughly what a grouping, and each of its tables, takes apart from its groups: the object, and its
// lists of types, positions and offsets. A CUBE has thousands of both.
size_t overhead_bytes(const GroupShape& shape) {
  return 1536 + 128 * (shape.keys.size() + shape.carried.size() + shape.functions.size());
}

bool is_ordered_set(const GroupShape& shape, const GroupFeed::Call& call) {
  return OrderedSetAggregate::of(*shape.functions[call.function]) != nullptr;
}

bool collects_input(const GroupShape& shape, const GroupFeed::Call& call) {
  return is_ordered_set(shape, call) || shape.functions[call.function]->is_order_sensitive();
}

}  // namespace

HashGrouping::HashGrouping(GroupShape shape, OperatorContext context)
    : shape_(std::move(shape)), context_(context), overhead_(context.memory()) {
  overhead_.add(overhead_bytes(shape_));
}

HashGrouping::Inlet& HashGrouping::add_inlet(GroupFeed feed) {
  const bool collects = std::ranges::any_of(
      feed.calls, [&](const GroupFeed::Call& call) { return collects_input(shape_, call); });
  return inlets_.emplace_back(std::move(feed), collects, nullptr);
}

HashGrouping::Writer::Writer(HashGrouping& grouping, Inlet& inlet)
    : grouping_(grouping),
      inlet_(inlet),
      table_(grouping.add_table()),
      waiting_(grouping.context_.memory()) {
  table_.expect_ascending_keys();
}

void HashGrouping::Writer::set_writer_count(size_t count) {
  // Packed keys, hashes and numbers, and room in the table in case every key is new.
  const size_t bytes_per_row = 64 + 16 * inlet_.feed.keys.size();
  constexpr size_t least_rows = 64;
  const QueryContext& query = grouping_.context_.query;
  const size_t bytes =
      budget::grouping_scratch.of(query.memory_share()) / query.scheduler.worker_count() / count;
  table_.set_step_rows(std::clamp<size_t>(bytes / bytes_per_row, least_rows, max_batch_rows));
}

void HashGrouping::Writer::add(const Batch& batch) {
  if (spill_ != nullptr) return waiting_.add(batch);
  if (inlet_.feed.keys.empty() && !inlet_.collects) return table_.add(batch, inlet_.feed);
  const OperatorContext& context = grouping_.context_;
  // Half, because the next batch could make a table double. A small table is never the cause.
  const size_t budget = spill_budget(context.query) / 2;
  if (const auto& ascending = table_.ascending_keys()) {
    // Spilling needs the keys hashed, so that is done while there is room for it.
    if (context.bytes_held() > budget / 2 ||
        !ascending->can_add(batch.columns[inlet_.feed.keys[0]])) {
      awaiting_hashing_ = batch;
      return;
    }
  }
  table_.add(batch, inlet_.feed);
  if (context.bytes_held() > budget &&
      table_.bytes() * context.query.scheduler.worker_count() * 8 >= budget) {
    spill_ = &grouping_.spill_of(inlet_);
    write_bytes_ = spill_->write_bytes();
  }
}

Task<void> HashGrouping::Writer::pause() {
  if (spill_ != nullptr) co_return co_await flush();
  if (const std::optional<Batch> batch = std::exchange(awaiting_hashing_, std::nullopt)) {
    co_await table_.hash_keys();
    add(*batch);
  }
  if (spill_ == nullptr && table_.needs_growth()) co_await table_.grow();
}

Task<void> HashGrouping::Writer::flush() {
  if (waiting_.rows() > 0) co_await spill_->write(waiting_.take());
}

GroupTable& HashGrouping::add_table() {
  const std::lock_guard lock(mutex_);
  overhead_.add(overhead_bytes(shape_));
  return *tables_.emplace_back(std::make_unique<GroupTable>(shape_, context_));
}

PartitionedSpill& HashGrouping::spill_of(Inlet& inlet) {
  const std::lock_guard lock(mutex_);
  if (!inlet.spill) {
    inlet.spill = std::make_shared<PartitionedSpill>(inlet.feed.types, inlet.feed.keys, context_);
  }
  return *inlet.spill;
}

// At most, for the partition's spilled rows. A state doubles as it grows and frees nothing, and its
// values are then listed to be sorted.
size_t HashGrouping::bytes_to_collect(uint32_t partition) const {
  size_t bytes = 0;
  for (const Inlet& inlet : inlets_) {
    if (!inlet.spill || !inlet.collects) continue;
    bytes += (4 * inlet.spill->bytes_of(partition) + 32 * inlet.spill->rows_of(partition)) *
             std::ranges::count_if(inlet.feed.calls, [&](const GroupFeed::Call& call) {
               return collects_input(shape_, call);
             });
  }
  return bytes;
}

size_t HashGrouping::merge_workers(uint32_t partition_bits) const {
  const size_t partitions = size_t{1} << partition_bits;
  size_t largest = 0;
  for (uint32_t i = 0; i < std::min<size_t>(partitions, PartitionedSpill::partition_count); ++i) {
    largest = std::max(largest, bytes_to_collect(i));
  }
  return largest == 0 ? partitions : std::clamp<size_t>(merge_budget_ / largest, 1, partitions);
}

Task<void> HashGrouping::add_spilled(const PartitionedSpill& spill, uint32_t partition,
                                     const GroupFeed& feed, GroupTable& table) const {
  for (const SpillExtent& extent : spill.extents_of(partition)) {
    const std::vector<Batch> batches = co_await spill.read(extent);
    const NodeTimer timer(context_.query, &context_.stats);
    for (const Batch& batch : batches) table.add(batch, feed);
  }
}

Task<std::unique_ptr<GroupTable>> HashGrouping::merge(uint32_t partition) const {
  auto merged = std::make_unique<GroupTable>(shape_, context_);
  // Forced spilling sorts for some of the keys.
  const bool sorts = merge_budget_ == 0 ? partition < PartitionedSpill::partition_count / 8
                                        : bytes_to_collect(partition) > merge_budget_;
  const auto is_sorted = [&](const GroupFeed::Call& call) {
    return sorts && is_ordered_set(shape_, call);
  };
  std::vector<std::pair<const Inlet*, GroupFeed::Call>> sorted_calls;
  for (const Inlet& inlet : inlets_) {
    for (const GroupFeed::Call& call : inlet.feed.calls) {
      if (!inlet.spill || !is_sorted(call)) continue;
      merged->leave_to_caller(call.function);
      sorted_calls.emplace_back(&inlet, call);
    }
  }
  co_await context_.for_each(1, [&](size_t) { merged->merge(tables_, partition); });
  for (const Inlet& inlet : inlets_) {
    if (!inlet.spill) continue;
    GroupFeed feed = inlet.feed;
    std::erase_if(feed.calls, is_sorted);
    co_await add_spilled(*inlet.spill, partition, feed, *merged);
  }
  if (merged->size() == 0) co_return merged;
  for (const auto& [inlet, call] : sorted_calls) {
    const PartitionRun rows{inlet->spill, partition, partition + 1};
    co_await sort_ordered_set(*merged, inlet->feed, call, rows.open(), context_);
  }
  co_return merged;
}

// A morsel is a partition, which is merged when it is claimed.
class HashGrouping::MergeSource final : public Source {
 public:
  MergeSource(std::shared_ptr<const HashGrouping> grouping, uint32_t partition_bits)
      : grouping_(std::move(grouping)), partition_bits_(partition_bits) {}

  size_t max_workers() const override { return grouping_->merge_workers(partition_bits_); }
  std::unique_ptr<SourceReader> open() override { return std::make_unique<Reader>(*this); }

 private:
  class Reader final : public SourceReader {
   public:
    explicit Reader(MergeSource& source) : source_(source) {}

    Task<std::optional<MorselIndex>> next_morsel() override {
      table_.reset();
      const uint32_t index = source_.next_partition_++;
      if (index >> source_.partition_bits_ != 0) co_return std::nullopt;
      table_ = co_await source_.grouping_->merge(index);
      position_ = 0;
      co_return index;
    }

    std::optional<Batch> next_batch() override {
      const uint32_t count =
          std::min(source_.grouping_->context_.query.batch_rows(), table_->size() - position_);
      if (count == 0) return std::nullopt;
      return table_->read(std::exchange(position_, position_ + count), count);
    }

   private:
    MergeSource& source_;
    std::unique_ptr<GroupTable> table_;
    uint32_t position_ = 0;
  };

  std::shared_ptr<const HashGrouping> grouping_;
  const uint32_t partition_bits_;
  std::atomic<uint32_t> next_partition_ = 0;
};

Task<std::shared_ptr<Source>> HashGrouping::open_groups() {
  std::erase_if(tables_, [](const auto& table) { return table->size() == 0; });
  const bool has_spilled =
      std::ranges::any_of(inlets_, [](const Inlet& inlet) { return inlet.spill != nullptr; });
  if (!has_spilled && tables_.size() == 1) {
    co_return std::make_shared<TableSource>(
        std::shared_ptr<const GroupTable>(shared_from_this(), tables_[0].get()), context_.query);
  }
  const auto is_ascending = [](const auto& table) { return table->ascending_keys().has_value(); };
  if (!has_spilled && !tables_.empty() && std::ranges::all_of(tables_, is_ascending)) {
    co_return merge_by_range(shape_, tables_, shared_from_this(), context_);
  }
  const uint32_t bits = has_spilled && !shape_.keys.empty() ? PartitionedSpill::partition_bits
                                                            : cached_partition_bits();
  merge_budget_ = spill_budget(context_.query);
  for (const auto& table : tables_) co_await table->partition(bits);
  co_return std::make_shared<MergeSource>(shared_from_this(), bits);
}

// Enough that a partition fits in a core's own cache.
uint32_t HashGrouping::cached_partition_bits() const {
  if (shape_.keys.empty()) return 0;
  constexpr size_t cached_bytes = size_t{1} << 20;
  size_t groups = 0;
  size_t bytes = 0;
  for (const auto& table : tables_) {
    groups += table->size();
    bytes += table->bytes();
  }
  size_t partitions = groups / (size_t{4} * context_.query.batch_rows());
  // A few groups that have collected many values are still worth sharing among the workers.
  if (std::ranges::any_of(inlets_, &Inlet::collects)) {
    partitions = std::max(partitions, std::min(groups, bytes / cached_bytes));
  }
  constexpr uint32_t max_partition_bits = 12;
  return std::min<uint32_t>(std::bit_width(partitions), max_partition_bits);
}

}  // namespace asofdb
