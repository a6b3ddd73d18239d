#include "functions/patterns/regex.h"

#include <re2/re2.h>

#include <algorithm>

#include "common/error.h"
#include "functions/check_cancellation.h"
#include "functions/strings/characters.h"

namespace asofdb {

void RegexFlags::set(std::string_view letters) {
  while (!letters.empty()) {
    const std::string_view letter = take_character(letters);
    switch (letter[0]) {
      case 'g': is_global = true; break;
      case 'c':
      case 'i': ignores_case = letter == "i"; break;
      case 'm':
      case 'n':
      case 's': dot_excludes_newline = anchors_at_newline = letter != "s"; break;
      case 'p':
      case 'w':
        dot_excludes_newline = letter == "p";
        anchors_at_newline = letter == "w";
        break;
      case 't':
      case 'x': ignores_white_space = letter == "x"; break;
      case 'q': is_literal = true; break;
      case 'b':
      case 'e': throw unsupported(fmt::format("regular expression option \"{}\"", letter));
      default:
        throw SqlError(SqlState::InvalidParameterValue, "invalid regular expression option: \"{}\"",
                       letter);
    }
  }
}

Regex::Regex(std::string_view pattern, RegexFlags flags) : source_(pattern), flags_(flags) {
  const TranslatedRegex translated = translate_regex(pattern, flags);
  RE2::Options options;
  options.set_log_errors(false);
  options.set_longest_match(translated.prefers_longest);
  compiled_ = std::make_unique<RE2>(translated.pattern, options);
  if (!compiled_->ok()) {
    const std::string& reason = compiled_->error();
    throw SqlError(SqlState::InvalidRegularExpression, "invalid regular expression: {}",
                   reason.substr(0, reason.find(':')));
  }
  groups_.resize(compiled_->NumberOfCapturingGroups() + 1);
}

Regex::~Regex() = default;

// Threads do not share a compiled pattern, since RE2 locks it for every match.
Regex& Regex::get(std::string_view pattern, RegexFlags flags) {
  constexpr size_t max_cached = 16;
  thread_local std::vector<std::unique_ptr<Regex>> recent;
  auto found = std::ranges::find_if(recent, [&](const std::unique_ptr<Regex>& regex) {
    return regex->flags_ == flags && regex->source_ == pattern;
  });
  if (found == recent.end()) {
    if (recent.size() == max_cached) recent.pop_back();
    found = recent.insert(recent.end(), std::unique_ptr<Regex>(new Regex(pattern, flags)));
  }
  std::rotate(recent.begin(), found, found + 1);
  return *recent.front();
}

size_t Regex::group_count() const {
  return groups_.size() - 1;
}

bool Regex::occurs_in(std::string_view text) const {
  return compiled_->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, nullptr, 0);
}

void Regex::start(std::string_view text, size_t offset) {
  text_ = text;
  offset_ = offset;
}

bool Regex::next_match(const FunctionContext& context) {
  check_cancellation(context);
  if (offset_ > text_.size() ||
      !compiled_->Match({text_.data(), text_.size()}, offset_, text_.size(), RE2::UNANCHORED,
                        groups_.data(), static_cast<int>(groups_.size()))) {
    return false;
  }
  offset_ = groups_[0].data() + groups_[0].size() - text_.data();
  if (groups_[0].empty())
    offset_ += std::max<size_t>(bytes_of_characters(text_.substr(offset_), 1), 1);
  return true;
}

std::optional<std::string_view> Regex::group(size_t index) const {
  if (index >= groups_.size() || groups_[index].data() == nullptr) return std::nullopt;
  return std::string_view(groups_[index].data(), groups_[index].size());
}

}  // namespace asofdb
