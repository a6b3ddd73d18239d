#include "planner/binder/expression/expression.h"

#include <algorithm>
#include <charconv>

#include "common/types/numeric/numeric.h"
#include "functions/check_cancellation.h"
#include "functions/expr/expr_analysis.h"
#include "functions/resolve/collation_keys.h"
#include "functions/resolve/expr_collation.h"
#include "planner/binder/domains.h"
#include "planner/binder/expression/deferred.h"
#include "planner/binder/expression/names.h"
#include "planner/binder/sql_notes.h"

namespace asofdb {
namespace {

// The lexer gives this form to every number but an integer that fits 31 bits.
Value number_literal(const std::string& text) {
  int64_t integer = 0;
  const char* const end = text.data() + text.size();
  if (const auto parsed = std::from_chars(text.data(), end, integer);
      parsed.ec == std::errc() && parsed.ptr == end) {
    const auto narrow = static_cast<int32_t>(integer);
    return narrow == integer ? Value::int4(narrow) : Value::int8(integer);
  }
  const Numeric number = Numeric::parse(text);
  return numeric_value(number, narrowest_numeric_type(number));
}

Value literal_value(const pg::A_Const& literal) {
  switch (literal.val_case()) {
    case pg::A_Const::kIval: return Value::int4(literal.ival().ival());
    case pg::A_Const::kFval: return number_literal(literal.fval().fval());
    case pg::A_Const::kBoolval: return Value::boolean(literal.boolval().boolval());
    case pg::A_Const::kSval: return Value::of_bytes(TypeId::Unknown, literal.sval().sval());
    case pg::A_Const::kBsval: throw unsupported("a bit string");
    default: return Value::null(TypeId::Unknown);
  }
}

// A subquery in a later operand must not fail for the rows that an earlier one accepts.
ExprPtr bind_or(QueryScope& scope, const pg::BoolExpr& node) {
  ExprList operands(node.args_size());
  const Override restored(scope.guards, scope.guards);
  for (int i = 0; i < node.args_size(); ++i) {
    operands[i] = bind_condition(scope, node.args(i), "OR");
    // Without an input there is nowhere to compute a volatile guard once.
    if (scope.clause.has_input || !is_volatile(*operands[i])) {
      scope.guards.push_back({&operands[i], BranchGuard::Kind::IsNotTrue});
    }
  }
  return make_or(std::move(operands));
}

// A subquery in one operand must not fail for the rows that others reject. Later ones count too, so
// until all are bound a column stands for the guard.
ExprPtr bind_and(QueryScope& scope, const pg::BoolExpr& node) {
  ColumnTable& columns = scope.binding.columns;
  ExprPtr stand_in = columns.ref(columns.add(TypeId::Bool, "guard"));
  const Override restored(scope.guards, scope.guards);
  scope.guards.push_back({&stand_in, BranchGuard::Kind::IsTrue});
  ExprList operands;
  for (const pg::Node& operand : node.args()) {
    operands.push_back(bind_condition(scope, operand, "AND"));
  }
  guard_by_other_operands(scope.binding, operands, stand_in->column);
  return make_and(std::move(operands));
}

ExprPtr bind_logic(QueryScope& scope, const pg::BoolExpr& node) {
  if (node.boolop() == pg::NOT_EXPR) return make_not(bind_condition(scope, node.args(0), "NOT"));
  if (node.boolop() == pg::OR_EXPR) return bind_or(scope, node);
  return bind_and(scope, node);
}

// A row is NULL if all its fields are, and NOT NULL if none is.
ExprPtr bind_null_test(QueryScope& scope, const pg::NullTest& node) {
  const bool wants_null = node.nulltesttype() == pg::IS_NULL;
  const auto test = wants_null ? make_is_null : make_is_not_null;
  if (!node.arg().has_row_expr()) {
    ExprPtr operand = bind_expr(scope, node.arg());
    return operand->type.is(TypeId::Record) ? test_record_nulls(std::move(operand), wants_null)
                                            : test(std::move(operand));
  }
  ExprList fields = bind_row_items(scope, node.arg().row_expr().args());
  std::ranges::transform(fields, fields.begin(), test);
  return make_and(std::move(fields));
}

ExprPtr bind_boolean_test(QueryScope& scope, const pg::BooleanTest& node) {
  const auto operand = [&](std::string_view construct) {
    return bind_condition(scope, node.arg(), construct);
  };
  switch (node.booltesttype()) {
    case pg::IS_TRUE:
      return make_compare(CompareOp::NotDistinct, operand("IS TRUE"), make_bool(true));
    case pg::IS_NOT_TRUE:
      return make_compare(CompareOp::Distinct, operand("IS NOT TRUE"), make_bool(true));
    case pg::IS_FALSE:
      return make_compare(CompareOp::NotDistinct, operand("IS FALSE"), make_bool(false));
    case pg::IS_NOT_FALSE:
      return make_compare(CompareOp::Distinct, operand("IS NOT FALSE"), make_bool(false));
    case pg::IS_UNKNOWN: return make_is_null(operand("IS UNKNOWN"));
    default: return make_is_not_null(operand("IS NOT UNKNOWN"));
  }
}

// `cast_to` is the element type that an enclosing cast asks for.
ExprPtr bind_array(QueryScope& scope, const pg::A_ArrayExpr& node, std::optional<Type> cast_to) {
  ExprList elements = bind_exprs(scope, node.elements());
  if (std::ranges::any_of(elements, [](const ExprPtr& e) { return e->type.is_array; })) {
    throw unsupported("an array of more than one dimension").at(node.location());
  }
  if (!cast_to && elements.empty()) {
    throw SqlError(SqlState::IndeterminateDatatype, "cannot determine type of empty array")
        .with_hint("Explicitly cast to the desired type, for example ARRAY[]::integer[].");
  }
  const Type element = (cast_to ? *cast_to : common_type(elements, "ARRAY")).redeclared(no_typmod);
  for (ExprPtr& item : elements) {
    item = coerce(item, element, cast_to ? Coercion::Explicit : Coercion::Implicit,
                  scope.binding.resolve);
  }
  return make_array(element, std::move(elements));
}

ExprPtr bind_cast_operand(QueryScope& scope, const pg::Node& operand, Type target) {
  if (operand.has_a_array_expr() && target.is_array) {
    return bind_array(scope, operand.a_array_expr(), target.element());
  }
  return bind_expr(scope, operand);
}

ExprPtr bind_cast(QueryScope& scope, const pg::TypeCast& node) {
  if (ExprPtr derived = bind_cast_to_derived_type(scope, node)) return derived;
  const DeclaredType declared = bind_type_name(scope.binding, node.type_name());
  Type type = declared.type;
  const ExprPtr operand = bind_cast_operand(scope, node.arg(), type);
  if (declared.domain.oid == 0) {
    type = type == Type(TypeId::Numeric) ? numeric_type_for(*operand)
                                         : type_for_literal(*operand, type);
  }
  try {
    ExprPtr result = coerce(operand, type, Coercion::Explicit, scope.binding.resolve);
    if (scope.binding.notes) note_relation_literals(scope.binding, {operand}, {result});
    return enter_domain(scope.binding, std::move(result), declared.domain);
  } catch (const SqlError& error) {
    throw error.at(node.location());
  }
}

ExprPtr bind_collate(QueryScope& scope, const pg::CollateClause& node) {
  ExprPtr operand = bind_expr(scope, node.arg());
  const Collation collation = resolve_collation(node, operand->type);
  return with_collation(std::move(operand), {collation, DerivedCollation::Strength::Explicit});
}

ExprPtr bind_node(QueryScope& scope, const pg::Node& node) {
  switch (node.node_case()) {
    case pg::Node::kAConst:
      return make_constant(literal_value(node.a_const()), node.a_const().location());
    case pg::Node::kColumnRef: return bind_column_ref(scope, node.column_ref());
    case pg::Node::kParamRef:
      return scope.binding.parameter(node.param_ref().number(), node.param_ref().location());
    case pg::Node::kAExpr: return bind_operator(scope, node.a_expr());
    case pg::Node::kBoolExpr: return bind_logic(scope, node.bool_expr());
    case pg::Node::kNullTest: return bind_null_test(scope, node.null_test());
    case pg::Node::kBooleanTest: return bind_boolean_test(scope, node.boolean_test());
    case pg::Node::kTypeCast: return bind_cast(scope, node.type_cast());
    case pg::Node::kCollateClause: return bind_collate(scope, node.collate_clause());
    case pg::Node::kFuncCall: return bind_call(scope, node.func_call());
    case pg::Node::kSqlvalueFunction: return bind_value_function(scope, node.sqlvalue_function());
    case pg::Node::kGroupingFunc: return bind_grouping(scope, node.grouping_func());
    case pg::Node::kCaseExpr: return bind_case(scope, node.case_expr());
    case pg::Node::kCoalesceExpr: return bind_coalesce(scope, node.coalesce_expr());
    case pg::Node::kMinMaxExpr:
      return resolve_greatest_or_least(node.min_max_expr().op() == pg::IS_GREATEST,
                                       bind_exprs(scope, node.min_max_expr().args()),
                                       scope.binding.resolve);
    case pg::Node::kSubLink: return bind_subquery(scope, node.sub_link());
    case pg::Node::kAArrayExpr: return bind_array(scope, node.a_array_expr(), std::nullopt);
    case pg::Node::kRowExpr: return bind_row(scope, node.row_expr());
    case pg::Node::kAIndirection: return bind_indirection(scope, node.a_indirection());
    case pg::Node::kSetToDefault: throw misplaced_default();
    case pg::Node::kNamedArgExpr: throw unsupported("a named argument for this kind of function");
    case pg::Node::kCurrentOfExpr: throw unsupported("WHERE CURRENT OF");
    case pg::Node::kXmlExpr:
    case pg::Node::kXmlSerialize: throw unsupported("XML");
    default: ASOFDB_UNREACHABLE();
  }
}

// Points an error at the first branch of another category than the first that has a type.
Type located_common_type(const ExprList& exprs, std::string_view construct) {
  try {
    return common_type(exprs, construct);
  } catch (const SqlError& error) {
    char expected = 0;
    for (const ExprPtr& expr : exprs) {
      if (expr->type.is(TypeId::Unknown)) continue;
      const char category = expr->type.is_array ? 'A' : type_info(expr->type.id).category;
      if (expected != 0 && category != expected) throw error.at(expr->offset);
      expected = category;
    }
    throw;
  }
}

bool is_descending(const pg::SortBy& order) {
  if (order.sortby_dir() != pg::SORTBY_USING) return order.sortby_dir() == pg::SORTBY_DESC;
  const std::string_view symbol = operator_symbol(order.use_op());
  if (symbol != "<" && symbol != ">") {
    throw SqlError(SqlState::WrongObjectType, "operator {} is not a valid ordering operator",
                   symbol)
        .with_hint("Ordering operators must be \"<\" or \">\".")
        .at(order.location());
  }
  return symbol == ">";
}

}  // namespace

SqlError misplaced_default() {
  return {SqlState::SyntaxError, "DEFAULT is not allowed in this context"};
}

ExprPtr bind_expr(QueryScope& scope, const pg::Node& node) {
  const DepthGuard guard(scope.binding);
  check_cancellation(scope.binding.context.function_context);
  try {
    return bind_node(scope, node);
  } catch (const SqlError& error) {
    if (error.offset() != no_offset) throw;
    throw error.at(node.has_a_expr() ? node.a_expr().location() : start_of(node));
  }
}

ExprList bind_exprs(QueryScope& scope, const NodeList& nodes) {
  ExprList exprs;
  exprs.reserve(nodes.size());
  for (const pg::Node& node : nodes) exprs.push_back(bind_expr(scope, node));
  return exprs;
}

ExprPtr bind_expr_in(QueryScope& scope, const Clause& clause, const pg::Node& node) {
  const Override in_clause(scope.clause, clause);
  return bind_expr(scope, node);
}

ExprPtr bind_condition(QueryScope& scope, const pg::Node& node, std::string_view construct) {
  const size_t set_calls = scope.set_calls.count;
  ExprPtr condition = bind_expr(scope, node);
  if (scope.set_calls.count != set_calls) {
    throw SqlError(SqlState::DatatypeMismatch, "argument of {} must not return a set", construct)
        .at(start_of(node));
  }
  if (condition->type.is(TypeId::Bool)) return condition;
  return require_type(scope.binding, std::move(condition), TypeId::Bool, construct, start_of(node));
}

ExprList bind_conjuncts(QueryScope& scope, const pg::Node& node, std::string_view construct) {
  if (!node.has_bool_expr() || node.bool_expr().boolop() != pg::AND_EXPR) {
    return conjuncts_of(bind_condition(scope, node, construct));
  }
  const DepthGuard guard(scope.binding);
  ExprList conjuncts;
  for (const pg::Node& operand : node.bool_expr().args()) {
    for (ExprPtr& conjunct : bind_conjuncts(scope, operand, "AND")) {
      conjuncts.push_back(std::move(conjunct));
    }
  }
  return conjuncts;
}

ExprPtr require_type(Binding& binding, ExprPtr expr, Type type, std::string_view construct,
                     SourceOffset offset) {
  if (!can_coerce(expr->type, type, Coercion::Assignment)) {
    throw SqlError(SqlState::DatatypeMismatch, "argument of {} must be type {}, not type {}",
                   construct, type.sql_name(), expr->type.sql_name())
        .at(offset);
  }
  return coerce(std::move(expr), type, Coercion::Assignment, binding.resolve);
}

ExprPtr assign_to_column(Binding& binding, ExprPtr expr, const ColumnDefinition& column,
                         std::string_view what, SourceOffset offset) {
  expr = assign_to_column_type(binding, std::move(expr), column, what, offset);
  return column.domain.oid == 0 ? expr : enter_domain(binding, std::move(expr), column.domain);
}

ExprPtr assign_to_column_type(Binding& binding, ExprPtr expr, const ColumnDefinition& column,
                              std::string_view what, SourceOffset offset) {
  if (expr->type == column.type) return expr;
  if (!can_coerce(expr->type, column.type, Coercion::Assignment)) {
    throw SqlError(SqlState::DatatypeMismatch, "column \"{}\" is of type {} but {} is of type {}",
                   column.name, column.type.sql_name(), what, expr->type.sql_name())
        .with_hint("You will need to rewrite or cast the expression.")
        .at(offset);
  }
  return coerce(std::move(expr), column.type, Coercion::Assignment, binding.resolve);
}

ExprPtr with_known_type(Binding& binding, ExprPtr expr) {
  if (!expr->type.is(TypeId::Unknown)) return expr;
  return coerce(std::move(expr), TypeId::Text, Coercion::Implicit, binding.resolve);
}

Type unify_types(Binding& binding, ExprList& exprs, std::string_view construct) {
  const Type first = exprs[0]->type;
  const auto has_first_type = [&](const ExprPtr& expr) { return expr->type == first; };
  if (!first.is(TypeId::Unknown) && std::ranges::all_of(exprs, has_first_type)) return first;
  const Type type = located_common_type(exprs, construct);
  for (ExprPtr& expr : exprs) {
    if (!can_coerce(expr->type, type, Coercion::Implicit)) {
      throw SqlError(SqlState::CannotCoerce, "{} could not convert type {} to {}", construct,
                     expr->type.sql_name(), type.sql_name())
          .at(expr->offset);
    }
    expr = coerce(expr, type, Coercion::Implicit, binding.resolve);
  }
  return type;
}

ExprPtr bind_without_columns(QueryScope& scope, const Clause& clause, const pg::Node& node,
                             std::string_view construct) {
  const size_t references = scope.column_references;
  ExprPtr expr = bind_expr_in(scope, clause, node);
  if (scope.column_references != references) {
    throw SqlError(SqlState::InvalidColumnReference, "argument of {} must not contain variables",
                   construct)
        .at(start_of(node));
  }
  return expr;
}

ExprPtr require_equality(Binding& binding, ExprPtr key, SourceOffset offset) {
  if (!key->type.is_orderable()) {
    throw SqlError(SqlState::UndefinedFunction,
                   "could not identify an equality operator for type {}", key->type.sql_name())
        .at(offset);
  }
  return with_known_type(binding, std::move(key));
}

SortKey make_sort_key(Binding& binding, ExprPtr key, const pg::SortBy& order) {
  if (!key->type.is_orderable()) {
    throw SqlError(SqlState::UndefinedFunction,
                   "could not identify an ordering operator for type {}", key->type.sql_name())
        .with_hint("Use an explicit ordering operator or modify the query.")
        .at(start_of(order.node()));
  }
  const bool descending = is_descending(order);
  const bool nulls_first = order.sortby_nulls() == pg::SORTBY_NULLS_DEFAULT
                               ? descending
                               : order.sortby_nulls() == pg::SORTBY_NULLS_FIRST;
  return {with_known_type(binding, std::move(key)), descending, nulls_first};
}

std::vector<SortKey> bind_sort_keys(QueryScope& scope, const NodeList& orders) {
  std::vector<SortKey> keys;
  for (const pg::Node& order : orders) {
    keys.push_back(
        make_sort_key(scope.binding, bind_expr(scope, order.sort_by().node()), order.sort_by()));
  }
  return keys;
}

std::vector<SortKey> collated_order(const Binding& binding, std::vector<SortKey> keys) {
  for (SortKey& key : keys) {
    if (collation_of(*key.expr).strength == DerivedCollation::Strength::Conflict) {
      throw SqlError(SqlState::CollationMismatch, "collation mismatch between implicit collations")
          .with_hint("Use the COLLATE clause to set the collation of the sort key explicitly.");
    }
    key.expr = as_collated(key.expr, binding.resolve);
  }
  return keys;
}

void note_relation_literals(Binding& binding, const ExprList& untyped, const ExprList& typed) {
  for (size_t i = 0; i < std::min(untyped.size(), typed.size()); ++i) {
    const Expr& result = *typed[i];
    if (untyped[i]->type.is(TypeId::Unknown) && result.is(ExprKind::Constant) &&
        result.type.is(TypeId::RegClass) && !result.value.is_null()) {
      binding.notes->relation_literals.push_back(
          {untyped[i]->offset, static_cast<Oid>(result.value.as_integer())});
    }
  }
}

}  // namespace asofdb
