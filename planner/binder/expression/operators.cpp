#include <algorithm>

#include "functions/check_cancellation.h"
#include "functions/expr/expr_analysis.h"
#include "functions/expr/side_effects.h"
#include "functions/resolve/time_comparison.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/expression/shared_operand.h"

namespace asofdb {
namespace {

ExprPtr apply_operator(QueryScope& scope, std::string_view symbol, ExprPtr left, ExprPtr right) {
  return resolve_operator(symbol, {std::move(left), std::move(right)}, scope.binding.resolve);
}

void require_equal_lengths(const ExprList& left, const ExprList& right) {
  if (left.size() != right.size()) {
    throw SqlError(SqlState::SyntaxError, "unequal number of entries in row expressions");
  }
}

bool is_scalar_subquery(const pg::Node& node) {
  return node.sub_link().sub_link_type() == pg::EXPR_SUBLINK;
}

ExprPtr bind_plain_operator(QueryScope& scope, std::string_view symbol, const pg::Node& left,
                            const pg::Node& right) {
  if (!left.has_row_expr() || !(right.has_row_expr() || is_scalar_subquery(right))) {
    ExprPtr left_operand = bind_expr(scope, left);
    return apply_operator(scope, symbol, std::move(left_operand), bind_expr(scope, right));
  }
  const ExprList left_fields = bind_row_items(scope, left.row_expr().args());
  return compare_rows(scope, symbol, left_fields,
                      right.has_row_expr() ? bind_row_items(scope, right.row_expr().args())
                                           : bind_row_subquery(scope, right.sub_link()));
}

ExprPtr bind_distinct(QueryScope& scope, const pg::A_Expr& node) {
  const bool wants_distinct = node.kind() == pg::AEXPR_DISTINCT;
  const bool is_left_null = node.lexpr().a_const().isnull();
  if (is_left_null || node.rexpr().a_const().isnull()) {
    ExprPtr other = bind_expr(scope, is_left_null ? node.rexpr() : node.lexpr());
    return wants_distinct ? make_is_not_null(std::move(other)) : make_is_null(std::move(other));
  }
  const bool has_rows = node.lexpr().has_row_expr() && node.rexpr().has_row_expr();
  const auto fields_of = [&](const pg::Node& side) {
    return has_rows ? bind_row_items(scope, side.row_expr().args())
                    : ExprList{bind_expr(scope, side)};
  };
  const ExprList left = fields_of(node.lexpr());
  const ExprList right = fields_of(node.rexpr());
  require_equal_lengths(left, right);
  ExprList tests;
  for (size_t i = 0; i < left.size(); ++i) {
    tests.push_back(
        resolve_comparison(wants_distinct ? CompareOp::Distinct : CompareOp::NotDistinct, left[i],
                           right[i], scope.binding.resolve));
  }
  return wants_distinct ? make_or(std::move(tests)) : make_and(std::move(tests));
}

// The type that PostgreSQL's `=` takes on its left. It has operators across types that we compare
// in a common one.
Type left_type_of_equality(const Expr& left, Type right, Type compared) {
  const Type type = left.type;
  if (type.is(TypeId::Varchar) || (type.is(TypeId::Bpchar) && right.is(TypeId::Text))) {
    return right.is(TypeId::Bpchar) ? TypeId::Bpchar : TypeId::Text;
  }
  if (type.is(TypeId::Unknown)) return compared.without_typmod();
  if (!type.is_number() || type.is_float()) return type;
  if (right.is_float()) return TypeId::Float8;
  return type.is_integer() && right.is(TypeId::Numeric) ? numeric_type_for(left) : type;
}

ExprPtr bind_nullif(QueryScope& scope, const pg::A_Expr& node) {
  const ExprPtr value = reusable_in_place(scope, bind_expr(scope, node.lexpr()));
  const ExprPtr other = bind_expr(scope, node.rexpr());
  const ExprPtr test = resolve_comparison(CompareOp::Equal, value, other, scope.binding.resolve);
  Type type = left_type_of_equality(*value, other->type, test->args[0]->type);
  if (value->type.is(TypeId::Unknown)) type = type.redeclared(no_typmod);
  return make_case({test, make_constant(Value::null(type)),
                    coerce(value, type, Coercion::Implicit, scope.binding.resolve)});
}

// An operand that several comparisons share: a value, or the fields of a row.
struct SharedOperand {
  SharedOperand(QueryScope& scope, const pg::Node& node)
      : is_row(node.has_row_expr()),
        fields(is_row ? bind_row_items(scope, node.row_expr().args())
                      : ExprList{bind_expr(scope, node)}) {
    for (ExprPtr& field : fields) field = reusable_in_place(scope, field);
  }

