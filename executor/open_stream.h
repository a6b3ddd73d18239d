#pragma once

#include <map>
#include <memory>

#include "executor/pipeline/pipeline.h"
#include "executor/pipeline/runtime_filter.h"
#include "planner/plan/nodes.h"

namespace asofdb {

class CteRows;

// What a plan node is told by the nodes above it.
struct OpenContext {
  QueryContext& query;
  // The columns that anything above reads. A stream has at least these, in any order.
  ColumnSet needed;
  RuntimeFilters filters;
  std::map<CteId, std::shared_ptr<CteRows>> ctes;

  // For an input of this node, with no filters.
  OpenContext for_input(ColumnSet input_needed) const {
    return {query, std::move(input_needed), {}, ctes};
  }
};

// Does whatever must precede the node's first row, such as building a join's hash table, and
// returns the pipelines that yield its rows. So each operator chooses how to run knowing what its
// first input really held. A node may be opened more than once.
Task<Stream> open_stream(const PlanNode& node, OpenContext context);

// Makes the stream yield exactly these expressions of its columns, as columns that have no ids.
// If one is volatile, rows are handled in order on one worker.
void append_expressions(Stream& stream, const ExprList& exprs, QueryContext& query);

}  // namespace asofdb
