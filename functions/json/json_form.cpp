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
  std::vector<std::string_view> elements(std::string_view array) const override {
    return json_elements(array);
  }
  std::vector<JsonMember> members(std::string_view object) const override {
    return json_members(object);
  }

  Part field(std::string_view value, std::string_view key) const override {
    if (kind(value) != JsonKind::Object) return std::nullopt;
    Part last;
    for (const JsonMember& member : members(value)) {
      if (member.key == key) last = member.value;
    }
    return last;
  }

  Part element(std::string_view value, int64_t index) const override {
    if (kind(value) != JsonKind::Array) return std::nullopt;
    const std::vector<std::string_view> all = elements(value);
    const std::optional<size_t> position = position_from_either_end(index, all.size());
    return position ? Part(all[*position]) : std::nullopt;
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

  std::vector<std::string_view> elements(std::string_view bytes) const override {
    const Jsonb array(bytes);
    std::vector<std::string_view> all(array.size());
    for (uint32_t i = 0; i < all.size(); ++i) all[i] = array.at(i).bytes();
    return all;
  }

  std::vector<JsonMember> members(std::string_view bytes) const override {
    const Jsonb object(bytes);
    std::vector<JsonMember> all(object.size());
    for (uint32_t i = 0; i < all.size(); ++i) {
      all[i] = {std::string(object.key_at(i)), object.at(i).bytes()};
    }
    return all;
  }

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
