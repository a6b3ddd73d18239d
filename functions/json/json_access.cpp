#include "common/types/nested/array.h"
#include "functions/arrays/array_rows.h"
#include "functions/json/json_form.h"
#include "functions/json/json_groups.h"

// Reading parts of json and jsonb. A function whose result is text gives the part as text.
namespace asofdb {
namespace {

using Part = std::optional<std::string_view>;
using FindPart = Part (*)(const JsonForm&, const ScalarCall&, uint32_t row);

void set_part(const JsonForm& form, Part part, VectorBuilder& out, uint32_t row) {
  if (part && out.type().is(TypeId::Text)) {
    RowType<std::optional<std::string>>::write(out, row, form.as_text(*part));
  } else {
    RowType<Part>::write(out, row, part);
  }
}

Part find_field(const JsonForm& form, const ScalarCall& call, uint32_t row) {
  return form.field(call.args[0].string_at(row), call.args[1].string_at(row));
}

Part find_element(const JsonForm& form, const ScalarCall& call, uint32_t row) {
  const std::string_view value = call.args[0].string_at(row);
  const int32_t index = call.args[1].at<int32_t>(row);
  // To this operator, a jsonb scalar is an array of itself.
  const bool is_own_element = form.type() == TypeId::Jsonb && form.kind(value) < JsonKind::Array;
  return is_own_element && (index == 0 || index == -1) ? value : form.element(value, index);
}

Part follow_step(const JsonForm& form, std::string_view value, std::string_view step) {
  if (form.kind(value) == JsonKind::Object) return form.field(value, step);
  const std::optional<int32_t> index = path_index(step);
  return index ? form.element(value, *index) : std::nullopt;
}

Part follow_array_path(const JsonForm& form, const ScalarCall& call, uint32_t row) {
  const ArrayReader path(call.args[1], row);
  Part part = call.args[0].string_at(row);
  for (uint32_t i = 0; part && i < path.size(); ++i) {
    part = path.is_null(i) ? std::nullopt : follow_step(form, *part, path.string_at(i));
  }
  return part;
}

Part follow_argument_path(const JsonForm& form, const ScalarCall& call, uint32_t row) {
  Part part = call.args[0].string_at(row);
  for (size_t i = 1; part && i < call.args.size(); ++i) {
    part = follow_step(form, *part, call.args[i].string_at(row));
  }
  return part;
}

ScalarKernel part_kernel(const JsonForm& form, FindPart find) {
  return strict_generic_kernel(
      [&form, find](const ScalarCall& call, uint32_t row, VectorBuilder& out) {
        set_part(form, find(form, call, row), out, row);
      });
}

void require_kind(const JsonForm& form, std::string_view value, JsonKind wanted,
                  const char* action) {
  const JsonKind kind = form.kind(value);
  if (kind == wanted) return;
  const char* found = kind == JsonKind::Array    ? "an array"
                      : kind == JsonKind::Object ? "an object"
                                                 : "a scalar";
  throw SqlError(SqlState::InvalidParameterValue, "cannot {} {}", action, found);
}

Batch element_rows(const JsonForm& form, const ScalarCall& call) {
  const std::string_view array = call.args[0].string_at(0);
  require_kind(form, array, JsonKind::Array, "extract elements from");
  const std::vector<std::string_view> elements = form.elements(array);
  VectorBuilder values(call.result, elements.size());
  for (uint32_t i = 0; i < elements.size(); ++i) set_part(form, elements[i], values, i);
  return {{values.finish()}, static_cast<uint32_t>(elements.size())};
}

// The keys, and the values too if they have a type.
Batch member_rows(const JsonForm& form, std::optional<TypeId> value_type, const ScalarCall& call) {
  const std::string_view object = call.args[0].string_at(0);
  require_kind(form, object, JsonKind::Object, "extract keys from");
  const std::vector<JsonMember> members = form.members(object);
  VectorBuilder keys(TypeId::Text, members.size());
  for (uint32_t i = 0; i < members.size(); ++i) keys.set_string(i, members[i].key);
  Batch rows{{keys.finish()}, static_cast<uint32_t>(members.size())};
  if (!value_type) return rows;
  VectorBuilder values(*value_type, members.size());
  for (uint32_t i = 0; i < members.size(); ++i) set_part(form, members[i].value, values, i);
  rows.columns.push_back(values.finish());
  return rows;
}

// The functions that come in two forms, of which the one that gives text ends in `_text`.
void add_part_functions(FunctionRegistry& registry, const JsonForm& form, bool as_text) {
  using enum TypeId;
  const TypeId json = form.type();
  const TypeId result = as_text ? Text : json;
  const auto name = [&](const char* stem) { return form.name() + stem + (as_text ? "_text" : ""); };
  const char* arrow = as_text ? "->>" : "->";
  registry.add_operator_kernel(arrow, {{json, Text}, result}, part_kernel(form, find_field));
  registry.add_operator_kernel(arrow, {{json, Int4}, result}, part_kernel(form, find_element));
  registry.add_operator_kernel(as_text ? "#>>" : "#>", {{json, Type(Text).array_of()}, result},
                               part_kernel(form, follow_array_path));
  registry
      .add_kernel(name("_extract_path"), {{json, Text}, result},
                  part_kernel(form, follow_argument_path))
      .variadic();
  registry.add_set_function(
      name("_array_elements"),
      {{{json}, result},
       computed_rows(std::bind_front(element_rows, std::cref(form)), {{"value", result}})});
  registry.add_set_function(name("_each"),
                            {{{json}, Record},
                             computed_rows(std::bind_front(member_rows, std::cref(form), result),
                                           {{"key", Text}, {"value", result}})});
}

}  // namespace

void register_json_access(FunctionRegistry& registry, const JsonForm& form) {
  using enum TypeId;
  add_part_functions(registry, form, false);
  add_part_functions(registry, form, true);
  const TypeId json = form.type();
  registry.add_set_function(
      form.name() + "_object_keys",
      {{{json}, Text}, computed_rows(std::bind_front(member_rows, std::cref(form), std::nullopt))});
  registry
      .add_scalar(form.name() + "_typeof", {{json}, Text},
                  [&form](std::string_view value) { return json_kind_name(form.kind(value)); })
      .never_fails();
  registry.add_scalar(form.name() + "_array_length", {{json}, Int4},
                      [&form](std::string_view value) -> int32_t {
                        require_kind(form, value, JsonKind::Array, "get array length of");
                        return form.elements(value).size();
                      });
}

}  // namespace asofdb
