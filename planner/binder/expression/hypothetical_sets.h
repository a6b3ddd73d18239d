#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "planner/binder/expression/expression.h"

namespace asofdb {

bool is_hypothetical_set(std::string_view name);

// The row whose rank a call such as rank(5) WITHIN GROUP (ORDER BY x) asks for. That takes no sort:
// it follows from counts of the rows that would precede it.
class HypotheticalRow {
 public:
  // Makes a count one of the query's aggregates, and returns its result.
  using AddCount = std::function<ExprPtr(AggregateCall)>;

  HypotheticalRow(QueryScope& scope, const pg::FuncCall& call, std::string_view name);

  const ExprList& written_values() const { return written_; }
  ExprPtr result(const AddCount& add_count) const;

 private:
  ExprPtr precedes(bool or_ties) const;
  AggregateCall count_where(ExprPtr condition) const;

  Binding& binding_;
  std::string_view name_;
  ExprPtr filter_;
  ExprList written_;
  // Each value has the type of its key.
  std::vector<SortKey> keys_;
  ExprList values_;
};

}  // namespace asofdb
