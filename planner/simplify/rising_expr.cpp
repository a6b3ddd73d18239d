#include "planner/simplify/rising_expr.h"

#include <algorithm>
#include <array>

#include "common/types/datetime/precision.h"
#include "common/types/datetime/time_zone.h"
#include "common/vector/layout_dispatch.h"
#include "common/vector/vector_builder.h"
#include "functions/expr/evaluator.h"
#include "functions/expr/expr_analysis.h"
#include "planner/simplify/order_preserving.h"
#include "planner/simplify/rising_steps.h"

// No function is inverted by a formula. The first value that passes is found by searching, with the
// expression itself, so the result holds for whatever origin, zone and rounding that has.
namespace asofdb {
namespace {

class StageSearch {
 public:
  StageSearch(const ExprPtr& expr, const RisingStep& stage, const FunctionContext& context)
      : stage_(stage), type_(stage.operand->type), context_(context) {
    expr_ = replace_parts(expr, [&](const ExprPtr& part) {
      return part == stage.operand ? make_column(operand_column, type_) : nullptr;
    });
  }

  // The bound on the operand that one on the expression gives. A lower one includes its value.
  std::optional<ColumnFilter::Bound> operand_bound(const ColumnFilter::Bound& bound, bool is_upper,
                                                   bool& is_exact) const {
    const bool passes_equal = bound.inclusive != is_upper;
    const ExprPtr is_past =
        make_compare(passes_equal ? CompareOp::GreaterEqual : CompareOp::Greater, expr_,
                     make_constant(bound.value));
    // The rows that stay must still meet an overflow.
    const bool may_overflow = type_.is_integer() && !is_bucket();
    std::optional<Int128> first;
    try {
      Evaluator evaluator({is_past}, {&operand_column, 1}, context_);
      if (may_overflow) check_dropped_end(is_upper);
      first = first_passing(evaluator);
    } catch (const SqlError& error) {
      if (error.state() == SqlState::QueryCanceled) throw;
    }
    const int64_t margin = first ? margin_at(Value::of_integer(type_, *first), bound.value) : 0;
    is_exact = is_exact && first && margin == 0 && !may_overflow;
    if (!first) return std::nullopt;
    return ColumnFilter::Bound{Value::of_integer(type_, *first + (is_upper ? margin : -margin)),
                               !is_upper};
  }

 private:
  static constexpr ColumnId operand_column = 0;

  bool is_bucket() const {
    return expr_->function->name == "time_bucket" && expr_->args[1]->is(ExprKind::Column);
  }

  // Throws if the expression fails for the last of the values that the bound would drop.
  void check_dropped_end(bool is_upper) const {
    const Batch end{{Vector::constant(*extreme_value(type_, is_upper), 1)}, 1};
    Evaluator({expr_}, {&operand_column, 1}, context_).evaluate(end);
  }

  // A value that passes, while the one before it does not.
  std::optional<Int128> first_passing(Evaluator& evaluator) const {
    constexpr uint32_t parts = 16;
    std::array<uint32_t, parts + 1> passed{};
    auto [low, high] = std::pair<Int128, Int128>(ordinary_values(type_));
    while (high - low > 1) {
      const auto tried = [low, high](uint32_t i) { return low + (high - low) * i / parts; };
      VectorBuilder values(type_, parts + 1);
      dispatch_integer(type_.layout(), [&]<typename T>(T) {
        for (uint32_t i = 0; i <= parts; ++i) values.set(i, static_cast<T>(tried(i)));
      });
      const uint32_t count = evaluator.select({{values.finish()}, parts + 1}, passed.data());
      if (count == 0 || passed[0] == 0 || passed[count - 1] != parts) return std::nullopt;
      low = tried(passed[0] - 1);
      high = tried(passed[0]);
    }
    return high;
  }

  // How far from the value that was found others may lie that are on the wrong side of it.
  int64_t margin_at(const Value& found, const Value& result) const {
    const auto is_near_change = [&](const Value& time) {
      if (!is_time_or_date(time.type())) return false;
      const auto ticks = static_cast<int64_t>(time.as_integer());
      return changes_offset_near(*stage_.zone, time.type(), ticks, ticks);
    };
    if (stage_.zone && !is_near_change(found) && !is_near_change(result)) return 0;
    return length_in(type_, stage_.disorder);
  }

  const RisingStep& stage_;
  Type type_;
  const FunctionContext& context_;
  ExprPtr expr_;
};

}  // namespace

const Expr* rising_column(const Expr& expr, const Settings& settings) {
  if (expr.is(ExprKind::Column)) {
    return expr.type.is_integer() || is_time_or_date(expr.type) ? &expr : nullptr;
  }
  const std::optional<RisingStep> stage = rising_stage(expr, settings);
  return stage ? rising_column(*stage->operand, settings) : nullptr;
}

std::optional<ColumnRange> range_of_rising_column(const ExprPtr& expr, const ColumnFilter& test,
                                                  const FunctionContext& context) {
  if (expr->is(ExprKind::Column) || !rising_column(*expr, context.settings)) return std::nullopt;
  ColumnRange range{expr, test};
  if (!test.values.empty()) {
    range.filter = {.lower = {{test.values.front()}}, .upper = {{test.values.back()}}};
    range.is_exact = test.values.size() == 1;
  }
  auto& [kind, lower, upper, values] = range.filter;
  while (!range.column->is(ExprKind::Column)) {
    const RisingStep stage = *rising_stage(*range.column, context.settings);
    const StageSearch search(range.column, stage, context);
    if (lower) lower = search.operand_bound(*lower, false, range.is_exact);
    if (upper) upper = search.operand_bound(*upper, true, range.is_exact);
    if (kind == ColumnFilter::Kind::Range && !lower && !upper) return std::nullopt;
    range.column = stage.operand;
  }
  return range;
}

}  // namespace asofdb
