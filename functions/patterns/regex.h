#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "functions/function_context.h"

namespace re2 {
class RE2;
class StringPiece;
}  // namespace re2

namespace asofdb {

// The letters of a `flags` argument, or of (?flags) at the start of a pattern.
struct RegexFlags {
  bool is_global = false;
  bool ignores_case = false;
  bool dot_excludes_newline = false;
  bool anchors_at_newline = false;
  bool ignores_white_space = false;
  bool is_literal = false;

  // Throws 22023 for an unknown letter.
  void set(std::string_view letters);
  friend bool operator==(const RegexFlags&, const RegexFlags&) = default;
};

struct TranslatedRegex {
  std::string pattern;
  bool prefers_longest = true;
};

// From PostgreSQL's syntax to RE2's. Throws 2201B, or 0A000 for what no automaton can match.
TranslatedRegex translate_regex(std::string_view pattern, RegexFlags flags);

// A compiled pattern with room for one match, so it belongs to one thread.
class Regex {
 public:
  // From a cache of this thread's. The result stays valid until the thread's next call.
  static Regex& get(std::string_view pattern, RegexFlags flags = {});
  ~Regex();

  size_t group_count() const;
  bool occurs_in(std::string_view text) const;

  // Starts over in `text`, which must outlive the matches, at a byte offset.
  void start(std::string_view text, size_t offset = 0);
  // Finds the next match that does not overlap the last. Throws if the statement is cancelled.
  bool next_match(const FunctionContext& context);
  // Of the last match, 0 being all of it. Empty for a group that took no part, or does not exist.
  std::optional<std::string_view> group(size_t index) const;

 private:
  Regex(std::string_view pattern, RegexFlags flags);

  std::string source_;
  RegexFlags flags_;
  std::unique_ptr<re2::RE2> compiled_;
  std::vector<re2::StringPiece> groups_;
  std::string_view text_;
  size_t offset_ = 0;
};

}  // namespace asofdb
