// Regular expressions: a pattern is refused or compiles, and its matches are consistent.

#include "functions/regex/regex.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "functions/strings/characters.h"
#include "tests/fuzz/harness/fuzz_target.h"

namespace asofdb::fuzz {
namespace {

// Back references take time that is exponential in these.
constexpr size_t max_text_bytes = 16;
constexpr size_t max_pattern_bytes = 48;

bool starts_character(std::string_view text, size_t offset) {
  return offset == text.size() || !continues_character(text[offset]);
}

void check_groups(Regex& regex, std::string_view text) {
  const std::string_view match = regex.group(0).value();
  for (size_t i = 0; i <= regex.group_count(); ++i) {
    const std::optional<std::string_view> group = regex.group(i);
    if (!group) continue;
    const char* const end = group->data() + group->size();
    require(group->data() >= match.data() && end <= match.data() + match.size(),
            "a group lies within the match");
    const size_t offset = group->data() - text.data();
    require(starts_character(text, offset) && starts_character(text, offset + group->size()),
            "a group holds whole characters");
  }
}

void check_matches(Regex& regex, std::string_view text) {
  static const Settings settings;
  const FunctionContext context{settings};
  const bool occurs = regex.occurs_in(text, context);
  regex.start(text, context);
  size_t matches = 0;
  for (const char* done = text.data(); regex.next_match(); ++matches) {
    const std::string_view match = regex.group(0).value();
    require(match.data() >= done && matches <= text.size(), "matches advance");
    done = match.data() + match.size();
    check_groups(regex, text);
  }
  require(occurs == (matches > 0), "a pattern occurs just where it has a match");
}

}  // namespace

void run(std::string_view bytes) {
  Input input(bytes);
  RegexFlags flags{.ctype = input.flag() ? Ctype::Unicode : Ctype::Ascii};
  flags.set(static_cast<char>(input.byte()));
  const std::string_view text = input.piece().substr(0, max_text_bytes);
  const std::string_view pattern = input.rest().substr(0, max_pattern_bytes);
  if (!is_utf8(text) || !is_utf8(pattern)) return;
  std::optional<Regex> regex;
  if (accepts([&] { regex.emplace(pattern, flags); })) check_matches(*regex, text);
}

std::vector<std::string> seeds() {
  std::vector<std::string> seeds;
  for (const char* pattern :
       {R"((a|ab)(c|bcd)?(.*?)$)", R"(\m(\w+)\s+\1\M)", R"((?<=a)(?!b)[^[:space:]é-я]{2,5}?)",
        R"((?x) (a*)* # note)", R"((?b)\(a*\)\{1,2\}\1\>)", R"(***=a.b)", R"((?:(a)|\y)+\Y\x41)",
        R"(^[[.hyphen.][=a=]\W]\u00e9\101)"}) {
    for (const size_t flag : {'s', 'i', 'n'}) {
      seeds.push_back(choices({1, flag}) + piece("abcd aa aa\néЯ") + pattern);
    }
  }
  return seeds;
}

}  // namespace asofdb::fuzz
