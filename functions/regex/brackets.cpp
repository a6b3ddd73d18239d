#include "functions/regex/brackets.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <string_view>
#include <utility>

#include "functions/regex/errors.h"
#include "functions/strings/characters.h"

namespace asofdb::regex {
namespace {

// In the order of CharacterClass.
constexpr std::string_view class_names[] = {"alnum", "alpha", "ascii", "blank", "cntrl",
                                            "digit", "graph", "lower", "print", "punct",
                                            "space", "upper", "word",  "xdigit"};

// POSIX's names for the characters of ASCII, in runs of consecutive ones.
constexpr std::pair<char32_t, std::string_view> character_names[] = {
    {0,
     "NUL SOH STX ETX EOT ENQ ACK BEL BS HT LF VT FF CR SO SI DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN "
     "EM SUB ESC IS4 IS3 IS2 IS1 space exclamation-mark quotation-mark number-sign dollar-sign "
     "percent-sign ampersand apostrophe left-parenthesis right-parenthesis asterisk plus-sign "
     "comma hyphen period slash zero one two three four five six seven eight nine colon semicolon "
     "less-than-sign equals-sign greater-than-sign question-mark commercial-at"},
    {'\a', "alert backspace tab newline vertical-tab form-feed carriage-return"},
    {0x1c, "FS GS RS US"},
    {'-', "hyphen-minus full-stop solidus"},
    {'[', "left-square-bracket backslash right-square-bracket circumflex underscore grave-accent"},
    {'\\', "reverse-solidus"},
    {'^', "circumflex-accent low-line"},
    {'{', "left-brace vertical-line right-brace tilde DEL"},
    {'{', "left-curly-bracket"},
    {'}', "right-curly-bracket"},
};

char32_t collating_element(std::string_view name) {
  if (count_characters(name) == 1) return take_code_point(name);
  for (auto [character, names] : character_names) {
    for (const auto candidate : std::views::split(names, ' ')) {
      if (std::ranges::equal(candidate, name)) return character;
      ++character;
    }
  }
  throw invalid_pattern(problem::collating_element);
}

class BracketReader {
 public:
  BracketReader(PatternReader& reader, size_t group_count)
      : reader_(reader), flags_(reader.flags()), group_count_(group_count) {}

  CharacterSet read() {
    set_.is_negated = reader_.take("^");
    read_item();
    while (!reader_.take("]")) {
      if (sees_range_sign()) throw invalid_pattern(problem::range);
      read_item();
    }
    if (set_.is_negated && flags_.dot_excludes_newline) set_.add('\n');
    return std::move(set_);
  }

 private:
  bool sees_range_sign() const { return reader_.sees("-") && !reader_.sees("-]"); }

  void read_item() {
    const bool is_named = reader_.sees("[.");
    const std::optional<char32_t> first = read_element();
    if (!first) return;
    if (sees_range_sign()) {
      reader_.take("-");
      const std::optional<char32_t> last = read_element();
      if (!last || *last < *first) throw invalid_pattern(problem::range);
      set_.ranges.push_back({*first, *last, flags_.ignores_case});
    } else if (is_named) {
      set_.ranges.push_back({*first, *first, flags_.ignores_case});
    } else {
      add_literal(set_, *first, flags_);
    }
  }

  // Returns a character that may bound a range. Anything else it adds to the set.
  std::optional<char32_t> read_element() {
    if (reader_.at_end()) throw invalid_pattern(problem::brackets);
    if (reader_.take("[.")) return collating_element(reader_.take_until(".]", problem::brackets));
    if (reader_.take("[=")) {
      add_literal(set_, collating_element(reader_.take_until("=]", problem::brackets)), flags_);
    } else if (reader_.take("[:")) {
      add_class(reader_.take_until(":]", problem::brackets));
    } else if (reader_.is(RegexFlags::Flavor::Advanced) && reader_.take("\\")) {
      const Escape escape = reader_.take_escape(group_count_);
      if (const auto* character = std::get_if<char32_t>(&escape)) return *character;
      const auto* named = std::get_if<CharacterSet::Class>(&escape);
      if (!named) throw invalid_pattern(problem::escape);
      set_.classes.push_back(*named);
    } else {
      return reader_.take_character();
    }
    return std::nullopt;
  }

  void add_class(std::string_view name) {
    const auto found = std::ranges::find(class_names, name);
    if (found == std::end(class_names)) throw invalid_pattern(problem::character_class);
    const auto id = static_cast<CharacterClass>(found - class_names);
    const bool is_one_case = id == CharacterClass::Lower || id == CharacterClass::Upper;
    set_.classes.push_back({is_one_case && flags_.ignores_case ? CharacterClass::Alpha : id});
  }

  PatternReader& reader_;
  const RegexFlags& flags_;
  size_t group_count_;
  CharacterSet set_;
};

}  // namespace

CharacterSet read_bracket_expression(PatternReader& reader, size_t group_count) {
  return BracketReader(reader, group_count).read();
}

void add_literal(CharacterSet& set, char32_t character, const RegexFlags& flags) {
  if (!flags.ignores_case) return set.add(character);
  const char32_t lower = lower_case(character, flags.ctype);
  const char32_t upper = upper_case(character, flags.ctype);
  set.add(lower);
  if (upper != lower) set.add(upper);
}

}  // namespace asofdb::regex
