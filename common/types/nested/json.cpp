#include "common/types/nested/json.h"

#include "common/error.h"
#include "common/types/ascii.h"
#include "common/types/nested/json_reader.h"

namespace asofdb {
namespace {

// The text between a valid container's own commas and colons.
std::vector<std::string_view> split_json_container(std::string_view json) {
  json = json_trimmed(json);
  const std::string_view body = json_trimmed(json.substr(1, json.size() - 2));
  std::vector<std::string_view> parts;
  if (body.empty()) return parts;
  size_t start = 0;
  int depth = 0;
  for (size_t i = 0; i < body.size(); ++i) {
    const char c = body[i];
    if (c == '"') {
      for (++i; body[i] != '"'; ++i) i += body[i] == '\\' ? 1 : 0;
    } else if (c == '[' || c == '{') {
      ++depth;
    } else if (c == ']' || c == '}') {
      --depth;
    } else if (depth == 0 && (c == ',' || c == ':')) {
      parts.push_back(json_trimmed(body.substr(start, i - start)));
      start = i + 1;
    }
  }
  parts.push_back(json_trimmed(body.substr(start)));
  return parts;
}

struct JsonStringCatcher final : JsonVisitor {
  void scalar(JsonKind, std::string_view characters) override { text = characters; }
  void begin_container() override { ASOFDB_UNREACHABLE(); }
  void end_container(JsonKind) override { ASOFDB_UNREACHABLE(); }

  std::string text;
};

}  // namespace

std::string_view json_kind_name(JsonKind kind) {
  constexpr std::string_view names[] = {"null", "string", "number", "boolean", "array", "object"};
  return names[static_cast<size_t>(kind)];
}

void check_json(std::string_view text) {
  read_json(text, nullptr);
}

std::string_view json_trimmed(std::string_view json) {
  return ascii::trimmed(json);
}

JsonKind json_kind(std::string_view json) {
  switch (json_trimmed(json)[0]) {
    case '{': return JsonKind::Object;
    case '[': return JsonKind::Array;
    case '"': return JsonKind::String;
    case 't':
    case 'f': return JsonKind::Boolean;
    case 'n': return JsonKind::Null;
    default: return JsonKind::Number;
  }
}

std::vector<std::string_view> json_elements(std::string_view array) {
  return split_json_container(array);
}

std::vector<JsonMember> json_members(std::string_view object) {
  const std::vector<std::string_view> parts = split_json_container(object);
  std::vector<JsonMember> members;
  members.reserve(parts.size() / 2);
  for (size_t i = 0; i + 1 < parts.size(); i += 2) {
    members.push_back({json_unquote(parts[i]), parts[i + 1]});
  }
  return members;
}

std::string json_unquote(std::string_view string) {
  string = json_trimmed(string);
  if (string.find('\\') == std::string_view::npos) {
    return std::string(string.substr(1, string.size() - 2));
  }
  JsonStringCatcher catcher;
  read_json(string, &catcher);
  return std::move(catcher.text);
}

void append_json_string(std::string_view text, std::string& out) {
  constexpr std::string_view escaped = "\"\\\b\f\n\r\t";
  constexpr std::string_view letters = "\"\\bfnrt";
  out += '"';
  for (char c : text) {
    if (static_cast<uint8_t>(c) >= ' ' && c != '"' && c != '\\') {
      out += c;
    } else if (const size_t index = escaped.find(c); index != std::string_view::npos) {
      out += '\\';
      out += letters[index];
    } else {
      out += fmt::format("\\u{:04x}", static_cast<int>(c));
    }
  }
  out += '"';
}

}  // namespace asofdb
