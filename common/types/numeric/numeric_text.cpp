#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "common/error.h"
#include "common/types/ascii.h"
#include "common/types/numeric/float_digits.h"
#include "common/types/numeric/numeric.h"

// Conversion from and to decimal text, which is also the way from and to floats.
namespace asofdb {
namespace {

Int128 append_digits(Int128 coefficient, std::string_view digits) {
  for (const char c : digits) coefficient = coefficient * 10 + (c - '0');
  return coefficient;
}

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

  const int64_t scale = std::ssize(fraction) - exponent;
  if (whole.size() + fraction.size() > max_numeric_digits || scale < 0 ||
      scale > max_numeric_scale) {
    return Numeric::of_digits(negative, std::string(whole).append(fraction), scale);
  }
  const Int128 magnitude = append_digits(append_digits(0, whole), fraction);
  return Numeric::of(negative ? -magnitude : magnitude, static_cast<int>(scale));
}

Numeric from_significant_digits(double value, int digits) {
  if (std::isnan(value)) return Numeric::nan();
  char buffer[32];
  return Numeric::parse({buffer, fmt::format_to(buffer, "{:.{}g}", value, digits)});
}

}  // namespace

Numeric Numeric::of_digits(bool negative, std::string_view digits, int64_t scale) {
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  if (scale > max_numeric_scale) throw_numeric_overflow();
  Numeric result = of(0, static_cast<int>(std::max<int64_t>(scale, 0)));
  if (digits.empty()) return result;
  if (std::ssize(digits) - scale > max_numeric_whole_digits) throw_numeric_overflow();
  const auto zeros = static_cast<size_t>(result.scale - scale);
  if (digits.size() + zeros <= max_numeric_digits) {
    result.coefficient = append_digits(0, digits) * powers_of_ten[zeros];
  } else {
    result.coefficient = powers_of_ten.back();
    result.long_digits =
        std::make_shared<const std::string>(std::string(digits).append(zeros, '0'));
  }
  if (negative) result.coefficient = -result.coefficient;
  return result;
}

std::string_view Numeric::digits(DigitBuffer& buffer) const {
  if (is_long()) return *long_digits;
  if (coefficient == 0) return {};
  const auto magnitude = static_cast<UInt128>(coefficient * sign());
  const auto print = [&](auto value) {
    return std::to_chars(buffer.data(), buffer.data() + buffer.size(), value).ptr;
  };
  return {buffer.data(),
          magnitude >> 64 == 0 ? print(static_cast<uint64_t>(magnitude)) : print(magnitude)};
}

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
  DigitBuffer buffer;
  std::string_view rest = digits(buffer);
  if (coefficient < 0) out += '-';
  const ptrdiff_t whole_digits = std::ssize(rest) - scale;
  if (whole_digits > 0) {
    out += rest.substr(0, whole_digits);
    rest.remove_prefix(whole_digits);
  } else {
    out += '0';
  }
  if (scale == 0) return;
  out += '.';
  if (whole_digits < 0) out.append(-whole_digits, '0');
  out += rest;
}

std::string Numeric::to_string() const {
  std::string text;
  print(text);
  return text;
}

Numeric Numeric::from_double(double value) {
  if (const std::optional<FloatDigits> digits = FloatDigits::of(std::abs(value))) {
    const auto magnitude = static_cast<int64_t>(digits->coefficient);
    return of(value < 0 ? -magnitude : magnitude, digits->scale);
  }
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
  DigitBuffer buffer;
  fmt::memory_buffer text;
  fmt::format_to(fmt::appender(text), "0{}e-{}", digits(buffer), scale);
  double magnitude = 0;
  fast_float::from_chars(text.begin(), text.end(), magnitude);
  return sign() * magnitude;
}

}  // namespace asofdb
