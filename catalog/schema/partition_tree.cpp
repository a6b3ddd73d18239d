#include "catalog/schema/partition_tree.h"

#include <algorithm>
#include <mutex>

#include "storage/table/table_group.h"

namespace asofdb {
namespace {

void add_descendants(const Catalog& catalog, const TableDefinition& table,
                     std::vector<TablePtr>& found) {
  for (const TablePtr& partition : partitions_of(catalog, table)) {
    found.push_back(partition);
    add_descendants(catalog, *partition, found);
  }
}

StoredColumn stored_form_of(const ColumnDefinition& column) {
  return {static_cast<uint32_t>(column.number), column.type, column.missing_value};
}

// Those of the root's indexes that have one in the partition, given the same for its parent.
IndexAliases aliases_in(const TableDefinition& partition, const IndexAliases& in_parent) {
  IndexAliases aliases;
  for (const auto& [of_root, of_parent] : in_parent) {
    if (const IndexDefinition* own = index_attached_to(partition, of_parent)) {
      aliases.emplace_back(of_root, own->oid);
    }
  }
  return aliases;
}

// Most leaves have the root's order.
uint32_t position_in_leaf(const TableDefinition& leaf, const TableDefinition& root, size_t index) {
  const ColumnDefinition& column = root.columns[index];
  const bool is_in_place = index < leaf.columns.size() && leaf.columns[index].name == column.name;
  const std::optional<size_t> position = is_in_place ? index : leaf.find_column(column.name);
  ASOFDB_CHECK(position && leaf.columns[*position].type == column.type);
  return *position;
}

uint32_t add_leaf(PartitionTree& tree, const TablePtr& table, IndexAliases indexes) {
  const TableDefinition& root = tree.root();
  if (tree.leaves.size() == max_group_members) {
    throw SqlError(SqlState::ProgramLimitExceeded, "table \"{}\" has more than {} partitions",
                   root.name, max_group_members);
  }
  const auto number = static_cast<uint32_t>(tree.leaves.size());
  PartitionTree::Leaf leaf{table};
  StoredColumns columns;
  for (size_t i = 0; i < root.columns.size(); ++i) {
    leaf.positions.push_back(position_in_leaf(*table, root, i));
    columns.push_back(stored_form_of(table->columns[leaf.positions.back()]));
  }
  leaf.columns = member_columns(number, std::move(columns), std::move(indexes));
  tree.leaves.push_back(std::move(leaf));
  tree.leaf_by_storage_id.emplace(table->storage_id, number);
  return number;
}

uint32_t add_level(PartitionTree& tree, const Catalog& catalog, const TablePtr& table,
                   const IndexAliases& indexes) {
  const auto number = static_cast<uint32_t>(tree.levels.size());
  const std::shared_ptr<const PartitionMap> map = PartitionMap::of(catalog, table->oid);
  tree.levels.push_back({table, map});
  for (const TablePtr& partition : map->partitions()) {
    const bool is_leaf = !partition->is_partitioned();
    IndexAliases own = aliases_in(*partition, indexes);
    const uint32_t index = is_leaf ? add_leaf(tree, partition, std::move(own))
                                   : add_level(tree, catalog, partition, own);
    tree.levels[number].branches.push_back({is_leaf, index});
  }
  return number;
}

std::shared_ptr<const PartitionTree> lay_out_tree(const Catalog& catalog, const TablePtr& root) {
  StoredColumns columns;
  for (const ColumnDefinition& column : root->columns) columns.push_back(stored_form_of(column));
  PartitionTree tree{.no_rows = {with_hidden_columns(std::move(columns)), 0, root->is_temporary}};
  IndexAliases indexes;
  for (const IndexDefinition& index : root->indexes) indexes.emplace_back(index.oid, index.oid);
  add_level(tree, catalog, root, indexes);
  return std::make_shared<const PartitionTree>(std::move(tree));
}

}  // namespace

std::vector<TablePtr> partitions_of(const Catalog& catalog, const TableDefinition& table) {
  std::vector<TablePtr> found;
  if (!table.is_partitioned()) return found;
  for (const ObjectPtr& dependent : catalog.dependents(table.oid)) {
    TablePtr other = object_cast<TableDefinition>(dependent);
    if (other && other->partition_of && other->partition_of->table == table.oid) {
      found.push_back(std::move(other));
    }
  }
  return found;
}

std::vector<TablePtr> descendants_of(const Catalog& catalog, const TableDefinition& table) {
  std::vector<TablePtr> found;
  add_descendants(catalog, table, found);
  return found;
}

TablePtr partitioned_parent(const Catalog& catalog, const TableDefinition& table) {
  return table.partition_of ? catalog.find<TableDefinition>(table.partition_of->table) : nullptr;
}

std::vector<TablePtr> ancestors_of(const Catalog& catalog, const TableDefinition& table) {
  std::vector<TablePtr> found;
  for (TablePtr parent = partitioned_parent(catalog, table); parent;
       parent = partitioned_parent(catalog, *parent)) {
    found.push_back(parent);
  }
  return found;
}

AttributeNumber same_column_in(const TableDefinition& to, const TableDefinition& from,
                               AttributeNumber number) {
  if (number == 0) return 0;
  return to.columns[to.find_column(from.columns[from.position_of(number)].name).value()].number;
}

const IndexDefinition* index_attached_to(const TableDefinition& partition, Oid parent_index) {
  const auto found =
      std::ranges::find(partition.indexes, parent_index, &IndexDefinition::parent_index);
  return found == partition.indexes.end() ? nullptr : &*found;
}

bool is_inherited(const Catalog& catalog, const TableDefinition& table,
                  const CheckConstraint& check) {
  const TablePtr parent = partitioned_parent(catalog, table);
  return parent && std::ranges::count(parent->checks, check.name, &CheckConstraint::name) > 0;
}

std::shared_ptr<const PartitionTree> PartitionTree::of(const Catalog& catalog, Oid root) {
  PartitionMemo& memo = catalog.partition_memo();
  {
    const std::lock_guard lock(memo.mutex);
    if (const auto found = memo.trees.find(root); found != memo.trees.end()) return found->second;
  }
  auto tree = lay_out_tree(catalog, catalog.find<TableDefinition>(root));
  const std::lock_guard lock(memo.mutex);
  return memo.trees.try_emplace(root, std::move(tree)).first->second;
}

bool PartitionTree::has_same_leaves(const PartitionTree& other) const {
  const auto oid_of = [](const Leaf& leaf) { return leaf.table->oid; };
  return this == &other || std::ranges::equal(leaves, other.leaves, {}, oid_of, oid_of);
}

}  // namespace asofdb
