#include "common/error.h"
#include "common/types/ascii.h"
#include "functions/patterns/regex.h"
#include "functions/strings/characters.h"

namespace asofdb {
namespace {

SqlError invalid_regex(std::string_view reason) {
  return {SqlState::InvalidRegularExpression, "invalid regular expression: {}", reason};
}

bool is_one_of(char c, std::string_view set) {
  return set.find(c) != std::string_view::npos;
}

class RegexTranslator {
 public:
  RegexTranslator(std::string_view pattern, RegexFlags flags) : rest_(pattern), flags_(flags) {}

  TranslatedRegex run() {
    read_directives();
    if (flags_.ignores_case) out_ += "(?i)";
    if (!flags_.dot_excludes_newline) out_ += "(?s)";
    if (flags_.anchors_at_newline) out_ += "(?m)";
    while (!rest_.empty()) flags_.is_literal ? copy_literal() : translate_next();
    return {std::move(out_), prefers_longest_};
  }

 private:
  bool take(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  void read_directives() {
    flags_.is_literal = flags_.is_literal || take("***=");
    if (flags_.is_literal) return;
    take("***:");
    if (rest_.size() < 3 || !ascii::is_letter(rest_[2]) || !take("(?")) return;
    const std::string_view letters = ascii::take_while(rest_, ascii::is_letter);
    if (!take(")") || letters.find_first_not_of("bceimnpqstwx") != std::string_view::npos) {
      throw invalid_regex("invalid embedded option");
    }
    flags_.set(letters);
  }

  // RE2 would ignore the case of any letter, but the C locale knows only those of ASCII.
  void copy_literal() {
    const std::string_view character = take_character(rest_);
    if (character.size() == 1) {
      out_ += ascii::is_alphanumeric(character[0]) ? std::string(character)
                                                   : fmt::format("\\x{:02x}", character[0]);
    } else {
      out_ += flags_.ignores_case ? fmt::format("(?-i:{})", character) : std::string(character);
    }
  }

  void translate_next() {
    const char c = rest_[0];
    if (flags_.ignores_white_space && ascii::is_space(c)) {
      rest_.remove_prefix(1);
    } else if (flags_.ignores_white_space && c == '#') {
      ascii::take_while(rest_, [](char next) { return next != '\n'; });
    } else if (take("\\")) {
      translate_escape(false);
    } else if (take("[[:<:]]") || take("[[:>:]]")) {
      out_ += "\\b";
    } else if (take("[")) {
      translate_bracket();
    } else if (take("(?")) {
      translate_special_group();
    } else if (is_one_of(c, "*+?") || (c == '{' && rest_.size() > 1 && ascii::is_digit(rest_[1]))) {
      copy_quantifier();
    } else if (is_one_of(c, "().|^$")) {
      out_ += take_character(rest_);
    } else {
      copy_literal();
    }
  }

  void copy_quantifier() {
    const size_t end = rest_[0] == '{' ? rest_.find('}') : 0;
    if (end == std::string_view::npos) throw invalid_regex("braces {} not balanced");
    if (end > 0 && rest_.find_first_not_of("0123456789,", 1) != end) {
      throw invalid_regex("invalid repetition count(s)");
    }
    out_ += rest_.substr(0, end + 1);
    rest_.remove_prefix(end + 1);
    if (take("?")) {
      out_ += '?';
      prefers_longest_ = false;
    }
  }

  void translate_special_group() {
    if (take(":")) {
      out_ += "(?:";
    } else if (take("#")) {
      ascii::take_while(rest_, [](char c) { return c != ')'; });
      take(")");
    } else if (take("=") || take("!") || take("<=") || take("<!")) {
      throw unsupported("lookahead or lookbehind in a regular expression");
    } else {
      throw invalid_regex("quantifier operand invalid");
    }
  }

  void translate_bracket() {
    out_ += '[';
    const bool is_negated = take("^");
    if (is_negated) out_ += flags_.dot_excludes_newline ? "^\\n" : "^";
    // RE2 takes these two literally in fewer places.
    if (is_negated && take("-"))
      out_ += "\\-";
    else if (take("]"))
      out_ += "\\]";
    while (!take("]")) {
      if (rest_.empty()) throw invalid_regex("brackets [] not balanced");
      if (take("\\")) {
        translate_escape(true);
      } else if (rest_.starts_with("[:")) {
        const size_t end = rest_.find(":]");
        if (end == std::string_view::npos) throw invalid_regex("brackets [] not balanced");
        out_ += rest_.substr(0, end + 2);
        rest_.remove_prefix(end + 2);
      } else if (take("[.") || take("[=")) {
        throw unsupported("a collating element in a regular expression");
      } else {
        out_ += take_character(rest_);
      }
    }
    out_ += ']';
  }

  void translate_escape(bool in_bracket) {
    if (rest_.empty()) throw bad_escape();
    const char c = rest_[0];
    if (!ascii::is_alphanumeric(c)) {
      if (in_bracket && (c & 0x80) != 0) return;
      return copy_literal();
    }
    rest_.remove_prefix(1);
    if (is_one_of(c, "AZmMyY")) {
      if (in_bracket) throw bad_escape();
      out_ += c == 'A' ? "\\A" : c == 'Z' ? "\\z" : c == 'Y' ? "\\B" : "\\b";
    } else if (is_one_of(c, "sS")) {
      const char* members = c == 's' ? "[:space:]" : "[:^space:]";
      out_ += in_bracket ? members : fmt::format("[{}]", members);
    } else if (is_one_of(c, "dDwWafnrtv")) {
      (out_ += '\\') += c;
    } else {
      out_ += fmt::format("\\x{{{:x}}}", escaped_code_point(c));
    }
  }

  uint32_t escaped_code_point(char kind) {
    switch (kind) {
      case 'b': return '\b';
      case 'B': return '\\';
      case 'e': return '\033';
      case 'c':
        if (rest_.empty()) throw bad_escape();
        return take_character(rest_).back() & 0x1f;
      case 'u': return read_digits(16, 4, 4);
      case 'U': return read_digits(16, 8, 8);
      case 'x': return read_digits(16, 1, 8);
      case '0': return read_digits(8, 0, 2);
      default:
        if (ascii::is_digit(kind)) throw unsupported("a back reference in a regular expression");
        throw bad_escape();
    }
  }

  uint32_t read_digits(int base, int at_least, int at_most) {
    uint32_t value = 0;
    int count = 0;
    for (; count < at_most && !rest_.empty(); ++count, rest_.remove_prefix(1)) {
      const int digit = ascii::hex_value(rest_[0]);
      if (digit < 0 || digit >= base) break;
      value = value * base + digit;
    }
    if (count < at_least) throw bad_escape();
    return value;
  }

  static SqlError bad_escape() { return invalid_regex("invalid escape \\ sequence"); }

  std::string_view rest_;
  RegexFlags flags_;
  std::string out_;
  bool prefers_longest_ = true;
};

}  // namespace

TranslatedRegex translate_regex(std::string_view pattern, RegexFlags flags) {
  return RegexTranslator(pattern, flags).run();
}

}  // namespace asofdb
