#include "common/types/nested/json.h"

#include "common/error.h"
#include "common/types/ascii.h"
#include "common/types/nested/json_reader.h"

namespace asofdb {
namespace {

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

std::optional<std::string_view> next_json_part(std::string_view container, size_t& position) {
  if (position == container.size()) return std::nullopt;
  const size_t start = position > 0 ? position : container.find_first_of("[{") + 1;
  size_t end = start;
  for (int depth = 0;; ++end) {
    const char c = container[end];
    if (c == '"') {
      for (++end; container[end] != '"'; ++end) end += container[end] == '\\' ? 1 : 0;
    } else if (c == '[' || c == '{') {
      ++depth;
    } else if ((c == ']' || c == '}') && depth-- == 0) {
      position = container.size();
      break;
    } else if (depth == 0 && (c == ',' || c == ':')) {
      position = end + 1;
      break;
    }
  }
  const std::string_view part = json_trimmed(container.substr(start, end - start));
  return part.empty() ? std::nullopt : std::optional(part);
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
