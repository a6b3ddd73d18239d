#include "functions/resolve/coercion.h"

#include <algorithm>
#include <optional>

#include "common/types/datetime/time_unit.h"
#include "common/types/nested/array.h"
#include "common/types/numeric/numeric.h"
#include "common/types/object_reference.h"
#include "common/types/text_form.h"
#include "functions/check_cancellation.h"
#include "functions/expr/evaluator.h"
#include "functions/expr/expr_analysis.h"
#include "functions/resolve/expr_collation.h"

namespace asofdb {
namespace {

// Whether the text form of the type's values depends on settings.
bool has_stable_text(Type type) {
  return !type.is_integer() && !type.is_text_like() && !type.is(TypeId::Numeric) &&
         !type.is(TypeId::Bool) && !type.is(TypeId::Uuid) && !type.is(TypeId::Json) &&
         !type.is(TypeId::Jsonb) && !type.is(TypeId::JsonPath) && !type.is(TypeId::Unknown) &&
         !type.is(TypeId::Inet) && !type.is(TypeId::Cidr) && !type.is(TypeId::MacAddr) &&
         !type.is(TypeId::Point);
}

void bind_text_cast(Type from, Type to, ScalarFunction& cast) {
  if (has_stable_text(from) || (has_stable_text(to) && !to.is_float())) {
    cast.volatility = Volatility::Stable;
  }
  cast.can_fail = !to.is_text_like() || from.layout() == Layout::String;
  cast.kernel = [print = text_printer(from), parse = text_parser(to)](const ScalarCall& call) {
    const Vector& values = call.args[0];
    const Settings& settings = call.context.settings;
    std::optional<Settings> for_times;
    if (is_read_as_time(call.result)) {
      for_times = settings.for_reading_times(call.context.transaction_start);
    }
    VectorBuilder out(call.result, call.size);
    if (values.may_have_nulls()) out.zero_slots();
    out.add_nulls_of(values);
    std::string text;
    for (uint32_t row = 0; row < call.size; ++row) {
      check_cancellation(call.context);
      if (values.is_null(row)) continue;
      text.clear();
      print(values, row, settings, text);
      parse(text, for_times ? *for_times : settings, out, row);
    }
    return out.finish();
  };
}

void bind_array_cast(Type from, Type to, Coercion coercion, const ResolveContext& context,
                     ScalarFunction& cast) {
  const ExprPtr element =
      coerce(make_column(0, base_type(array_element_type(from))), to.element(), coercion, context);
  if (element->is(ExprKind::Column)) {
    cast.kernel = relabel_kernel();
    cast.can_fail = false;
    return;
  }
  cast.volatility = Volatility::Stable;
  cast.kernel = [element](const ScalarCall& call) {
    const ColumnId input[] = {0};
    Evaluator evaluator({element}, input, call.context);
    ArrayWriter writer(array_element_type(call.result));
    VectorBuilder out(call.result, call.size);
    out.add_nulls_of(call.args[0]);
    for (uint32_t row = 0; row < call.size; ++row) {
      if (call.args[0].is_null(row)) continue;
      const ArrayReader array(call.args[0], row);
      const Vector converted = evaluator.evaluate({{array.elements()}, array.size()})[0];
      for (uint32_t i = 0; i < array.size(); ++i) writer.add(converted, i);
      out.set_string(row, writer.finish(array.lower_bound()));
    }
    return out.finish();
  };
}

const CastDefinition* registered_cast(const FunctionRegistry& functions, Type from, Type to) {
  return from.is_array || to.is_array ? nullptr : functions.find_cast(from.id, to.id);
}

// One of the two steps that CastDefinition describes.
ExprPtr add_cast(ExprPtr expr, Type to, Coercion coercion, const ResolveContext& context) {
  const Type from = expr->type;
  const SourceOffset offset = expr->offset;
  if (expr->is(ExprKind::Constant) && expr->value.is_null()) {
    return make_constant(Value::null(to), offset);
  }
  // Long lists are mostly of these, and folding a cast costs ten times what binding a literal does.
  if (expr->is(ExprKind::Constant) && from.is_integer() && to.is(TypeId::Int8)) {
    return make_constant(Value::of_integer(to, expr->value.as_integer()), offset);
  }
  ScalarFunction cast{.name = to.name()};
  if (to.typmod != no_typmod && coercion == Coercion::Explicit) cast.variant = "explicit";
  if (const CastDefinition* definition = registered_cast(context.functions, from, to)) {
    definition->bind(from, to, coercion, cast);
  } else if (has_array_form(from) && to.is_array) {
    bind_array_cast(from, to, coercion, context, cast);
  } else {
    bind_text_cast(from, to, cast);
  }
  ExprPtr result = std::make_shared<const Expr>(
      Expr{.kind = ExprKind::Cast,
           .type = to,
           .args = {std::move(expr)},
           .function = std::make_shared<const ScalarFunction>(std::move(cast)),
           .offset = offset});
  if (!result->args[0]->is(ExprKind::Constant)) return result;
  std::optional<Value> folded = try_fold(result, context);
  return folded ? make_constant(*std::move(folded), offset) : result;
}

// Keeps the bits, for a type that only says less about them than the expression's does.
ExprPtr relabeled(ExprPtr expr, Type to) {
  if (expr->is(ExprKind::Constant)) return make_constant(expr->value.retyped(to), expr->offset);
  static const auto relabel = std::make_shared<const ScalarFunction>(
      ScalarFunction{.name = "relabel", .can_fail = false, .kernel = relabel_kernel()});
  return std::make_shared<const Expr>(
      Expr{.kind = ExprKind::Cast, .type = to, .args = {std::move(expr)}, .function = relabel});
}

Value read_literal(const Expr& literal, Type to, const ResolveContext& context) {
  if (context.read_unstable_literal && (is_read_as_time(to) || to.id == TypeId::Enum)) {
    return context.read_unstable_literal(literal, to);
  }
  const std::string& text = literal.value.bytes();
  if (refers_to_objects(to)) {
    const Type spelled = to.is_array ? Type(TypeId::Text).array_of() : Type(TypeId::Text);
    const Value names = parse_value(text, spelled, context.function_context.settings);
    return evaluate_constant(coerce(make_constant(names), to, Coercion::Explicit, context),
                             context.function_context);
  }
  return parse_value(text, to, context.function_context.settings);
}

// Gives an expression of unknown type the base type of `to`.
ExprPtr give_type(ExprPtr expr, Type to, const ResolveContext& context) {
  const Type type = base_type(to);
  if (expr->is(ExprKind::Parameter)) {
    if (context.infer_parameter) context.infer_parameter(expr->column, type);
    return make_parameter(expr->column, type, expr->offset);
  }
  if (!expr->is(ExprKind::Constant)) {
    return coerce(relabeled(std::move(expr), TypeId::Text), type, Coercion::Explicit, context);
  }
  if (expr->value.is_null()) return make_constant(Value::null(type), expr->offset);
  try {
    // An interval's modifier decides what a bare number counts.
    const Type read_as = to.is_interval() ? to : type;
    return make_constant(read_literal(*expr, read_as, context), expr->offset);
  } catch (const SqlError& error) {
    throw error.at(expr->offset);
  }
}

bool is_null_constant(const Expr& expr) {
  return expr.is(ExprKind::Constant) && expr.value.is_null();
}

Type common_numeric_type(std::span<const ExprPtr> exprs) {
  std::optional<Type> common;
  for (const ExprPtr& expr : exprs) {
    if (is_null_constant(*expr)) continue;
    const Type type = numeric_type_for(*expr);
    if (!type.is_fixed_numeric() || (common && common->scale != type.scale)) return TypeId::Numeric;
    if (!common || type.digits > common->digits) common = type;
  }
  return common.value_or(TypeId::Numeric);
}

}  // namespace

Type base_type(Type type) {
  type.typmod = no_typmod;
  type.digits = type.scale = 0;
  return type;
}

char type_category(Type type) {
  return type.is_array ? 'A' : type_info(type.id).category;
}

bool is_preferred_type(Type type) {
  return !type.is_array && type_info(type.id).preferred;
}

bool can_coerce(const FunctionRegistry& functions, Type from, Type to, Coercion coercion) {
  if (from.is(TypeId::Unknown) || base_type(from) == base_type(to)) return true;
  if (to.is(TypeId::Unknown)) return false;
  if (const CastDefinition* cast = registered_cast(functions, from, to)) {
    return coercion >= cast->coercion;
  }
  if (has_array_form(from) && to.is_array) {
    return can_coerce(functions, array_element_type(from), to.element(), coercion);
  }
  return (to.is_text_like() && coercion >= Coercion::Assignment) ||
         (from.is_text_like() && coercion == Coercion::Explicit);
}

bool can_coerce(Type from, Type to, Coercion coercion) {
  return can_coerce(builtin_functions(), from, to, coercion);
}

ExprPtr coerce(ExprPtr expr, Type to, Coercion coercion, const ResolveContext& context) {
  if (expr->type == to) return expr;
  // A constant or parameter is replaced rather than wrapped, and would lose its collation.
  const DerivedCollation collation = expr->args.empty() ? collation_of(*expr) : DerivedCollation();
  if (!can_coerce(context.functions, expr->type, to, coercion)) {
    throw SqlError(SqlState::CannotCoerce, "cannot cast type {} to {}", expr->type.sql_name(),
                   to.sql_name());
  }
  if (expr->type.is(TypeId::Unknown)) {
    expr = give_type(std::move(expr), to, context);
  } else if (base_type(expr->type) != base_type(to)) {
    // Only a registered cast can make a fixed numeric in one step.
    const bool is_direct = registered_cast(context.functions, expr->type, to) != nullptr;
    const Type step = is_direct ? to.without_typmod() : base_type(to);
    // A declared numeric reports an overflow in terms of its modifier.
    const bool is_declared_numeric = to.is(TypeId::Numeric) && to.typmod != no_typmod;
    expr = add_cast(expr, is_declared_numeric ? numeric_type_for(*expr) : step, coercion, context);
  }
  const Type from = expr->type;
  const bool same_bits = from.layout() == to.layout() && from.scale == to.scale &&
                         from.digits <= to.digits &&
                         (to.typmod == no_typmod || to.typmod == from.typmod);
  if (from != to) {
    expr = same_bits ? relabeled(std::move(expr), to)
                     : add_cast(std::move(expr), to, coercion, context);
  }
  return with_collation(std::move(expr), collation);
}

ExprPtr coerce_argument(ExprPtr expr, Type to, const ResolveContext& context) {
  if (expr->type.without_typmod() == to.without_typmod()) return expr;
  return coerce(std::move(expr), to.without_typmod(), Coercion::Implicit, context);
}

Type numeric_type_for(const Expr& expr) {
  const Type type = expr.type;
  if (type.is_fixed_numeric()) return type.without_typmod();
  if (!type.is_integer() && !type.is(TypeId::Numeric)) return TypeId::Numeric;
  if (expr.is(ExprKind::Constant) && !expr.value.is_null()) {
    return narrowest_numeric_type(numeric_of(expr.value));
  }
  if (!type.is_integer()) return TypeId::Numeric;
  return Type::fixed_numeric(type.is(TypeId::Int2) ? 5 : type.is(TypeId::Int4) ? 10 : 19, 0);
}

Type type_for_literal(const Expr& expr, Type type) {
  const bool names_nanoseconds = type.id == TypeId::Interval && type.typmod == no_typmod &&
                                 expr.is(ExprKind::Constant) && expr.type.is(TypeId::Unknown) &&
                                 mentions_nanoseconds(expr.value.bytes());
  return names_nanoseconds ? type.in_nanoseconds() : type;
}

std::optional<Type> leading_type(std::span<const Type> types, std::string_view construct) {
  Type leader;
  for (Type type : types) {
    type = base_type(type).in_microseconds();
    if (type.is(TypeId::Unknown) || type == leader) continue;
    if (leader.is(TypeId::Unknown)) {
      leader = type;
    } else if (type_category(type) != type_category(leader)) {
      if (construct.empty()) return std::nullopt;
      throw SqlError(SqlState::DatatypeMismatch, "{} types {} and {} cannot be matched", construct,
                     leader.sql_name(), type.sql_name());
    } else if (!is_preferred_type(leader) && can_coerce(leader, type, Coercion::Implicit) &&
               !can_coerce(type, leader, Coercion::Implicit)) {
      leader = type;
    }
  }
  if (std::ranges::any_of(types, &Type::has_nanoseconds)) return leader.in_nanoseconds();
  return leader.is(TypeId::Unknown) ? TypeId::Text : leader;
}

Type common_type(std::span<const ExprPtr> exprs, std::string_view construct) {
  std::vector<Type> types;
  types.reserve(exprs.size());
  for (const ExprPtr& expr : exprs) types.push_back(expr->type);
  Type leader = leading_type(types, construct).value();
  for (const ExprPtr& expr : exprs) leader = type_for_literal(*expr, leader);
  if (types.empty()) return leader;
  const bool all_same = std::ranges::all_of(types, [&](Type type) { return type == types[0]; });
  if (all_same && !types[0].is(TypeId::Unknown)) return types[0];
  for (const Type type : types) {
    if (can_coerce(type, leader, Coercion::Implicit)) continue;
    throw SqlError(SqlState::CannotCoerce, "{} could not convert type {} to {}", construct,
                   type.sql_name(), leader.sql_name());
  }
  return leader.is(TypeId::Numeric) ? common_numeric_type(exprs) : leader;
}

std::optional<Value> try_fold(const ExprPtr& expr, const ResolveContext& context) {
  const bool varies = any_part(*expr, [](const Expr& part) {
    return part.is(ExprKind::Column) || part.is(ExprKind::Parameter) ||
           (part.function && part.function->volatility != Volatility::Immutable);
  });
  if (varies) return std::nullopt;
  try {
    return evaluate_constant(expr, context.function_context);
  } catch (const SqlError&) {
    check_cancellation(context.function_context);
    // A CASE may keep every row from this expression, so leave the error to run time.
    return std::nullopt;
  }
}

}  // namespace asofdb
