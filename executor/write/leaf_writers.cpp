#include "executor/write/leaf_writers.h"

#include <algorithm>

#include "executor/write/changed_columns.h"
#include "executor/write/statement_writers.h"
#include "planner/binder/partitions.h"
#include "transaction/write/partition_locks.h"

namespace asofdb {
namespace {

// An update may move a row, and so delete it from one leaf and insert it into another.
PossibleChanges changes_to_leaf(const Modify& node, const std::vector<uint32_t>& changed) {
  const bool updates = node.action == ModifyAction::Update || node.action == ModifyAction::Merge;
  PossibleChanges changes{.inserts = node.action != ModifyAction::Delete,
                          .deletes = node.action != ModifyAction::Insert};
  if (updates || (node.on_conflict && node.on_conflict->updates())) {
    changes.updated_columns.resize(node.table->columns.size());
    for (const uint32_t position : changed) changes.updated_columns[position] = true;
  }
  return changes;
}

}  // namespace

LeafWriter::LeafWriter(const Modify& node, const PartitionTree::Leaf& leaf,
                       const BindContext& context, QueryContext& query)
    : leaf_(leaf) {
  std::vector<uint32_t> changed = changed_columns(node);
  for (uint32_t& position : changed) position = leaf.positions[position];
  const TablePtr table = context.snapshot.catalog()->find<TableDefinition>(leaf.table->oid);
  constraints_ = bind_leaf_constraints(table, changes_to_leaf(node, changed), context);
  writer_.emplace(*constraints_, query.writers->writer_for(table), query);
  writer_->table().limit_updates_to(std::move(changed));
  if (node.on_conflict) find_arbiters(node);
}

void LeafWriter::find_arbiters(const Modify& node) {
  const std::vector<IndexDefinition>& indexes = constraints_->table->indexes;
  for (uint32_t position = 0; position < indexes.size(); ++position) {
    const auto is_this_one = [&](uint32_t arbiter) {
      return own_index_id(*leaf_.columns, node.table->indexes[arbiter].oid) ==
             indexes[position].oid;
    };
    if (node.on_conflict->has_target ? std::ranges::any_of(node.on_conflict->keys, is_this_one)
                                     : indexes[position].is_unique) {
      arbiters_.push_back(position);
    }
  }
}

Batch LeafWriter::in_own_order(Batch rows) const {
  Batch own{std::vector<Vector>(leaf_.positions.size()), rows.size};
  for (size_t i = 0; i < own.columns.size(); ++i) {
    own.columns[leaf_.positions[i]] = std::move(rows.columns[i]);
  }
  return own;
}

Batch LeafWriter::in_root_order(Batch rows) const {
  return pick(rows, leaf_.positions);
}

Task<Batch> LeafWriter::old_rows(std::span<const RowAddress> addresses) {
  if (constraints_->key_watches.empty()) co_return Batch();
  co_return co_await writer_->fetch(addresses);
}

Task<LeafWriter*> LeafWriters::open(uint32_t leaf) {
  if (const auto found = writers_.find(leaf); found != writers_.end()) co_return &found->second;
  Transaction& transaction = *query_.transaction.writer;
  const LockWait wait{&query_.cancellation, query_.settings().lock_timeout_ms};
  if (!co_await lock_leaf(transaction, tree_.leaves[leaf].table->oid, LockMode::Write, wait)) {
    // A statement that holds no addresses can go on under the new definition.
    if (query_.writers->uses_addresses()) {
      transaction.mark_stale();
      throw concurrent_update();
    }
    transaction.renew_snapshot();
  }
  co_return &writers_.try_emplace(leaf, node_, tree_.leaves[leaf], context_, query_).first->second;
}

// The leaf that is being filled is spared, so that rows which arrive in order make whole parts.
Task<void> LeafWriters::note_written(uint32_t leaf, size_t bytes) {
  constexpr size_t parts_of_share = 4;
  const size_t own_bytes = unflushed_[leaf] += bytes;
  unflushed_bytes_ += bytes;
  if (unflushed_bytes_ - own_bytes <= query_.memory_share() / parts_of_share) co_return;
  for (const auto& [other, its_bytes] : unflushed_) {
    query_.check_in();
    if (other != leaf) co_await writers_.at(other).writer().table().flush();
  }
  unflushed_ = {{leaf, own_bytes}};
  unflushed_bytes_ = own_bytes;
}

}  // namespace asofdb
