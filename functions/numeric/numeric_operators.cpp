#include <algorithm>

#include "functions/numeric/numeric_groups.h"
#include "functions/numeric/numeric_kernels.h"
#include "functions/numeric/plain_arithmetic.h"

namespace asofdb {
namespace {

// Gives the call a fixed result if that has room for every value. Otherwise the result is a plain
// numeric, which may be long.
bool fix_result(BoundCall& call, ScalarFunction& function, int digits, int scale) {
  if (!call.args[0]->type.is_fixed_numeric() || !call.args[1]->type.is_fixed_numeric())
    return false;
  function.can_fail = false;
  if (digits > max_numeric_digits) return false;
  call.result = Type::fixed_numeric(digits, scale);
  return true;
}

// `combine` takes two 64-bit integers to an Int128 of at most 38 digits.
template <typename Combine>
ScalarKernel fixed_binary_kernel(const BoundCall& call, Combine combine,
                                 const ScalarKernel& exact) {
  const auto kernel = [&]<typename A, typename B, typename Result>(A, B, Result) {
    return fast_kernel<A, B>(
        [combine](A a, B b, bool& suspect) {
          const bool a_is_plain = is_plain_int64(a);
          const bool b_is_plain = is_plain_int64(b);
          suspect = !(a_is_plain & b_is_plain);
          return static_cast<Result>(combine(static_cast<int64_t>(a), static_cast<int64_t>(b)));
        },
        exact);
  };
  if (call.result.layout() == Layout::I64) return kernel(int64_t{}, int64_t{}, int64_t{});
  return dispatch_fixed(call.args[0]->type, [&](auto a) {
    return dispatch_fixed(call.args[1]->type, [&](auto b) { return kernel(a, b, Int128{}); });
  });
}

void bind_fixed_sum(BoundCall& call, ScalarFunction& function, int right_sign) {
  const Type a = call.args[0]->type;
  const Type b = call.args[1]->type;
  const int scale = std::max(a.scale, b.scale);
  const int digits = std::max(a.digits - a.scale, b.digits - b.scale) + 1 + scale;
  if (!fix_result(call, function, digits, scale)) return;
  if (std::abs(a.scale - b.scale) > max_int64_numeric_digits) return;
  const auto a_factor = static_cast<int64_t>(powers_of_ten[scale - a.scale]);
  const auto b_factor = static_cast<int64_t>(powers_of_ten[scale - b.scale]) * right_sign;
  function.kernel = fixed_binary_kernel(
      call, [=](Int128 x, Int128 y) { return x * a_factor + y * b_factor; }, function.kernel);
}

void bind_fixed_product(BoundCall& call, ScalarFunction& function) {
  const Type a = call.args[0]->type;
  const Type b = call.args[1]->type;
  if (!fix_result(call, function, a.digits + b.digits, a.scale + b.scale)) return;
  function.kernel =
      fixed_binary_kernel(call, [](Int128 x, Int128 y) { return x * y; }, function.kernel);
}

// Negates every value, or only the negative ones.
template <bool OnlyNegative>
void bind_fixed_negation(BoundCall& call, ScalarFunction& function) {
  function.can_fail = false;
  if (!call.args[0]->type.is_fixed_numeric()) return;
  call.result = call.args[0]->type.without_typmod();
  function.kernel = dispatch_fixed(call.result, [&]<typename T>(T) {
    return fast_unary_kernel<T>(
        [](T value, bool&) {
          const bool keeps = OnlyNegative ? value >= 0 : value == fixed_nan<T>;
          return keeps ? value : static_cast<T>(-static_cast<std::make_unsigned_t<T>>(value));
        },
        function.kernel);
  });
}

}  // namespace

void register_numeric_operators(FunctionRegistry& registry) {
  using Arg = const Numeric&;
  const auto add_binary = [&](std::string_view symbol, ScalarKernel kernel) -> auto& {
    return registry.add_operator_kernel(symbol, binary_numeric_signature(), std::move(kernel));
  };
  add_binary("+", add_numerics).on_bind([](BoundCall& call, ScalarFunction& function) {
    bind_fixed_sum(call, function, 1);
  });
  add_binary("-", subtract_numerics).on_bind([](BoundCall& call, ScalarFunction& function) {
    bind_fixed_sum(call, function, -1);
  });
  add_binary("*", multiply_numerics).on_bind(bind_fixed_product);
  add_binary("/", numeric_kernel(operator/));
  add_binary("%", numeric_kernel(operator%));

  const Signature unary = unary_numeric_signature();
  const ScalarKernel absolute = numeric_kernel([](Arg x) { return abs(x); });
  registry.add_kernel("abs", unary, absolute).on_bind(bind_fixed_negation<true>);
  registry.add_operator_kernel("@", unary, absolute).on_bind(bind_fixed_negation<true>);
  registry.add_operator_kernel("-", unary, numeric_kernel([](Arg x) { return -x; }))
      .on_bind(bind_fixed_negation<false>);
  registry.add_operator_kernel("+", unary, relabel_kernel())
      .never_fails()
      .on_bind([](BoundCall& call, ScalarFunction&) {
        call.result = call.args[0]->type.without_typmod();
      });
}

}  // namespace asofdb
