#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/types/numeric/numeric.h"

// The format strings of to_char and to_number, in the C locale.
namespace asofdb {

enum class NumberSymbol : uint8_t {
  Literal,
  Digit,  // 9
  Zero,
  Point,
  Group,
  Currency,
  Minus,         // MI
  Plus,          // PL
  Sign,          // SG
  AnchoredSign,  // S
  Brackets,      // PR
  Roman,
  Ordinal,
  Shift,  // V
  Exponent,
  Unpadded,  // FM
  Ignored,
};

struct NumberPicture {
  struct Item {
    NumberSymbol symbol;
    std::string text;  // a literal's, or the keyword as written
  };

  // Throws 42601 for symbols that contradict each other.
  static NumberPicture parse(std::string_view picture);

  bool has(NumberSymbol symbol) const { return (symbols >> static_cast<int>(symbol) & 1) != 0; }

  std::vector<Item> items;
  uint32_t symbols = 0;
  int whole_digits = 0;  // including those after V
  int fraction_digits = 0;
  int shift = 0;
  // Digits are printed even when zero from this whole position, and up to this fractional one.
  int first_forced_digit = -1;
  int forced_fraction_digits = 0;
  bool sign_leads = false;  // S stands before the last whole digit, or V has digits
};

std::string format_number(const NumberPicture& picture, const Numeric& value);
// These print no more fractional digits than leave 6 or 15 digits in all.
std::string format_number(const NumberPicture& picture, float value);
std::string format_number(const NumberPicture& picture, double value);

Numeric scan_number(const NumberPicture& picture, std::string_view text);

}  // namespace asofdb
