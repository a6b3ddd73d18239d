#include "planner/binder/partitions.h"

#include <algorithm>

#include "catalog/context/catalog_context.h"
#include "catalog/schema/partition_tree.h"
#include "common/vector/vector_builder.h"
#include "planner/binder/modify.h"

namespace asofdb {
namespace {

ExprList key_over(Binding& binding, const TableDefinition& partitioned,
                  const TableDefinition& table, const ColumnList& row) {
  ExprList key;
  for (const PartitionKeyPart& part : partitioned.partition_scheme->key) {
    if (part.column != 0) {
      const size_t position = table.position_of(same_column_in(table, partitioned, part.column));
      key.push_back(binding.columns.ref(row[position]));
    } else {
      key.push_back(coerce(bind_row_expression(binding, part.expression, table, row), part.type,
                           Coercion::Explicit, binding.resolve));
    }
  }
  return key;
}

// The oid of the table's own partition that takes the row, or zero.
ExprPtr partition_taking(Binding& binding, const TableDefinition& partitioned,
                         const TableDefinition& table, const ColumnList& row) {
  const auto kernel = [map = PartitionMap::of(binding.catalog().catalog(), partitioned.oid)](
                          const ScalarCall& call) {
    std::vector<int32_t> places(call.size);
    map->locate(call.args, call.size, places.data());
    VectorBuilder oids(TypeId::ObjectId, call.size);
    std::ranges::transform(places, oids.values<int64_t>(), [&](int32_t place) {
      return place == PartitionMap::none ? 0 : map->partitions()[place]->oid;
    });
    return oids.finish();
  };
  ScalarFunction function{.name = "partition_of",
                          .is_strict = false,
                          .can_fail = false,
                          .kernel = kernel,
                          .variant = std::to_string(partitioned.oid)};
  return make_call(std::make_shared<const ScalarFunction>(std::move(function)), TypeId::ObjectId,
                   key_over(binding, partitioned, table, row));
}

ExprPtr is_partition(ExprPtr taking, Oid partition) {
  return make_compare(CompareOp::Equal, std::move(taking),
                      make_constant(Value::of_integer(TypeId::ObjectId, partition)));
}

ExprPtr leaf_taking(Binding& binding, const TableDefinition& partitioned,
                    const TableDefinition& table, const ColumnList& row) {
  ExprPtr taking = partition_taking(binding, partitioned, table, row);
  ExprList cases;
  for (const TablePtr& partition : partitions_of(binding.catalog().catalog(), partitioned)) {
    if (!partition->is_partitioned()) continue;
    cases.push_back(is_partition(taking, partition->oid));
    cases.push_back(leaf_taking(binding, *partition, table, row));
  }
  if (cases.empty()) return taking;
  cases.push_back(std::move(taking));
  return make_case(std::move(cases));
}

// It searches the bounds, since a default partition's own condition would name all its siblings.
ExprPtr constraint_over(Binding& binding, const TableDefinition& partition,
                        const TableDefinition& table, const ColumnList& row) {
  const Catalog& catalog = binding.catalog().catalog();
  ExprList conditions;
  Oid below = partition.oid;
  for (const TablePtr& ancestor : ancestors_of(catalog, partition)) {
    conditions.insert(conditions.begin(),
                      is_partition(partition_taking(binding, *ancestor, table, row), below));
    below = ancestor->oid;
  }
  return make_and(std::move(conditions));
}

// In the order of a PartitionTree, which DDL may be in the middle of changing.
void add_leaf_oids(const Catalog& catalog, Oid table, std::vector<Oid>& leaves) {
  for (const TablePtr& partition : PartitionMap::of(catalog, table)->partitions()) {
    partition->is_partitioned() ? add_leaf_oids(catalog, partition->oid, leaves)
                                : leaves.push_back(partition->oid);
  }
}

template <typename Compute>
ExprPtr function_of_row_id(ScalarFunction function, Type type, ExprPtr row_id, Compute compute) {
  function.can_fail = false;
  function.kernel = [compute](const ScalarCall& call) {
    const Vector& ids = call.args[0];
    VectorBuilder result(call.result, call.size);
    for (uint32_t row = 0; row < call.size; ++row) {
      ids.is_null(row) ? result.set_null(row)
                       : result.set<int64_t>(row, compute(ids.at<RowId>(row)));
    }
    return result.finish();
  };
  return make_call(std::make_shared<const ScalarFunction>(std::move(function)), type,
                   {std::move(row_id)});
}

}  // namespace

ExprList bind_partition_key(const TableDefinition& partitioned, const TableDefinition& table,
                            const BindContext& context) {
  Binding binding(nullptr, context, {});
  return key_over(binding, partitioned, table, add_row_columns(binding, table, table.name));
}

ExprPtr bind_partition_constraint(const TableDefinition& partition, const TableDefinition& table,
                                  const BindContext& context) {
  Binding binding(nullptr, context, {});
  return constraint_over(binding, partition, table, add_row_columns(binding, table, table.name));
}

BoundCheck partition_check(Binding& binding, const Modify& modify) {
  return {.test = constraint_over(binding, *modify.table, *modify.table, modify.written_columns)};
}

std::unique_ptr<Modify> bind_leaf_constraints(const TablePtr& leaf, const PossibleChanges& changes,
                                              const BindContext& context) {
  Binding binding(nullptr, context, {});
  auto modify = std::make_unique<Modify>();
  modify->table = leaf;
  add_written_row(binding, *modify, true);
  watch_foreign_keys(binding, *modify, changes);
  return modify;
}

TablePtr without_partitions(const TablePtr& table) {
  if (!table->is_partitioned()) return table;
  auto alone = std::make_shared<TableDefinition>(*table);
  alone->partition_scheme.reset();
  return alone;
}

ExprPtr leaf_oid_of_row(const Catalog& catalog, const TableDefinition& table, ExprPtr row_id) {
  std::vector<Oid> leaves;
  add_leaf_oids(catalog, table.oid, leaves);
  return function_of_row_id(
      {.name = "tableoid", .variant = std::to_string(table.oid)}, TypeId::ObjectId,
      std::move(row_id),
      [leaves = std::move(leaves)](RowId id) { return leaves.at(member_of_row(id)); });
}

ExprPtr id_within_leaf(ExprPtr row_id) {
  return function_of_row_id({.name = "id_within_partition"}, TypeId::Int8, std::move(row_id),
                            [](RowId id) { return id - id_shift_of_member(member_of_row(id)); });
}

ExprPtr leaf_oid_of_values(Binding& binding, const TableDefinition& table, const ColumnList& row) {
  return leaf_taking(binding, table, table, row);
}

}  // namespace asofdb
