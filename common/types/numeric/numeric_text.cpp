#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <cmath>

#include "common/error.h"
#include "common/types/ascii.h"
#include "common/types/numeric/numeric.h"

// Conversion from and to decimal text, which is also the way from and to floats.
namespace asofdb {
namespace {

// Gathers the first 38 significant digits of a number.
struct DigitAccumulator {
  Int128 coefficient = 0;
  int64_t dropped = 0;
  bool rounds_up = false;

  void add(std::string_view digits) {
    for (char c : digits) {
      if (coefficient < powers_of_ten[max_numeric_digits - 1]) {
        coefficient = coefficient * 10 + (c - '0');
      } else if (dropped++ == 0) {
        rounds_up = c >= '5';
      }
    }
  }

  // The number that has `scale` of these digits after its point.
  Numeric finish(int64_t scale) {
    scale -= dropped;
    if (rounds_up && ++coefficient == powers_of_ten[max_numeric_digits]) {
      coefficient /= 10;
      --scale;
    }
    if (scale > max_numeric_scale) throw_numeric_overflow();
    if (scale >= 0) return Numeric::of(coefficient, static_cast<int>(scale));
    if (coefficient == 0) return {};
    if (count_digits(coefficient) - scale > max_numeric_digits) throw_numeric_overflow();
    return Numeric::of(coefficient * powers_of_ten[-scale]);
  }
};

std::optional<Numeric> read_numeric(std::string_view text) {
  if (ascii::equal_ignoring_case(text, "nan")) return Numeric::nan();
  const bool negative = ascii::take_sign(text);
  if (ascii::equal_ignoring_case(text, "infinity") || ascii::equal_ignoring_case(text, "inf")) {
    return Numeric::infinity(negative);
  }
  const std::string_view whole = ascii::take_digits(text);
  const std::string_view fraction = ascii::take(text, '.') ? ascii::take_digits(text) : "";
  if (whole.empty() && fraction.empty()) return std::nullopt;
  int64_t exponent = 0;
  if (ascii::take(text, 'e') || ascii::take(text, 'E')) {
    const int sign = ascii::take_sign(text) ? -1 : 1;
    const std::string_view digits = ascii::take_digits(text);
    if (digits.empty()) return std::nullopt;
    exponent = sign * ascii::saturated_number(digits);
  }
  if (!text.empty()) return std::nullopt;

  DigitAccumulator digits;
  digits.add(whole);
  digits.add(fraction);
  const Numeric magnitude = digits.finish(static_cast<int64_t>(fraction.size()) - exponent);
  return negative ? -magnitude : magnitude;
}

Numeric from_significant_digits(double value, int digits) {
  if (std::isnan(value)) return Numeric::nan();
  char buffer[32];
  return Numeric::parse({buffer, fmt::format_to(buffer, "{:.{}g}", value, digits)});
}

}  // namespace

Numeric Numeric::parse(std::string_view text) {
  if (const auto value = read_numeric(ascii::trimmed(text))) return *value;
  throw SqlError(SqlState::InvalidTextRepresentation,
                 "invalid input syntax for type numeric: \"{}\"", text);
}

void Numeric::print(std::string& out) const {
  if (!is_finite()) {
    out += is_nan() ? "NaN" : sign() < 0 ? "-Infinity" : "Infinity";
    return;
  }
  char buffer[max_numeric_digits + 2];
  char* const end = std::end(buffer);
  char* begin = end;
  auto magnitude = static_cast<UInt128>(coefficient * sign());
  for (; magnitude >> 64 != 0; magnitude /= 10) *--begin = static_cast<char>('0' + magnitude % 10);
  for (auto low = static_cast<uint64_t>(magnitude); low != 0; low /= 10) {
    *--begin = static_cast<char>('0' + low % 10);
  }

  if (coefficient < 0) out += '-';
  const ptrdiff_t whole_digits = end - begin - scale;
  if (whole_digits > 0) {
    out.append(begin, whole_digits);
    begin += whole_digits;
  } else {
    out += '0';
  }
  if (scale == 0) return;
  out += '.';
  if (whole_digits < 0) out.append(-whole_digits, '0');
  out.append(begin, end - begin);
}

std::string Numeric::to_string() const {
  std::string text;
  print(text);
  return text;
}

Numeric Numeric::from_double(double value) {
  return from_significant_digits(value, std::numeric_limits<double>::digits10);
}

Numeric Numeric::from_float(float value) {
  return from_significant_digits(value, std::numeric_limits<float>::digits10);
}

double Numeric::to_double() const {
  if (!is_finite()) return is_nan() ? std::nan("") : sign() * HUGE_VAL;
  // Where both operands are exact doubles, their quotient is correctly rounded.
  constexpr Int128 exact_limit = Int128{1} << std::numeric_limits<double>::digits;
  if (coefficient < exact_limit && coefficient > -exact_limit &&
      scale <= max_int64_numeric_digits) {
    return static_cast<double>(static_cast<int64_t>(coefficient)) /
           static_cast<double>(static_cast<int64_t>(powers_of_ten[scale]));
  }
  char buffer[64];
  const char* end = fmt::format_to(buffer, "{}e-{}", coefficient, scale);
  double value = 0;
  fast_float::from_chars(buffer, end, value);
  return value;
}

}  // namespace asofdb
