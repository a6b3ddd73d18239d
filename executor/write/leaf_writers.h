#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "catalog/schema/partition_tree.h"
#include "executor/write/checked_writer.h"
#include "planner/binder/binder.h"

namespace asofdb {

// One leaf, as a Modify node on a partitioned table writes it.
class LeafWriter {
 public:
  LeafWriter(const Modify& node, const PartitionTree::Leaf& leaf, const BindContext& context,
             QueryContext& query);

  CheckedWriter& writer() { return *writer_; }
  // Between the root's order of columns and the leaf's.
  Batch in_own_order(Batch rows) const;
  Batch in_root_order(Batch rows) const;
  // The node's arbiters, as positions among the leaf's indexes.
  const std::vector<uint32_t>& arbiters() const { return arbiters_; }
  // The rows as they are, if a foreign key needs to know.
  Task<Batch> old_rows(std::span<const RowAddress> addresses);

 private:
  void find_arbiters(const Modify& node);

  const PartitionTree::Leaf& leaf_;
  std::unique_ptr<Modify> constraints_;
  std::optional<CheckedWriter> writer_;
  std::vector<uint32_t> arbiters_;
};

// The leaves that such a node has reached. What it is given must outlive it.
class LeafWriters {
 public:
  LeafWriters(const Modify& node, const PartitionTree& tree, BindContext context,
              QueryContext& query)
      : node_(node), tree_(tree), context_(std::move(context)), query_(query) {}

  // The first call for a leaf locks it.
  Task<LeafWriter*> open(uint32_t leaf);
  // Each leaf gathers rows for a block. This bounds what all of them hold together.
  Task<void> note_written(uint32_t leaf, size_t bytes);

 private:
  const Modify& node_;
  const PartitionTree& tree_;
  BindContext context_;
  QueryContext& query_;
  std::map<uint32_t, LeafWriter> writers_;
  std::map<uint32_t, size_t> unflushed_;
  size_t unflushed_bytes_ = 0;
};

}  // namespace asofdb
