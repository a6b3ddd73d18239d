#include "common/types/numeric/float_digits.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

namespace asofdb {
namespace {

// Two decimals of 15 digits are equal if they are nearest to the same double.
void expect_digits_of_printf(double value) {
  const std::optional<FloatDigits> digits = FloatDigits::of(value);
  ASSERT_TRUE(digits) << value;
  const double rounded = std::stod(fmt::format("{:.14e}", value));
  EXPECT_EQ(std::stod(fmt::format("{}e-{}", digits->coefficient, digits->scale)), rounded)
      << fmt::format("{:.20e}", value);
  EXPECT_EQ(digits->spells(value), rounded == value);
  EXPECT_TRUE(digits->scale == 0 || digits->coefficient % 10 != 0);
}

TEST(FloatDigits, RoundAsPrintfDoes) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> exponent(-6.9, 14.9);
  for (int round = 0; round < 20000; ++round) {
    expect_digits_of_printf(std::pow(10, exponent(random)));
    expect_digits_of_printf(static_cast<double>(random() % 10'000'000 + 1) / 100);
    const uint64_t digits = 100'000'000'000'000 + random() % 900'000'000'000'000;
    expect_digits_of_printf(std::stod(fmt::format("{}5e-{}", digits, random() % 21 + 1)));
  }
}

TEST(FloatDigits, RoundAroundPowersOfTenAndTwo) {
  for (const double base : {10.0, 2.0}) {
    for (int exponent = -23; exponent < 50; ++exponent) {
      const double power = std::pow(base, exponent);
      if (power <= 1e-7 || power >= 1e15) continue;
      for (const double towards : {0.0, power, 1e99}) {
        expect_digits_of_printf(std::nextafter(power, towards));
      }
    }
  }
  expect_digits_of_printf(1e-7);
  expect_digits_of_printf(std::nextafter(1e15, 0));
}

TEST(FloatDigits, LeaveOtherMagnitudesAlone) {
  for (const double value : {0.0, -1.0, 9e-8, 1e15, std::nan("")}) {
    EXPECT_FALSE(FloatDigits::of(value));
  }
}

}  // namespace
}  // namespace asofdb