  // As in PostgreSQL, each comparison makes the operand's volatile calls again.
  SharedOperand evaluated_again() const {
    SharedOperand copy = *this;
    for (ExprPtr& field : copy.fields) field = with_own_calls(field);
    return copy;
  }

  ExprPtr whole(Binding& binding) const {
    if (!is_row) return fields[0];
    std::vector<NamedExpr> named;
    for (const ExprPtr& field : fields)
      named.push_back({fmt::format("f{}", named.size() + 1), field});
    return make_row(binding, named);
  }

  bool is_row;
  ExprList fields;
};

ExprPtr compare_operands(QueryScope& scope, std::string_view symbol, const SharedOperand& first,
                         const SharedOperand& second) {
  const SharedOperand left = first.evaluated_again();
  const SharedOperand right = second.evaluated_again();
  if (left.is_row && right.is_row) return compare_rows(scope, symbol, left.fields, right.fields);
  return apply_operator(scope, symbol, left.whole(scope.binding), right.whole(scope.binding));
}

ExprPtr bind_between(QueryScope& scope, const pg::A_Expr& node) {
  const SharedOperand value(scope, node.lexpr());
  const SharedOperand first(scope, node.rexpr().list().items(0));
  const SharedOperand second(scope, node.rexpr().list().items(1));
  const bool is_negated =
      node.kind() == pg::AEXPR_NOT_BETWEEN || node.kind() == pg::AEXPR_NOT_BETWEEN_SYM;
  const auto test = [&](const SharedOperand& low, const SharedOperand& high) {
    ExprList bounds = {compare_operands(scope, is_negated ? "<" : ">=", value, low),
                       compare_operands(scope, is_negated ? ">" : "<=", value, high)};
    return is_negated ? make_or(std::move(bounds)) : make_and(std::move(bounds));
  };
  if (node.kind() == pg::AEXPR_BETWEEN || node.kind() == pg::AEXPR_NOT_BETWEEN) {
    return test(first, second);
  }
  ExprList both = {test(first, second), test(second, first)};
  return is_negated ? make_and(std::move(both)) : make_or(std::move(both));
}

// Scales do not show in a comparison, so any fixed numeric that holds every operand will do.
Type numeric_type_holding(const ExprList& operands) {
  int scale = 0;
  int whole_digits = 1;
  for (const ExprPtr& operand : operands) {
    if (operand->is(ExprKind::Constant) && operand->value.is_null()) continue;
    const Type type = numeric_type_for(*operand);
    if (!type.is_fixed_numeric()) return TypeId::Numeric;
    scale = std::max<int>(scale, type.scale);
    whole_digits = std::max(whole_digits, type.digits - type.scale);
  }
  if (whole_digits + scale > max_numeric_digits) return TypeId::Numeric;
  return Type::fixed_numeric(whole_digits + scale, scale);
}

// The type in which an IN list's tested value and its items without columns compare, if any.
std::optional<Type> list_type(const ExprList& operands) {
  Type type;
  try {
    type = common_type(operands, "IN").without_typmod();
  } catch (const SqlError&) {
    return std::nullopt;
  }
  const auto fits = [&](const ExprPtr& operand) {
    return can_coerce(operand->type, type, Coercion::Implicit);
  };
  if (!type.is_orderable() || !std::ranges::all_of(operands, fits)) return std::nullopt;
  return type.is(TypeId::Numeric) ? numeric_type_holding(operands) : type;
}

bool reads_no_column(const ExprPtr& item) {
  return !any_part(*item, [](const Expr& part) { return part.is(ExprKind::Column); });
}

// Takes the constants out of `items`, and returns one test for them all, or null.
ExprPtr test_constants_together(QueryScope& scope, ExprPtr tested, ExprList& items) {
  ExprList operands = {tested};
  std::ranges::copy_if(items, std::back_inserter(operands), reads_no_column);
  const std::optional<Type> type = operands.size() > 2 ? list_type(operands) : std::nullopt;
  if (!type) return nullptr;
  const ResolveContext& resolve = scope.binding.resolve;
  const bool is_time = type->is_timestamp() || type->is_interval();
  const auto as_list_type = [&](const ExprPtr& operand) {
    return is_time ? as_compared_time(operand, type->id, resolve)
                   : coerce(operand, *type, Coercion::Implicit, resolve);
  };
  // Two microsecond times beyond the range of nanoseconds would look equal there.
  const bool adds_digits = type->has_nanoseconds() && !tested->type.has_nanoseconds();
  if (tested->type.without_typmod() != *type) tested = as_list_type(tested);
  ExprList constants;
  ExprList others;
  for (ExprPtr& item : items) {
    check_cancellation(resolve.function_context);
    const bool joins_list = reads_no_column(item) && (!adds_digits || item->type.has_nanoseconds());
    if (joins_list) item = as_list_type(item);
    if (joins_list && item->is(ExprKind::Constant)) {
      constants.push_back(make_constant(item->value.retyped(tested->type)));
    } else {
      others.push_back(std::move(item));
    }
  }
  items = std::move(others);
  return constants.empty() ? nullptr : make_in(std::move(tested), std::move(constants));
}

// Whether any of the tests of IN holds, or all of those of NOT IN.
ExprPtr combine_in_tests(std::string_view symbol, ExprList tests) {
  return symbol == "<>" ? make_and(std::move(tests)) : make_or(std::move(tests));
}

ExprList test_in_items(QueryScope& scope, std::string_view symbol, const ExprPtr& tested,
                       ExprList items) {
  ExprList tests;
  if (ExprPtr test = test_constants_together(scope, tested, items)) {
    tests.push_back(symbol == "<>" ? make_not(test) : test);
  }
  for (const ExprPtr& item : items) tests.push_back(apply_operator(scope, symbol, tested, item));
  return tests;
}

// PostgreSQL evaluates `tested` once for the items that read no column, and once for each other.
ExprList test_volatile_in_items(QueryScope& scope, std::string_view symbol, const ExprPtr& tested,
                                ExprList items) {
  ExprList fixed;
  std::ranges::copy_if(items, std::back_inserter(fixed), reads_no_column);
  ExprList tests;
  if (fixed.size() > 1) {
    std::erase_if(items, reads_no_column);
    tests = test_in_items(scope, symbol, tested, std::move(fixed));
  }
  if (tests.size() > 1) {
    tests = {make_case({make_is_null(tested), make_constant(Value::null(TypeId::Bool)),
                        combine_in_tests(symbol, tests)})};
  }
  for (const ExprPtr& item : items) {
    tests.push_back(apply_operator(scope, symbol, with_own_calls(tested), item));
  }
  return tests;
}

ExprPtr bind_in_list(QueryScope& scope, const pg::A_Expr& node) {
  const std::string_view symbol = operator_symbol(node.name());
  const SharedOperand tested(scope, node.lexpr());
  ExprList tests;
  if (tested.is_row) {
    for (const pg::Node& item : node.rexpr().list().items()) {
      tests.push_back(compare_operands(scope, symbol, tested, SharedOperand(scope, item)));
    }
  } else {
    const ExprPtr& value = tested.fields[0];
    ExprList items = bind_exprs(scope, node.rexpr().list().items());
    tests = is_volatile(*value) ? test_volatile_in_items(scope, symbol, value, std::move(items))
                                : test_in_items(scope, symbol, value, std::move(items));
  }
  return combine_in_tests(symbol, std::move(tests));
}

// a < b OR (a = b AND the rest compare so), for `symbol` among < <= > >=.
ExprPtr compare_in_order(QueryScope& scope, std::string_view symbol, const ExprList& left,
                         const ExprList& right) {
  ExprPtr result = apply_operator(scope, symbol, left.back(), right.back());
  for (size_t i = left.size() - 1; i-- > 0;) {
    const ExprPtr a = reusable_in_place(scope, left[i]);
    const ExprPtr b = reusable_in_place(scope, right[i]);
    const ExprPtr strict = apply_operator(scope, symbol.substr(0, 1), a, b);
    const ExprPtr equal = apply_operator(scope, "=", a, b);
    result = is_volatile(*equal) ? make_case({equal, result, strict})
                                 : make_or({strict, make_and({equal, result})});
  }
  return result;
}

}  // namespace

std::string_view operator_symbol(const NodeList& name) {
  const std::string_view symbol = builtin_name(name);
  if (symbol.empty()) {
    throw SqlError(SqlState::UndefinedFunction, "operator does not exist: {}", dotted_name(name));
  }
  return symbol;
}

ExprPtr compare_rows(QueryScope& scope, std::string_view symbol, const ExprList& left,
                     const ExprList& right) {
  require_equal_lengths(left, right);
  if (left.empty()) {
    throw SqlError(SqlState::FeatureNotSupported, "cannot compare rows of zero length");
  }
  if (symbol == "<" || symbol == "<=" || symbol == ">" || symbol == ">=") {
    return compare_in_order(scope, symbol, left, right);
  }
  ExprList tests;
  for (size_t i = 0; i < left.size(); ++i) {
    tests.push_back(apply_operator(scope, symbol, left[i], right[i]));
    if (!tests.back()->type.is(TypeId::Bool)) {
      throw SqlError(SqlState::DatatypeMismatch,
                     "row comparison operator must yield type boolean, not type {}",
                     tests.back()->type.sql_name());
    }
  }
  if (symbol == "=" || tests.size() == 1) return make_and(std::move(tests));
  if (symbol == "<>") return make_or(std::move(tests));
  throw SqlError(SqlState::FeatureNotSupported,
                 "could not determine interpretation of row comparison operator {}", symbol);
}

ExprPtr bind_operator(QueryScope& scope, const pg::A_Expr& node) {
  switch (node.kind()) {
    case pg::AEXPR_OP_ANY:
    case pg::AEXPR_OP_ALL: {
      ExprPtr left = bind_expr(scope, node.lexpr());
      return resolve_quantified(operator_symbol(node.name()), node.kind() == pg::AEXPR_OP_ALL,
                                std::move(left), bind_expr(scope, node.rexpr()),
                                scope.binding.resolve);
    }
    case pg::AEXPR_DISTINCT:
    case pg::AEXPR_NOT_DISTINCT: return bind_distinct(scope, node);
    case pg::AEXPR_NULLIF: return bind_nullif(scope, node);
    case pg::AEXPR_IN: return bind_in_list(scope, node);
    case pg::AEXPR_BETWEEN:
    case pg::AEXPR_NOT_BETWEEN:
    case pg::AEXPR_BETWEEN_SYM:
    case pg::AEXPR_NOT_BETWEEN_SYM: return bind_between(scope, node);
    default: break;
  }
  const std::string_view symbol = operator_symbol(node.name());
  if (node.has_lexpr()) return bind_plain_operator(scope, symbol, node.lexpr(), node.rexpr());
  return resolve_operator(symbol, {bind_expr(scope, node.rexpr())}, scope.binding.resolve);
}

}  // namespace asofdb
