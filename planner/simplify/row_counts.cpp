#include "planner/simplify/row_counts.h"

namespace asofdb {

std::optional<uint32_t> row_count_of(const Expr& count) {
  if (!count.is(ExprKind::Constant) || count.value.is_null() || !count.type.is_integer()) return {};
  const Int128 rows = count.value.as_integer();
  if (rows < 0 || rows > max_counted_rows) return {};
  return static_cast<uint32_t>(rows);
}

std::optional<uint32_t> cap_on(ColumnId column, const Expr& conjunct) {
  if (!conjunct.is(ExprKind::Compare) || !conjunct.args[0]->is(ExprKind::Column) ||
      conjunct.args[0]->column != column) {
    return std::nullopt;
  }
  const std::optional<uint32_t> count = row_count_of(*conjunct.args[1]);
  if (conjunct.op == CompareOp::Equal || conjunct.op == CompareOp::LessEqual) return count;
  if (conjunct.op == CompareOp::Less && count > 0U) return *count - 1;
  return std::nullopt;
}

}  // namespace asofdb
