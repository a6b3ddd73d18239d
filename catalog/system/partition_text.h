#pragma once

#include <string>

#include "catalog/schema/catalog.h"
#include "common/settings.h"

// Partition keys and bounds as SQL. Values are printed under the session's settings.
namespace asofdb {

// "RANGE (day)"
std::string partition_key_sql(const TableDefinition& table);
// "FOR VALUES IN (1, 2)" or "DEFAULT"
std::string partition_bound_sql(const PartitionBound& bound, const Settings& settings);
// The condition that the partition's rows meet, by its ancestors' bounds too. Empty if any row
// does.
std::string partition_constraint_sql(const Catalog& catalog, const TableDefinition& partition,
                                     const Settings& settings);

}  // namespace asofdb
