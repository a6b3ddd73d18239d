#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>

namespace asofdb {

// A positive double rounded to 15 significant digits, as "%.15g" does, but without going through
// text. Casts to numeric and the output of prices need that for every row.
struct FloatDigits {
  // The powers of ten that a double holds exactly.
  static constexpr auto powers = [] {
    std::array<double, 23> all{1};
    for (size_t i = 1; i < all.size(); ++i) all[i] = all[i - 1] * 10;
    return all;
  }();

  // Nothing for a value that is very small, or not below 1e15.
  static std::optional<FloatDigits> of(double value) {
    if (!(value >= 1e-7 && value < 1e15)) return std::nullopt;
    // 1233 / 4096 is log10(2), so this is the decimal exponent or one less.
    const int exponent =
        (static_cast<int>(std::bit_cast<uint64_t>(value) >> 52) - 1023) * 1233 >> 12;
    int scale = 14 - exponent;
    if (value * powers[scale] > 1e15) --scale;
    const double scaled = value * powers[scale];
    double whole = std::nearbyint(scaled);
    if (std::abs(scaled - whole) == 0.5) {
      // The product may have been rounded onto the tie.
      const double lost = std::fma(value, powers[scale], -scaled);
      if (lost != 0) whole = scaled + std::copysign(0.5, lost);
    }
    FloatDigits digits{static_cast<uint64_t>(static_cast<int64_t>(whole)), scale};
    digits.drop_zeros<100'000'000, 8>();
    digits.drop_zeros<10'000, 4>();
    digits.drop_zeros<100, 2>();
    digits.drop_zeros<10, 1>();
    return digits;
  }

  // If so, these are also the fewest digits that read back as the value.
  bool spells(double value) const {
    return static_cast<double>(static_cast<int64_t>(coefficient)) / powers[scale] == value;
  }

  // The value is coefficient / 10^scale, with no zero at the end of its fraction.
  uint64_t coefficient;
  int scale;

 private:
  template <uint64_t Power, int Zeros>
  void drop_zeros() {
    if (scale < Zeros || coefficient % Power != 0) return;
    coefficient /= Power;
    scale -= Zeros;
  }
};

}  // namespace asofdb
