#include "executor/operators/seen_rows.h"

#include "executor/rows/extent_source.h"
#include "executor/rows/spill_budget.h"

namespace asofdb {
namespace {

// Rows with no columns are all equal, as are those of one constant column.
std::vector<Type> key_types_or_filler(const std::vector<Type>& types, const Positions& keys) {
  return keys.empty() ? std::vector<Type>{TypeId::Int4} : pick(types, keys);
}

}  // namespace

SeenRows::SeenRows(std::vector<Type> types, Positions keys, OperatorContext context)
    : types_(std::move(types)),
      keys_(std::move(keys)),
      context_(context),
      table_memory_(context.memory()),
      table_(std::in_place, key_types_or_filler(types_, keys_), table_memory_) {}

Task<KeptRows> SeenRows::keep_unseen(KeptRows rows) {
  if (table_) {
    if (rows.list && has_room_for(*rows.list)) {
      co_return co_await unseen_in_memory(std::move(rows.list));
    }
    co_await spill();
  }
  const auto divided = std::make_shared<PartitionedSpill>(types_, keys_, context_);
  co_await divided->write(
      Stream::from(std::exchange(rows, {}).open(first_positions(types_.size())), {}, nullptr));
  std::vector<uint32_t> partitions;
  for (uint32_t i = 0; i < PartitionedSpill::partition_count; ++i) {
    if (divided->rows_of(i) > 0) partitions.push_back(i);
  }
  const auto read = [this, divided, partitions](MorselIndex i) {
    return unseen_in_partition(*divided, partitions[i]);
  };
  co_return co_await keep_rows(
      Stream::from(make_morsel_source(partitions.size(), read), {}, nullptr), context_,
      context_.query.batch_rows());
}

// Every row may be new. A small round never starts the spilling, since a recursion of many such
// rounds would read a partition for each row.
bool SeenRows::has_room_for(const BatchList& rows) const {
  constexpr size_t table_bytes_per_row = 16;
  const size_t bytes = table_memory_.used() + rows.bytes() + rows.rows() * table_bytes_per_row;
  return rows.rows() <= context_.query.batch_rows() || bytes <= spill_budget(context_.query);
}

Batch SeenRows::unseen_in(const Batch& batch, KeyTable& table) const {
  const PodArray<uint32_t> ids(nullptr, batch.size);
  table.add(keys_.empty() ? std::vector{Vector::constant(Value::int4(0), batch.size)}
                          : pick(batch, keys_).columns,
            batch.size, ids.data());
  return table.new_rows().empty() ? Batch() : batch.take(table.new_rows());
}

Task<KeptRows> SeenRows::unseen_in_memory(std::shared_ptr<const BatchList> rows) {
  const auto unseen = std::make_shared<BatchList>(context_.memory());
  for (const BatchList::Entry& entry : rows->entries()) {
    while (table_->capacity() < table_->size() + entry.batch.size) co_await table_->grow(context_);
    co_await YieldPoint{context_.query.scheduler};
    context_.query.check_in();
    const NodeTimer timer(context_.query, &context_.stats);
    Batch batch = unseen_in(entry.batch, *table_);
    if (batch.size > 0) unseen->add(std::move(batch));
  }
  co_return KeptRows{.list = unseen, .rows = unseen->rows()};
}

Task<void> SeenRows::spill() {
  spilled_ = std::make_unique<PartitionedSpill>(key_types_or_filler(types_, keys_),
                                                first_positions(keys_.size()), context_);
  const uint32_t step = context_.query.batch_rows();
  const auto read = [&](MorselIndex i) -> Task<std::vector<Batch>> {
    const uint32_t count = std::min<uint32_t>(step, table_->size() - i * step);
    co_return std::vector{Batch{table_->read(i * step, count), count}};
  };
  co_await spilled_->write(
      Stream::from(make_morsel_source(divide_up(table_->size(), step), read), {}, nullptr));
  table_.reset();
}

// Workers take different partitions, and each adds keys only to its own.
Task<std::vector<Batch>> SeenRows::unseen_in_partition(const PartitionedSpill& rows,
                                                       uint32_t partition) {
  KeyTable table(key_types_or_filler(types_, keys_), context_.memory());
  PodArray<uint32_t> ids;
  for (const SpillExtent& extent : spilled_->extents_of(partition)) {
    for (const Batch& keys : co_await spilled_->read(extent)) {
      ids.resize(keys.size);
      table.add(keys.columns, keys.size, ids.data());
    }
  }
  const uint32_t seen_before = table.size();
  BatchList unseen(context_.memory());
  for (const SpillExtent& extent : rows.extents_of(partition)) {
    for (const Batch& batch : co_await rows.read(extent)) {
      Batch fresh = unseen_in(batch, table);
      if (fresh.size > 0) unseen.add(std::move(fresh));
    }
  }
  std::vector<Batch> batches;
  if (unseen.rows() == 0) co_return batches;
  const uint32_t count = table.size() - seen_before;
  BatchList new_keys(context_.memory());
  new_keys.add({table.read(seen_before, count), count});
  co_await spilled_->write(std::move(new_keys));
  for (const BatchList::Entry& entry : unseen.entries()) batches.push_back(entry.batch);
  co_return batches;
}

}  // namespace asofdb
