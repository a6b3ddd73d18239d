#include <algorithm>
#include <optional>
#include <utility>

#include "common/error.h"
#include "common/types/ascii.h"
#include "common/types/nested/json_path.h"
#include "common/types/nested/jsonb.h"
#include "common/types/numeric/numeric.h"

namespace asofdb {
namespace {

constexpr std::string_view path_methods[] = {"abs",   "ceiling",  "datetime", "double",
                                             "floor", "keyvalue", "size",     "type"};

bool is_path_word_character(char c) {
  return !ascii::is_space(c) &&
         std::string_view("?%$.[]{}()|&!=<>@#,*:-+/\\\"").find(c) == std::string_view::npos;
}

PathNode path_node(PathKind kind, std::string_view text, PathNode first,
                   std::optional<PathNode> second = std::nullopt) {
  PathNode node{kind, std::string(text)};
  node.args.push_back(std::move(first));
  if (second) node.args.push_back(*std::move(second));
  return node;
}

// Recursive descent. Expressions and predicates share one grammar, since a parenthesis may open
// either, and each operator then checks which it got.
class PathParser {
 public:
  explicit PathParser(std::string_view text) : rest_(text) {}

  JsonPath parse() {
    const bool is_strict = take_word("strict");
    if (!is_strict) take_word("lax");
    JsonPath path{is_strict, disjunction()};
    if (peek() != '\0') fail();
    return path;
  }

 private:
  [[noreturn]] void fail() {
    if (peek() == '\0')
      throw SqlError(SqlState::SyntaxError, "syntax error at end of jsonpath input");
    const std::string_view word = next_word();
    throw SqlError(SqlState::SyntaxError, "syntax error at or near \"{}\" of jsonpath input",
                   word.empty() ? rest_.substr(0, 1) : word);
  }

  void count_part() {
    if (++parts_ <= max_json_path_parts) return;
    throw SqlError(SqlState::StatementTooComplex,
                   "a jsonpath may have at most {} accessors, operators and parentheses",
                   max_json_path_parts);
  }

  // Skips white space and comments. NUL at the end.
  char peek() {
    while (true) {
      ascii::take_while(rest_, ascii::is_space);
      if (!rest_.starts_with("/*")) return rest_.empty() ? '\0' : rest_[0];
      const size_t end = rest_.find("*/", 2);
      if (end == std::string_view::npos) {
        throw SqlError(SqlState::SyntaxError, "unexpected end of comment in jsonpath input");
      }
      rest_.remove_prefix(end + 2);
    }
  }

  bool take(std::string_view symbol) {
    peek();
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(symbol.size());
    return true;
  }

  void expect(std::string_view symbol) {
    if (!take(symbol)) fail();
  }

  std::string_view next_word() {
    peek();
    std::string_view rest = rest_;
    return ascii::take_while(rest, is_path_word_character);
  }

