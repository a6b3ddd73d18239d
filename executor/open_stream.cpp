#include "executor/open_stream.h"

#include "executor/locking/lock_rows.h"
#include "executor/operators/aggregate/aggregate.h"
#include "executor/operators/asof/asof_join.h"
#include "executor/operators/basic_operators.h"
#include "executor/operators/common_tables.h"
#include "executor/operators/input_columns.h"
#include "executor/operators/join/join.h"
#include "executor/operators/range/range_join.h"
#include "executor/operators/sort/sort.h"
#include "executor/operators/sort/written_order_scan.h"
#include "executor/operators/window/window.h"
#include "executor/operators/window_join/window_join.h"
#include "executor/write/modify.h"

namespace asofdb {

Task<Stream> open_stream(const PlanNode& node, OpenContext context) {
  const auto open_with = [&]<typename Node>(Task<Stream> (*open)(const Node&, OpenContext)) {
    return open(*node.as<Node>(), std::move(context));
  };
  switch (node.kind) {
    case PlanKind::Scan: return open_with(open_scan_in_wanted_order);
    case PlanKind::FunctionScan: return open_with(open_function_scan);
    case PlanKind::Values: return open_with(open_values);
    case PlanKind::Filter: return open_with(open_filter);
    case PlanKind::Project: return open_with(open_project);
    case PlanKind::ExpandSets: return open_with(open_expand_sets);
    case PlanKind::AssignUniqueId: return open_with(open_assign_unique_id);
    case PlanKind::Aggregate: return open_with(open_aggregate);
    case PlanKind::Window: return open_with(open_window);
    case PlanKind::Sort: return open_with(open_sort);
    case PlanKind::Limit: return open_with(open_limit);
    case PlanKind::DistinctOn: return open_with(open_distinct_on);
    case PlanKind::Join: return open_with(open_join);
    case PlanKind::TimeJoin:
      switch (node.as<TimeJoin>()->form) {
        case TimeJoinForm::Asof: return open_with(open_asof_join);
        case TimeJoinForm::Range: return open_with(open_range_join);
        case TimeJoinForm::Window: return open_with(open_window_join);
      }
      break;
    case PlanKind::UnionAll: return open_with(open_union_all);
    case PlanKind::WithCte: return open_with(open_with_cte);
    case PlanKind::CteScan: return open_with(open_cte_scan);
    case PlanKind::RecursiveUnion: return open_with(open_recursive_union);
    case PlanKind::LockRows: return open_with(open_lock_rows);
    case PlanKind::Modify: return open_with(open_modify);
    case PlanKind::JoinGraph: break;  // planning always replaces it
  }
  ASOFDB_UNREACHABLE();
}

void append_expressions(Stream& stream, const ExprList& exprs, QueryContext& query) {
  InputColumns columns(query);
  for (const ExprPtr& expr : exprs) columns.append(expr);
  columns.apply_in_order(stream, ColumnList(exprs.size(), no_column), nullptr);
}

}  // namespace asofdb
