#include "executor/write/row_router.h"

#include <fmt/ranges.h>

#include <map>

#include "catalog/access/row_security.h"
#include "catalog/context/catalog_context.h"
#include "catalog/schema/error_subjects.h"
#include "common/types/text_form.h"
#include "executor/rows/positions.h"
#include "planner/binder/partitions.h"

namespace asofdb {

std::vector<uint32_t> RowRouter::leaves_of(const Batch& rows) {
  return route(0, rows);
}

std::vector<uint32_t> RowRouter::route(uint32_t level, const Batch& rows) {
  const auto& [table, map, branches] = tree_.levels[level];
  if (!keys_[level]) {
    keys_[level].emplace(bind_partition_key(*table, tree_.root(), context_),
                         first_positions(tree_.root().columns.size()), context_.function_context);
  }
  const std::vector<Vector> key = keys_[level]->evaluate(rows);
  std::vector<int32_t> places(rows.size);
  map->locate(key, rows.size, places.data());
  std::vector<uint32_t> leaves(rows.size);
  std::map<uint32_t, std::vector<uint32_t>> rows_by_level;
  for (uint32_t row = 0; row < rows.size; ++row) {
    if (places[row] == PartitionMap::none) throw no_partition(*table, key, row);
    const auto [is_leaf, index] = branches[places[row]];
    leaves[row] = index;
    if (!is_leaf) rows_by_level[index].push_back(row);
  }
  for (const auto& [below, some] : rows_by_level) {
    const std::vector<uint32_t> found =
        route(below, some.size() == rows.size ? rows : rows.take(some));
    for (size_t i = 0; i < some.size(); ++i) leaves[some[i]] = found[i];
  }
  return leaves;
}

SqlError RowRouter::no_partition(const TableDefinition& table, std::span<const Vector> key,
                                 uint32_t row) const {
  const FunctionContext& functions = context_.function_context;
  const Catalog& catalog = functions.catalog->catalog();
  const SqlError error = SqlError(SqlState::CheckViolation,
                                  "no partition of relation \"{}\" found for row", table.name)
                             .about(constraint_subject(catalog, table, {}));
  const PartitionScheme& scheme = *table.partition_scheme;
  if (!may_see_values(catalog, functions.catalog->role(), table, scheme.columns)) return error;
  std::vector<std::string> names;
  std::vector<std::string> values;
  for (size_t i = 0; i < key.size(); ++i) {
    const PartitionKeyPart& part = scheme.key[i];
    names.push_back(part.column != 0 ? table.columns[table.position_of(part.column)].name
                                     : part.expression);
    values.push_back(key[i].is_null(row) ? "null"
                                         : print_value(key[i].value_at(row), functions.settings));
  }
  return error.with_detail(fmt::format("Partition key of the failing row contains ({}) = ({}).",
                                       fmt::join(names, ", "), fmt::join(values, ", ")));
}

}  // namespace asofdb
