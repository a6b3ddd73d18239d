#include "functions/numeric/plain_arithmetic.h"

#include <algorithm>
#include <cstdlib>

#include "common/types/numeric/inline_numeric.h"
#include "functions/numeric/numeric_kernels.h"

namespace asofdb {
namespace {

struct SmallOperand {
  int64_t coefficient;
  int scale;
  bool is_valid;  // or else the value is wider, or not finite
};

template <typename T>
SmallOperand small_operand(T scaled, int scale) {
  return {static_cast<int64_t>(scaled), scale, is_plain_int64(scaled)};
}

SmallOperand small_operand(const StringRef& slot, int) {
  const Int128 coefficient = inline_coefficient(slot);
  return {static_cast<int64_t>(coefficient), inline_scale(slot),
          is_inline_numeric(slot) && is_plain_int64(coefficient)};
}

// Each operation has `small`, which says whether it set a result of at most 38 digits, and `exact`.
template <int RightSign>
struct Addition {
  static bool small(SmallOperand a, SmallOperand b, Int128& coefficient, int& scale) {
    if (std::abs(a.scale - b.scale) > max_int64_numeric_digits) return false;
    scale = std::max(a.scale, b.scale);
    coefficient =
        Int128{a.coefficient} * static_cast<int64_t>(powers_of_ten[scale - a.scale]) +
        Int128{b.coefficient} * (static_cast<int64_t>(powers_of_ten[scale - b.scale]) * RightSign);
    return true;
  }
  static Numeric exact(const Numeric& a, const Numeric& b) { return RightSign > 0 ? a + b : a - b; }
};

struct Multiplication {
  static bool small(SmallOperand a, SmallOperand b, Int128& coefficient, int& scale) {
    coefficient = Int128{a.coefficient} * b.coefficient;
    scale = a.scale + b.scale;
    return scale <= max_numeric_scale;
  }
  static Numeric exact(const Numeric& a, const Numeric& b) { return a * b; }
};

// These two are kept out of the loop, so that it stays in registers.
[[gnu::noinline]] void set_exact_row(BinaryNumericFunction exact, const ScalarCall& call,
                                     uint32_t row, VectorBuilder& out) {
  check_cancellation(call.context);
  set_numeric(out, row, exact(numeric_at(call.args[0], row), numeric_at(call.args[1], row)));
}

[[gnu::noinline]] StringRef encode_outside(Int128 coefficient, int scale, Arena& arena) {
  return encode_numeric(Numeric::of(coefficient, scale), arena);
}

template <typename Operation, typename A, typename B>
Vector plain_results(const ScalarCall& call) {
  StrictCall strict(call);
  const auto [left, left_mask] = strict.column(0);
  const auto [right, right_mask] = strict.column(1);
  const int left_scale = call.args[0].type().scale;
  const int right_scale = call.args[1].type().scale;
  const uint64_t* validity = strict.validity();
  auto* results = strict.out().values<StringRef>();
  for (uint32_t row = 0, size = call.size; row < size; ++row) {
    if (validity && !bits::get(validity, row)) continue;
    const SmallOperand a = small_operand(static_cast<const A*>(left)[row & left_mask], left_scale);
    const SmallOperand b =
        small_operand(static_cast<const B*>(right)[row & right_mask], right_scale);
    Int128 coefficient = 0;
    int scale = 0;
    if (!a.is_valid || !b.is_valid || !Operation::small(a, b, coefficient, scale)) [[unlikely]] {
      set_exact_row(Operation::exact, call, row, strict.out());
    } else if (fits_inline_numeric(coefficient)) [[likely]] {
      results[row] = inline_numeric(coefficient, scale);
    } else {
      results[row] = encode_outside(coefficient, scale, strict.out().arena());
    }
  }
  return strict.finish();
}

template <typename Visitor>
Vector dispatch_numeric(Type type, Visitor visit) {
  return type.is_fixed_numeric() ? dispatch_fixed(type, visit) : visit(StringRef{});
}

template <typename Operation>
Vector compute_numerics(const ScalarCall& call) {
  if (call.result.is_fixed_numeric()) return numeric_kernel(Operation::exact)(call);
  return dispatch_numeric(call.args[0].type(), [&]<typename A>(A) {
    return dispatch_numeric(call.args[1].type(),
                            [&]<typename B>(B) { return plain_results<Operation, A, B>(call); });
  });
}

}  // namespace

Vector add_numerics(const ScalarCall& call) {
  return compute_numerics<Addition<1>>(call);
}

Vector subtract_numerics(const ScalarCall& call) {
  return compute_numerics<Addition<-1>>(call);
}

Vector multiply_numerics(const ScalarCall& call) {
  return compute_numerics<Multiplication>(call);
}

}  // namespace asofdb
