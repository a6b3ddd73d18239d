#include <openssl/rand.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "functions/math/math_errors.h"
#include "functions/math/math_groups.h"
#include "functions/math/split_mix.h"
#include "functions/math/width_bucket.h"

namespace asofdb {
namespace {

double square_root(double x) {
  if (x < 0) {
    throw SqlError(SqlState::InvalidArgumentForPowerFunction,
                   "cannot take square root of a negative number");
  }
  return std::sqrt(x);
}

double logarithm_argument(double x) {
  if (x <= 0) {
    throw SqlError(SqlState::InvalidArgumentForLogarithm, "cannot take logarithm of {}",
                   x == 0 ? "zero" : "a negative number");
  }
  return x;
}

double float_power(double base, double exponent) {
  if (base == 0 && exponent < 0) {
    throw SqlError(SqlState::InvalidArgumentForPowerFunction,
                   "zero raised to a negative power is undefined");
  }
  if (base < 0 && !std::isnan(exponent) && std::floor(exponent) != exponent) {
    throw SqlError(SqlState::InvalidArgumentForPowerFunction,
                   "a negative number raised to a non-integer power yields a complex result");
  }
  const bool is_limit = std::isinf(base) || std::isinf(exponent);
  const double result = exponent == 2 ? base * base : std::pow(base, exponent);
  return checked_float(result, is_limit, is_limit || base == 0);
}

// Each thread has a seed of its own.
Vector random_fractions(const ScalarCall& call) {
  thread_local uint64_t thread_state = [] {
    uint64_t seed = 0;
    ASOFDB_CHECK(RAND_bytes(reinterpret_cast<unsigned char*>(&seed), sizeof(seed)) == 1);
    return seed;
  }();
  uint64_t state = thread_state;
  VectorBuilder out(call.result, call.size);
  for (double& fraction : std::span(out.values<double>(), call.size)) {
    fraction = static_cast<double>(split_mix(state) >> 11) * 0x1p-53;
  }
  thread_state = state;
  return out.finish();
}

}  // namespace

void register_float_functions(FunctionRegistry& registry) {
  registry.add_scalar("ceil", [](double x) { return std::ceil(x); }).never_fails();
  registry.add_scalar("ceiling", [](double x) { return std::ceil(x); }).never_fails();
  registry.add_scalar("floor", [](double x) { return std::floor(x); }).never_fails();
  registry.add_scalar("round", [](double x) { return std::rint(x); }).never_fails();
  registry.add_scalar("trunc", [](double x) { return std::trunc(x); }).never_fails();
  registry.add_scalar("sign", [](double x) -> double { return (x > 0) - (x < 0); }).never_fails();
  registry.add_scalar("width_bucket", float_width_bucket);

  registry.add_operator("|/", [](double x) { return square_root(x); });
  name_operator(registry, "|/", "sqrt");
  registry.add_operator("||/", [](double x) { return std::cbrt(x); }).never_fails();
  name_operator(registry, "||/", "cbrt");
  registry.add_operator("^", float_power);
  name_operator(registry, "^", "power");
  name_operator(registry, "^", "pow");
  registry.add_scalar(
      "exp", [](double x) { return checked_float(std::exp(x), std::isinf(x), std::isinf(x)); });
  registry.add_scalar("ln", [](double x) { return std::log(logarithm_argument(x)); });
  for (const char* name : {"log", "log10"}) {
    registry.add_scalar(name, [](double x) { return std::log10(logarithm_argument(x)); });
  }

  registry.add_scalar("pi", [] { return std::numbers::pi; }).never_fails();
  registry.add_kernel("random", {{}, TypeId::Float8}, random_fractions)
      .volatile_per_row()
      .never_fails();
}

}  // namespace asofdb
