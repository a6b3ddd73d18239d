#pragma once

#include <vector>

#include "planner/rules/windows/window_joins.h"

namespace asofdb {

// Computes the calls of a GROUP BY over a join from the windows of its left rows.
class GroupedWindows {
 public:
  // With `pads`, the join is a left one, whose pairs include a row of NULLs for an empty window.
  GroupedWindows(WindowJoins& joins, bool pads, RuleContext& context)
      : joins_(joins), pads_(pads), context_(context) {}

  // These two give the call's result, or a null pointer if they cannot.
  // For groups of one left row, as an expression of that row and the joins' columns.
  ExprPtr of_one_row(const AggregateCall& call);
  // For any groups, as an expression of `combining_calls`.
  ExprPtr of_many_rows(const AggregateCall& call);

  // Of the left rows and the joins' columns.
  std::vector<AggregateCall>& combining_calls() { return combining_; }

 private:
  bool needs_no_window(const AggregateCall& call) const;
  ExprPtr of_window(AggregateCall call);
  ExprPtr with_padding(const AggregateCall& call, const ExprPtr& result);
  AggregateCall call_like(const AggregateCall& model, std::string_view name, ExprList args) const;
  ExprPtr combine(AggregateCall call);
  ExprPtr total_of(const AggregateCall& call);
  ExprPtr combine_averages(const AggregateCall& call);
  ExprPtr combine_picked_rows(const AggregateCall& call);

  WindowJoins& joins_;
  bool pads_;
  RuleContext& context_;
  std::vector<AggregateCall> combining_;
};

}  // namespace asofdb
