#include "functions/expr/truth.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "common/vector/vector_builder.h"

namespace asofdb {
namespace {

// A bit for each of up to 64 bytes, from their lowest bits.
uint64_t pack_flags(const int8_t* flags, uint32_t count) {
  uint64_t word = 0;
  uint32_t i = 0;
  for (; i + 8 <= count; i += 8) {
    uint64_t bytes;
    std::memcpy(&bytes, flags + i, sizeof(bytes));
    // The product gathers the eight bits in its top byte.
    word |= ((bytes & 0x0101010101010101) * 0x0102040810204080 >> 56) << i;
  }
  for (; i < count; ++i) word |= static_cast<uint64_t>(flags[i] & 1) << i;
  return word;
}

// Calls `visit` with each NULL row of a flat vector.
template <typename Visit>
void for_each_null(const Vector& flat, Visit visit) {
  for (uint32_t base = 0; flat.may_have_nulls() && base < flat.size(); base += 64) {
    for (uint64_t nulls = ~flat.validity()[base / 64]; nulls != 0; nulls &= nulls - 1) {
      const uint32_t row = base + std::countr_zero(nulls);
      if (row < flat.size()) visit(row);
    }
  }
}

}  // namespace

void read_truths(const Vector& booleans, Truth* __restrict truths) {
  const Vector flat = booleans.flattened();
  const auto* values = flat.values<int8_t>();
  for (uint32_t row = 0, size = flat.size(); row < size; ++row) {
    truths[row] = values[row] != 0 ? Truth::True : Truth::False;
  }
  for_each_null(flat, [&](uint32_t row) { truths[row] = Truth::Unknown; });
}

Vector truths_to_vector(const Truth* truths, uint32_t size) {
  VectorBuilder out(TypeId::Bool, size);
  auto* __restrict values = out.values<int8_t>();
  uint8_t seen = 0;
  for (uint32_t row = 0; row < size; ++row) {
    values[row] = truths[row] == Truth::True;
    seen |= static_cast<uint8_t>(truths[row]);
  }
  const bool has_unknown = (seen & static_cast<uint8_t>(Truth::Unknown)) != 0;
  for (uint32_t row = 0; has_unknown && row < size; ++row) {
    if (truths[row] == Truth::Unknown) out.set_null(row);
  }
  return out.finish();
}

uint32_t true_rows(const Vector& booleans, uint32_t* rows) {
  const Vector flat = booleans.flattened();
  uint32_t count = 0;
  for (uint32_t base = 0; base < flat.size(); base += 64) {
    uint64_t word = pack_flags(flat.values<int8_t>() + base, std::min(64U, flat.size() - base));
    if (flat.may_have_nulls()) word &= flat.validity()[base / 64];
    if (word == ~uint64_t{0}) {
      std::iota(rows + count, rows + count + 64, base);
      count += 64;
      continue;
    }
    for (; word != 0; word &= word - 1) rows[count++] = base + std::countr_zero(word);
  }
  return count;
}

Vector null_flags(const Vector& values, bool when_null) {
  if (!values.may_have_nulls()) return Vector::constant(Value::boolean(!when_null), values.size());
  VectorBuilder out(TypeId::Bool, values.size());
  auto* flags = out.values<int8_t>();
  std::fill_n(flags, values.size(), !when_null);
  for_each_null(values.flattened(), [&](uint32_t row) { flags[row] = when_null; });
  return out.finish();
}

Vector logical_not(const Vector& booleans) {
  const Vector flat = booleans.flattened();
  VectorBuilder out(TypeId::Bool, flat.size());
  const auto* in = flat.values<int8_t>();
  auto* __restrict values = out.values<int8_t>();
  for (uint32_t row = 0, size = flat.size(); row < size; ++row) values[row] = in[row] == 0;
  out.add_nulls_of(flat);
  return out.finish();
}

Vector null_unless(const Vector& condition, const Vector& values) {
  VectorBuilder passed(values.type(), values.size());
  passed.copy(values, 0);
  for (uint32_t row = 0; row < values.size(); ++row) {
    if (condition.is_null(row) || condition.at<int8_t>(row) == 0) passed.set_null(row);
  }
  return passed.finish();
}

}  // namespace asofdb
