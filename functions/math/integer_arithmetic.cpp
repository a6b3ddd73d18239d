#include <limits>
#include <numeric>
#include <type_traits>

#include "functions/math/math_errors.h"
#include "functions/math/math_groups.h"

namespace asofdb {
namespace {

template <typename T>
T narrowed(Int128 value) {
  if (value != static_cast<T>(value)) throw_integer_overflow(sizeof(T));
  return static_cast<T>(value);
}

template <typename T>
T exact_quotient(T a, T b) {
  if (b == 0) throw_zero_divisor();
  return b == -1 ? narrowed<T>(-Int128{a}) : a / b;
}

template <typename T>
T exact_remainder(T a, T b) {
  if (b == 0) throw_zero_divisor();
  return b == -1 ? 0 : a % b;
}

// Doubles divide 32-bit integers exactly, and several at a time.
template <typename T>
T fast_quotient(T a, T b, bool& suspect) {
  suspect = b <= 0;
  const T divisor = suspect ? 1 : b;
  if constexpr (sizeof(T) < sizeof(int64_t)) {
    return static_cast<T>(static_cast<double>(a) / divisor);
  } else {
    return a / divisor;
  }
}

template <typename T>
uint64_t magnitude(T value) {
  return value < 0 ? -static_cast<uint64_t>(value) : static_cast<uint64_t>(value);
}

template <typename T>
void add_integer_operators(FunctionRegistry& registry) {
  using Unsigned = std::make_unsigned_t<T>;
  // A sum overflows when its sign differs from both operands', which needs no carry flag to see.
  add_fast_operator<T>(
      registry, "+",
      [](T a, T b, bool& suspect) {
        const auto sum = static_cast<T>(static_cast<Unsigned>(a) + static_cast<Unsigned>(b));
        suspect = ((a ^ sum) & (b ^ sum)) < 0;
        return sum;
      },
      [](T a, T b) { return narrowed<T>(Int128{a} + b); });
  add_fast_operator<T>(
      registry, "-",
      [](T a, T b, bool& suspect) {
        const auto difference = static_cast<T>(static_cast<Unsigned>(a) - static_cast<Unsigned>(b));
        suspect = ((a ^ b) & (a ^ difference)) < 0;
        return difference;
      },
      [](T a, T b) { return narrowed<T>(Int128{a} - b); });
  add_fast_operator<T>(
      registry, "*",
      [](T a, T b, bool& suspect) {
        T product;
        suspect = __builtin_mul_overflow(a, b, &product);
        return product;
      },
      [](T a, T b) { return narrowed<T>(Int128{a} * b); });
  add_fast_operator<T>(
      registry, "/", [](T a, T b, bool& suspect) { return fast_quotient(a, b, suspect); },
      [](T a, T b) { return exact_quotient(a, b); });
  add_fast_operator<T>(
      registry, "%",
      [](T a, T b, bool& suspect) {
        const T quotient = fast_quotient(a, b, suspect);
        return static_cast<T>(a - quotient * (suspect ? 1 : b));
      },
      [](T a, T b) { return exact_remainder(a, b); });
  name_operator(registry, "%", "mod");

  constexpr TypeId type = RowType<T>::sql_type;
  registry.add_operator_kernel("+", {{type}, type}, relabel_kernel()).never_fails();
  registry.add_operator("-", [](T x) { return narrowed<T>(-Int128{x}); });
  registry.add_operator("@", [](T x) { return narrowed<T>(magnitude(x)); });
  name_operator(registry, "@", "abs");
}

template <typename T>
void add_bit_operators(FunctionRegistry& registry) {
  // As in C on x86: a smallint is shifted as an int, and the distance wraps around.
  constexpr int distance_mask = sizeof(T) == sizeof(int64_t) ? 63 : 31;
  registry.add_operator("&", [](T a, T b) -> T { return a & b; }).never_fails();
  registry.add_operator("|", [](T a, T b) -> T { return a | b; }).never_fails();
  registry.add_operator("#", [](T a, T b) -> T { return a ^ b; }).never_fails();
  registry.add_operator("~", [](T a) -> T { return ~a; }).never_fails();
  registry
      .add_operator(
          "<<", [](T a, int32_t n) -> T { return static_cast<uint64_t>(a) << (n & distance_mask); })
      .never_fails();
  registry.add_operator(">>", [](T a, int32_t n) -> T { return a >> (n & distance_mask); })
      .never_fails();
}

template <typename T>
void add_number_theory(FunctionRegistry& registry) {
  registry.add_scalar("gcd",
                      [](T a, T b) { return narrowed<T>(std::gcd(magnitude(a), magnitude(b))); });
  registry.add_scalar("lcm", [](T a, T b) -> T {
    if (a == 0 || b == 0) return 0;
    return narrowed<T>(Int128{magnitude(a) / std::gcd(magnitude(a), magnitude(b))} * magnitude(b));
  });
  registry
      .add_scalar("to_hex",
                  [](T x) { return fmt::format("{:x}", static_cast<std::make_unsigned_t<T>>(x)); })
      .never_fails();
}

}  // namespace

void register_integer_arithmetic(FunctionRegistry& registry) {
  add_integer_operators<int16_t>(registry);
  add_integer_operators<int32_t>(registry);
  add_integer_operators<int64_t>(registry);
  add_bit_operators<int16_t>(registry);
  add_bit_operators<int32_t>(registry);
  add_bit_operators<int64_t>(registry);
  add_number_theory<int32_t>(registry);
  add_number_theory<int64_t>(registry);
}

}  // namespace asofdb
