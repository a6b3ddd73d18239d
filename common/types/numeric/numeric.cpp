#include "common/types/numeric/numeric.h"

#include <algorithm>
#include <bit>
#include <string>

#include "common/error.h"

namespace asofdb {
namespace {

// value / 10^places, for any positive number of places.
Int128 drop_digits(Int128 value, int places, Rounding rounding) {
  const bool drops_all = places > max_numeric_digits;
  const Int128 quotient = drops_all ? 0 : value / powers_of_ten[places];
  const Int128 remainder = drops_all ? value : value - quotient * powers_of_ten[places];
  switch (rounding) {
    case Rounding::TowardZero: return quotient;
    case Rounding::Down: return quotient - (remainder < 0 ? 1 : 0);
    case Rounding::Up: return quotient + (remainder > 0 ? 1 : 0);
    case Rounding::HalfAwayFromZero: break;
  }
  if (drops_all) return 0;
  const Int128 half = powers_of_ten[places] / 2;
  return quotient + (remainder >= half ? 1 : 0) - (remainder <= -half ? 1 : 0);
}

void increment_digits(std::string& digits) {
  auto digit = digits.rbegin();
  for (; *digit == '9'; ++digit) *digit = '0';
  ++*digit;
}

// Rounds or pads a number of any length.
Numeric rounded_by_digits(const Numeric& value, int places, Rounding rounding) {
  const bool negative = value.sign() < 0;
  Numeric::DigitBuffer buffer;
  std::string digits(value.digits(buffer));
  if (places >= value.scale) {
    return Numeric::of_digits(negative, digits.append(places - value.scale, '0'), places);
  }
  // Zeros in front leave a digit to keep, and room for a carry.
  const int dropped = value.scale - places;
  digits.insert(0, std::max(dropped - value.digit_count(), 0) + 1, '0');
  const size_t kept = digits.size() - dropped;
  const bool rounds_away = rounding == Rounding::HalfAwayFromZero
                               ? digits[kept] >= '5'
                               : rounding == (negative ? Rounding::Down : Rounding::Up) &&
                                     digits.find_first_not_of('0', kept) != std::string::npos;
  digits.resize(kept);
  if (rounds_away) increment_digits(digits);
  return Numeric::of_digits(negative, digits, places);
}

// Rounds to `scale`, and checks that at most `precision` digits remain.
Numeric fit_field(const Numeric& value, int precision, int scale) {
  if (value.is_nan()) return value;
  const SqlState state = SqlState::NumericValueOutOfRange;
  if (value.is_infinite()) {
    throw SqlError(state, "numeric field overflow")
        .with_detail(
            fmt::format("A field with precision {}, scale {} cannot hold an infinite value.",
                        precision, scale));
  }
  Numeric result = value.rounded(scale);
  const int whole_digits = precision - scale;
  if (!result.is_zero() && result.digit_count() - result.scale > whole_digits) {
    throw SqlError(state, "numeric field overflow")
        .with_detail(fmt::format(
            "A field with precision {}, scale {} must round to an absolute value less than {}.",
            precision, scale, whole_digits == 0 ? "1" : fmt::format("10^{}", whole_digits)));
  }
  return result;
}

}  // namespace

void throw_numeric_overflow() {
  throw SqlError(SqlState::NumericValueOutOfRange, "value overflows numeric format")
      .with_detail(fmt::format("A numeric has at most {} digits before the point and {} after it.",
                               max_numeric_whole_digits, max_numeric_scale));
}

int count_digits(Int128 value) {
  const UInt128 magnitude = value < 0 ? -static_cast<UInt128>(value) : value;
  const auto high = static_cast<uint64_t>(magnitude >> 64);
  const auto bits = static_cast<int>(high != 0 ? 64 + std::bit_width(high)
                                               : std::bit_width(static_cast<uint64_t>(magnitude)));
  const int estimate = bits * 1233 >> 12;  // times log10(2)
  return estimate + (magnitude >= static_cast<UInt128>(powers_of_ten[estimate]) ? 1 : 0);
}

Numeric Numeric::rounded(int places, Rounding rounding) const {
  if (!is_finite() || places == scale) return *this;
  places = std::clamp(places, -max_numeric_whole_digits - 1, max_numeric_scale);
  if (coefficient == 0) return of(0, std::max(places, 0));
  if (is_long()) return rounded_by_digits(*this, places, rounding);
  const Int128 kept =
      places < scale ? drop_digits(coefficient, scale - places, rounding) : coefficient;
  const int padding = std::max({places - scale, -places, 0});
  if (padding == 0 || kept == 0) return of(kept, std::max(places, 0));
  if (count_digits(kept) + padding > max_numeric_digits) {
    return rounded_by_digits(*this, places, rounding);
  }
  return of(kept * powers_of_ten[padding], std::max(places, 0));
}

Numeric Numeric::trimmed() const {
  if (is_zero()) return {};
  if (is_long()) {
    const auto zeros =
        static_cast<int>(long_digits->size() - 1 - long_digits->find_last_not_of('0'));
    return rounded(std::max(scale - zeros, 0));
  }
  Numeric result = *this;
  while (result.scale > 0 && result.coefficient % 10 == 0) {
    result.coefficient /= 10;
    --result.scale;
  }
  return result;
}

Numeric Numeric::with_typmod(int32_t typmod) const {
  constexpr int32_t header = 4;
  if (typmod < header) return *this;
  const int32_t packed = typmod - header;
  // The scale is an 11-bit signed number.
  return fit_field(*this, packed >> 16, ((packed & 0x7ff) ^ 0x400) - 0x400);
}

Int128 Numeric::to_fixed(Type type) const {
  if (is_nan()) {
    return type.digits <= max_int64_numeric_digits ? fixed_nan<int64_t> : fixed_nan<Int128>;
  }
  return fit_field(*this, type.digits, type.scale).coefficient;
}

std::optional<int64_t> Numeric::to_int64() const {
  if (!is_finite()) return std::nullopt;
  const Int128 whole = rounded(0).coefficient;
  if (whole != static_cast<int64_t>(whole)) return std::nullopt;
  return static_cast<int64_t>(whole);
}

}  // namespace asofdb
