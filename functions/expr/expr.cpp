#include "functions/expr/expr.h"

#include <algorithm>

namespace asofdb {
namespace {

ExprPtr shared(Expr expr) {
  return std::make_shared<const Expr>(std::move(expr));
}

ExprPtr make_predicate(ExprKind kind, ExprList args) {
  return shared({.kind = kind, .type = TypeId::Bool, .args = std::move(args)});
}

ExprPtr make_junction(ExprKind kind, ExprList args) {
  ExprList flat;
  for (ExprPtr& arg : args) {
    if (arg->is(kind)) {
      flat.insert(flat.end(), arg->args.begin(), arg->args.end());
    } else {
      flat.push_back(std::move(arg));
    }
  }
  if (flat.empty()) return make_bool(kind == ExprKind::And);
  return flat.size() == 1 ? flat[0] : make_predicate(kind, std::move(flat));
}

// Branches share a layout and a scale, but not always their modifiers or digits.
Type covering_type(Type a, Type b) {
  ASOFDB_CHECK(a.layout() == b.layout() && a.scale == b.scale);
  if (a.typmod != b.typmod) a.typmod = no_typmod;
  a.digits = std::max(a.digits, b.digits);
  return a;
}

}  // namespace

ExprPtr make_column(ColumnId column, Type type) {
  return shared({.kind = ExprKind::Column, .type = type, .column = column});
}

ExprPtr make_constant(Value value, SourceOffset offset) {
  const Type type = value.type();
  return shared(
      {.kind = ExprKind::Constant, .type = type, .value = std::move(value), .offset = offset});
}

ExprPtr make_bool(bool value) {
  return make_constant(Value::boolean(value));
}

ExprPtr make_parameter(uint32_t number, Type type, SourceOffset offset) {
  return shared({.kind = ExprKind::Parameter, .type = type, .column = number, .offset = offset});
}

ExprPtr make_call(ScalarFunctionPtr function, Type result, ExprList args) {
  return shared({.kind = ExprKind::Call,
                 .type = result,
                 .args = std::move(args),
                 .function = std::move(function)});
}

ExprPtr make_compare(CompareOp op, ExprPtr left, ExprPtr right) {
  ASOFDB_CHECK(left->type.layout() == right->type.layout());
  ASOFDB_CHECK(left->type.scale == right->type.scale);
  return shared({.kind = ExprKind::Compare,
                 .type = TypeId::Bool,
                 .args = {std::move(left), std::move(right)},
                 .op = op});
}

ExprPtr make_and(ExprList args) {
  return make_junction(ExprKind::And, std::move(args));
}

ExprPtr make_or(ExprList args) {
  return make_junction(ExprKind::Or, std::move(args));
}

ExprPtr make_not(ExprPtr arg) {
  return make_predicate(ExprKind::Not, {std::move(arg)});
}

ExprPtr make_is_null(ExprPtr arg) {
  return make_predicate(ExprKind::IsNull, {std::move(arg)});
}

ExprPtr make_is_not_null(ExprPtr arg) {
  return make_predicate(ExprKind::IsNotNull, {std::move(arg)});
}

ExprPtr make_in(ExprPtr tested, ExprList constants) {
  constants.insert(constants.begin(), std::move(tested));
  return make_predicate(ExprKind::In, std::move(constants));
}

ExprPtr make_case(ExprList args) {
  ASOFDB_CHECK(args.size() % 2 == 1);
  Type type = args.back()->type;
  for (size_t i = 1; i < args.size(); i += 2) type = covering_type(type, args[i]->type);
  return shared({.kind = ExprKind::Case, .type = type, .args = std::move(args)});
}

ExprPtr make_coalesce(ExprList args) {
  Type type = args.at(0)->type;
  for (const ExprPtr& arg : args) type = covering_type(type, arg->type);
  return shared({.kind = ExprKind::Coalesce, .type = type, .args = std::move(args)});
}

ExprPtr make_prefilter(ExprPtr predicate) {
  return make_predicate(ExprKind::Prefilter, {std::move(predicate)});
}

ExprPtr make_exact_prefilter(ExprPtr predicate) {
  Expr prefilter = *make_prefilter(std::move(predicate));
  prefilter.value = Value::boolean(true);
  return shared(std::move(prefilter));
}

bool is_exact_prefilter(const Expr& expr) {
  return expr.is(ExprKind::Prefilter) && !expr.value.is_null();
}

ExprPtr make_recheck(ExprPtr predicate) {
  return make_predicate(ExprKind::Recheck, {std::move(predicate)});
}

ExprPtr make_or_null(ExprPtr arg) {
  const Type type = arg->type;
  return shared({.kind = ExprKind::OrNull, .type = type, .args = {std::move(arg)}});
}

ExprPtr with_args(const Expr& expr, ExprList args) {
  return shared({expr.kind, expr.type, std::move(args), expr.column, expr.op, expr.value,
                 expr.function, expr.offset, expr.collation});
}

CompareOp mirror(CompareOp op) {
  switch (op) {
    case CompareOp::Less: return CompareOp::Greater;
    case CompareOp::LessEqual: return CompareOp::GreaterEqual;
    case CompareOp::Greater: return CompareOp::Less;
    case CompareOp::GreaterEqual: return CompareOp::LessEqual;
    default: return op;
  }
}

CompareOp negate(CompareOp op) {
  switch (op) {
    case CompareOp::Equal: return CompareOp::NotEqual;
    case CompareOp::NotEqual: return CompareOp::Equal;
    case CompareOp::Less: return CompareOp::GreaterEqual;
    case CompareOp::LessEqual: return CompareOp::Greater;
    case CompareOp::Greater: return CompareOp::LessEqual;
    case CompareOp::GreaterEqual: return CompareOp::Less;
    case CompareOp::NotDistinct: return CompareOp::Distinct;
    case CompareOp::Distinct: return CompareOp::NotDistinct;
  }
  ASOFDB_UNREACHABLE();
}

}  // namespace asofdb
