#include "functions/patterns/like_pattern.h"

#include <span>

#include "common/error.h"
#include "functions/check_cancellation.h"
#include "functions/strings/characters.h"

namespace asofdb {

LikePattern::LikePattern(std::string_view pattern, bool is_text)
    : pieces_(1, Piece(1)), is_text_(is_text), ends_in_escape_(ends_in_escape(pattern)) {
  if (ends_in_escape_) pattern.remove_suffix(1);
  for (size_t i = 0; i < pattern.size(); ++i) {
    Piece& piece = pieces_.back();
    if (pattern[i] == '%') {
      pieces_.emplace_back(1);
    } else if (pattern[i] == '_') {
      if (!piece.back().literal.empty()) piece.emplace_back();
      ++piece.back().skipped;
    } else {
      piece.back().literal += pattern[pattern[i] == '\\' ? ++i : i];
    }
  }
  if (ends_in_escape_) accept_any_continuation();
}

bool LikePattern::ends_in_escape(std::string_view pattern) {
  return (pattern.size() - (pattern.find_last_not_of('\\') + 1)) % 2 != 0;
}

// Requires one more character, and then accepts anything. As in PostgreSQL, a `_` after a final `%`
// counts as that character.
void LikePattern::accept_any_continuation() {
  bool skips_one = false;
  for (size_t i = pieces_.size() - 1; i > 0 && pieces_[i].front().literal.empty(); --i) {
    skips_one = skips_one || pieces_[i].front().skipped > 0;
  }
  if (!skips_one) pieces_.back().push_back({.skipped = 1});
  pieces_.emplace_back(1);
}

bool LikePattern::take_front(const Piece& piece, std::string_view& text) const {
  for (const Run& run : piece) {
    for (size_t i = 0; i < run.skipped; ++i) {
      if (text.empty()) return false;
      text.remove_prefix(is_text_ ? bytes_of_characters(text, 1) : 1);
    }
    if (!run.literal.empty() && !text.starts_with(run.literal)) return false;
    text.remove_prefix(run.literal.size());
  }
  return true;
}

bool LikePattern::take_back(const Piece& piece, std::string_view& text) const {
  for (auto run = piece.rbegin(); run != piece.rend(); ++run) {
    if (!run->literal.empty() && !text.ends_with(run->literal)) return false;
    text.remove_suffix(run->literal.size());
    for (size_t skipped = 0; skipped < run->skipped; text.remove_suffix(1)) {
      if (text.empty()) return false;
      skipped += !is_text_ || !continues_character(text.back());
    }
  }
  return true;
}

bool LikePattern::take_first_fit(const Piece& piece, std::string_view& text,
                                 const FunctionContext& context) const {
  const Run& first = piece.front();
  while (true) {
    if (first.skipped == 0) {
      const size_t found = find_bytes(text, first.literal);
      if (found == std::string_view::npos) return false;
      text.remove_prefix(piece.size() == 1 ? found + first.literal.size() : found);
      if (piece.size() == 1) return true;
    }
    if (std::string_view rest = text; take_front(piece, rest)) {
      text = rest;
      return true;
    }
    if (text.empty()) return false;
    check_cancellation(context);
    text.remove_prefix(is_text_ ? bytes_of_characters(text, 1) : 1);
  }
}

bool LikePattern::matches(std::string_view text, const FunctionContext& context) const {
  if (!fits(text, context)) return false;
  if (!ends_in_escape_) return true;
  throw SqlError(SqlState::InvalidEscapeSequence,
                 "LIKE pattern must not end with escape character");
}

inline bool LikePattern::fits(std::string_view text, const FunctionContext& context) const {
  if (!take_front(pieces_.front(), text)) return false;
  if (pieces_.size() == 1) return text.empty();
  if (!take_back(pieces_.back(), text)) return false;
  for (const Piece& piece : std::span(pieces_).subspan(1, pieces_.size() - 2)) {
    if (!take_first_fit(piece, text, context)) return false;
  }
  return true;
}

void check_escape_string(std::string_view escape) {
  if (count_characters(escape) <= 1) return;
  throw SqlError(SqlState::InvalidEscapeSequence, "invalid escape string")
      .with_hint("Escape string must be empty or one character.");
}

}  // namespace asofdb
