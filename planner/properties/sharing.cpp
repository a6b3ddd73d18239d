#include "planner/properties/sharing.h"

#include "planner/plan/plan_analysis.h"

namespace asofdb {
namespace {

void add_readers(PlanPtr& node, CteId cte, const CteReader& place,
                 std::vector<CteReader>& readers) {
  if (const auto* scan = node->as<CteScan>(); scan && scan->cte == cte) {
    readers.push_back({&node, place.filter, place.is_in_recursion});
  }
  for (size_t i = 0; i < node->inputs.size(); ++i) {
    const bool repeats = node->kind == PlanKind::RecursiveUnion && i == 1;
    add_readers(node->inputs[i], cte,
                {nullptr, node->as<Filter>(), place.is_in_recursion || repeats}, readers);
  }
}

}  // namespace

std::vector<CteReader> find_readers(WithCte& with) {
  std::vector<CteReader> readers;
  add_readers(with.right(), with.cte, {}, readers);
  return readers;
}

bool is_cheap_to_repeat(const PlanNode& node) {
  if (is_volatile_node(node)) return false;
  switch (node.kind) {
    case PlanKind::Scan:
    case PlanKind::CteScan: return true;
    case PlanKind::Values: return node.as<Values>()->rows.size() <= 1;
    case PlanKind::Filter:
    case PlanKind::Project: return is_cheap_to_repeat(node.input());
    case PlanKind::FunctionScan:
    case PlanKind::ExpandSets:
    case PlanKind::AssignUniqueId:
    case PlanKind::Aggregate:
    case PlanKind::Window:
    case PlanKind::Sort:
    case PlanKind::LockRows:
    case PlanKind::Limit:
    case PlanKind::DistinctOn:
    case PlanKind::Join:
    case PlanKind::TimeJoin:
    case PlanKind::JoinGraph:
    case PlanKind::UnionAll:
    case PlanKind::WithCte:
    case PlanKind::RecursiveUnion:
    case PlanKind::Modify: return false;
  }
  ASOFDB_UNREACHABLE();
}

}  // namespace asofdb
