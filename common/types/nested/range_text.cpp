#include "common/error.h"
#include "common/types/ascii.h"
#include "common/types/nested/range.h"
#include "common/types/nested/value_bytes.h"
#include "common/types/text_form.h"

namespace asofdb {
namespace {

class RangeLiteral {
 public:
  explicit RangeLiteral(std::string_view text) : text_(text), rest_(text) {
    ascii::take_while(rest_, ascii::is_space);
  }

  [[noreturn]] void fail(std::string detail) const {
    throw SqlError(SqlState::InvalidTextRepresentation, "malformed range literal: \"{}\"", text_)
        .with_detail(std::move(detail));
  }

  bool take(char c) { return ascii::take(rest_, c); }

  bool take_empty() {
    constexpr std::string_view word = "empty";
    if (!ascii::equal_ignoring_case(rest_.substr(0, word.size()), word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  // Null if it is left out.
  std::optional<std::string> take_bound() {
    if (is_at_delimiter()) return std::nullopt;
    std::string bound;
    for (bool is_quoted = false; is_quoted || !is_at_delimiter();) {
      const char c = take_character();
      if (c == '\\') {
        bound += take_character();
      } else if (c != '"' || (is_quoted && take('"'))) {
        bound += c;
      } else {
        is_quoted = !is_quoted;
      }
    }
    return bound;
  }

  void require_end(std::string_view after) const {
    if (!ascii::trimmed(rest_).empty()) fail(fmt::format("Junk after {}.", after));
  }

 private:
  bool is_at_delimiter() const {
    return rest_.starts_with(',') || rest_.starts_with(')') || rest_.starts_with(']');
  }

  char take_character() {
    if (rest_.empty()) fail("Unexpected end of input.");
    const char c = rest_[0];
    rest_.remove_prefix(1);
    return c;
  }

  std::string_view text_;
  std::string_view rest_;
};

}  // namespace

std::string RangeType::parse(std::string_view text, const Settings& settings) const {
  RangeLiteral literal(text);
  if (literal.take_empty()) {
    literal.require_end("\"empty\" key word");
    return store({.is_empty = true});
  }
  const bool has_lower = literal.take('[');
  if (!has_lower && !literal.take('(')) literal.fail("Missing left parenthesis or bracket.");
  const std::optional<std::string> lower = literal.take_bound();
  if (!literal.take(',')) literal.fail("Missing comma after lower bound.");
  const std::optional<std::string> upper = literal.take_bound();
  const bool has_upper = literal.take(']');
  if (!has_upper && !literal.take(')')) literal.fail("Too many commas.");
  literal.require_end("right parenthesis or bracket");

  const auto read_bound = [&](const std::optional<std::string>& bound) {
    return bound ? bytes_of_value(parse_value(*bound, subtype_, settings)) : "";
  };
  const std::string values[] = {read_bound(lower), read_bound(upper)};
  return store({{values[0], has_lower, true}, {values[1], has_upper, false}});
}

void RangeType::print(std::string_view stored, const Settings& settings, std::string& out) const {
  const RangeView range = read(stored);
  if (range.is_empty) {
    out += "empty";
    return;
  }
  // Of the characters that call for quotes, the subtypes print only the blank.
  const auto print_bound = [&](const RangeEnd& bound) {
    if (bound.is_infinite()) return;
    const std::string text = print_value(value_from_bytes(subtype_, bound.value), settings);
    out += text.find(' ') == std::string::npos ? text : '"' + text + '"';
  };
  out += range.lower.is_inclusive ? '[' : '(';
  print_bound(range.lower);
  out += ',';
  print_bound(range.upper);
  out += range.upper.is_inclusive ? ']' : ')';
}

}  // namespace asofdb
