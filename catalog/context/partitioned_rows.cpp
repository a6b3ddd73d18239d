#include "catalog/context/partitioned_rows.h"

#include "catalog/context/snapshot.h"
#include "storage/records/store_state.h"

namespace asofdb {

std::shared_ptr<const PartitionedRows> Snapshot::partitioned_rows(
    const TableDefinition& table) const {
  std::shared_ptr<const PartitionTree> tree = PartitionTree::of(*catalog(), table.oid);
  PartitionedRows::LeafRows all;
  for (const PartitionTree::Leaf& leaf : tree->leaves) all.emplace(all.size(), rows(*leaf.table));
  return std::make_shared<PartitionedRows>(std::move(tree), nullptr, std::move(all));
}

GroupMember PartitionedRows::member(uint32_t leaf) const {
  const auto& [table, positions, columns] = tree_->leaves[leaf];
  if (const auto found = changed_.find(leaf); found != changed_.end()) {
    return {columns, nullptr, found->second};
  }
  const TableVersion* version = committed_->find_table(table->storage_id);
  ASOFDB_CHECK(version != nullptr);
  return {columns, version};
}

uint64_t PartitionedRows::live_rows() const {
  uint64_t count = 0;
  for (uint32_t leaf = 0; leaf < tree_->leaves.size(); ++leaf) {
    const GroupMember one = member(leaf);
    count += one.rows ? one.rows->live_rows() : one.committed->live_rows();
  }
  return count;
}

const std::shared_ptr<const TableSnapshot>& PartitionedRows::of(
    std::vector<uint32_t> leaves) const {
  const std::lock_guard lock(mutex_);
  if (const auto found = groups_.find(leaves); found != groups_.end()) return found->second;
  std::shared_ptr<const TableSnapshot> group = group_of(leaves);
  return groups_.emplace(std::move(leaves), std::move(group)).first->second;
}

// Making a group takes a step for each leaf, so statements share one of many committed leaves.
std::shared_ptr<const TableSnapshot> PartitionedRows::group_of(
    const std::vector<uint32_t>& leaves) const {
  constexpr size_t least_shared_leaves = 16;
  const bool is_shared = changed_.empty() && leaves.size() >= least_shared_leaves;
  const Oid table = tree_->root().oid;
  if (is_shared) {
    if (auto known = committed_->groups.find(table, tree_.get(), leaves)) return known;
  }
  std::vector<GroupMember> members;
  members.reserve(leaves.size());
  for (const uint32_t leaf : leaves) members.push_back(member(leaf));
  auto group = group_snapshot(std::move(members), tree_->no_rows);
  if (is_shared) committed_->groups.keep(table, {tree_, leaves, group});
  return group;
}

std::vector<RowsInLeaf> by_leaf(std::span<const MemberRow> rows) {
  std::map<uint32_t, RowsInLeaf> found;
  for (uint32_t row = 0; row < rows.size(); ++row) {
    RowsInLeaf& some = found[rows[row].member];
    some.leaf = rows[row].member;
    some.rows.push_back(row);
    some.addresses.push_back(rows[row].address);
  }
  std::vector<RowsInLeaf> listed;
  listed.reserve(found.size());
  for (auto& [leaf, some] : found) listed.push_back(std::move(some));
  return listed;
}

MemberRow LeafLocator::find(RowAddress address) {
  const RowAddress first = address - row_at(address);
  auto block = blocks_.find(first);
  if (block == blocks_.end()) block = blocks_.emplace(first, search(first)).first;
  return {block->second.member, block->second.address + row_at(address)};
}

std::vector<RowsInLeaf> LeafLocator::find(std::span<const RowAddress> addresses) {
  std::vector<MemberRow> rows;
  rows.reserve(addresses.size());
  for (const RowAddress address : addresses) rows.push_back(find(address));
  return by_leaf(rows);
}

// A scan goes from one leaf to the next, so the search starts where the last one ended.
MemberRow LeafLocator::search(RowAddress address) {
  const std::lock_guard lock(rows_->mutex_);
  for (const auto& [leaves, group] : rows_->groups_) {
    const std::span<const TableVersion> versions = group->versions_with_moved();
    for (size_t step = 0; step < versions.size(); ++step) {
      const size_t index = (last_version_ + step) % versions.size();
      if (const std::optional<MemberRow> row = find_in_member(versions[index], address)) {
        last_version_ = index;
        return *row;
      }
    }
  }
  throw SqlError(SqlState::InternalError, "a row lies in no partition that was read");
}

}  // namespace asofdb
