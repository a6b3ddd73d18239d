#include "functions/expr/compare.h"

#include "common/types/comparable.h"
#include "common/types/numeric/inline_numeric.h"
#include "common/vector/layout_dispatch.h"
#include "common/vector/vector_builder.h"

namespace asofdb {
namespace {

template <typename Test>
void fill_results(int8_t* __restrict out, uint32_t size, bool inverted, Test test) {
  for (uint32_t row = 0; row < size; ++row) out[row] = test(row) != inverted;
}

// `op` is Equal, Less or Greater. `left` is flat, and `right` is flat or constant.
template <typename T>
void compare_slots(CompareOp op, bool inverted, const Vector& left, const Vector& right,
                   int8_t* out) {
  const T* a = left.values<T>();
  const T* b = right.values<T>();
  const uint32_t size = left.size();
  if (right.is_constant()) {
    const T value = *b;
    if (op == CompareOp::Equal) {
      fill_results(out, size, inverted, [=](uint32_t row) { return sql_equal(a[row], value); });
    } else if (op == CompareOp::Less) {
      fill_results(out, size, inverted, [=](uint32_t row) { return sql_less(a[row], value); });
    } else {
      fill_results(out, size, inverted, [=](uint32_t row) { return sql_less(value, a[row]); });
    }
  } else if (op == CompareOp::Equal) {
    fill_results(out, size, inverted, [=](uint32_t row) { return sql_equal(a[row], b[row]); });
  } else {
    if (op == CompareOp::Greater) std::swap(a, b);
    fill_results(out, size, inverted, [=](uint32_t row) { return sql_less(a[row], b[row]); });
  }
}

// Flat or constant, in a layout that compare_slots can order.
Vector as_operand(const Vector& values) {
  const Vector plain = values.is_dictionary() ? values.flattened() : values;
  return plain.type().is_number() ? plain : to_comparable(plain);
}

// Plain numerics of one scale compare fastest, so a constant is padded to that of the first row.
Vector at_scale_of(const Vector& left, const Vector& right) {
  if (!right.is_constant() || left.size() == 0 || left.is_null(0) || right.is_null(0)) return right;
  const Numeric constant = numeric_at(right, 0);
  const int scale = numeric_at(left, 0).scale;
  if (scale <= constant.scale || scale > max_numeric_digits) return right;
  return Vector::constant(numeric_value(constant.rounded(scale), right.type()), right.size());
}

void compare_operands(CompareOp op, const Vector& left, const Vector& right, int8_t* out) {
  if (op == CompareOp::NotDistinct) op = CompareOp::Equal;
  if (op == CompareOp::Distinct) op = CompareOp::NotEqual;
  const bool inverted =
      op == CompareOp::NotEqual || op == CompareOp::LessEqual || op == CompareOp::GreaterEqual;
  if (inverted) op = negate(op);
  if (left.layout() == Layout::F64) return compare_slots<double>(op, inverted, left, right, out);
  if (left.layout() == Layout::F32) return compare_slots<float>(op, inverted, left, right, out);
  if (left.layout() == Layout::String && left.type().is(TypeId::Numeric)) {
    return compare_slots<NumericSlot>(op, inverted, left, at_scale_of(left, right), out);
  }
  dispatch_comparable(left.layout(),
                      [&]<typename T>(T) { compare_slots<T>(op, inverted, left, right, out); });
}

}  // namespace

Vector compare_vectors(CompareOp op, const Vector& left, const Vector& right) {
  const uint32_t size = left.size();
  if (left.is_constant()) {
    if (!right.is_constant()) return compare_vectors(mirror(op), right, left);
    return compare_vectors(op, left.repeated(0, 1).flattened(), right.repeated(0, 1))
        .repeated(0, size);
  }
  const Vector a = as_operand(left);
  const Vector b = as_operand(right);
  VectorBuilder out(TypeId::Bool, size);
  compare_operands(op, a, b, out.values<int8_t>());
  if (op != CompareOp::Distinct && op != CompareOp::NotDistinct) {
    out.add_nulls_of(a);
    out.add_nulls_of(b);
  } else if (a.may_have_nulls() || b.may_have_nulls()) {
    for (uint32_t row = 0; row < size; ++row) {
      if (!a.is_null(row) && !b.is_null(row)) continue;
      out.set<int8_t>(row, (a.is_null(row) != b.is_null(row)) == (op == CompareOp::Distinct));
    }
  }
  return out.finish();
}

}  // namespace asofdb
