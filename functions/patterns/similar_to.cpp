#include "functions/patterns/like_pattern.h"
#include "functions/patterns/pattern_groups.h"
#include "functions/patterns/regex_options.h"
#include "functions/regex/regex.h"
#include "functions/registry/function_registry.h"
#include "functions/resolve/expr_collation.h"
#include "functions/strings/characters.h"

namespace asofdb {
namespace {

// Writes a SIMILAR TO pattern as a regular expression. Up to two escaped double quotes divide it
// into parts, of which the second is captured, and the first should match as little as it can.
class SimilarTranslator {
 public:
  SimilarTranslator(std::string_view pattern, std::string_view escape)
      : rest_(pattern), escape_(escape) {
    check_escape_string(escape);
  }

  std::string run() {
    while (!rest_.empty()) {
      const std::string_view character = take_character(rest_);
      if (character != escape_) {
        bracket_depth_ > 0 ? add_in_bracket(character) : add(character);
      } else if (!rest_.empty()) {
        add_escaped(take_character(rest_));
      }
    }
    return "^(?:" + out_ + ")$";
  }

 private:
  void add(std::string_view character) {
    const char c = character[0];
    if (c == '\\' || c == '.' || c == '^' || c == '$') out_ += '\\';
    out_ += c == '%' ? ".*" : c == '_' ? "." : c == '(' ? "(?:" : character;
    if (c == '[') {
      bracket_depth_ = 1;
      bracket_start_ = out_.size() + (rest_.starts_with('^') ? 1 : 0);
    }
  }

  // A bracket that comes first is a member. Those of [:class:] and its like nest.
  void add_in_bracket(std::string_view character) {
    if (character == "[") ++bracket_depth_;
    if (character == "]" && out_.size() > bracket_start_) --bracket_depth_;
    out_ += character == "\\" ? "\\\\" : character;
  }

  void add_escaped(std::string_view character) {
    if (character != "\"" || bracket_depth_ > 0) {
      (out_ += '\\') += character;
      return;
    }
    if (++separators_ > 2) {
      throw SqlError(SqlState::InvalidUseOfEscapeCharacter,
                     "SQL regular expression may not contain more than two escape-double-quote "
                     "separators");
    }
    out_ += separators_ == 1 ? "){1,1}?(" : "){1,1}(?:";
  }

  std::string_view rest_;
  std::string_view escape_;
  std::string out_;
  int separators_ = 0;
  int bracket_depth_ = 0;
  size_t bracket_start_ = 0;
};

std::string similar_to_regex(std::string_view pattern, std::string_view escape) {
  return SimilarTranslator(pattern, escape).run();
}

// The first group if the pattern has one, or else the whole match.
std::optional<std::string_view> regex_substring(const ScalarCall& call, std::string_view text,
                                                std::string_view pattern) {
  Regex& regex = Regex::get(pattern, RegexOptions(call).flags);
  regex.start(text, call.context);
  if (!regex.next_match()) return std::nullopt;
  return regex.group(regex.group_count() > 0 ? 1 : 0);
}

}  // namespace

void register_similar_to(FunctionRegistry& registry) {
  registry.add_scalar("similar_to_escape", similar_to_regex).with_defaults({Value::text("\\")});
  registry.add_scalar("substring", regex_substring).on_bind(use_collation);
  registry
      .add_scalar("substring",
                  [](const ScalarCall& call, std::string_view text, std::string_view pattern,
                     std::string_view escape) {
                    return regex_substring(call, text, similar_to_regex(pattern, escape));
                  })
      .on_bind(use_collation);
}

}  // namespace asofdb
