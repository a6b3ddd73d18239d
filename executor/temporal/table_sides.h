#pragma once

#include <memory>
#include <string>
#include <vector>

#include "executor/temporal/gathered_side.h"
#include "executor/temporal/table_side.h"
#include "planner/plan/scanned_rows.h"
#include "planner/plan/time_join_node.h"

// The steps that the strategies of all time joins share.
namespace asofdb {

// The join's keys, with nothing known of their values.
std::vector<KeyColumn> hashed_key_columns(const TimeJoin& node);
// The same with the bounds of each integer key in the right table, if an array over them wastes
// little, and with as many stripes as their number calls for.
std::vector<KeyColumn> ranged_key_columns(const TimeJoin& node, const InputChain& right,
                                          const QueryContext& query);
// For the side's keys that are columns, if the other side has frozen the space with few values.
void add_key_filters(const SideColumns& side, const KeySpace& keys, RuntimeFilters& filters);

// Those of the table under the input's filters and projections, or else its own estimate.
double rows_to_scan(const PlanNode& input, const ScannedRows& rows);

// The table itself if it is nearly in time order, and otherwise one that is partitioned by time.
// Its segments must have been listed.
Task<std::unique_ptr<Side>> sliceable_side(std::unique_ptr<TableSide> table,
                                           const SideColumns& columns, const JoinContext& join);
std::unique_ptr<Side> as_one_side(std::vector<std::unique_ptr<Side>> branches,
                                  const JoinContext& join);

// Reads all of a stream from `open_side`.
Task<std::unique_ptr<GatheredSide>> gather_side(Stream stream, const SideColumns& columns,
                                                const JoinContext& join);

// For EXPLAIN: `sweep`, or which sides must be sorted.
std::string sweep_name(const Side& left, const Side& right);

}  // namespace asofdb
