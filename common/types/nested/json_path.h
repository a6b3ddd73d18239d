#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

// The SQL/JSON path language. A jsonpath value is its text, in the form that PostgreSQL prints.
namespace asofdb {

// Accessors, operators and parentheses together, which bounds the recursion over a path.
constexpr int max_json_path_parts = 1000;

enum class PathKind : uint8_t {
  // What a chain of steps starts from.
  Literal,   // `text` is a jsonb scalar
  Variable,  // named `text`
  Root,
  Current,
  Last,
  Sign,        // `text` args[0]
  Arithmetic,  // args[0] `text` args[1]
  // Predicates, which can start a chain too.
  Comparison,  // args[0] `text` args[1]
  StartsWith,
  LikeRegex,  // of args[0], with the pattern `text`
  And,
  Or,
  Not,
  IsUnknown,
  Exists,
  // Steps.
  Member,  // named `text`
  AnyMember,
  AnyElement,
  Elements,   // each of `args` is a Subscript
  Subscript,  // args[0], or args[0] to args[1]
  Descendants,
  Filter,
  Method,  // named `text`
};

struct PathNode {
  static constexpr uint32_t last_level = std::numeric_limits<uint32_t>::max();

  bool is_predicate() const { return kind >= PathKind::Comparison && kind <= PathKind::Exists; }

  PathKind kind;
  std::string text;
  std::vector<PathNode> args;
  std::vector<PathNode> steps;  // applied in turn to each item that the node yields
  std::string flags;            // of LikeRegex
  // Of Descendants.
  uint32_t min_level = 0;
  uint32_t max_level = last_level;
};

struct JsonPath {
  // Throws 42601, or 54001 past max_json_path_parts.
  static JsonPath parse(std::string_view text);
  std::string to_string() const;

  bool is_strict = false;
  PathNode root;
};

std::string normalized_json_path(std::string_view text);

}  // namespace asofdb
