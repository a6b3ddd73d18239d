#include "common/types/nested/array.h"
#include "functions/aggregates/collecting_aggregate.h"
#include "functions/check_cancellation.h"
#include "functions/json/json_form.h"
#include "functions/json/json_groups.h"
#include "functions/json/to_json.h"
#include "functions/strings/printed_arguments.h"

// Making json and jsonb from SQL values. Each function writes JSON text, spaced as PostgreSQL's.
namespace asofdb {
namespace {

using WriteJson = std::string (*)(const ScalarCall& call, uint32_t row);

// Writes one array or object, a part at a time.
class JsonContainer {
 public:
  JsonContainer(std::string_view opening, const FunctionContext& context)
      : json_(opening), context_(context) {}

  void add(const Vector& values, uint32_t row, std::string_view separator = ", ") {
    check_cancellation(context_);
    if (!std::exchange(is_empty_, false)) json_ += separator;
    append_as_json(values, row, context_.settings, json_);
  }

  void add_member(const Vector& keys, uint32_t key_row, const Vector& values, uint32_t row) {
    check_cancellation(context_);
    if (!std::exchange(is_empty_, false)) json_ += ", ";
    append_as_json_key(keys, key_row, context_.settings, json_);
    json_ += " : ";
    append_as_json(values, row, context_.settings, json_);
  }

  std::string finish(std::string_view closing) { return std::move(json_ += closing); }

