#include "common/types/numeric/numeric.h"

#include <algorithm>
#include <bit>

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
  const Numeric result = value.rounded(scale);
  const int whole_digits = precision - scale;
  if (!result.is_zero() && count_digits(result.coefficient) - result.scale > whole_digits) {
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
      .with_detail("A numeric holds at most 38 digits.");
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
  places = std::clamp(places, -max_numeric_scale, max_numeric_scale);
  if (places >= scale) {
    if (coefficient == 0) return of(0, places);
    const int padding = std::min(places - scale, max_numeric_digits - count_digits(coefficient));
    return of(coefficient * powers_of_ten[padding], scale + padding);
  }
  const Int128 kept = drop_digits(coefficient, scale - places, rounding);
  if (places >= 0 || kept == 0) return of(kept, std::max(places, 0));
  if (count_digits(kept) - places > max_numeric_digits) throw_numeric_overflow();
  return of(kept * powers_of_ten[-places]);
}

Numeric Numeric::trimmed() const {
  if (is_zero()) return {};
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
