#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/schema/catalog.h"
#include "executor/scan/scan_filters.h"
#include "storage/table/key_search.h"

namespace asofdb {

// The best use that a scan's filters can make of an index of its table, if there is any: equality
// or IN on leading keys, and a range on the next. It is chosen as the scan opens, since only then
// are parameters and the keys of joins known. The filters still apply to the rows that it finds.
std::optional<IndexLookup> choose_index(const Scan& scan, const ScanFilters& filters,
                                        const Catalog& catalog);

// The scan's own, with the positions of the table's columns as their ids, as in a BoundIndex.
ExprList conjuncts_by_position(const Scan& scan, const ScanFilters& filters);
// The values that pass the filter, if there are from one to `most` of them.
std::optional<std::vector<Value>> listed_values(const ColumnFilter& filter, Type type, size_t most);

const std::string& name_of_index(const TableDefinition& table, const IndexSpec& index);
// For OperatorStats::strategy.
std::string index_strategy(const TableDefinition& table, const IndexSpec& index);

}  // namespace asofdb
