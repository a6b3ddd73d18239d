#include "catalog/context/catalog_context.h"
#include "catalog/schema/partition_tree.h"
#include "catalog/system/partition_text.h"
#include "catalog/system/row_collector.h"
#include "catalog/system_functions/system_functions.h"
#include "functions/arrays/array_rows.h"

// The functions that describe trees of partitions, and those of their indexes.
namespace asofdb {
namespace {

// A partitioned table or a partition, or an index of one that is partitioned or attached.
struct TreeRelation {
  Oid oid() const { return index != nullptr ? index->oid : table->oid; }
  Oid parent() const {
    if (index != nullptr) return index->parent_index;
    return table->partition_of ? table->partition_of->table : 0;
  }

  TablePtr table;
  const IndexDefinition* index = nullptr;
};

std::optional<TreeRelation> find_tree_relation(const CatalogContext& context, Oid oid) {
  if (is_in_other_database(context, oid)) return std::nullopt;
  TreeRelation relation{context.catalog().find<TableDefinition>(oid)};
  if (const auto found = context.catalog().find_index(oid)) relation = {found->table, found->index};
  const bool is_in_tree =
      relation.table && (relation.table->is_partitioned() || relation.parent() != 0);
  return is_in_tree ? std::optional(relation) : std::nullopt;
}

// The relation itself first.
std::vector<Oid> path_to_root(const CatalogContext& context, Oid oid) {
  std::vector<Oid> path;
  for (; const auto relation = find_tree_relation(context, oid); oid = relation->parent()) {
    path.push_back(oid);
  }
  return path;
}

Batch ancestor_rows(const ScalarCall& call) {
  RowCollector rows({TypeId::RegClass});
  for (const Oid oid : path_to_root(*call.context.catalog, call.args[0].at<int64_t>(0))) {
    rows.add({oid});
  }
  return rows.batch();
}

// Level by level.
Batch partition_tree_rows(const ScalarCall& call) {
  using enum TypeId;
  const CatalogContext& context = *call.context.catalog;
  RowCollector rows({RegClass, RegClass, Bool, Int4});
  std::vector<TreeRelation> relations;
  if (auto top = find_tree_relation(context, call.args[0].at<int64_t>(0))) relations = {*top};
  for (int level = 0; !relations.empty(); ++level) {
    for (const TreeRelation& relation : std::exchange(relations, {})) {
      rows.add({relation.oid(), relation.parent() == 0 ? RowCell() : RowCell(relation.parent()),
                !relation.table->is_partitioned(), level});
      for (const TablePtr& partition : partitions_of(context.catalog(), *relation.table)) {
        const IndexDefinition* index =
            relation.index != nullptr ? index_attached_to(*partition, relation.oid()) : nullptr;
        if (relation.index == nullptr || index != nullptr) relations.push_back({partition, index});
      }
    }
  }
  return rows.batch();
}

std::optional<int64_t> partition_root(const ScalarCall& call, int64_t oid) {
  const std::vector<Oid> path = path_to_root(*call.context.catalog, oid);
  return path.empty() ? std::nullopt : std::optional<int64_t>(path.back());
}

std::optional<std::string> partition_key_definition(const ScalarCall& call, int64_t oid) {
  const auto relation = find_tree_relation(*call.context.catalog, oid);
  if (!relation || relation->index != nullptr || !relation->table->is_partitioned()) return {};
  return partition_key_sql(*relation->table);
}

std::optional<std::string> partition_constraint_definition(const ScalarCall& call, int64_t oid) {
  const auto relation = find_tree_relation(*call.context.catalog, oid);
  if (!relation || relation->index != nullptr) return {};
  std::string sql = partition_constraint_sql(call.context.catalog->catalog(), *relation->table,
                                             call.context.settings);
  return sql.empty() ? std::nullopt : std::optional(std::move(sql));
}

}  // namespace

void add_partition_functions(FunctionRegistry& registry) {
  using enum TypeId;
  registry.add_scalar("pg_get_partkeydef", {{ObjectId}, Text}, partition_key_definition).stable();
  registry
      .add_scalar("pg_get_partition_constraintdef", {{ObjectId}, Text},
                  partition_constraint_definition)
      .stable();
  registry.add_scalar("pg_partition_root", {{RegClass}, RegClass}, partition_root).stable();
  registry.add_set_function(
      "pg_partition_ancestors",
      {{{RegClass}, RegClass}, computed_rows(ancestor_rows, {{"relid", RegClass}})});
  registry.add_set_function(
      "pg_partition_tree",
      {{{RegClass}, Record},
       computed_rows(
           partition_tree_rows,
           {{"relid", RegClass}, {"parentrelid", RegClass}, {"isleaf", Bool}, {"level", Int4}})});
}

}  // namespace asofdb
