#include "common/types/numeric/numeric_math.h"
#include "functions/math/math_errors.h"
#include "functions/numeric/numeric_groups.h"
#include "functions/numeric/numeric_kernels.h"
#include "functions/registry/builtins.h"

namespace asofdb {
namespace {

Numeric whole_quotient(const Numeric& a, const Numeric& b) {
  return divide(a, b, 0, Rounding::TowardZero);
}

Numeric common_logarithm(const Numeric& value) {
  return numeric_log(Numeric::of(10), value);
}

Numeric numeric_lcm(const Numeric& a, const Numeric& b) {
  Numeric divisor = numeric_gcd(a, b);
  if (divisor.is_zero()) return divisor;
  return abs(whole_quotient(a, divisor) * b).rounded(divisor.scale);
}

int32_t numeric_width_bucket(const ScalarCall& call, uint32_t row) {
  const Numeric value = numeric_at(call.args[0], row);
  const Numeric first = numeric_at(call.args[1], row);
  const Numeric last = numeric_at(call.args[2], row);
  const int32_t count = call.args[3].at<int32_t>(row);
  const char* fault = count <= 0 ? "count must be greater than zero"
                      : value.is_nan() || first.is_nan() || last.is_nan()
                          ? "operand, lower bound, and upper bound cannot be NaN"
                      : !first.is_finite() || !last.is_finite()
                          ? "lower and upper bounds must be finite"
                      : first == last ? "lower bound cannot equal upper bound"
                                      : nullptr;
  if (fault) throw SqlError(SqlState::InvalidArgumentForWidthBucket, fault);
  if (first < last ? value < first : value > first) return 0;
  const bool is_past_end = first < last ? value >= last : value <= last;
  const Int128 before =
      is_past_end ? count
                  : whole_quotient((value - first) * Numeric::of(count), last - first).coefficient;
  if (before == std::numeric_limits<int32_t>::max()) throw_integer_overflow(sizeof(int32_t));
  return static_cast<int32_t>(before + 1);
}

ScalarKernel scale_kernel(bool trims) {
  return numeric_row_kernel([trims](const ScalarCall& call, uint32_t row) {
    const Numeric value = numeric_at(call.args[0], row);
    return value.is_finite() ? std::optional((trims ? value.trimmed() : value).scale)
                             : std::nullopt;
  });
}

}  // namespace

void register_numeric_functions(FunctionRegistry& registry) {
  register_numeric_operators(registry);
  register_numeric_rounding(registry);
  register_numeric_series(registry);

  const std::pair<std::string_view, UnaryNumericFunction> unary[] = {
      {"sqrt", numeric_sqrt},
      {"exp", numeric_exp},
      {"ln", numeric_ln},
      {"log", common_logarithm},
      {"log10", common_logarithm},
      {"sign", [](const Numeric& x) { return x.is_nan() ? x : Numeric::of(x.sign()); }},
      {"trim_scale", [](const Numeric& x) { return x.trimmed(); }},
  };
  for (const auto& [name, function] : unary) {
    registry.add_kernel(name, unary_numeric_signature(), numeric_kernel(function));
  }
  const std::pair<std::string_view, BinaryNumericFunction> binary[] = {{
      "mod",
      operator% },
      {"div", whole_quotient},
      {"log", numeric_log},
      {"power", numeric_power},
      {"pow", numeric_power},
      {"gcd", numeric_gcd},
      {"lcm", numeric_lcm},
  };
  for (const auto& [name, function] : binary) {
    registry.add_kernel(name, binary_numeric_signature(), numeric_kernel(function));
  }
  registry.add_operator_kernel("^", binary_numeric_signature(), numeric_kernel(numeric_power));

  constexpr Pseudo number = Pseudo::AnyNumeric;
  registry.add_kernel("scale", {{number}, TypeId::Int4}, scale_kernel(false));
  registry.add_kernel("min_scale", {{number}, TypeId::Int4}, scale_kernel(true));
  registry.add_kernel("width_bucket", {{number, number, number, TypeId::Int4}, TypeId::Int4},
                      numeric_row_kernel(numeric_width_bucket));
  registry.add_kernel("factorial", {{TypeId::Int8}, TypeId::Numeric},
                      numeric_row_kernel([](const ScalarCall& call, uint32_t row) {
                        return numeric_factorial(call.args[0].at<int64_t>(row));
                      }));
}

}  // namespace asofdb
