#include "functions/numeric/numeric_kernels.h"

#include <algorithm>

#include "common/types/numeric/inline_numeric.h"

namespace asofdb {
namespace {

// The greatest magnitude of `digits` digits that a fast loop may see. It leaves room to round.
int64_t fast_magnitude_limit(int digits) {
  return static_cast<int64_t>(powers_of_ten[std::clamp(digits, 0, max_int64_numeric_digits)] - 1);
}

template <typename T>
bool exceeds(T value, int64_t limit) {
  return (value > limit) | (value < -limit);
}

template <typename From, typename To>
ScalarKernel scale_up_kernel(int places, int digits, ScalarKernel exact) {
  const auto factor = static_cast<int64_t>(powers_of_ten[places]);
  const int64_t limit = digits - places > max_int64_numeric_digits
                            ? fixed_nan<int64_t> - 1
                            : fast_magnitude_limit(digits - places);
  return fast_unary_kernel<From>(
      [=](From value, bool& suspect) {
        suspect = exceeds<std::common_type_t<From, int64_t>>(value, limit);
        return static_cast<To>(Int128{static_cast<int64_t>(value)} * factor);
      },
      std::move(exact));
}

// Drops up to 18 digits from values of up to 18.
class DigitDropper {
 public:
  DigitDropper(int places, Rounding rounding)
      : divisor_(static_cast<int64_t>(powers_of_ten[places])),
        up_(push(rounding, Rounding::Up)),
        down_(-push(rounding, Rounding::Down)) {}

  template <typename T>
  int64_t drop(T value, bool& suspect) const {
    suspect = exceeds(value, fast_magnitude_limit(max_int64_numeric_digits));
    const int64_t narrow = suspect ? 0 : static_cast<int64_t>(value);
    return (narrow + (narrow < 0 ? down_ : up_)) / divisor_;
  }

 private:
  // Division truncates, so each rounding is a push away from zero beforehand.
  int64_t push(Rounding rounding, Rounding outward) const {
    if (rounding == Rounding::HalfAwayFromZero) return divisor_ / 2;
    return rounding == outward ? divisor_ - 1 : 0;
  }

  int64_t divisor_;
  int64_t up_;
  int64_t down_;
};

template <typename From, typename To>
ScalarKernel scale_down_kernel(int places, int digits, Rounding rounding, ScalarKernel exact) {
  return fast_unary_kernel<From>(
      [dropper = DigitDropper(places, rounding), limit = fast_magnitude_limit(digits)](
          From value, bool& suspect) {
        const int64_t result = dropper.drop(value, suspect);
        suspect |= exceeds(result, limit);
        return To{result};
      },
      std::move(exact));
}

}  // namespace

ScalarKernel numeric_kernel(UnaryNumericFunction function) {
  return numeric_row_kernel([function](const ScalarCall& call, uint32_t row) {
    return function(numeric_at(call.args[0], row));
  });
}

ScalarKernel numeric_kernel(BinaryNumericFunction function) {
  return numeric_row_kernel([function](const ScalarCall& call, uint32_t row) {
    return function(numeric_at(call.args[0], row), numeric_at(call.args[1], row));
  });
}

ScalarKernel plain_rounding_kernel(int places, Rounding rounding, ScalarKernel exact) {
  return fast_unary_kernel<StringRef>(
      [places, rounding](const StringRef& slot, bool& suspect) {
        const int dropped = std::clamp(inline_scale(slot) - places, 0, max_int64_numeric_digits);
        const int64_t kept =
            DigitDropper(dropped, rounding).drop(inline_coefficient(slot), suspect);
        suspect |= !is_inline_numeric(slot) || inline_scale(slot) != places + dropped;
        return inline_numeric(kept, places);
      },
      std::move(exact));
}

ScalarKernel rescale_kernel(Type from, Type to, Rounding rounding, ScalarKernel exact) {
  const int shift = to.scale - from.scale;
  if (std::abs(shift) > max_int64_numeric_digits) return exact;
  return dispatch_fixed(to, [&]<typename To>(To) {
    if (from.is(TypeId::Int2)) return scale_up_kernel<int16_t, To>(shift, to.digits, exact);
    if (from.is(TypeId::Int4)) return scale_up_kernel<int32_t, To>(shift, to.digits, exact);
    return dispatch_fixed(from, [&]<typename From>(From) {
      return shift >= 0 ? scale_up_kernel<From, To>(shift, to.digits, exact)
                        : scale_down_kernel<From, To>(-shift, to.digits, rounding, exact);
    });
  });
}

}  // namespace asofdb
