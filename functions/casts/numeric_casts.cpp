#include <algorithm>
#include <cmath>
#include <limits>

#include "common/types/numeric/fixed_numeric.h"
#include "common/types/numeric/float_digits.h"
#include "common/types/numeric/inline_numeric.h"
#include "common/types/scalars/number_text.h"
#include "functions/casts/cast_groups.h"
#include "functions/math/math_errors.h"
#include "functions/numeric/numeric_kernels.h"

namespace asofdb {
namespace {

// From a numeric of any scale to a fixed one of 64 bits.
ScalarKernel fixing_kernel(Type to, ScalarKernel exact) {
  const auto fix = [to](const StringRef& slot, bool& suspect) {
    const int scale = std::min(inline_scale(slot), max_int64_numeric_digits);
    const auto coefficient = static_cast<int64_t>(inline_coefficient(slot));
    const auto unit = static_cast<int64_t>(powers_of_ten[std::abs(scale - to.scale)]);
    Int128 fixed = Int128{coefficient} * unit;
    if (scale > to.scale) fixed = coefficient / unit + coefficient % unit / (unit / 2);
    suspect = !is_inline_numeric(slot, scale) || coefficient != inline_coefficient(slot) ||
              fixed >= powers_of_ten[to.digits] || -fixed >= powers_of_ten[to.digits];
    return static_cast<int64_t>(fixed);
  };
  return fast_unary_kernel<StringRef>(fix, std::move(exact));
}

// From an integer or another numeric.
void bind_cast_to_numeric(Type from, Type to, Coercion, ScalarFunction& cast) {
  cast.kernel = numeric_row_kernel([](const ScalarCall& call, uint32_t row) {
    return numeric_at(call.args[0], row).with_typmod(call.result.typmod);
  });
  if (!to.is_fixed_numeric()) {
    cast.can_fail = to.typmod != no_typmod;
  } else if (from.layout() != Layout::String && has_plain_modifier(to)) {
    const int integer_digits = from.is(TypeId::Int2) ? 5 : from.is(TypeId::Int4) ? 10 : 19;
    const int whole_digits = from.is_integer() ? integer_digits : from.digits - from.scale;
    cast.can_fail = to.scale < from.scale || to.digits - to.scale < whole_digits;
    cast.kernel = rescale_kernel(from, to, Rounding::HalfAwayFromZero, cast.kernel);
  } else if (to.layout() == Layout::I64 && has_plain_modifier(to)) {
    cast.kernel = fixing_kernel(to, cast.kernel);
  }
}

template <typename T>
T numeric_to_integer(const ScalarCall& call, uint32_t row) {
  const Numeric value = numeric_at(call.args[0], row);
  if (!value.is_finite()) {
    throw SqlError(SqlState::FeatureNotSupported, "cannot convert {} to {}",
                   value.is_nan() ? "NaN" : "infinity", call.result.sql_name());
  }
  const std::optional<int64_t> whole = value.to_int64();
  if (!whole || *whole != static_cast<T>(*whole)) throw_integer_overflow(sizeof(T));
  return static_cast<T>(*whole);
}

template <typename T>
void add_numeric_integer_casts(FunctionRegistry& registry) {
  registry.add_cast(RowType<T>::sql_type, TypeId::Numeric,
                    {Coercion::Implicit, bind_cast_to_numeric});
  registry.add_cast(TypeId::Numeric, RowType<T>::sql_type, Coercion::Assignment,
                    numeric_row_kernel(numeric_to_integer<T>));
}

double numeric_to_double(const ScalarCall& call, uint32_t row) {
  const Numeric value = numeric_at(call.args[0], row);
  const double result = value.to_double();
  // Reading the text reports an overflow or underflow.
  const bool is_out_of_range =
      result == 0 ? !value.is_zero() : std::isinf(result) && value.is_finite();
  return is_out_of_range ? parse_float<double>(value.to_string()) : result;
}

// Correctly rounded, unless the dividend is too large for a double to hold exactly.
template <typename T>
double exact_quotient(T scaled, double divisor, bool& suspect) {
  constexpr int64_t exact_limit = int64_t{1} << std::numeric_limits<double>::digits;
  suspect = (scaled > exact_limit) | (scaled < -exact_limit);
  return static_cast<double>(static_cast<int64_t>(scaled)) / divisor;
}

constexpr auto inline_to_double = [](const StringRef& slot, bool& suspect) {
  const int scale = std::min(inline_scale(slot), max_int64_numeric_digits);
  const auto divisor = static_cast<double>(static_cast<int64_t>(powers_of_ten[scale]));
  const double result = exact_quotient(inline_coefficient(slot), divisor, suspect);
  suspect |= !is_inline_numeric(slot, scale);
  return result;
};

constexpr auto double_to_inline = [](double value, bool& suspect) {
  const std::optional<FloatDigits> digits = FloatDigits::of(std::abs(value));
  suspect = !digits && value != 0;
  const auto [magnitude, scale] = digits.value_or(FloatDigits{});
  return inline_numeric(value < 0 ? -Int128{magnitude} : magnitude, scale);
};

void bind_numeric_to_double(Type from, Type, Coercion, ScalarFunction& cast) {
  cast.kernel = numeric_row_kernel(numeric_to_double);
  cast.can_fail = !from.is_fixed_numeric();
  if (!from.is_fixed_numeric()) {
    cast.kernel = fast_unary_kernel<StringRef>(inline_to_double, cast.kernel);
  } else if (from.scale <= max_int64_numeric_digits) {
    const auto divisor = static_cast<double>(powers_of_ten[from.scale]);
    cast.kernel = dispatch_fixed(from, [&]<typename T>(T) {
      return fast_unary_kernel<T>(
          [divisor](T scaled, bool& suspect) { return exact_quotient(scaled, divisor, suspect); },
          cast.kernel);
    });
  }
}

}  // namespace

void register_numeric_casts(FunctionRegistry& registry) {
  add_numeric_integer_casts<int16_t>(registry);
  add_numeric_integer_casts<int32_t>(registry);
  add_numeric_integer_casts<int64_t>(registry);
  registry.add_cast(TypeId::Numeric, TypeId::Numeric, {Coercion::Implicit, bind_cast_to_numeric});
  registry.add_cast(TypeId::Numeric, TypeId::Float8, {Coercion::Implicit, bind_numeric_to_double});
  registry.add_cast(TypeId::Numeric, TypeId::Float4, Coercion::Implicit,
                    numeric_row_kernel([](const ScalarCall& call, uint32_t row) {
                      return parse_float<float>(numeric_at(call.args[0], row).to_string());
                    }));
  registry.add_cast(TypeId::Float4, TypeId::Numeric, Coercion::Assignment,
                    row_kernel(Numeric::from_float));
  registry.add_cast(TypeId::Float8, TypeId::Numeric, Coercion::Assignment,
                    fast_unary_kernel<double>(double_to_inline, row_kernel(Numeric::from_double)));
}

}  // namespace asofdb
