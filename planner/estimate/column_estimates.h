#pragma once

#include <optional>
#include <vector>

#include "functions/resolve.h"
#include "planner/plan/plan_node.h"

namespace asofdb {

struct ValueSpan {
  double low;
  double high;
};

struct ColumnEstimate {
  double distinct = 200;  // among the rows here
  // How many values it draws from. Unlike `distinct`, filters on other columns leave this alone.
  double domain = 200;
  double null_share = 0;
  std::optional<ValueSpan> span;
  // The rows of the table or aggregate that it comes from, before any filter.
  double source_rows = 1e30;
  ColumnId source = 0;  // the same for columns that come from the same one
  // Opaque identities: of the stored column itself, and of one that a semi join has matched it
  // with.
  const void* stored = nullptr;
  const void* matched_with = nullptr;
};

// Where a value lies on a line, for types that have one.
std::optional<double> position_of(const Value& value);

// An equality between the two inputs of a join.
struct EquatedColumns {
  ExprPtr left;
  ExprPtr right;
  bool matches_nulls = false;
};

// What is expected of each column of a plan, at the highest node that has been estimated so far.
class ColumnEstimates {
 public:
  explicit ColumnEstimates(const ResolveContext& context) : context_(&context) {}

  const ResolveContext& context() const { return *context_; }
  ColumnEstimate& operator[](ColumnId id);
  ColumnEstimate of(const Expr& expr) const;

  // The share of rows for which all are true, taking them to be independent.
  double selectivity(const ExprList& conjuncts) const;
  // Narrows the columns that the conjuncts compare with constants.
  void restrict_by(const ExprList& conjuncts);
  // Accounts for the removal of rows at random.
  void thin_out(const ColumnList& columns, double rows_before, double rows_after);

  // The share of all pairs of rows whose keys are equal.
  double key_selectivity(const std::vector<EquatedColumns>& keys) const;
  // The share of left rows that find a right row with equal keys.
  double share_with_match(const std::vector<EquatedColumns>& keys, double right_rows) const;
  // How many different combinations of the expressions there are in `rows` rows.
  double combinations(const ExprList& exprs, double rows) const;

 private:
  double selectivity(const Expr& predicate) const;

  const ResolveContext* context_;
  std::vector<ColumnEstimate> columns_;
};

// The domain to use for `key` in a join with `other`.
double joined_domain(const ColumnEstimate& key, const ColumnEstimate& other);
// Whether a semi join has already cut one down to the values of the other.
bool are_filtered_alike(const ColumnEstimate& a, const ColumnEstimate& b);

}  // namespace asofdb
