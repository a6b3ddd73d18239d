#include "functions/resolve/collation_keys.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "common/types/nested/array.h"
#include "common/types/nested/record.h"
#include "common/types/scalars/character.h"
#include "functions/resolve/expr_collation.h"

namespace asofdb {
namespace {

constexpr const char* key_function_name = "collation_key";

Type with_strings_as(TypeId element, Type type) {
  if (type.id == TypeId::Record) return type;
  return type.is_array ? Type(element).array_of() : Type(element);
}

// Applies `convert` to each value that is not NULL, or in arrays to each such element.
template <typename Convert>
Vector map_each_string(const Vector& values, Type result, const Convert& convert) {
  if (values.is_constant() && values.size() > 1) {
    return map_each_string(values.repeated(0, 1), result, convert).repeated(0, values.size());
  }
  VectorBuilder out(result, values.size());
  out.zero_slots();
  out.add_nulls_of(values);
  ArrayWriter writer(result.element());
  for (uint32_t row = 0; row < values.size(); ++row) {
    if (values.is_null(row)) continue;
    if (!result.is_array) {
      out.set_string(row, convert(values.string_at(row)));
      continue;
    }
    const ArrayReader array(values, row);
    for (uint32_t i = 0; i < array.size(); ++i) {
      array.is_null(i) ? writer.add_null() : writer.add_string(convert(array.string_at(i)));
    }
    out.set_string(row, writer.finish(array.lower_bound()));
  }
  return out.finish();
}

std::string record_of_keys(std::string_view record, const Collator& collator) {
  std::string keys;
  for (const auto& [name, value] : read_record(record)) {
    const Vector field = Vector::constant(value, 1);
    append_record_field(keys, name,
                        holds_text(value.type()) ? collation_keys(field, collator) : field, 0);
  }
  return keys;
}

ExprPtr make_collation_key(ExprPtr operand, const Collator& collator) {
  const Type type = with_strings_as(TypeId::Bytea, operand->type);
  ScalarFunction function{
      .name = key_function_name,
      .can_fail = false,
      .kernel =
          [&collator](const ScalarCall& call) { return collation_keys(call.args[0], collator); },
      .variant = collator.name()};
  return make_call(std::make_shared<const ScalarFunction>(std::move(function)), type,
                   {std::move(operand)});
}

bool are_row_constructors(const ExprList& operands) {
  return std::ranges::all_of(operands, [&](const ExprPtr& operand) {
    return operand->is(ExprKind::Call) && operand->function->name == "ROW" &&
           operand->args.size() == operands[0]->args.size();
  });
}

// Where the fields are in sight, each has a collation of its own.
ExprList with_collated_fields(ExprList rows, const ResolveContext& context) {
  for (size_t field = 0; field < rows[0]->args.size(); ++field) {
    ExprList values;
    for (const ExprPtr& row : rows) values.push_back(row->args[field]);
    const ExprList keys = as_collated(values, common_collation(values), context);
    for (size_t i = 0; keys != values && i < rows.size(); ++i) {
      ExprList fields = rows[i]->args;
      fields[field] = keys[i];
      rows[i] = make_record(std::move(fields), {});
    }
  }
  return rows;
}

}  // namespace

const Collator* collator_for(DerivedCollation collation, const ResolveContext& context) {
  if (!context.heeds_collations) return nullptr;
  require_determinate(collation);
  return collation.id == Collation::Default ? context.default_collator
                                            : locale_of(collation.id).collator();
}

Vector collation_keys(const Vector& values, const Collator& collator) {
  const Type type = values.type();
  if (type.id == TypeId::Record) {
    return map_each_string(values, type,
                           [&](auto bytes) { return record_of_keys(bytes, collator); });
  }
  return map_each_string(values, with_strings_as(TypeId::Bytea, type), [&](std::string_view text) {
    return collator.key_of(type.id == TypeId::Bpchar ? without_trailing_blanks(text) : text);
  });
}

ExprList as_collated(ExprList operands, DerivedCollation collation, const ResolveContext& context) {
  if (!std::ranges::all_of(operands, holds_text, &Expr::type)) return operands;
  if (are_row_constructors(operands)) return with_collated_fields(std::move(operands), context);
  if (const Collator* collator = collator_for(collation, context)) {
    for (ExprPtr& operand : operands) operand = make_collation_key(std::move(operand), *collator);
  }
  return operands;
}

ExprPtr as_collated(const ExprPtr& operand, const ResolveContext& context) {
  return as_collated({operand}, collation_of(*operand), context)[0];
}

const Expr* keyed_operand(const Expr& expr, const Collator& collator) {
  const bool is_key = expr.is(ExprKind::Call) && expr.function->name == key_function_name &&
                      expr.function->variant == collator.name();
  return is_key ? expr.args[0].get() : nullptr;
}

ExprPtr text_of_collation_keys(ExprPtr keys) {
  const Type type = with_strings_as(TypeId::Text, keys->type);
  ScalarFunction function{
      .name = "text_of_collation_key", .can_fail = false, .kernel = [](const ScalarCall& call) {
        return map_each_string(call.args[0], call.result, Collator::text_of);
      }};
  return make_call(std::make_shared<const ScalarFunction>(std::move(function)), type,
                   {std::move(keys)});
}

}  // namespace asofdb
