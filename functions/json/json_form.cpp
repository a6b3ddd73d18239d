#include "functions/json/json_form.h"

#include <charconv>

#include "common/types/ascii.h"
#include "common/types/nested/jsonb.h"

namespace asofdb {
namespace {

using Part = std::optional<std::string_view>;

std::optional<size_t> position_from_either_end(int64_t index, size_t size) {
  if (index < 0) index += static_cast<int64_t>(size);
  if (index < 0 || std::cmp_greater_equal(index, size)) return std::nullopt;
  return index;
}

class TextForm final : public JsonForm {
 public:
  TypeId type() const override { return TypeId::Json; }
  JsonKind kind(std::string_view value) const override { return json_kind(value); }

  Part next_element(std::string_view array, size_t& position) const override {
    return next_json_part(array, position);
  }

  std::optional<JsonMember> next_member(std::string_view object, size_t& position) const override {
    const Part key = next_json_part(object, position);
    if (!key) return std::nullopt;
    return JsonMember{json_unquote(*key), *next_json_part(object, position)};
  }

  size_t element_count(std::string_view array) const override {
    size_t count = 0;
    for (size_t position = 0; next_json_part(array, position);) ++count;
    return count;
  }

  Part field(std::string_view value, std::string_view key) const override {
    if (kind(value) != JsonKind::Object) return std::nullopt;
    Part last;
    for (size_t position = 0; const auto member = next_member(value, position);) {
      if (member->key == key) last = member->value;
    }
    return last;
  }

  Part element(std::string_view value, int64_t index) const override {
    if (kind(value) != JsonKind::Array) return std::nullopt;
    if (index < 0) index += static_cast<int64_t>(element_count(value));
    for (size_t position = 0; const Part part = next_json_part(value, position);) {
      if (index-- == 0) return part;
    }
    return std::nullopt;
  }

  std::optional<std::string> as_text(std::string_view value) const override {
    if (kind(value) == JsonKind::Null) return std::nullopt;
    value = json_trimmed(value);
    return kind(value) == JsonKind::String ? json_unquote(value) : std::string(value);
  }

  std::string from_json(std::string json) const override { return json; }
};

class BinaryForm final : public JsonForm {
 public:
  TypeId type() const override { return TypeId::Jsonb; }
  JsonKind kind(std::string_view value) const override { return Jsonb(value).kind(); }

  Part next_element(std::string_view bytes, size_t& position) const override {
    const Jsonb array(bytes);
    return position < array.size() ? Part(array.at(position++).bytes()) : std::nullopt;
  }

  std::optional<JsonMember> next_member(std::string_view bytes, size_t& position) const override {
    const Jsonb object(bytes);
    if (position == object.size()) return std::nullopt;
    const uint32_t index = position++;
    return JsonMember{std::string(object.key_at(index)), object.at(index).bytes()};
  }

  size_t element_count(std::string_view bytes) const override { return Jsonb(bytes).size(); }

  Part field(std::string_view value, std::string_view key) const override {
    const std::optional<Jsonb> found = Jsonb(value).find(key);
    return found ? Part(found->bytes()) : std::nullopt;
  }

  Part element(std::string_view value, int64_t index) const override {
    const Jsonb array(value);
    if (!array.is(JsonKind::Array)) return std::nullopt;
    const std::optional<size_t> position = position_from_either_end(index, array.size());
    return position ? Part(array.at(*position).bytes()) : std::nullopt;
  }

  std::optional<std::string> as_text(std::string_view bytes) const override {
    const Jsonb value(bytes);
    if (value.is(JsonKind::Null)) return std::nullopt;
    if (value.is(JsonKind::String)) return std::string(value.text());
    std::string text;
    value.print(text);
    return text;
  }

  std::string from_json(std::string json) const override { return parse_jsonb(json); }
};

}  // namespace

const JsonForm& json_text_form() {
  static const TextForm form;
  return form;
}

const JsonForm& json_binary_form() {
  static const BinaryForm form;
  return form;
}

std::optional<int32_t> path_index(std::string_view step) {
  ascii::take_while(step, ascii::is_space);
  if (!step.starts_with("+-")) ascii::take(step, '+');
  int32_t index = 0;
  const char* end = step.data() + step.size();
  const auto [stop, error] = std::from_chars(end - step.size(), end, index);
  return error == std::errc() && stop == end ? std::optional(index) : std::nullopt;
}

}  // namespace asofdb
