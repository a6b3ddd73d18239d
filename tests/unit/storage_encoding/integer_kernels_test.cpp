#include "storage/encoding/integer_kernels.h"

#include <gtest/gtest.h>

#include <bit>
#include <random>
#include <vector>

namespace asofdb::encoding {
namespace {

// Every small one, the extremes, and random ones of every magnitude.
std::vector<int64_t> sample_decimal_integers() {
  std::vector<int64_t> integers = {max_decimal_integer, -max_decimal_integer};
  for (int64_t small = -20'000; small <= 20'000; ++small) integers.push_back(small);
  std::mt19937_64 random(1);
  std::uniform_int_distribution<int64_t> any(-max_decimal_integer, max_decimal_integer);
  for (int i = 0; i < 100'000; ++i) integers.push_back(any(random) >> i % 40);
  return integers;
}

TEST(IntegerKernels, DecimalsDecodeToTheVeryBitsOfADivision) {
  const std::vector<int64_t> integers = sample_decimal_integers();
  double divisor = 1;
  for (int digits = 0; digits <= 15; ++digits, divisor *= 10) {
    std::vector<uint64_t> values(integers.begin(), integers.end());
    divide_in_place(values.data(), values.size(), divisor);
    for (size_t i = 0; i < values.size(); ++i) {
      ASSERT_EQ(values[i], std::bit_cast<uint64_t>(static_cast<double>(integers[i]) / divisor))
          << integers[i] << " / " << divisor;
    }
  }
}

}  // namespace
}  // namespace asofdb::encoding