 private:
  std::string json_;
  const FunctionContext& context_;
  bool is_empty_ = true;
};

// A second argument asks for a line break after each part.
std::string value_as_json(const ScalarCall& call, uint32_t row) {
  const bool is_pretty = call.args.size() > 1 && call.args[1].at<int8_t>(row) != 0;
  std::string json;
  append_as_json(call.args[0], row, call.context.settings, json, is_pretty ? ",\n " : ",");
  return json;
}

std::string build_array(const ScalarCall& call, uint32_t row) {
  JsonContainer array("[", call.context);
  for (const Vector& arg : call.args) array.add(arg, row);
  return array.finish("]");
}

void refuse_null_key(const Vector& keys, uint32_t row) {
  if (keys.is_null(row))
    throw SqlError(SqlState::InvalidParameterValue, "object key must not be null");
}

std::string build_object(const ScalarCall& call, uint32_t row) {
  if (call.args.size() % 2 != 0) {
    throw SqlError(SqlState::InvalidParameterValue,
                   "argument list must have even number of elements")
        .with_hint("The arguments must consist of alternating keys and values.");
  }
  JsonContainer object("{", call.context);
  for (size_t i = 0; i < call.args.size(); i += 2) {
    refuse_null_key(call.args[i], row);
    object.add_member(call.args[i], row, call.args[i + 1], row);
  }
  return object.finish("}");
}

// From an array of keys and one of values, or from one in which they alternate.
std::string object_of_arrays(const ScalarCall& call, uint32_t row) {
  const bool alternates = call.args.size() == 1;
  const Vector keys = ArrayReader(call.args[0], row).elements();
  const Vector values = ArrayReader(call.args.back(), row).elements();
  if (alternates ? keys.size() % 2 != 0 : keys.size() != values.size()) {
    throw SqlError(SqlState::ArraySubscriptError, alternates
                                                      ? "array must have even number of elements"
                                                      : "mismatched array dimensions");
  }
  JsonContainer object("{", call.context);
  for (uint32_t i = 0; i < keys.size(); i += alternates ? 2 : 1) {
    object.add_member(keys, i, values, alternates ? i + 1 : i);
  }
  return object.finish("}");
}

void set_aggregated_array(const JsonForm& form, std::span<const Vector> columns, VectorBuilder& out,
                          uint32_t row, const FunctionContext& context) {
  const Vector& values = columns[0];
  const bool has_parts = has_array_form(values.type()) || values.type().is(TypeId::Record);
  JsonContainer array("[", context);
  for (uint32_t i = 0; i < values.size(); ++i) {
    array.add(values, i, has_parts && !values.is_null(i) ? ", \n " : ", ");
  }
  out.set_string(row, form.from_json(array.finish("]")));
}

void set_aggregated_object(const JsonForm& form, std::span<const Vector> columns,
                           VectorBuilder& out, uint32_t row, const FunctionContext& context) {
  JsonContainer object("{ ", context);
  for (uint32_t i = 0; i < columns[0].size(); ++i) {
    refuse_null_key(columns[0], i);
    object.add_member(columns[0], i, columns[1], i);
  }
  out.set_string(row, form.from_json(object.finish(" }")));
}

void append_without_null_fields(const JsonForm& form, std::string_view value, std::string& out) {
  const JsonKind kind = form.kind(value);
  if (kind == JsonKind::String) return append_json_string(form.as_text(value).value(), out);
  if (kind < JsonKind::Array) {
    out += form.as_text(value).value_or("null");
    return;
  }
  std::string_view separator;
  out += kind == JsonKind::Array ? '[' : '{';
  if (kind == JsonKind::Array) {
    for (size_t position = 0; const auto element = form.next_element(value, position);) {
      append_without_null_fields(form, *element, out += std::exchange(separator, ","));
    }
  } else {
    for (size_t position = 0; const auto member = form.next_member(value, position);) {
      if (form.kind(member->value) == JsonKind::Null) continue;
      append_json_string(member->key, out += std::exchange(separator, ","));
      append_without_null_fields(form, member->value, out += ':');
    }
  }
  out += kind == JsonKind::Array ? ']' : '}';
}

}  // namespace

void register_json_construction(FunctionRegistry& registry, const JsonForm& form) {
  using enum Pseudo;
  const TypeId json = form.type();
  const std::string prefix = form.name();
  const auto add = [&](const std::string& name, std::vector<ParamType> params, WriteJson write,
                       bool is_strict) -> ScalarDefinition& {
    const RowSetter set_row = [&form, write](const ScalarCall& call, uint32_t row,
                                             VectorBuilder& out) {
      out.set_string(row, form.from_json(write(call, row)));
    };
    ScalarDefinition& definition =
        registry.add_kernel(name, {std::move(params), json},
                            is_strict ? strict_generic_kernel(set_row) : generic_kernel(set_row));
    definition.function.is_strict = is_strict;
    return definition.stable().on_bind(name_catalog_arguments);
  };
  add("to_" + prefix, {AnyElement}, value_as_json, true);
  if (json == TypeId::Json) {
    const Value not_pretty = Value::boolean(false);
    add("array_to_json", {AnyArray, TypeId::Bool}, value_as_json, true).with_defaults({not_pretty});
    add("row_to_json", {TypeId::Record, TypeId::Bool}, value_as_json, true)
        .with_defaults({not_pretty});
  }
  add(prefix + "_build_array", {}, build_array, false);
  add(prefix + "_build_array", {Any}, build_array, false).variadic();
  add(prefix + "_build_object", {}, build_object, false);
  add(prefix + "_build_object", {Any}, build_object, false).variadic();
  const Type texts = Type(TypeId::Text).array_of();
  add(prefix + "_object", {texts}, object_of_arrays, true);
  add(prefix + "_object", {texts, texts}, object_of_arrays, true);
  registry.add_scalar(prefix + "_strip_nulls", {{json}, json}, [&form](std::string_view value) {
    std::string stripped;
    append_without_null_fields(form, value, stripped);
    return form.from_json(std::move(stripped));
  });

  registry.add_aggregate(
      prefix + "_agg",
      {{{AnyElement}, json}, collect_into(std::bind_front(set_aggregated_array, std::cref(form)))});
  registry.add_aggregate(
      prefix + "_object_agg",
      {{{Any, Any}, json}, collect_into(std::bind_front(set_aggregated_object, std::cref(form)))});
}

}  // namespace asofdb
