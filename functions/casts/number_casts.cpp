#include <cmath>
#include <limits>

#include "functions/casts/cast_groups.h"
#include "functions/math/math_errors.h"

// Casts among integers, floats and booleans.
namespace asofdb {
namespace {

template <typename To, typename From>
To convert_number(From value, bool& out_of_range) {
  if constexpr (std::is_floating_point_v<To>) {
    const auto result = static_cast<To>(value);
    if constexpr (std::is_floating_point_v<From> && sizeof(To) < sizeof(From)) {
      out_of_range = (std::isinf(result) && !std::isinf(value)) || (result == 0 && value != 0);
    }
    return result;
  } else if constexpr (std::is_floating_point_v<From>) {
    constexpr auto least = static_cast<From>(std::numeric_limits<To>::min());
    const From whole = std::rint(value);
    out_of_range = !(whole >= least && whole < -least);
    return static_cast<To>(out_of_range ? 0 : whole);
  } else {
    out_of_range = static_cast<To>(value) != value;
    return static_cast<To>(value);
  }
}

template <typename To, typename From>
To checked_number(From value) {
  bool out_of_range = false;
  const To result = convert_number<To>(value, out_of_range);
  if (!out_of_range) return result;
  if (std::is_integral_v<To>) throw_integer_overflow(sizeof(To));
  result == 0 ? throw_float_underflow() : throw_float_overflow();
}

template <typename From, typename To>
void add_number_cast(FunctionRegistry& registry) {
  if constexpr (!std::is_same_v<From, To>) {
    // The type ids of numbers run from the narrowest to the widest.
    constexpr bool widens = RowType<From>::sql_type < RowType<To>::sql_type;
    const ScalarKernel kernel = fast_unary_kernel<From>(
        [](From value, bool& suspect) { return convert_number<To>(value, suspect); },
        row_kernel(checked_number<To, From>));
    registry.add_cast(RowType<From>::sql_type, RowType<To>::sql_type,
                      widens ? Coercion::Implicit : Coercion::Assignment, kernel, !widens);
  }
}

template <typename... Numbers>
void add_casts_among(FunctionRegistry& registry) {
  const auto add_from = [&]<typename From>(From) {
    (add_number_cast<From, Numbers>(registry), ...);
  };
  (add_from(Numbers{}), ...);
}

}  // namespace

void register_number_casts(FunctionRegistry& registry) {
  add_casts_among<int16_t, int32_t, int64_t, float, double>(registry);
  registry.add_cast(TypeId::Int4, TypeId::Bool, Coercion::Explicit,
                    row_kernel([](int32_t value) { return value != 0; }), cast_never_fails);
  const ScalarKernel from_byte = row_kernel([](int8_t value) { return int32_t{value}; });
  registry.add_cast(TypeId::Bool, TypeId::Int4, Coercion::Explicit, from_byte, cast_never_fails);
  registry.add_cast(TypeId::Char, TypeId::Int4, Coercion::Explicit, from_byte, cast_never_fails);
  registry.add_cast(TypeId::Int4, TypeId::Char, Coercion::Explicit, row_kernel([](int32_t value) {
                      if (value == static_cast<int8_t>(value)) return static_cast<int8_t>(value);
                      throw SqlError(SqlState::NumericValueOutOfRange, "\"char\" out of range");
                    }));
}

}  // namespace asofdb
