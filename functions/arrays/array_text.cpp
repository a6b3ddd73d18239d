#include "common/types/nested/array.h"
#include "common/types/text_form.h"
#include "functions/arrays/array_groups.h"
#include "functions/registry/streamed_rows.h"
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
class TextSplitter {
 public:
  TextSplitter(const ScalarCall& call, uint32_t row)
      : rest_(optional_text(call.args[0], row).value_or("")),
        delimiter_(optional_text(call.args[1], row)),
        null_text_(optional_text(call.args[2], row)),
        is_done_(rest_.empty()) {}

  bool is_done() const { return is_done_; }

  // Nothing for a part that stands for NULL.
  std::optional<std::string_view> next() {
    const std::string_view part = delimiter_ ? take_delimited() : take_character(rest_);
    if (!delimiter_) is_done_ = rest_.empty();
    return part == null_text_ ? std::nullopt : std::optional(part);
  }

 private:
  std::string_view take_delimited() {
    const size_t at = delimiter_->empty() ? rest_.npos : find_bytes(rest_, *delimiter_);
    const std::string_view part = rest_.substr(0, at);
    is_done_ = at == rest_.npos;
    if (!is_done_) rest_.remove_prefix(at + delimiter_->size());
    return part;
  }

  std::string_view rest_;
  std::optional<std::string_view> delimiter_;
  std::optional<std::string_view> null_text_;
  bool is_done_;
};

void set_split_text(const ScalarCall& call, uint32_t row, VectorBuilder& out) {
  if (call.args[0].is_null(row)) return out.set_null(row);
  ArrayWriter writer(TypeId::Text);
  for (TextSplitter splitter(call, row); !splitter.is_done();) {
    const std::optional<std::string_view> part = splitter.next();
    part ? writer.add_string(*part) : writer.add_null();
  }
  out.set_string(row, writer.finish());
}

NextRows split_text_rows(const ScalarCall& call) {
  return [splitter = TextSplitter(call, 0)](uint32_t max_rows) mutable {
    std::vector<std::optional<std::string_view>> parts;
    while (parts.size() < max_rows && !splitter.is_done()) parts.push_back(splitter.next());
    if (parts.empty()) return Batch();
    VectorBuilder out(TypeId::Text, parts.size());
    for (uint32_t i = 0; i < parts.size(); ++i)
      parts[i] ? out.set_string(i, *parts[i]) : out.set_null(i);
    return Batch{{out.finish()}, static_cast<uint32_t>(parts.size())};
  };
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
  registry.add_set_function(
      "string_to_table",
      {{.params = {Text, Text, Text}, .result = Text, .defaults = {Value::null(Text)}},
       streamed_rows(split_text_rows, {}, false)});
}

}  // namespace asofdb
