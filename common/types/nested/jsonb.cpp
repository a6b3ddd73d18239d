#include "common/types/nested/jsonb.h"

#include <algorithm>

#include "common/error.h"
#include "common/types/bytes.h"
#include "common/types/nested/json_reader.h"
#include "common/types/nested/jsonb_layout.h"
#include "common/types/numeric/numeric.h"
#include "common/types/sort_key.h"

namespace asofdb {
namespace {

bool jsonb_key_precedes(std::string_view a, std::string_view b) {
  return a.size() != b.size() ? a.size() < b.size() : a < b;
}

std::string jsonb_scalar(JsonKind kind, std::string_view payload) {
  std::string bytes(1, static_cast<char>(kind));
  return bytes += payload;
}

void check_jsonb_size(size_t size) {
  if (size <= max_value_bytes) return;
  throw SqlError(SqlState::ProgramLimitExceeded, "jsonb value exceeds the maximum of {} bytes",
                 max_value_bytes);
}

std::string jsonb_container(JsonKind kind, std::span<const std::string> children) {
  uint16_t depth = 0;
  size_t size = 0;
  for (const std::string& child : children) {
    size += child.size() + sizeof(uint32_t);
    if (!Jsonb(child).is_container()) continue;
    depth = std::max(depth, unaligned::load<uint16_t>(child, jsonb_depth_offset));
  }
  if (++depth > max_json_depth) throw_json_too_deep();
  check_jsonb_size(size);
  std::string bytes(1, static_cast<char>(kind));
  bytes.reserve(jsonb_ends_offset + size);
  unaligned::append(bytes, depth);
  unaligned::append(bytes, static_cast<uint32_t>(children.size()));
  uint32_t end = 0;
  for (const std::string& child : children) unaligned::append(bytes, end += child.size());
  for (const std::string& child : children) bytes += child;
  return bytes;
}

class JsonbAssembler final : public JsonVisitor {
 public:
  void scalar(JsonKind kind, std::string_view text) override {
    values_.push_back(kind == JsonKind::Null      ? jsonb_null()
                      : kind == JsonKind::Boolean ? jsonb_boolean(text == "true")
                      : kind == JsonKind::Number  ? jsonb_number(text)
                                                  : jsonb_string(text));
    // A number such as 1e-9999 grows a thousandfold, so this cannot wait for its container.
    check_jsonb_size(scalar_bytes_ += values_.back().size());
  }

  void begin_container() override { starts_.push_back(values_.size()); }

  void end_container(JsonKind kind) override {
    const std::span<std::string> children = std::span(values_).subspan(starts_.back());
    std::string container = kind == JsonKind::Array ? jsonb_array(children) : object_of(children);
    values_.resize(starts_.back());
    values_.push_back(std::move(container));
    starts_.pop_back();
  }

  std::string finish() { return std::move(values_.back()); }

 private:
  static std::string object_of(std::span<std::string> children) {
    std::vector<std::pair<std::string, std::string>> members;
    for (size_t i = 0; i < children.size(); i += 2) {
      members.emplace_back(Jsonb(children[i]).text(), std::move(children[i + 1]));
    }
    return jsonb_object(std::move(members));
  }

