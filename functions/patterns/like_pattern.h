#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "functions/function_context.h"

namespace asofdb {

// A LIKE pattern, with backslash as its escape, as the pieces between its % signs. Matching takes
// each piece at its first fit, so it never backtracks.
class LikePattern {
 public:
  // `_` stands for a character in text, and otherwise for a byte. Throws 22025.
  LikePattern(std::string_view pattern, bool is_text);

  static bool is_valid(std::string_view pattern);
  bool matches(std::string_view text, const FunctionContext& context) const;

 private:
  // `skipped` times `_`, then literal bytes.
  struct Run {
    size_t skipped = 0;
    std::string literal;
  };
  using Piece = std::vector<Run>;

  // These remove what they match from the text.
  bool take_front(const Piece& piece, std::string_view& text) const;
  bool take_back(const Piece& piece, std::string_view& text) const;
  bool take_first_fit(const Piece& piece, std::string_view& text,
                      const FunctionContext& context) const;

  std::vector<Piece> pieces_;
  bool is_text_;
};

// Throws 22025 unless the escape of LIKE or SIMILAR TO is one character, or none.
void check_escape_string(std::string_view escape);

}  // namespace asofdb
