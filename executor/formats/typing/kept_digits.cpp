#include "executor/formats/typing/kept_digits.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "common/types/ascii.h"
#include "common/types/numeric/numeric.h"

namespace asofdb {
namespace {

constexpr size_t sure_float8_digits = std::numeric_limits<double>::digits10;

// From the first digit that is not zero to the last. The point may be among them.
std::string_view significant_part(std::string_view number) {
  const auto is_significant = [](char c) { return c >= '1' && c <= '9'; };
  const auto exponent = std::ranges::find_if(number, ascii::is_letter);
  number = {std::find_if(number.begin(), exponent, is_significant), exponent};
  while (!number.empty() && !is_significant(number.back())) number.remove_suffix(1);
  return number;
}

size_t digit_count(std::string_view part) {
  return part.size() - (part.find('.') != std::string_view::npos ? 1 : 0);
}

bool have_same_digits(std::string_view a, std::string_view b) {
  for (; !a.empty() && !b.empty(); a.remove_prefix(1), b.remove_prefix(1)) {
    ascii::take(a, '.');
    ascii::take(b, '.');
    if (a[0] != b[0]) return false;
  }
  return a.empty() && b.empty();
}

// Whether a number such as 0.30000000000000004 is the double rounded to as many places. Files are
// full of these, so it is tested in integers, without printing. False for any other spelling.
bool is_rounded_from(std::string_view number, double value) {
  constexpr size_t max_size = 23;  // so that 10^places times a mantissa fits
  ascii::take(number, '-');
  const size_t point = number.find('.');
  if (point == std::string_view::npos || number.size() > max_size) return false;
  Int128 written = 0;
  for (const char c : number) {
    if (c == '.') continue;
    if (!ascii::is_digit(c)) return false;
    written = written * 10 + (c - '0');
  }
  constexpr int mantissa_bits = std::numeric_limits<double>::digits;
  int exponent = 0;
  const auto mantissa =
      static_cast<int64_t>(std::frexp(std::abs(value), &exponent) * (int64_t{1} << mantissa_bits));
  const int shift = mantissa_bits - exponent;
  if (shift < 1) return false;
  const Int128 halves = mantissa * powers_of_ten[number.size() - point - 1] >> (shift - 1);
  return (halves + 1) >> 1 == written;
}

// Without a precision, in the fewest digits that tell the value from its neighbours.
template <typename... Precision>
bool prints_as(std::string_view digits, double value, Precision... precision) {
  std::array<char, 64> text;
  const auto [end, error] = std::to_chars(text.data(), text.data() + text.size(), value,
                                          std::chars_format::scientific, precision...);
  return error == std::errc() && have_same_digits(digits, significant_part({text.data(), end}));
}

}  // namespace

bool float8_keeps_digits(std::string_view number) {
  if (number.size() <= sure_float8_digits) return true;
  double value = 0;
  return std::from_chars(number.begin(), number.end(), value).ec == std::errc() &&
         float8_keeps_digits(number, value);
}

bool float8_keeps_digits(std::string_view number, double value) {
  if (number.size() <= sure_float8_digits || is_rounded_from(number, value)) return true;
  const std::string_view digits = significant_part(number);
  const size_t count = digit_count(digits);
  if (count <= sure_float8_digits || prints_as(digits, value)) return true;
  const bool has_point = number.find('.') != std::string_view::npos;
  return has_point && prints_as(digits, value, static_cast<int>(count) - 1);
}

}  // namespace asofdb
