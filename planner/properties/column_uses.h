#pragma once

#include <functional>
#include <vector>

#include "planner/plan/plan_node.h"

namespace asofdb {

// The columns that the result or some node above the current one reads.
class UsedColumns {
 public:
  bool contains(ColumnId id) const { return id < is_used_.size() && is_used_[id]; }
  bool contains_any(const ColumnList& ids) const;
  void add(ColumnId id);

 private:
  std::vector<bool> is_used_;
};

using UseRewriter = std::function<bool(PlanPtr&, const UsedColumns&)>;

// Calls `rewrite` on each node, before its inputs, until it returns false for "unchanged". What a
// node no longer reads after that does not count as used below it. A WithCte is visited between its
// body and its definition, and must not be replaced. Returns whether anything changed.
bool rewrite_with_uses(Plan& plan, const UseRewriter& rewrite);

}  // namespace asofdb
