#include "common/types/nested/array.h"
#include "functions/json/json_form.h"
#include "functions/json/json_groups.h"
#include "functions/registry/streamed_rows.h"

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

Vector vector_of_parts(const JsonForm& form, Type type, std::span<const std::string_view> parts) {
  VectorBuilder values(type, parts.size());
  for (uint32_t i = 0; i < parts.size(); ++i) set_part(form, parts[i], values, i);
  return values.finish();
}

NextRows element_rows(const JsonForm& form, const ScalarCall& call) {
  const std::string_view array = call.args[0].string_at(0);
  require_kind(form, array, JsonKind::Array, "extract elements from");
  return [&form, array, type = call.result, position = size_t{0}](uint32_t max_rows) mutable {
    std::vector<std::string_view> elements;
    while (elements.size() < max_rows) {
      const Part element = form.next_element(array, position);
      if (!element) break;
      elements.push_back(*element);
    }
    if (elements.empty()) return Batch();
    return Batch{{vector_of_parts(form, type, elements)}, static_cast<uint32_t>(elements.size())};
  };
}

// The keys, and the values too if they have a type.
NextRows member_rows(const JsonForm& form, std::optional<TypeId> value_type,
                     const ScalarCall& call) {
  const std::string_view object = call.args[0].string_at(0);
  require_kind(form, object, JsonKind::Object, "extract keys from");
  return [&form, object, value_type, position = size_t{0}](uint32_t max_rows) mutable {
    std::vector<std::string> keys;
    std::vector<std::string_view> values;
    while (keys.size() < max_rows) {
      std::optional<JsonMember> member = form.next_member(object, position);
      if (!member) break;
      keys.push_back(std::move(member->key));
      values.push_back(member->value);
    }
    if (keys.empty()) return Batch();
    VectorBuilder key_column(TypeId::Text, keys.size());
    for (uint32_t i = 0; i < keys.size(); ++i) key_column.set_string(i, keys[i]);
    Batch rows{{key_column.finish()}, static_cast<uint32_t>(keys.size())};
    if (value_type) rows.columns.push_back(vector_of_parts(form, *value_type, values));
    return rows;
  };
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
       streamed_rows(std::bind_front(element_rows, std::cref(form)), {{"value", result}})});
  registry.add_set_function(name("_each"),
                            {{{json}, Record},
                             streamed_rows(std::bind_front(member_rows, std::cref(form), result),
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
      {{{json}, Text}, streamed_rows(std::bind_front(member_rows, std::cref(form), std::nullopt))});
  registry
      .add_scalar(form.name() + "_typeof", {{json}, Text},
                  [&form](std::string_view value) { return json_kind_name(form.kind(value)); })
      .never_fails();
  registry.add_scalar(form.name() + "_array_length", {{json}, Int4},
                      [&form](std::string_view value) -> int32_t {
                        require_kind(form, value, JsonKind::Array, "get array length of");
                        return form.element_count(value);
                      });
}

}  // namespace asofdb
