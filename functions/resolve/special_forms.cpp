#include <algorithm>
#include <limits>

#include "common/types/nested/array.h"
#include "common/types/nested/record.h"
#include "common/types/numeric/numeric.h"
#include "common/types/scalars/point.h"
#include "functions/expr/compare.h"
#include "functions/expr/truth.h"
#include "functions/resolve.h"
#include "functions/resolve/coercion.h"
#include "functions/resolve/collation_keys.h"
#include "functions/resolve/expr_collation.h"

// Constructors, subscripts, GREATEST and LEAST.
namespace asofdb {
namespace {

ExprPtr make_special(ScalarFunction function, Type result, ExprList args) {
  return make_call(std::make_shared<const ScalarFunction>(std::move(function)), result,
                   std::move(args));
}

Vector construct_arrays(const ScalarCall& call) {
  ArrayWriter writer(call.result.element());
  VectorBuilder out(call.result, call.size);
  for (uint32_t row = 0; row < call.size; ++row) {
    for (const Vector& element : call.args) writer.add(element, row);
    out.set_string(row, writer.finish());
  }
  return out.finish();
}

void set_record_field(uint32_t index, const ScalarCall& call, uint32_t row, VectorBuilder& out) {
  const std::vector<RecordField> fields = read_record(call.args[0].string_at(row));
  if (index >= fields.size() || base_type(fields[index].value.type()) != base_type(call.result)) {
    throw SqlError(SqlState::DatatypeMismatch, "record has no field {} of type {}", index + 1,
                   call.result.sql_name());
  }
  const Value& value = fields[index].value;
  if (value.is_null()) return out.set_null(row);
  if (call.result.is(TypeId::Numeric)) return set_numeric(out, row, numeric_of(value));
  out.set_value(row, value);
}

void set_array_element(const ScalarCall& call, uint32_t row, VectorBuilder& out) {
  const ArrayReader array(call.args[0], row);
  const int64_t index = int64_t{call.args[1].at<int32_t>(row)} - array.lower_bound();
  if (index < 0 || index >= array.size()) return out.set_null(row);
  array.copy_to(out, row, index);
}

void set_array_slice(const ScalarCall& call, uint32_t row, VectorBuilder& out) {
  const ArrayReader array(call.args[0], row);
  const auto index = [&](size_t arg) {
    return int64_t{call.args[arg].at<int32_t>(row)} - array.lower_bound();
  };
  ArrayWriter writer(array.element_type());
  const int64_t end = std::min<int64_t>(index(2) + 1, array.size());
  for (int64_t i = std::max<int64_t>(index(1), 0); i < end; ++i) writer.add(array, i);
  out.set_string(row, writer.finish());
}

// A name is also an array of "char" that counts from 0 and is padded with zeros.
std::optional<int8_t> byte_of_name(std::string_view name, int32_t index) {
  if (index < 0 || index >= type_info(TypeId::Name).length) return std::nullopt;
  return std::cmp_less(index, name.size()) ? name[index] : 0;
}

std::optional<double> coordinate_of(std::string_view stored, int32_t index) {
  if (index != 0 && index != 1) return std::nullopt;
  const PlanePoint point = PlanePoint::from_stored(stored);
  return index == 0 ? point.x : point.y;
}

ExprPtr as_subscript(ExprPtr index, const ResolveContext& context) {
  if (!can_coerce(index->type, TypeId::Int4, Coercion::Assignment)) {
    throw SqlError(SqlState::DatatypeMismatch, "array subscript must have type integer");
  }
  return coerce(std::move(index), TypeId::Int4, Coercion::Assignment, context);
}

void check_subscriptable(Type type) {
  if (has_array_form(type)) return;
  throw SqlError(SqlState::DatatypeMismatch,
                 "cannot subscript type {} because it does not support subscripting",
                 type.sql_name());
}

// NULLs are ignored, unless all arguments are NULL.
Vector pick_extremes(CompareOp better, const Collator* collator, const ScalarCall& call) {
  const auto ordered = [&](const Vector& values) {
    return collator ? collation_keys(values, *collator) : values;
  };
  Vector best = call.args[0].retyped(call.result);
  std::vector<Truth> wins(call.size);
  std::vector<uint32_t> rows(call.size);
  for (const Vector& arg : call.args.subspan(1)) {
    read_truths(compare_vectors(better, ordered(arg), ordered(best)), wins.data());
    size_t count = 0;
    for (uint32_t row = 0; row < call.size; ++row) {
      rows[count] = row;
      count += wins[row] == Truth::True || (wins[row] == Truth::Unknown && best.is_null(row));
    }
    VectorBuilder out(call.result, call.size);
    out.copy(best, 0);
    out.scatter(arg.take({rows.data(), count}), {rows.data(), count});
    best = out.finish();
  }
  return best;
}

}  // namespace

ExprPtr make_array(Type element, ExprList elements) {
  if (element.is_array) throw unsupported("a multidimensional array");
  return make_special({.name = "ARRAY", .is_strict = false, .kernel = construct_arrays},
                      base_type(element).array_of(), std::move(elements));
}

ExprPtr make_record(ExprList fields, std::vector<std::string> names) {
  ScalarFunction function{.name = "ROW", .is_strict = false};
  for (size_t i = names.size(); i < fields.size(); ++i) names.push_back(fmt::format("f{}", i + 1));
  for (const std::string& name : names) function.variant += name + '\0';
  function.kernel = generic_kernel(
      [names = std::move(names)](const ScalarCall& call, uint32_t row, VectorBuilder& out) {
        std::string record;
        for (size_t i = 0; i < call.args.size(); ++i) {
          append_record_field(record, names[i], call.args[i], row);
        }
        out.set_string(row, record);
      });
  return make_special(std::move(function), TypeId::Record, std::move(fields));
}

ExprPtr make_record_field(ExprPtr record, uint32_t index, Type type) {
  return make_special({.name = fmt::format("field_{}", index + 1),
                       .kernel = strict_generic_kernel(std::bind_front(set_record_field, index))},
                      type, {std::move(record)});
}

ExprPtr resolve_subscript(ExprPtr container, ExprPtr index, const ResolveContext& context) {
  if (container->type.is(TypeId::Jsonb)) {
    // A subscript is a step of a path, so it is a key or a position as the value requires.
    const Type type = index->type;
    if (!can_coerce(type, TypeId::Int4, Coercion::Implicit) &&
        !can_coerce(type, TypeId::Text, Coercion::Implicit)) {
      throw SqlError(SqlState::DatatypeMismatch, "subscript type {} is not supported",
                     type.sql_name());
    }
    index = coerce(std::move(index), TypeId::Text, Coercion::Explicit, context);
    return resolve_function("jsonb_extract_path", {std::move(container), std::move(index)},
                            context);
  }
  if (container->type.is(TypeId::Name)) {
    return make_special({.name = "element", .can_fail = false, .kernel = row_kernel(byte_of_name)},
                        TypeId::Char,
                        {std::move(container), as_subscript(std::move(index), context)});
  }
  if (container->type.is(TypeId::Point)) {
    return make_special({.name = "element", .can_fail = false, .kernel = row_kernel(coordinate_of)},
                        TypeId::Float8,
                        {std::move(container), as_subscript(std::move(index), context)});
  }
  check_subscriptable(container->type);
  const Type element = container->type.element();
  return make_special(
      {.name = "element", .can_fail = false, .kernel = strict_generic_kernel(set_array_element)},
      element, {std::move(container), as_subscript(std::move(index), context)});
}

ExprPtr resolve_slice(ExprPtr array, ExprPtr lower, ExprPtr upper, const ResolveContext& context) {
  if (array->type.is(TypeId::Jsonb)) {
    throw SqlError(SqlState::DatatypeMismatch, "jsonb subscript does not support slices");
  }
  check_subscriptable(array->type);
  const auto bound = [&](ExprPtr given, int32_t missing) {
    return given ? as_subscript(std::move(given), context) : make_constant(Value::int4(missing));
  };
  const Type type = array->type.is_array ? array->type : array_element_type(array->type).array_of();
  return make_special(
      {.name = "slice", .can_fail = false, .kernel = strict_generic_kernel(set_array_slice)}, type,
      {std::move(array), bound(std::move(lower), std::numeric_limits<int32_t>::min()),
       bound(std::move(upper), std::numeric_limits<int32_t>::max())});
}

ExprPtr resolve_greatest_or_least(bool greatest, ExprList args, const ResolveContext& context) {
  const char* name = greatest ? "GREATEST" : "LEAST";
  const Type type = common_type(args, name);
  if (!type.is_orderable()) {
    throw SqlError(SqlState::UndefinedFunction,
                   "could not identify a comparison function for type {}", type.sql_name());
  }
  for (ExprPtr& arg : args) arg = coerce_argument(std::move(arg), type, context);
  const Collator* collator =
      holds_text(type) ? collator_for(common_collation(args), context) : nullptr;
  const CompareOp better = greatest ? CompareOp::Greater : CompareOp::Less;
  return make_special({.name = name,
                       .is_strict = false,
                       .can_fail = false,
                       .kernel = std::bind_front(pick_extremes, better, collator),
                       .variant = collator ? collator->name() : ""},
                      type, std::move(args));
}

}  // namespace asofdb
