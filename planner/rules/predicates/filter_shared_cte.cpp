// Where every reader of a CTE filters the same column, the CTE need hold only the rows that one of
// them wants. The readers keep their filters.

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/properties/sharing.h"
#include "planner/rules/predicates/pushdown.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

// What the reader asks of one stored column, in the definition's terms.
ExprList wanted_of(const CteReader& reader, const WithCte& with, uint32_t index) {
  const std::vector<ScanColumn>& columns = (*reader.scan)->as<CteScan>()->columns;
  const auto column = std::ranges::find(columns, index, &ScanColumn::index);
  ExprList wanted;
  if (!reader.filter || column == columns.end()) return wanted;
  for (const ExprPtr& conjunct : reader.filter->conjuncts) {
    if (columns_of(*conjunct) == ColumnSet{column->id} && is_harmless(*conjunct)) {
      wanted.push_back(rename_columns(conjunct, {{column->id, with.stored_columns[index]}}));
    }
  }
  return wanted;
}

}  // namespace

bool filter_shared_cte(PlanPtr& node, RuleContext& context) {
  auto* with = node->as<WithCte>();
  if (!with || with->is_materialized) return false;
  const std::vector<CteReader> readers = find_readers(*with);
  ExprList predicates;
  for (uint32_t index = 0; index < with->stored_columns.size(); ++index) {
    ExprList arms;
    for (const CteReader& reader : readers) {
      const ExprList wanted = wanted_of(reader, *with, index);
      if (!wanted.empty()) arms.push_back(make_and(wanted));
    }
    if (!arms.empty() && arms.size() == readers.size()) predicates.push_back(make_or(arms));
  }
  return add_implied_predicates(with->left(), predicates, context);
}

}  // namespace asofdb
