#include "executor/formats/parquet/exact_cast.h"

#include <limits>
#include <memory>
#include <utility>

#include "common/types/text_form.h"
#include "executor/formats/nanosecond_rule.h"
#include "executor/formats/parquet/type_notes.h"
#include "functions/resolve.h"

namespace asofdb::parquet {
namespace {

Type unconstrained(Type type) {
  return type.redeclared(no_typmod);
}

bool is_exact_number(Type type) {
  return type.is_number() && !type.is_float();
}

// Whether every value of the type can be told from the float nearest to it.
bool fits_float(Type type, Type float_type) {
  const bool is_double = float_type.is(TypeId::Float8);
  if (type.is_fixed_numeric()) {
    return type.digits <= (is_double ? std::numeric_limits<double>::digits10
                                     : std::numeric_limits<float>::digits10);
  }
  return !type.is(TypeId::Numeric) && type.width() < float_type.width();
}

// A value that does not fit at all is the cast's to refuse.
bool keeps_every_value(Type from, Type to) {
  if (from == to || to.element().is_text_like() || to.id == TypeId::Json ||
      to.id == TypeId::Jsonb) {
    return true;
  }
  if (from.is_array != to.is_array) return false;
  from = from.element();
  to = to.element();
  if (to.is_float()) return fits_float(from, to);
  if (from.is_integer() && to.is_integer()) return true;
  return to.typmod == no_typmod && can_coerce(from, to, Coercion::Implicit);
}

// Takes a value, its cast, and whether they differ. Gives the second.
ScalarFunctionPtr refusing_changes(std::string column) {
  const auto kernel = [column = std::move(column)](const ScalarCall& call) {
    const Vector& differs = call.args[2];
    for (uint32_t row = 0; row < call.size; ++row) {
      if (differs.is_null(row) || differs.at<int8_t>(row) == 0) continue;
      const auto text_of = [&](const Vector& values) {
        return print_value(values.value_at(row), call.context.settings);
      };
      throw SqlError(is_read_as_time(call.result) ? SqlState::DatetimeFieldOverflow
                                                  : SqlState::InvalidTextRepresentation,
                     "column \"{}\" of type {} cannot hold the value {}", column,
                     call.result.declaration(), text_of(call.args[0]))
          .with_detail(fmt::format("It would become {}.", text_of(call.args[1])))
          .with_hint("To allow that, use INSERT with a SELECT from read_parquet.");
    }
    return call.args[1];
  };
  return std::make_shared<const ScalarFunction>(
      ScalarFunction{.name = "exact_cast", .kernel = kernel});
}

ExprPtr parse_times(ExprPtr text, Type type, Nanoseconds nanoseconds) {
  const auto kernel = [parse = csv_field_parser(type, nanoseconds)](const ScalarCall& call) {
    const Vector& texts = call.args[0];
    const Settings settings =
        call.context.settings.for_reading_times(call.context.transaction_start);
    VectorBuilder out(call.result, call.size);
    for (uint32_t row = 0; row < call.size; ++row) {
      texts.is_null(row) ? out.set_null(row) : parse(texts.string_at(row), settings, out, row);
    }
    return out.finish();
  };
  return make_call(std::make_shared<const ScalarFunction>(ScalarFunction{
                       .name = "parse_times", .volatility = Volatility::Stable, .kernel = kernel}),
                   type, {std::move(text)});
}

class ExactCaster {
 public:
  explicit ExactCaster(const FunctionContext& functions)
      : context_{builtin_functions(), functions, {}} {}

  ExprPtr cast(ExprPtr value, const NamedType& target, Nanoseconds nanoseconds) const {
    const Type to = target.type;
    const bool is_parsed = value->type.is(TypeId::Text) && !to.is_text_like();
    // Such as an array of an enum, which is written as a list of its elements' texts.
    if (to.is_array && !to.element().is_text_like() && value->type.element().is(TypeId::Text) &&
        portable_type(to) == value->type) {
      return convert(value, to);
    }
    if (!is_parsed && !can_coerce(value->type, to, Coercion::Assignment)) return nullptr;
    if (is_parsed && is_read_as_time(to)) {
      value = parse_times(value, unconstrained(to), nanoseconds);
    } else if (is_parsed || is_float_to_numeric(value->type, to)) {
      value = convert(value, unconstrained(to));
    }
    const ExprPtr result = coerce(value, to, Coercion::Assignment, context_);
    if (keeps_every_value(value->type, to)) return result;
    if (!can_coerce(to, value->type, Coercion::Explicit)) return nullptr;
    return make_call(refusing_changes(target.name), result->type,
                     {value, result, differs(value, result)});
  }

 private:
  static bool is_float_to_numeric(Type from, Type to) {
    return from.element().is_float() && to.id == TypeId::Numeric;
  }

  // A float stands for its shortest text, of which a plain cast to numeric keeps only 15 digits.
  ExprPtr by_text(const ExprPtr& value, Type to) const {
    return coerce(coerce(value, TypeId::Text, Coercion::Explicit, context_), to, Coercion::Explicit,
                  context_);
  }

  ExprPtr convert(const ExprPtr& value, Type to) const {
    if (is_float_to_numeric(value->type, to)) return by_text(value, to);
    return coerce(value, to, Coercion::Explicit, context_);
  }

  ExprPtr differs(const ExprPtr& before, const ExprPtr& after) const {
    const auto is_not = [&](const ExprPtr& left, const ExprPtr& right) {
      return resolve_comparison(CompareOp::NotEqual, left, right, context_);
    };
    if (is_exact_number(before->type) && is_exact_number(after->type)) return is_not(before, after);
    const Type type = unconstrained(before->type);
    ExprPtr result = is_not(before, convert(after, type));
    // The real 0.1 is no double's equal, and yet it is the same number as the double 0.1.
    if (type.id == TypeId::Float8 && after->type.id == TypeId::Float4) {
      result = make_and({result, is_not(before, by_text(after, type))});
    }
    return result;
  }

  ResolveContext context_;
};

}  // namespace

ExprPtr exact_cast(ExprPtr value, const NamedType& target, Nanoseconds nanoseconds,
                   const FunctionContext& functions) {
  return ExactCaster(functions).cast(std::move(value), target, nanoseconds);
}

}  // namespace asofdb::parquet
