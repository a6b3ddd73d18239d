#include "functions/regex/regex.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "functions/regex/parser.h"
#include "functions/strings/characters.h"

namespace asofdb {
namespace {

using regex::Direction;
using regex::Extent;

// For each thread, not counting the pattern in use.
constexpr size_t max_cached_patterns = 32;
constexpr size_t max_cached_bytes = size_t{16} << 20;

enum class Acceptance : uint8_t { First, Last };

template <Direction Way>
std::optional<size_t> accepted_at(regex::Scanner& scanner, regex::PassId pass, size_t from,
                                  size_t limit, Acceptance wanted) {
  size_t found = std::string_view::npos;
  scanner.scan<Way>(pass, from, limit, [&](size_t position) {
    found = position;
    return wanted == Acceptance::Last;
  });
  return found == std::string_view::npos ? std::nullopt : std::optional(found);
}

}  // namespace

Regex::Regex(std::string_view pattern, RegexFlags flags)
    : flags_(flags), program_(regex::compile(regex::parse_pattern(pattern, flags))) {
  source_ = pattern;
}

Regex& Regex::get(std::string_view pattern, RegexFlags flags) {
  thread_local std::vector<std::unique_ptr<Regex>> recent;
  const auto is_wanted = [&](const std::unique_ptr<Regex>& regex) {
    return regex->flags_ == flags && regex->source_ == pattern;
  };
  if (!recent.empty() && is_wanted(recent.front())) return *recent.front();
  if (const auto found = std::ranges::find_if(recent, is_wanted); found != recent.end()) {
    std::rotate(recent.begin(), found, found + 1);
  } else {
    recent.insert(recent.begin(), std::make_unique<Regex>(pattern, flags));
  }
  size_t kept = 1;
  for (size_t bytes = 0; kept < std::min(recent.size(), max_cached_patterns + 1); ++kept) {
    bytes += recent[kept]->bytes();
    if (bytes > max_cached_bytes) break;
  }
  recent.resize(kept);
  return *recent.front();
}

size_t Regex::bytes() const {
  return source_.size() + program_.nfa.bytes() + program_.passes.size() * sizeof(regex::Part) +
         scanner_.bytes();
}

bool Regex::occurs_in(std::string_view text, const FunctionContext& context) {
  const size_t from = program_.prefix.empty() ? 0 : find_bytes(text, program_.prefix);
  if (from == std::string_view::npos) return false;
  if (program_.is_only_prefix) return true;
  start(text, context, from);
  if (program_.root.traits.has_back_references) return next_match();
  if (program_.ends_text && !program_.starts_text) {
    return accepted_at<Direction::Backward>(scanner_, program_.backward_pass, text.size(), from,
                                            Acceptance::First)
        .has_value();
  }
  const regex::PassId pass = program_.starts_text ? program_.root.pass : program_.anywhere_pass;
  return accepted_at<Direction::Forward>(scanner_, pass, from, text.size(), Acceptance::First)
      .has_value();
}

void Regex::start(std::string_view text, const FunctionContext& context, size_t offset) {
  scanner_.set_text(text, context.cancellation);
  offset_ = offset;
}

bool Regex::next_match() {
  scanner_.check_cancellation();
  is_divided_ = program_.root.traits.has_back_references;
  const std::optional<Extent> found =
      is_divided_ ? find_with_back_references(offset_) : find_candidate(offset_);
  if (!found) return false;
  match_ = *found;
  offset_ = match_.begin == match_.end ? after_character(match_.end) : match_.end;
  return true;
}

std::optional<std::string_view> Regex::group(size_t index) {
  if (index > group_count()) return std::nullopt;
  if (index > 0 && !is_divided_) is_divided_ = divider_.divide(match_);
  const std::optional<Extent> extent = index == 0 ? match_ : divider_.group(index);
  if (!extent) return std::nullopt;
  return scanner_.text().substr(extent->begin, extent->end - extent->begin);
}

// A forward pass finds where the match ends, and a backward one from there where it starts. An
// anchor saves one of the two.
std::optional<Extent> Regex::find_candidate(size_t from) {
  const size_t size = scanner_.text().size();
  if (from > size) return std::nullopt;
  if (program_.starts_text) {
    if (from > 0) return std::nullopt;
    const std::optional<size_t> end = accepted_at<Direction::Forward>(
        scanner_, program_.root.pass, 0, size,
        program_.root.prefers_shortest() ? Acceptance::First : Acceptance::Last);
    return end ? std::optional(Extent{0, *end}) : std::nullopt;
  }
  if (!program_.prefix.empty()) from = find_bytes(scanner_.text(), program_.prefix, from);
  if (from == std::string_view::npos) return std::nullopt;
  if (program_.is_only_prefix) return Extent{from, from + program_.prefix.size()};
  const std::optional<size_t> end =
      program_.ends_text ? size
                         : accepted_at<Direction::Forward>(scanner_, program_.leftmost_pass, from,
                                                           size, Acceptance::Last);
  if (!end) return std::nullopt;
  const std::optional<size_t> begin = accepted_at<Direction::Backward>(
      scanner_, program_.backward_pass, *end, from, Acceptance::Last);
  return begin ? std::optional(Extent{*begin, *end}) : std::nullopt;
}

std::optional<Extent> Regex::find_with_back_references(size_t from) {
  while (const std::optional<Extent> candidate = find_candidate(from)) {
    if (const std::optional<size_t> end = divider_.divide_from(candidate->begin)) {
      return Extent{candidate->begin, *end};
    }
    from = after_character(candidate->begin);
  }
  return std::nullopt;
}

size_t Regex::after_character(size_t position) const {
  std::string_view rest = scanner_.text().substr(position);
  return position + (rest.empty() ? 1 : take_character(rest).size());
}

}  // namespace asofdb
