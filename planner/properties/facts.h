#pragma once

#include <functional>
#include <vector>

#include "functions/resolve.h"
#include "planner/plan/nodes.h"
#include "planner/simplify/expr_numbering.h"

namespace asofdb {

// What is true of every row that a node yields: predicates of one column each, and which
// expressions are equal, so that a predicate on one is known of the others too.
class Facts {
 public:
  struct Restriction {
    ColumnId column;
    ExprPtr predicate;
  };

  // Ignores a conjunct that is of no use.
  void add(const ExprPtr& conjunct);
  void add_all(const Facts& other);
  // Copies restrictions between equal expressions until nothing new follows.
  void close(const ResolveContext& context);
  // The facts about the assigned columns.
  Facts through(const std::vector<Assignment>& assignments, const ColumnTable& columns,
                const ResolveContext& context) const;

  bool implies(const Restriction& restriction) const;
  const std::vector<Restriction>& restrictions() const { return restrictions_; }
  // Each restriction that says something of `from`, as a predicate of `to`, which equals it. None
  // of them can raise an error.
  ExprList copied(const ExprPtr& from, const ExprPtr& to, const ResolveContext& context) const;

 private:
  struct Equality {
    ExprPtr a;
    ExprPtr b;
  };

  void add_restriction(const ExprPtr& predicate);
  void add_equality(const ExprPtr& a, const ExprPtr& b);

  std::vector<Restriction> restrictions_;
  std::vector<Equality> equalities_;  // none follows from the others
  EqualityClasses classes_;
};

struct JoinFacts {
  const Facts& left;
  const Facts& right;
  const Facts& matched;  // of the pairs of rows that pass the join's conjuncts, or its ASOF keys
};

// Works out the facts of the whole plan from the bottom up, and calls `visit` on each Join but a
// FULL one, and on each ASOF or window join. It may add filters to that join's inputs.
void visit_join_facts(PlanNode& root, const ColumnTable& columns, const ResolveContext& context,
                      const std::function<void(PlanNode&, const JoinFacts&)>& visit);

}  // namespace asofdb