  std::vector<std::string> values_;  // the children of every open container
  std::vector<size_t> starts_;
  size_t scalar_bytes_ = 0;
};

// `level` is empty for output on one line.
void print_jsonb(Jsonb value, std::optional<size_t> level, std::string& out) {
  switch (value.kind()) {
    case JsonKind::Null: out += "null"; return;
    case JsonKind::Boolean: out += value.boolean() ? "true" : "false"; return;
    case JsonKind::Number: out += value.text(); return;
    case JsonKind::String: return append_json_string(value.text(), out);
    default: break;
  }
  const auto start_line = [&](size_t indent) { out.append(1, '\n').append(4 * indent, ' '); };
  const bool is_object = value.is(JsonKind::Object);
  out += is_object ? '{' : '[';
  for (uint32_t i = 0; i < value.size(); ++i) {
    if (i > 0) out += level ? "," : ", ";
    if (level) start_line(*level + 1);
    if (is_object) {
      append_json_string(value.key_at(i), out);
      out += ": ";
    }
    print_jsonb(value.at(i), level ? std::optional(*level + 1) : std::nullopt, out);
  }
  if (level) start_line(*level);
  out += is_object ? '}' : ']';
}

void append_jsonb_key(Jsonb value, std::string& out) {
  out += static_cast<char>(static_cast<int>(value.kind()) + 1);
  switch (value.kind()) {
    case JsonKind::Null: return;
    case JsonKind::Boolean: out += value.text(); return;
    case JsonKind::Number: return append_numeric_key(Numeric::parse(value.text()), out);
    case JsonKind::String: return append_string_key(value.text(), out);
    default: break;
  }
  unaligned::append_big_endian(out, value.size());
  for (uint32_t i = 0; i < value.size(); ++i) {
    if (value.is(JsonKind::Object)) append_string_key(value.key_at(i), out);
    append_jsonb_key(value.at(i), out);
  }
}

}  // namespace

uint32_t Jsonb::size() const {
  if (!is_container()) return 0;
  return unaligned::load<uint32_t>(bytes_, jsonb_count_offset) / (is(JsonKind::Object) ? 2 : 1);
}

Jsonb Jsonb::child(uint32_t index) const {
  const auto end_of = [&](size_t i) {
    return unaligned::load<uint32_t>(bytes_, jsonb_ends_offset + i * sizeof(uint32_t));
  };
  const size_t count = unaligned::load<uint32_t>(bytes_, jsonb_count_offset);
  const uint32_t begin = index == 0 ? 0 : end_of(index - 1);
  return Jsonb(
      bytes_.substr(jsonb_ends_offset + count * sizeof(uint32_t) + begin, end_of(index) - begin));
}

Jsonb Jsonb::at(uint32_t index) const {
  return child(is(JsonKind::Object) ? 2 * index + 1 : index);
}

std::string_view Jsonb::key_at(uint32_t index) const {
  return child(2 * index).text();
}

std::optional<Jsonb> Jsonb::find(std::string_view key) const {
  if (!is(JsonKind::Object)) return std::nullopt;
  for (uint32_t low = 0, high = size(); low < high;) {
    const uint32_t middle = (low + high) / 2;
    const std::string_view candidate = key_at(middle);
    if (candidate == key) return at(middle);
    if (jsonb_key_precedes(candidate, key)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return std::nullopt;
}

void Jsonb::print(std::string& out) const {
  print_jsonb(*this, std::nullopt, out);
}

void Jsonb::print_indented(std::string& out) const {
  print_jsonb(*this, 0, out);
}

void Jsonb::append_sort_key(std::string& out) const {
  // PostgreSQL sorts an empty array, at the top level only, before everything.
  if (is(JsonKind::Array) && size() == 0) {
    out += '\0';
  } else {
    append_jsonb_key(*this, out);
  }
}

std::string parse_jsonb(std::string_view text) {
  JsonbAssembler assembler;
  read_json(text, &assembler);
  return assembler.finish();
}

std::string jsonb_null() {
  return jsonb_scalar(JsonKind::Null, "");
}

std::string jsonb_boolean(bool value) {
  const char byte = value ? 1 : 0;
  return jsonb_scalar(JsonKind::Boolean, {&byte, 1});
}

std::string jsonb_string(std::string_view text) {
  return jsonb_scalar(JsonKind::String, text);
}

std::string jsonb_number(std::string_view text) {
  return jsonb_scalar(JsonKind::Number, Numeric::parse(text).to_string());
}

std::string jsonb_array(std::span<const std::string> elements) {
  return jsonb_container(JsonKind::Array, elements);
}

std::string jsonb_object(std::vector<std::pair<std::string, std::string>> members) {
  std::stable_sort(members.begin(), members.end(), [](const auto& a, const auto& b) {
    return jsonb_key_precedes(a.first, b.first);
  });
  std::vector<std::string> children;
  for (size_t i = 0; i < members.size(); ++i) {
    if (i + 1 < members.size() && members[i + 1].first == members[i].first) continue;
    children.push_back(jsonb_string(members[i].first));
    children.push_back(std::move(members[i].second));
  }
  return jsonb_container(JsonKind::Object, children);
}

}  // namespace asofdb
