#pragma once

#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "catalog/schema/partition_map.h"
#include "storage/table/table_version.h"

// A partitioned table has no rows of its own. Its *partitions* are tables, and may be partitioned
// in turn. Those that are not are its *leaves*. All have the same columns by name, in any order.
namespace asofdb {

constexpr size_t max_partition_depth = 32;

// These are in order of oid, and a table comes before its own partitions. They are empty for a
// table that is not partitioned.
std::vector<TablePtr> partitions_of(const Catalog& catalog, const TableDefinition& table);
std::vector<TablePtr> descendants_of(const Catalog& catalog, const TableDefinition& table);
// Null unless the table is a partition.
TablePtr partitioned_parent(const Catalog& catalog, const TableDefinition& table);
// The nearest first.
std::vector<TablePtr> ancestors_of(const Catalog& catalog, const TableDefinition& table);

// The number that a column of `from` has in another table of its tree. Zero stays zero.
AttributeNumber same_column_in(const TableDefinition& to, const TableDefinition& from,
                               AttributeNumber number);
// Null if the partition has none that is attached to that index.
const IndexDefinition* index_attached_to(const TableDefinition& partition, Oid parent_index);
// A partition has each check of its parent, under the same name.
bool is_inherited(const Catalog& catalog, const TableDefinition& table,
                  const CheckConstraint& check);

// A partitioned table and all below it, laid out for reading and writing. Immutable.
struct PartitionTree {
  struct Leaf {
    TablePtr table;
    // For each of the root's columns, its position in the leaf.
    std::vector<uint32_t> positions;
    // The leaf as a member of the group that the root is read as.
    StoredColumnsPtr columns;
  };
  // What a partition is: one of `leaves`, or else one of `levels`.
  struct Branch {
    bool is_leaf;
    uint32_t index;
  };
  struct Level {
    TablePtr table;
    std::shared_ptr<const PartitionMap> map;
    std::vector<Branch> branches;  // for each of the map's partitions
  };

  // Made once for each catalog.
  static std::shared_ptr<const PartitionTree> of(const Catalog& catalog, Oid root);

  const TableDefinition& root() const { return *levels[0].table; }
  bool has_same_leaves(const PartitionTree& other) const;

  std::vector<Level> levels;
  std::vector<Leaf> leaves;  // in the order of their bounds
  std::unordered_map<Oid, uint32_t> leaf_by_storage_id;
  TableVersion no_rows;
};

}  // namespace asofdb
