#pragma once

#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "catalog/context/partitioned_rows.h"
#include "executor/write/leaf_writers.h"
#include "executor/write/row_router.h"

namespace asofdb {

// Writes a partitioned table: each row goes to its leaf, under that leaf's constraints. An update
// of the key moves the row. Addresses are those of the table's group.
class RoutingWriter final : public RowWriter {
 public:
  RoutingWriter(const Modify& node, QueryContext& query);

  Task<void> insert(Batch rows) override;
  Task<std::vector<RowAddress>> insert_unless_taken(Batch rows, std::span<const uint32_t> arbiters,
                                                    bool locks_holders) override;
  Task<void> update(std::span<const RowAddress> addresses, Batch old_rows, Batch rows) override;
  Task<void> remove(std::span<const RowAddress> addresses, Batch old_rows) override;

  bool has_touched(RowAddress row) override;
  Task<void> recognize_upserted(std::span<RowAddress> rows) override;
  Task<Batch> fetch(std::span<const RowAddress> rows) override;

  Task<void> finish() override { return insert_gathered(); }

 private:
  std::vector<uint32_t> route(const Batch& rows);
  MemberRow locate(RowAddress row);
  std::vector<RowsInLeaf> locate(std::span<const RowAddress> rows);
  // Null unless the statement has written the leaf.
  TableWriter* earlier_writer(uint32_t leaf) const;

  Task<void> insert_gathered();
  Task<void> insert_routed(Batch rows, std::vector<uint32_t> leaves);
  Task<void> insert_into(uint32_t leaf, Batch rows);
  Task<void> move_out(const RowsInLeaf& leaving, const Batch& rows);
  Task<void> update_in_place(const RowsInLeaf& staying, const Batch& rows);

  const Modify& node_;
  QueryContext& query_;
  std::shared_ptr<const PartitionTree> tree_;
  RowChecker checker_;
  RowRouter router_;
  LeafWriters leaves_;
  std::optional<LeafLocator> scanned_;
  // What the last `insert_unless_taken` found.
  std::unordered_map<RowAddress, MemberRow> holders_;

  // Rows that are scattered over leaves wait here, so that each leaf gets many at a time.
  std::vector<Batch> gathered_;
  std::vector<uint32_t> gathered_leaves_;
  MemoryCharge gathered_bytes_;
};

}  // namespace asofdb
