#include "executor/scan/ctid_bounds.h"

#include "catalog/schema/ctid.h"
#include "executor/scan/scan_filters.h"
#include "functions/expr/expr_analysis.h"

namespace asofdb {
namespace {

ColumnFilter::Bound row_id_bound(int64_t ctid, bool is_inclusive) {
  return {Value::int8(static_cast<int64_t>(first_row_from(ctid))), is_inclusive};
}

ColumnFilter row_id_range(ColumnFilter ctids) {
  if (!ctids.values.empty()) {
    ctids.lower = {ctids.values.front(), true};
    ctids.upper = {ctids.values.back(), true};
  }
  ColumnFilter ids;
  if (ctids.lower) ids.lower = row_id_bound(ctids.lower->value.as_integer(), true);
  if (ctids.upper) ids.upper = row_id_bound(ctids.upper->value.as_integer() + 1, false);
  return ids;
}

}  // namespace

void add_ctid_bounds(const Scan& scan, const ExprList& conjuncts, RuntimeFilters& filters) {
  if (!scan.row_id) return;
  const auto as_column = [&](const ExprPtr& part) -> ExprPtr {
    const bool is_ctid = part->is(ExprKind::Call) && part->function->name == ctid_function &&
                         part->args[0]->is(ExprKind::Column) &&
                         part->args[0]->column == *scan.row_id;
    return is_ctid ? make_column(*scan.row_id, TypeId::Tid) : nullptr;
  };
  for (const ExprPtr& conjunct : conjuncts) {
    const ExprPtr test = replace_parts(conjunct, as_column);
    const auto found = test == conjunct ? std::nullopt : as_column_filter(*test);
    if (!found) continue;
    ColumnFilter ids = row_id_range(found->second);
    if (!ids.lower && !ids.upper) continue;
    filters.push_back({*scan.row_id, std::make_shared<const ColumnFilter>(std::move(ids))});
  }
}

}  // namespace asofdb
