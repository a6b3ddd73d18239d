#include "common/types/nested/array.h"
#include "common/types/text_form.h"
#include "functions/arrays/array_groups.h"
#include "functions/arrays/array_rows.h"
#include "functions/strings/characters.h"
#include "functions/strings/printed_arguments.h"

// Between arrays and delimited text. The third argument is the text that stands for NULL.
namespace asofdb {
namespace {

std::optional<std::string_view> optional_text(const Vector& values, uint32_t row) {
  return values.is_null(row) ? std::nullopt : std::optional(values.string_at(row));
}

void set_joined_text(const ScalarCall& call, uint32_t row, VectorBuilder& out) {
  if (call.args[0].is_null(row) || call.args[1].is_null(row)) return out.set_null(row);
  const Vector elements = ArrayReader(call.args[0], row).elements();
  const std::optional<std::string_view> null_text = optional_text(call.args[2], row);
  const TextPrinter print = text_printer(elements.type());
  std::string& text = result_buffer();
  std::string_view delimiter;
  for (uint32_t i = 0; i < elements.size(); ++i) {
    if (elements.is_null(i) && !null_text) continue;
    append_checked(text, std::exchange(delimiter, call.args[1].string_at(row)));
    elements.is_null(i) ? append_checked(text, *null_text)
                        : print(elements, i, call.context.settings, text);
  }
  out.set_string(row, text);
}

// A NULL delimiter splits into characters, and an empty one not at all.
void set_split_text(const ScalarCall& call, uint32_t row, VectorBuilder& out) {
  if (call.args[0].is_null(row)) return out.set_null(row);
  std::string_view text = call.args[0].string_at(row);
  const std::optional<std::string_view> delimiter = optional_text(call.args[1], row);
  const std::optional<std::string_view> null_text = optional_text(call.args[2], row);
  ArrayWriter writer(TypeId::Text);
  const auto add = [&](std::string_view part) {
    part == null_text ? writer.add_null() : writer.add_string(part);
  };
  if (!delimiter) {
    while (!text.empty()) add(take_character(text));
  } else if (!text.empty()) {
    for (size_t at; !delimiter->empty() && (at = find_bytes(text, *delimiter)) != text.npos;) {
      add(text.substr(0, at));
      text.remove_prefix(at + delimiter->size());
    }
    add(text);
  }
  out.set_string(row, writer.finish());
}

}  // namespace

void register_array_text(FunctionRegistry& registry) {
  using enum TypeId;
  registry
      .add_kernel("array_to_string", {{Pseudo::AnyArray, Text, Text}, Text},
                  generic_kernel(set_joined_text))
      .stable()
      .accepts_nulls()
      .with_defaults({Value::null(Text)})
      .on_bind(name_catalog_arguments);
  registry
      .add_kernel("string_to_array", {{Text, Text, Text}, Type(Text).array_of()},
                  generic_kernel(set_split_text))
      .accepts_nulls()
      .with_defaults({Value::null(Text)});
  add_unnested_form(registry, "string_to_table", "string_to_array");
}

}  // namespace asofdb
