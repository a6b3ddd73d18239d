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
  // `_` stands for a character in text, and otherwise for a byte.
  LikePattern(std::string_view pattern, bool is_text);

  static bool ends_in_escape(std::string_view pattern);
  // A pattern that ends in its escape matches nothing, and throws 22025 for a text that gets that
  // far.
  bool matches(std::string_view text, const FunctionContext& context) const;

 private:
  // `skipped` times `_`, then literal bytes.
  struct Run {
    size_t skipped = 0;
    std::string literal;
  };
  using Piece = std::vector<Run>;

  // Makes the pattern match the texts for which matching would reach an escape at its end.
  void accept_any_continuation();
  bool fits(std::string_view text, const FunctionContext& context) const;
  // These remove what they match from the text.
  bool take_front(const Piece& piece, std::string_view& text) const;
  bool take_back(const Piece& piece, std::string_view& text) const;
  bool take_first_fit(const Piece& piece, std::string_view& text,
                      const FunctionContext& context) const;

  std::vector<Piece> pieces_;
  bool is_text_;
  bool ends_in_escape_;
};

// Throws 22025 unless the escape of LIKE or SIMILAR TO is one character, or none.
void check_escape_string(std::string_view escape);

}  // namespace asofdb
