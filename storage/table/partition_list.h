#pragma once

#include <span>
#include <vector>

#include "storage/table/table_version.h"

namespace asofdb {

// The partitions that hold a live row or soon will, in order. The versions are one snapshot's, of a
// table that has a time column. It blocks while it reads the times of rows that are in none yet.
std::vector<TimeBounds> list_partitions(std::span<const TableVersion> versions);

}  // namespace asofdb
