#include <fmt/ranges.h>

#include "catalog/schema/partition_map.h"
#include "catalog/system/database_objects.h"
#include "catalog/system/system_catalogs.h"
#include "catalog/system/system_oids.h"
#include "catalog/system/system_table.h"

namespace asofdb {
namespace {

void fill_inheritance(const FunctionContext& context, SystemRows& rows) {
  for (const TablePtr& table : tables_in(context)) {
    if (!table->partition_of) continue;
    rows.add({table->oid, table->partition_of->table, 1, false});
    for (const IndexDefinition& index : table->indexes) {
      if (index.parent_index != 0) rows.add({index.oid, index.parent_index, 1, false});
    }
  }
}

void add_partitioned_table(const Catalog& catalog, const TableDefinition& table, SystemRows& rows) {
  const PartitionScheme& scheme = *table.partition_scheme;
  std::vector<AttributeNumber> columns;
  std::vector<Oid> classes;
  std::vector<Oid> collations;
  std::vector<std::string_view> expressions;
  for (const auto& [column, expression, type, collation, has_collate_clause] : scheme.key) {
    columns.push_back(column);
    classes.push_back(
        system_oid::operator_class(type.is_array ? TypeId::Unknown : type.in_microseconds().id));
    collations.push_back(system_oid::collation_of(type, collation));
    if (column == 0) expressions.push_back(expression);
  }
  const std::shared_ptr<const PartitionMap> map = PartitionMap::of(catalog, table.oid);
  const int32_t place = map->default_partition();
  rows.add({table.oid, letter_cell(static_cast<char>(scheme.strategy)), columns.size(),
            place == PartitionMap::none ? 0 : map->partitions()[place]->oid,
            array_cell_of(TypeId::Int2Vector, columns), array_cell_of(TypeId::OidVector, classes),
            array_cell_of(TypeId::OidVector, collations),
            cell_if(!expressions.empty(), fmt::format("{}", fmt::join(expressions, ", ")))});
}

void fill_partitioned_tables(const FunctionContext& context, SystemRows& rows) {
  for (const TablePtr& table : tables_in(context)) {
    if (table->is_partitioned()) add_partitioned_table(context.catalog->catalog(), *table, rows);
  }
}

}  // namespace

void add_partition_catalogs(VirtualTableRegistry& registry) {
  const SystemTableShape shapes[] = {
      {2611, "pg_inherits", "inhrelid oid, inhparent oid, inhseqno int4, inhdetachpending bool",
       fill_inheritance},
      {3350, "pg_partitioned_table",
       "partrelid oid, partstrat char, partnatts int2, partdefid oid, partattrs int2vector, "
       "partclass oidvector, partcollation oidvector, partexprs pg_node_tree",
       fill_partitioned_tables},
  };
  for (const SystemTableShape& shape : shapes) add_system_table(registry, shape);
}

}  // namespace asofdb
