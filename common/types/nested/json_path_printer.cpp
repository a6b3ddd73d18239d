#include "common/error.h"
#include "common/types/nested/json_path.h"
#include "common/types/nested/jsonb.h"

namespace asofdb {
namespace {

int path_precedence(const PathNode& node) {
  switch (node.kind) {
    case PathKind::Or: return 0;
    case PathKind::And: return 1;
    case PathKind::Comparison:
    case PathKind::StartsWith: return 2;
    case PathKind::Arithmetic: return node.text == "+" || node.text == "-" ? 3 : 4;
    case PathKind::Sign: return 5;
    default: return 6;
  }
}

std::string quoted_in_path(std::string_view text) {
  std::string quoted;
  append_json_string(text, quoted);
  return quoted;
}

std::string path_text(const PathNode& node, bool encloses_operator = false);

std::string path_operand(const PathNode& node, size_t index) {
  return path_text(node.args[index], path_precedence(node.args[index]) <= path_precedence(node));
}

std::string levels_text(const PathNode& node) {
  const auto level = [](uint32_t number) {
    return number == PathNode::last_level ? "last" : std::to_string(number);
  };
  if (node.min_level == node.max_level) return '{' + level(node.min_level) + '}';
  if (node.min_level == 0 && node.max_level == PathNode::last_level) return "";
  return '{' + level(node.min_level) + " to " + level(node.max_level) + '}';
}

std::string joined_args(const PathNode& node, std::string_view separator) {
  std::string text;
  for (const PathNode& arg : node.args) {
    if (!text.empty()) text += separator;
    text += path_text(arg);
  }
  return text;
}

// Without its steps.
std::string own_path_text(const PathNode& node) {
  switch (node.kind) {
    case PathKind::Literal: {
      std::string text;
      Jsonb(node.text).print(text);
      return text;
    }
    case PathKind::Variable: return '$' + quoted_in_path(node.text);
    case PathKind::Root: return "$";
    case PathKind::Current: return "@";
    case PathKind::Last: return "last";
    case PathKind::Sign: return node.text + path_operand(node, 0);
    case PathKind::Arithmetic:
    case PathKind::Comparison:
    case PathKind::StartsWith:
    case PathKind::And:
    case PathKind::Or: return path_operand(node, 0) + ' ' + node.text + ' ' + path_operand(node, 1);
    case PathKind::LikeRegex:
      return path_operand(node, 0) + " like_regex " + quoted_in_path(node.text) +
             (node.flags.empty() ? "" : " flag " + quoted_in_path(node.flags));
    case PathKind::Not: return "!(" + path_text(node.args[0]) + ')';
    case PathKind::IsUnknown: return '(' + path_text(node.args[0]) + ") is unknown";
    case PathKind::Exists: return "exists (" + path_text(node.args[0]) + ')';
    case PathKind::Member: return '.' + quoted_in_path(node.text);
    case PathKind::AnyMember: return ".*";
    case PathKind::AnyElement: return "[*]";
    case PathKind::Elements: return '[' + joined_args(node, ",") + ']';
    case PathKind::Subscript: return joined_args(node, " to ");
    case PathKind::Descendants: return ".**" + levels_text(node);
    case PathKind::Filter: return "?(" + path_text(node.args[0]) + ')';
    case PathKind::Method: return '.' + node.text + '(' + joined_args(node, "") + ')';
  }
  ASOFDB_UNREACHABLE();
}

std::string path_text(const PathNode& node, bool encloses_operator) {
  const bool is_operator = path_precedence(node) < 6 || node.kind == PathKind::LikeRegex;
  const bool is_number = node.kind == PathKind::Literal && Jsonb(node.text).is(JsonKind::Number);
  const bool is_enclosed = node.steps.empty() ? is_operator && encloses_operator
                                              : is_operator || is_number || node.is_predicate();
  std::string text = is_enclosed ? '(' + own_path_text(node) + ')' : own_path_text(node);
  for (const PathNode& step : node.steps) text += own_path_text(step);
  return text;
}

}  // namespace

std::string JsonPath::to_string() const {
  return (is_strict ? "strict " : "") + path_text(root, true);
}

std::string normalized_json_path(std::string_view text) {
  return JsonPath::parse(text).to_string();
}

}  // namespace asofdb
