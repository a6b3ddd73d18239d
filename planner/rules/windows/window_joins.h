#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "planner/plan/time_join_node.h"
#include "planner/rules/rules.h"

// What the rules share that find a window join in standard SQL.
namespace asofdb {

// The joins that aggregate, for each left row, the right rows that pass some conjuncts. Usually
// that is one join, but a FILTER that reads the left row asks for a narrower window of its own.
// They are planned first, so that a rule can still decline.
class WindowJoins {
 public:
  // `guards` are tested on a left row before anything else. The conjuncts may have prefilters and
  // rechecks. Nothing if anything is volatile, or one that reads both sides is neither a key nor a
  // bound on the one right time. `right` must live until `build`.
  static std::optional<WindowJoins> plan(ExprList guards, ExprList conjuncts, const PlanNode& right,
                                         RuleContext& context);

  const ColumnSet& right_columns() const { return right_columns_; }
  // Whether a conjunct is left that can raise an error.
  bool may_raise() const;

  // The call's result for each left row, as an expression of the columns that `build` yields. A
  // null pointer if an argument reads the left row, or the call needs all its rows at once or in an
  // order other than time.
  ExprPtr add(AggregateCall call);
  // Whether the left row's window has any rows.
  ExprPtr has_rows();

  // Call it once. Yields each left row, in no order.
  PlanPtr build(PlanPtr left, PlanPtr right);

 private:
  struct Part {
    ExprList narrowing;
    ExprList written;
    ExprList right_conjuncts;
    // These read the left row. They hold if its window has rows, unless they raise an error.
    ExprList checks;
    std::unique_ptr<WindowJoin> join;
  };

  WindowJoins(ExprList guards, ExprList conjuncts, const PlanNode& right, RuleContext& context);

  Part* part_for(const ExprList& narrowing);
  std::optional<Part> plan_part(const ExprList& narrowing) const;
  ExprPtr add_to(Part& part, AggregateCall call);
  bool take_order(AggregateCall& call);
  void take_case_as_filter(AggregateCall& call) const;
  AggregateCall count_rows() const;

  RuleContext& context_;
  ExprList guards_;
  ExprList conjuncts_;
  const PlanNode* right_;
  ColumnSet right_columns_;
  bool needs_written_order_ = false;
  std::vector<Part> parts_;
};

}  // namespace asofdb
