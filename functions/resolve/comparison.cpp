#include "functions/resolve/comparison.h"

#include <algorithm>

#include "common/types/comparable.h"
#include "common/types/object_reference.h"
#include "functions/expr/expr_node.h"
#include "functions/resolve/coercion.h"
#include "functions/resolve/collation_keys.h"
#include "functions/resolve/expr_collation.h"
#include "functions/resolve/overloads.h"
#include "functions/resolve/time_comparison.h"

namespace asofdb {
namespace {

bool is_object_id(Type type) {
  return !type.is_array && (type.id == TypeId::ObjectId || refers_to_objects(type));
}

bool is_string_or_char(Type type) {
  return type.is_text_like() || type.is(TypeId::Char);
}

// The base type in which PostgreSQL compares two known base types.
std::optional<Type> comparison_type(Type a, Type b) {
  if (!a.is_orderable() || !b.is_orderable()) return std::nullopt;
  if (a == b) return a;
  if (a.has_nanoseconds() || b.has_nanoseconds()) {
    const std::optional<Type> plain = comparison_type(a.in_microseconds(), b.in_microseconds());
    return plain ? std::optional(plain->in_nanoseconds()) : std::nullopt;
  }
  if (a.is_array && b.is_array) return std::nullopt;
  if (a.is_number() && b.is_number() && (a.is_float() || b.is_float())) return TypeId::Float8;
  if (is_string_or_char(a) && is_string_or_char(b)) {
    const auto either = [&](TypeId id) { return a.is(id) || b.is(id); };
    return either(TypeId::Bpchar) && either(TypeId::Varchar) ? TypeId::Bpchar : TypeId::Text;
  }
  const auto takes_oid = [](Type type) { return is_object_id(type) || type.is_integer(); };
  if ((is_object_id(a) || is_object_id(b)) && takes_oid(a) && takes_oid(b)) return TypeId::ObjectId;
  if (is_object_id(a) || is_object_id(b)) return std::nullopt;
  if (can_coerce(a, b, Coercion::Implicit)) return b;
  if (can_coerce(b, a, Coercion::Implicit)) return a;
  return std::nullopt;
}

// Whether the cast keeps different values apart, and in their order, in every session.
bool keeps_order(Type from, Type to) {
  if (from == to) return true;
  if (to.has_nanoseconds()) return keeps_order(from.in_microseconds(), to.in_microseconds());
  if (to.is(TypeId::Float8)) {
    return from.is(TypeId::Int2) || from.is(TypeId::Int4) || from.is(TypeId::Float4);
  }
  if (to.is(TypeId::Text)) return from.is(TypeId::Varchar) || from.is(TypeId::Name);
  if (to.is(TypeId::Timestamp)) return from.is(TypeId::Date);
  if (to.is(TypeId::Inet)) return from.is(TypeId::Cidr);
  if (to.is(TypeId::ObjectId)) return is_object_id(from);
  return from.is_integer() && to.is_number();
}

Type common_fixed_type(Type a, Type b) {
  if (!a.is_fixed_numeric() || !b.is_fixed_numeric()) return TypeId::Numeric;
  const int scale = std::max(a.scale, b.scale);
  const int digits = std::max(a.digits - a.scale, b.digits - b.scale) + scale;
  return digits > max_numeric_digits ? TypeId::Numeric : Type::fixed_numeric(digits, scale);
}

ExprPtr as_operand_of(Type type, ExprPtr expr, const ResolveContext& context) {
  const Type own = expr->type;
  if (base_type(own) == base_type(type) && own.layout() == type.layout() &&
      own.scale == type.scale) {
    return expr;
  }
  if (type.is_timestamp() || type.is_interval()) {
    return as_compared_time(std::move(expr), type.id, context);
  }
  return coerce(std::move(expr), type, Coercion::Implicit, context);
}

ExprPtr typed_like(ExprPtr expr, Type other, const ResolveContext& context) {
  if (!expr->type.is(TypeId::Unknown)) return expr;
  if (other.is_timestamp()) return as_compared_time(std::move(expr), other.id, context);
  if (other.is(TypeId::Cidr)) other = TypeId::Inet;  // which has the operators
  const bool as_text = other.is(TypeId::Unknown) || other.is(TypeId::Varchar);
  const Type type = as_text ? TypeId::Text : type_for_literal(*expr, base_type(other));
  return coerce(std::move(expr), type, Coercion::Implicit, context);
}

// `expr` as a constant of the type of `other`, where that changes no answer.
ExprPtr narrowed_to(const Expr& other, const ExprPtr& expr, const ResolveContext& context) {
  if (other.is(ExprKind::Constant)) return nullptr;
  std::optional<Value> value = try_fold(expr, context);
  if (value) value = narrow_constant(*value, other.type, context);
  return value ? make_constant(*std::move(value), expr->offset) : nullptr;
}

ExprPtr compare_in_common_type(CompareOp op, ExprPtr left, ExprPtr right,
                               const ResolveContext& context) {
  const auto no_operator = [op, operands = ExprList{left, right}] {
    const bool is_distinct = op == CompareOp::Distinct || op == CompareOp::NotDistinct;
    return no_such_overload({.name = compare_symbol(is_distinct ? CompareOp::Equal : op),
                             .args = operands,
                             .is_operator = true});
  };
  if (!left->type.is_orderable() || !right->type.is_orderable()) throw no_operator();
  left = typed_like(std::move(left), right->type, context);
  right = typed_like(std::move(right), left->type, context);
  std::optional<Type> type = comparison_type(base_type(left->type), base_type(right->type));
  if (!type) throw no_operator();

  if (left->type.without_typmod() == right->type.without_typmod()) {
    return make_compare(op, std::move(left), std::move(right));
  }
  if (ExprPtr constant = narrowed_to(*left, right, context)) {
    return make_compare(op, std::move(left), std::move(constant));
  }
  if (ExprPtr constant = narrowed_to(*right, left, context)) {
    return make_compare(op, std::move(constant), std::move(right));
  }
  if (type->is(TypeId::Numeric)) {
    type = common_fixed_type(numeric_type_for(*left), numeric_type_for(*right));
  }
  return make_compare(op, as_operand_of(*type, std::move(left), context),
                      as_operand_of(*type, std::move(right), context));
}

}  // namespace

std::optional<Value> narrow_constant(const Value& constant, Type type,
                                     const ResolveContext& context) {
  type = type.without_typmod();
  if (constant.is_null()) return Value::null(type);
  if (constant.type().without_typmod() == type) return constant;
  const std::optional<Type> common = comparison_type(base_type(constant.type()), base_type(type));
  if (!common || !keeps_order(base_type(type), *common)) return std::nullopt;
  const auto cast = [&](const std::optional<Value>& value, Type to) -> std::optional<Value> {
    if (!value || !can_coerce(value->type(), to, Coercion::Explicit)) return std::nullopt;
    return try_fold(coerce(make_constant(*value), to, Coercion::Explicit, context), context);
  };
  const std::optional<Value> wide = cast(constant, *common);
  std::optional<Value> narrow = cast(wide, type);
  const std::optional<Value> widened = cast(narrow, *common);
  if (!widened || compare_values(*widened, *wide) != 0) return std::nullopt;
  return narrow;
}

ExprPtr resolve_comparison(CompareOp op, ExprPtr left, ExprPtr right,
                           const ResolveContext& context) {
  ExprPtr comparison = compare_in_common_type(op, left, right, context);
  const bool orders = op == CompareOp::Less || op == CompareOp::LessEqual ||
                      op == CompareOp::Greater || op == CompareOp::GreaterEqual;
  if (!orders || !context.heeds_collations) return comparison;
  const DerivedCollation collation = common_collation(ExprList{std::move(left), std::move(right)});
  const ExprList keys = as_collated(comparison->args, collation, context);
  return keys == comparison->args ? comparison : make_compare(op, keys[0], keys[1]);
}

}  // namespace asofdb