  bool take_word(std::string_view word) {
    if (!ascii::equal_ignoring_case(next_word(), word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  std::string_view take_hex_digits(size_t least, size_t most) {
    std::string_view start = rest_.substr(0, most);
    const std::string_view digits =
        ascii::take_while(start, [](char c) { return ascii::hex_value(c) >= 0; });
    if (digits.size() < least) fail();
    rest_.remove_prefix(digits.size());
    return digits;
  }

  // Appends what follows a backslash as JSON would escape it.
  void translate_escape(std::string& json) {
    if (ascii::take(rest_, 'x')) {
      json += fmt::format("\\u00{}", take_hex_digits(2, 2));
    } else if (rest_.starts_with("u{")) {
      rest_.remove_prefix(2);
      const unsigned long code = std::stoul(std::string(take_hex_digits(1, 6)), nullptr, 16);
      if (!ascii::take(rest_, '}') || code > 0x10ffff) fail();
      json += code < 0x10000 ? fmt::format("\\u{:04x}", code)
                             : fmt::format("\\u{:04x}\\u{:04x}", 0xd7c0 + (code >> 10),
                                           0xdc00 + (code & 0x3ff));
    } else if (ascii::take(rest_, 'u')) {
      json += fmt::format("\\u{}", take_hex_digits(4, 4));
    } else if (ascii::take(rest_, 'v')) {
      json += "\\u000b";
    } else if (rest_.empty()) {
      fail();
    } else if (std::string_view("bfnrt\\\"").find(rest_[0]) != std::string_view::npos) {
      json += {'\\', rest_[0]};
      rest_.remove_prefix(1);
    }
  }

  std::string quoted_string() {
    expect("\"");
    std::string json = "\"";
    while (!ascii::take(rest_, '"')) {
      if (rest_.empty()) fail();
      const char c = rest_[0];
      rest_.remove_prefix(1);
      if (c == '\\') {
        translate_escape(json);
      } else if (static_cast<unsigned char>(c) < ' ') {
        json += fmt::format("\\u{:04x}", static_cast<int>(c));
      } else {
        json += c;
      }
    }
    return std::string(Jsonb(parse_jsonb(json + '"')).text());
  }

  bool starts_number() {
    return ascii::is_digit(peek()) ||
           (rest_.size() > 1 && rest_[0] == '.' && ascii::is_digit(rest_[1]));
  }

  PathNode number() {
    const std::string_view start = rest_;
    if (!ascii::take(rest_, '0')) ascii::take_digits(rest_);
    if (ascii::take(rest_, '.')) ascii::take_digits(rest_);
    if (ascii::take(rest_, 'e') || ascii::take(rest_, 'E')) {
      ascii::take_sign(rest_);
      if (ascii::take_digits(rest_).empty()) fail();
    }
    if (!rest_.empty() && is_path_word_character(rest_[0])) fail();
    const Numeric value = Numeric::parse(start.substr(0, start.size() - rest_.size()));
    return {PathKind::Literal, jsonb_number(value.to_string())};
  }

  PathNode of_sort(PathNode node, bool wants_predicate) {
    if ((node.is_predicate() && node.steps.empty()) != wants_predicate) fail();
    return node;
  }
  PathNode as_predicate(PathNode node) { return of_sort(std::move(node), true); }
  PathNode as_expression(PathNode node) { return of_sort(std::move(node), false); }

  PathNode disjunction() {
    PathNode left = conjunction();
    while (take("||")) {
      count_part();
      left =
          path_node(PathKind::Or, "||", as_predicate(std::move(left)), as_predicate(conjunction()));
    }
    return left;
  }

  PathNode conjunction() {
    PathNode left = comparison();
    while (take("&&")) {
      count_part();
      left =
          path_node(PathKind::And, "&&", as_predicate(std::move(left)), as_predicate(comparison()));
    }
    return left;
  }

  PathNode like_regex(PathNode subject) {
    PathNode node = path_node(PathKind::LikeRegex, quoted_string(), std::move(subject));
    const std::string flags = take_word("flag") ? quoted_string() : "";
    constexpr std::string_view known = "ismxq";
    if (flags.find_first_not_of(known) != std::string::npos) {
      throw SqlError(SqlState::SyntaxError, "invalid input syntax for type jsonpath")
          .with_detail("The flags of LIKE_REGEX are i, s, m, x and q.");
    }
    const auto has = [&](char flag) { return flags.find(flag) != std::string::npos; };
    if (has('x') && !has('q')) throw unsupported("the flag \"x\" of LIKE_REGEX");
    std::ranges::copy_if(known, std::back_inserter(node.flags), has);
    return node;
  }

  PathNode comparison() {
    if (take("!")) {
      if (peek() != '(' && !ascii::equal_ignoring_case(next_word(), "exists")) fail();
      return path_node(PathKind::Not, "", as_predicate(primary()));
    }
    PathNode left = sum();
    for (const std::string_view symbol : {"==", "!=", "<>", "<=", ">=", "<", ">"}) {
      if (!take(symbol)) continue;
      return path_node(PathKind::Comparison, symbol == "<>" ? "!=" : symbol,
                       as_expression(std::move(left)), as_expression(sum()));
    }
    if (take_word("like_regex")) return like_regex(as_expression(std::move(left)));
    if (!take_word("starts")) return left;
    if (!take_word("with") || (peek() != '"' && peek() != '$')) fail();
    PathNode start = primary();
    if (start.kind == PathKind::Root) fail();
    return path_node(PathKind::StartsWith, "starts with", as_expression(std::move(left)),
                     std::move(start));
  }

  PathNode arithmetic(std::string_view symbols, PathNode (PathParser::*operand)()) {
    PathNode left = (this->*operand)();
    while (symbols.find(peek()) != std::string_view::npos) {
      const std::string_view symbol = rest_.substr(0, 1);
      rest_.remove_prefix(1);
      count_part();
      left = path_node(PathKind::Arithmetic, symbol, as_expression(std::move(left)),
                       as_expression((this->*operand)()));
    }
    return left;
  }
  PathNode sum() { return arithmetic("+-", &PathParser::product); }
  PathNode product() { return arithmetic("*/%", &PathParser::signed_chain); }

  PathNode signed_chain() {
    const bool is_negative = take("-");
    if (!is_negative && !take("+")) return chain();
    count_part();
    PathNode operand = as_expression(signed_chain());
    if (operand.kind != PathKind::Literal || !operand.steps.empty() ||
        !Jsonb(operand.text).is(JsonKind::Number)) {
      return path_node(PathKind::Sign, is_negative ? "-" : "+", std::move(operand));
    }
    const Numeric value = Numeric::parse(Jsonb(operand.text).text());
    return {PathKind::Literal, jsonb_number((is_negative ? -value : value).to_string())};
  }

  PathNode chain() {
    const bool is_parenthesized = peek() == '(';
    PathNode node = primary();
    if (is_parenthesized && take_word("is")) {
      if (!take_word("unknown")) fail();
      return path_node(PathKind::IsUnknown, "", as_predicate(std::move(node)));
    }
    while (peek() == '.' || peek() == '[' || peek() == '?') {
      count_part();
      node.steps.push_back(take(".") ? dotted_step() : take("[") ? elements() : filter());
    }
    return node;
  }

  PathNode parenthesized() {
    count_part();
    expect("(");
    PathNode inner = disjunction();
    expect(")");
    return inner;
  }

  PathNode primary() {
    if (peek() == '(') return parenthesized();
    if (peek() == '"') return {PathKind::Literal, jsonb_string(quoted_string())};
    if (starts_number()) return number();
    if (take("$")) {
      if (rest_.starts_with('"')) return {PathKind::Variable, quoted_string()};
      const std::string_view name = ascii::take_while(rest_, is_path_word_character);
      return {name.empty() ? PathKind::Root : PathKind::Variable, std::string(name)};
    }
    if (take("@")) {
      if (filters_ == 0)
        throw SqlError(SqlState::SyntaxError, "@ is not allowed in root expressions");
      return {PathKind::Current};
    }
    if (take_word("exists")) return path_node(PathKind::Exists, "", as_expression(parenthesized()));
    if (take_word("last")) {
      if (subscripts_ > 0) return {PathKind::Last};
      throw SqlError(SqlState::SyntaxError, "LAST is allowed only in array subscripts");
    }
    const std::string_view word = next_word();
    if (word != "null" && word != "true" && word != "false") fail();
    rest_.remove_prefix(word.size());
    return {PathKind::Literal, parse_jsonb(word)};
  }

  uint32_t level() {
    if (take_word("last")) return PathNode::last_level;
    const std::string_view digits = ascii::take_digits(rest_);
    if (digits.empty()) fail();
    return static_cast<uint32_t>(ascii::saturated_number(digits));
  }

  PathNode descendants() {
    PathNode node{PathKind::Descendants};
    if (!take("{")) return node;
    node.min_level = level();
    node.max_level = take_word("to") ? level() : node.min_level;
    expect("}");
    return node;
  }

  PathNode dotted_step() {
    if (take("**")) return descendants();
    if (take("*")) return {PathKind::AnyMember};
    if (peek() == '"') return {PathKind::Member, quoted_string()};
    const std::string_view word = next_word();
    if (word.empty() || ascii::is_digit(word[0])) fail();
    rest_.remove_prefix(word.size());
    if (peek() != '(') return {PathKind::Member, std::string(word)};
    PathNode method{PathKind::Method, ascii::lowered(word)};
    if (std::ranges::count(path_methods, method.text) == 0) fail();
    expect("(");
    if (method.text == "datetime" && peek() == '"') method.args.push_back(primary());
    expect(")");
    return method;
  }

  PathNode elements() {
    PathNode node{take("*") ? PathKind::AnyElement : PathKind::Elements};
    ++subscripts_;
    while (node.kind == PathKind::Elements && (node.args.empty() || take(","))) {
      PathNode subscript = path_node(PathKind::Subscript, "", as_expression(sum()));
      if (take_word("to")) subscript.args.push_back(as_expression(sum()));
      node.args.push_back(std::move(subscript));
    }
    --subscripts_;
    expect("]");
    return node;
  }

  PathNode filter() {
    expect("?");
    ++filters_;
    PathNode node = path_node(PathKind::Filter, "", as_predicate(parenthesized()));
    --filters_;
    return node;
  }

  std::string_view rest_;
  int parts_ = 0;
  // Those that are open.
  int filters_ = 0;
  int subscripts_ = 0;
};

}  // namespace

JsonPath JsonPath::parse(std::string_view text) {
  if (ascii::trimmed(text).empty()) {
    throw SqlError(SqlState::InvalidTextRepresentation,
                   "invalid input syntax for type jsonpath: \"{}\"", text);
  }
  return PathParser(text).parse();
}

}  // namespace asofdb
