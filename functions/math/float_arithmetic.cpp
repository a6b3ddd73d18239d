#include <cmath>
#include <limits>

#include "functions/math/math_errors.h"
#include "functions/math/math_groups.h"

namespace asofdb {
namespace {

template <typename T>
bool is_infinite(T value) {
  return std::abs(value) == std::numeric_limits<T>::infinity();
}

// A real with any other number is computed in double precision.
void add_mixed_overloads(FunctionRegistry& registry, std::string_view symbol) {
  ScalarKernel kernel;
  for (const ScalarDefinition& overload : registry.operators().find(symbol)->second) {
    const std::vector<ParamType>& params = overload.signature.params;
    if (params.size() == 2 && params[0].type.is(TypeId::Float8) &&
        params[1].type == params[0].type) {
      kernel = overload.function.kernel;
    }
  }
  const BindHook widen = [](BoundCall& call, ScalarFunction&) {
    for (ExprPtr& arg : call.args) {
      arg = coerce(arg, TypeId::Float8, Coercion::Implicit, call.context);
    }
  };
  using enum TypeId;
  registry.add_operator_kernel(symbol, {{Float4, Float8}, Float8}, kernel).on_bind(widen);
  registry.add_operator_kernel(symbol, {{Float8, Float4}, Float8}, kernel).on_bind(widen);
}

template <typename T>
void add_float_operators(FunctionRegistry& registry) {
  add_fast_operator<T>(
      registry, "+",
      [](T a, T b, bool& suspect) {
        suspect = is_infinite(a + b);
        return a + b;
      },
      [](T a, T b) { return checked_float(a + b, std::isinf(a) || std::isinf(b)); });
  add_fast_operator<T>(
      registry, "-",
      [](T a, T b, bool& suspect) {
        suspect = is_infinite(a - b);
        return a - b;
      },
      [](T a, T b) { return checked_float(a - b, std::isinf(a) || std::isinf(b)); });
  add_fast_operator<T>(
      registry, "*",
      [](T a, T b, bool& suspect) {
        suspect = is_infinite(a * b) | ((a * b == 0) & (a != 0) & (b != 0));
        return a * b;
      },
      [](T a, T b) {
        return checked_float(a * b, std::isinf(a) || std::isinf(b), a == 0 || b == 0);
      });
  add_fast_operator<T>(
      registry, "/",
      [](T a, T b, bool& suspect) {
        suspect = is_infinite(a / b) | (b == 0) | ((a / b == 0) & (a != 0));
        return a / b;
      },
      [](T a, T b) {
        if (b == 0 && !std::isnan(a)) throw_zero_divisor();
        return checked_float(a / b, std::isinf(a), a == 0 || std::isinf(b));
      });

  constexpr TypeId type = RowType<T>::sql_type;
  registry.add_operator_kernel("+", {{type}, type}, relabel_kernel()).never_fails();
  registry.add_operator("-", [](T x) { return -x; }).never_fails();
  registry.add_operator("@", [](T x) { return std::abs(x); }).never_fails();
  name_operator(registry, "@", "abs");
}

}  // namespace

void register_float_arithmetic(FunctionRegistry& registry) {
  add_float_operators<float>(registry);
  add_float_operators<double>(registry);
  for (const char* symbol : {"+", "-", "*", "/"}) add_mixed_overloads(registry, symbol);
}

}  // namespace asofdb
