#include "planner/properties/column_uses.h"

#include <algorithm>

#include "planner/plan/plan_analysis.h"

namespace asofdb {
namespace {

// One set serves the whole walk: a node's columns can be read only by the nodes above it and by the
// right side of a dependent join, and all of those are visited before it.
bool rewrite_using(PlanPtr& node, UsedColumns& used, const UseRewriter& rewrite) {
  bool changed = false;
  while (node->kind != PlanKind::WithCte && rewrite(node, used)) changed = true;
  size_t unvisited = node->inputs.size();
  if (node->kind == PlanKind::WithCte) {
    changed |= rewrite_using(node->inputs[--unvisited], used, rewrite);
    changed |= rewrite(node, used);
  }
  for (const ColumnId id : columns_read(*node)) used.add(id);
  while (unvisited > 0) changed |= rewrite_using(node->inputs[--unvisited], used, rewrite);
  return changed;
}

}  // namespace

bool UsedColumns::contains_any(const ColumnList& ids) const {
  return std::ranges::any_of(ids, [&](ColumnId id) { return contains(id); });
}

void UsedColumns::add(ColumnId id) {
  if (id >= is_used_.size()) is_used_.resize(2 * size_t{id} + 64);
  is_used_[id] = true;
}

bool rewrite_with_uses(Plan& plan, const UseRewriter& rewrite) {
  UsedColumns used;
  for (const ResultColumn& result : plan.result) used.add(result.column);
  return rewrite_using(plan.root, used, rewrite);
}

}  // namespace asofdb
