#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "functions/function_context.h"
#include "functions/regex/divider.h"
#include "functions/regex/program.h"
#include "functions/regex/regex_flags.h"
#include "functions/regex/scanner.h"

// Regular expressions that match as PostgreSQL's do. A pattern is parsed into a tree (parser.h) and
// compiled to an NFA (program.h). Lazy DFAs then find the match (scanner.h): the leftmost one, and
// of those the longest or the shortest, as the pattern's first quantifier prefers. Only if a group
// is asked for, or referred back to, is the match divided among the pattern's parts (divider.h).
namespace asofdb {

// A compiled pattern with room for one match, so it belongs to one thread. Patterns and texts are
// valid UTF-8. Whatever reads the text throws if the statement is cancelled.
class Regex {
 public:
  // Throws 2201B.
  Regex(std::string_view pattern, RegexFlags flags);
  // From a cache of this thread's. The result stays valid until the thread's next call.
  static Regex& get(std::string_view pattern, RegexFlags flags);

  size_t group_count() const { return program_.group_count; }
  bool occurs_in(std::string_view text, const FunctionContext& context);

  // Starts over in `text`, which must outlive the matches, at the byte offset of a character.
  void start(std::string_view text, const FunctionContext& context, size_t offset = 0);
  // Finds the next match that does not overlap the last.
  bool next_match();
  // Of the last match, 0 being all of it. Empty for a group that took no part, or does not exist.
  std::optional<std::string_view> group(size_t index);

 private:
  size_t bytes() const;
  // The NFA's preferred match among those that start at or after `from`.
  std::optional<regex::Extent> find_candidate(size_t from);
  std::optional<regex::Extent> find_with_back_references(size_t from);
  // Past the end of the text if `position` is at it.
  size_t after_character(size_t position) const;

  std::string source_;
  RegexFlags flags_;
  regex::Program program_;
  regex::Scanner scanner_{program_};
  regex::Divider divider_{program_, scanner_};
  size_t offset_ = 0;
  regex::Extent match_{};
  bool is_divided_ = false;
};

}  // namespace asofdb
