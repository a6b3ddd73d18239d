#include "planner/properties/ranked_rows.h"

#include <algorithm>

#include "planner/simplify/row_counts.h"

namespace asofdb {

std::optional<uint32_t> ranked_rows_needed(const Window& window, const ExprList& conjuncts) {
  const auto ranks = [](const WindowCall& call) {
    return call.function == WindowFunction::RowNumber || call.function == WindowFunction::Rank ||
           call.function == WindowFunction::DenseRank;
  };
  if (window.order.empty() || !std::ranges::all_of(window.calls, ranks)) return std::nullopt;
  for (const WindowCall& call : window.calls) {
    for (const ExprPtr& conjunct : conjuncts) {
      const std::optional<uint32_t> cap = cap_on(call.column, *conjunct);
      if (cap && (*cap <= 1 || call.function != WindowFunction::DenseRank))
        return std::max(*cap, 1U);
    }
  }
  return std::nullopt;
}

}  // namespace asofdb
