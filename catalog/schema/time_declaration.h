#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/schema/definitions.h"
#include "storage/table/partitioning.h"

// What the storage parameters time_column, partition_interval and retention mean.
namespace asofdb {

constexpr std::string_view default_partition_interval = "7 days";

// Nothing for a table with no time column. Throws if the parameters are malformed or do not suit
// the column's type.
std::optional<Partitioning> partitioning_of(const TableDefinition& table);

// Of a table or an incremental view. Throws likewise.
Interval parse_retention(std::string_view text, Type time);

// Those that are set, each as "name=value".
std::vector<std::string> storage_parameters(const TableDefinition& table);

}  // namespace asofdb
