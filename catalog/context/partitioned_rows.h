#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "catalog/schema/partition_tree.h"
#include "storage/table/table_group.h"

namespace asofdb {

struct StoreState;

// The rows of a partitioned table's leaves at one moment. A statement pays only for the leaves that
// it asks for. Thread-safe.
class PartitionedRows {
 public:
  using LeafRows = std::map<uint32_t, std::shared_ptr<const TableSnapshot>>;

  // A leaf has the rows in `changed`, or else those in `committed`, which may be null if none has.
  PartitionedRows(std::shared_ptr<const PartitionTree> tree,
                  std::shared_ptr<const StoreState> committed, LeafRows changed)
      : tree_(std::move(tree)), committed_(std::move(committed)), changed_(std::move(changed)) {}

  const PartitionTree& tree() const { return *tree_; }
  uint64_t live_rows() const;

  // The leaves, which ascend, as one table. A row has the same id and address in each such table.
  const std::shared_ptr<const TableSnapshot>& of(std::vector<uint32_t> leaves) const;

 private:
  friend class LeafLocator;

  GroupMember member(uint32_t leaf) const;
  std::shared_ptr<const TableSnapshot> group_of(const std::vector<uint32_t>& leaves) const;

  std::shared_ptr<const PartitionTree> tree_;
  std::shared_ptr<const StoreState> committed_;
  LeafRows changed_;
  mutable std::mutex mutex_;
  mutable std::map<std::vector<uint32_t>, std::shared_ptr<const TableSnapshot>> groups_;
};

// Some of the rows that were asked about, which all lie in one leaf.
struct RowsInLeaf {
  uint32_t leaf = 0;
  std::vector<uint32_t> rows;  // ascending
  std::vector<RowAddress> addresses;
};

// In the order of the leaves.
std::vector<RowsInLeaf> by_leaf(std::span<const MemberRow> rows);

// Finds the leaf of a row that was read through a partitioned table. Not thread-safe.
class LeafLocator {
 public:
  explicit LeafLocator(std::shared_ptr<const PartitionedRows> rows) : rows_(std::move(rows)) {}

  MemberRow find(RowAddress address);
  std::vector<RowsInLeaf> find(std::span<const RowAddress> addresses);

 private:
  MemberRow search(RowAddress address);

  std::shared_ptr<const PartitionedRows> rows_;
  // For the first row of each block.
  std::unordered_map<RowAddress, MemberRow> blocks_;
  size_t last_version_ = 0;
};

}  // namespace asofdb
