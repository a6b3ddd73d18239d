#pragma once

#include <functional>

#include "common/types/numeric/numeric.h"
#include "functions/registry/row_kernel.h"

// Kernels over integers and numerics of any layout. Those for fixed numerics work on 64-bit
// integers, and leave a batch with NaN, a wider value or an overflow to an exact kernel.
namespace asofdb {

// For results only, since an argument's layout depends on its type.
template <>
struct RowType<Numeric> {
  static constexpr TypeId sql_type = TypeId::Numeric;
  static void write(VectorBuilder& out, uint32_t row, const Numeric& value) {
    set_numeric(out, row, value);
  }
};

// Sets each row in which no argument is NULL, from `compute(call, row)`.
template <typename Compute>
ScalarKernel numeric_row_kernel(Compute compute) {
  return [compute](const ScalarCall& call) {
    StrictCall strict(call);
    for (uint32_t row = 0; row < call.size; ++row) {
      if (strict.validity() && !bits::get(strict.validity(), row)) continue;
      check_cancellation(call.context);
      RowType<decltype(compute(call, row))>::write(strict.out(), row, compute(call, row));
    }
    return strict.finish();
  };
}

using UnaryNumericFunction = Numeric (*)(const Numeric&);
using BinaryNumericFunction = Numeric (*)(const Numeric&, const Numeric&);
ScalarKernel numeric_kernel(UnaryNumericFunction function);
ScalarKernel numeric_kernel(BinaryNumericFunction function);

// Whether the value is a 64-bit integer other than that layout's NaN.
template <typename T>
bool is_plain_int64(T scaled) {
  return (scaled == static_cast<int64_t>(scaled)) & (scaled != fixed_nan<int64_t>);
}

// Calls `visit(T{})` with the integer that holds a fixed numeric.
template <typename Visitor>
decltype(auto) dispatch_fixed(Type type, Visitor&& visit) {
  return type.layout() == Layout::I64 ? visit(int64_t{}) : visit(Int128{});
}

// For a plain numeric, which is the first argument. `places` is from 0 to max_numeric_digits.
ScalarKernel plain_rounding_kernel(int places, Rounding rounding, ScalarKernel exact);
// From an integer or a fixed numeric, which is the first argument, to the fixed numeric `to`.
ScalarKernel rescale_kernel(Type from, Type to, Rounding rounding, ScalarKernel exact);

}  // namespace asofdb
