#pragma once

#include "executor/open_stream.h"

// The operators that pass rows on as they come. Each is open_stream for one kind of node.
namespace asofdb {

Task<Stream> open_values(const Values& values, OpenContext context);
Task<Stream> open_function_scan(const FunctionScan& scan, OpenContext context);
Task<Stream> open_filter(const Filter& filter, OpenContext context);
Task<Stream> open_project(const Project& project, OpenContext context);
Task<Stream> open_expand_sets(const ExpandSets& expand, OpenContext context);
Task<Stream> open_assign_unique_id(const AssignUniqueId& assign, OpenContext context);
Task<Stream> open_limit(const Limit& limit, OpenContext context);
Task<Stream> open_distinct_on(const DistinctOn& distinct, OpenContext context);
Task<Stream> open_union_all(const UnionAll& union_all, OpenContext context);

// Adds a last column of int8 that grows along the stream.
void append_unique_ids(Stream& stream, ColumnId column, OperatorStats* stats);

}  // namespace asofdb
