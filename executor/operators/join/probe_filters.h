#pragma once

#include "executor/operators/join/join_table.h"

namespace asofdb {

// Filters that pass the probe rows whose keys may be in the table, where those are worth making for
// the scans below `probe_input`. Only for a join that ignores unmatched probe rows.
Task<RuntimeFilters> make_probe_filters(const JoinTable& table, const PlanNode& probe_input);

}  // namespace asofdb
