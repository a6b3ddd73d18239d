#include "functions/ranges/range_limits.h"

#include "common/types/nested/range.h"
#include "common/types/nested/value_bytes.h"
#include "common/types/numeric/numeric.h"
#include "functions/registry/row_kernel.h"

namespace asofdb {
namespace {

// Of dates and timestamps, these are the infinities.
Value extreme_of(Type type, bool is_least) {
  if (type.is(TypeId::Numeric))
    return numeric_value(is_least ? Numeric::infinity(true) : Numeric::nan());
  const Int128 bound = Int128{1} << (8 * type.width() - 1);
  return Value::of_integer(type, is_least ? -bound : bound - 1);
}

// An end of the range, or the subtype's extreme if it has none. NULL for an empty range.
ExprPtr limit_of(const ExprPtr& range, bool is_lower) {
  const RangeType type(range->type);
  const Value extreme = extreme_of(type.subtype(), is_lower);
  // Unlike its constructor, the ends that a range is made of cannot fail.
  if (range->is(ExprKind::Call) && range->function->name == range->type.name() &&
      range->args.size() > 1) {
    const ExprPtr& given = range->args[is_lower ? 0 : 1];
    if (given->type == extreme.type()) return make_coalesce({given, make_constant(extreme)});
  }
  const auto set_limit = [=](const ScalarCall& call, uint32_t row, VectorBuilder& out) {
    const RangeView view = type.read(call.args[0].string_at(row));
    if (view.is_empty) return out.set_null(row);
    const RangeEnd& bound = is_lower ? view.lower : view.upper;
    out.set_value(row,
                  bound.is_infinite() ? extreme : value_from_bytes(type.subtype(), bound.value));
  };
  return make_call(std::make_shared<const ScalarFunction>(
                       ScalarFunction{.name = is_lower ? "range_start" : "range_end",
                                      .can_fail = false,
                                      .kernel = strict_generic_kernel(set_limit)}),
                   type.subtype(), {range});
}

}  // namespace

ExprList implied_range_comparisons(const Expr& test, const ResolveContext& context) {
  if (!test.is(ExprKind::Call) || !test.function->is_operator || test.args.size() != 2) return {};
  const std::string& symbol = test.function->name;
  const ExprPtr& a = test.args[0];
  const ExprPtr& b = test.args[1];
  const bool has_element = a->type.is_range() != b->type.is_range();
  const bool implies =
      symbol == "&&" ? a->type.is_range() : has_element && (symbol == "@>" || symbol == "<@");
  if (!implies) return {};
  const auto end = [](const ExprPtr& operand, bool is_lower) {
    return operand->type.is_range() ? limit_of(operand, is_lower) : operand;
  };
  return {resolve_comparison(CompareOp::LessEqual, end(a, true), end(b, false), context),
          resolve_comparison(CompareOp::GreaterEqual, end(a, false), end(b, true), context)};
}

}  // namespace asofdb
