#include "executor/formats/folders/widening.h"

#include <algorithm>

#include "functions/resolve.h"

namespace asofdb {
namespace {

// As a fixed numeric, where there is one that holds the type's values.
Type as_exact_number(Type type) {
  return numeric_type_for(*make_column(0, type));
}

Type widened_number(Type a, Type b) {
  if (a.is_integer() && b.is_integer()) return a.width() > b.width() ? a : b;
  const auto fits_double = [](Type type) {
    return type.is_float() || (type.is_integer() && !type.is(TypeId::Int8));
  };
  if (fits_double(a) && fits_double(b)) return TypeId::Float8;
  a = as_exact_number(a);
  b = as_exact_number(b);
  const int scale = std::max(a.scale, b.scale);
  const int digits = std::max(a.digits - a.scale, b.digits - b.scale) + scale;
  const bool is_fixed =
      a.is_fixed_numeric() && b.is_fixed_numeric() && digits <= max_numeric_digits;
  return is_fixed ? Type::fixed_numeric(digits, scale) : TypeId::Numeric;
}

bool has_calendar_day(Type type) {
  return type.is(TypeId::Date) || type.is_timestamp();
}

bool is_any_json(Type type) {
  return type.is(TypeId::Json) || type.is(TypeId::Jsonb);
}

}  // namespace

std::optional<Type> widened_type(Type a, Type b) {
  if (a == b || b.is(TypeId::Unknown)) return a;
  if (a.is(TypeId::Unknown)) return b;
  if (a.is_array != b.is_array) return std::nullopt;
  if (a.is_array) {
    const std::optional<Type> element = widened_type(a.element(), b.element());
    return element ? std::optional(element->array_of()) : std::nullopt;
  }
  if (a.is_number() && b.is_number()) return widened_number(a, b);
  if (is_any_json(a) && is_any_json(b)) return TypeId::Jsonb;
  const bool are_alike = a.in_microseconds().id == b.in_microseconds().id ||
                         (has_calendar_day(a) && has_calendar_day(b));
  if (!are_alike) return std::nullopt;
  const ExprPtr branches[] = {make_column(0, a), make_column(1, b)};
  return common_type(branches, "UNION");
}

ExprPtr widen(ExprPtr expr, Type to, const FunctionContext& functions) {
  const ResolveContext context{builtin_functions(), functions, {}};
  const Type from = expr->type;
  // The cast would round to 15 digits, where the text has all that the float holds.
  if ((from.id == TypeId::Float4 || from.id == TypeId::Float8) && to.id == TypeId::Numeric) {
    expr = coerce(std::move(expr), TypeId::Text, Coercion::Explicit, context);
  }
  return coerce(std::move(expr), to, Coercion::Explicit, context);
}

}  // namespace asofdb
