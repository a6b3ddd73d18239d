#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "planner/plan/time_join_node.h"
#include "planner/rules/rules.h"
#include "planner/simplify/join_bounds.h"

// What the rules share that find an ASOF join in standard SQL.
namespace asofdb {

// For each left row, some of the right rows that pass the conjuncts: those that come first in an
// order, and of rows that tie in it, those that arrive first.
struct FirstRows {
  JoinType type = JoinType::Left;  // or Inner
  ExprList guards;                 // of the left row, tested before anything else
  ExprList conjuncts;              // of a pair, with prefilters and rechecks
  std::vector<SortKey> order;
  uint32_t limit = 1;
  uint32_t offset = 0;
};

// The ASOF join that finds such rows. It is planned first, so that a rule can still decline.
class ClosestJoin {
 public:
  enum class Method : uint8_t {
    Closest,     // a conjunct bounds the first sort key
    BestSoFar,   // one bounds another time: the right side keeps each row that beats all before it
    LastOfKey,   // only keys relate the sides, and the search starts at the end of time
    RankedWalk,  // the right side is sorted, and each left row walks from the start of its key
  };

  // Nothing if a sort key reads both sides, or anything is volatile.
  static std::optional<ClosestJoin> plan(const FirstRows& question, const PlanNode& right,
                                         RuleContext& context);

  Method method() const { return method_; }
  // Whether any conjunct but the keys reads both sides.
  bool compares_rows() const { return bound_ || !join_->extra_conjuncts.empty(); }
  // Call it once. The join yields at least the columns of both inputs.
  std::unique_ptr<AsofJoin> build(PlanPtr left, PlanPtr right);

 private:
  ClosestJoin(const FirstRows& question, const PlanNode& right, RuleContext& context);

  void add_conjunct(const ExprPtr& conjunct);
  void add_check(ExprPtr conjunct);
  bool add_sort_key(SortKey key);
  bool can_take(const JoinBound& bound) const;
  bool find_closest();
  bool find_best_so_far();
  bool can_start_at_end() const;

  void set_bound(const JoinBound& bound);
  void start_at_end();
  ExprPtr rank_right_rows();
  void keep_best_so_far();
  void walk_ranks();

  RuleContext& context_;
  ColumnSet right_columns_;
  ExprList written_conjuncts_;
  std::unique_ptr<AsofJoin> join_;
  ExprList right_conjuncts_;
  std::vector<SortKey> order_;
  std::optional<JoinBound> bound_;
  Method method_ = Method::RankedWalk;
};

}  // namespace asofdb
