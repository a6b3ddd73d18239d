#include "common/types/comparable.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "common/types/datetime/arithmetic.h"
#include "common/types/nested/array.h"
#include "common/types/numeric/numeric.h"
#include "common/types/scalars/network_address.h"
#include "common/types/sort_key.h"
#include "common/types/text_form.h"
#include "common/types/value_list.h"
#include "tests/unit/common_types/random_values.h"

namespace asofdb {
namespace {

std::partial_ordering float_order(double a, double b) {
  return std::isnan(a) || std::isnan(b) ? std::isnan(a) <=> std::isnan(b) : a <=> b;
}

// By family, by the bits that both prefixes cover, by prefix length, and by the whole address.
std::partial_ordering address_order(NetworkAddress a, NetworkAddress b) {
  const UInt128 ignored = a.host_mask() | b.host_mask();
  const auto key = [ignored](NetworkAddress x) {
    return std::tuple(x.is_v6, x.address & ~ignored, x.prefix_length, x.address);
  };
  return key(a) <=> key(b);
}

// The order of each type, written out directly.
std::partial_ordering plain_order(const Value& a, const Value& b) {
  const Type type = a.type();
  if (a.is_null() || b.is_null()) return a.is_null() <=> b.is_null();
  if (type.is_array) {
    const ArrayReader x(a.bytes(), type.element());
    const ArrayReader y(b.bytes(), type.element());
    for (uint32_t i = 0; i < x.size() && i < y.size(); ++i) {
      if (const auto order = plain_order(x.value_at(i), y.value_at(i)); order != 0) return order;
    }
    return x.size() <=> y.size();
  }
  switch (type.id) {
    case TypeId::Float4: return float_order(a.as<float>(), b.as<float>());
    case TypeId::Float8: return float_order(a.as<double>(), b.as<double>());
    case TypeId::Numeric: return numeric_of(a) <=> numeric_of(b);
    case TypeId::Interval:
      return interval_span(a.as<Interval>()) <=> interval_span(b.as<Interval>());
    case TypeId::Char: return a.as<uint8_t>() <=> b.as<uint8_t>();
    case TypeId::Inet:
    case TypeId::Cidr:
      return address_order(NetworkAddress::from_stored(a.bytes()),
                           NetworkAddress::from_stored(b.bytes()));
    case TypeId::Text:
    case TypeId::Bytea: return a.bytes() <=> b.bytes();
    default: return a.as_integer() <=> b.as_integer();
  }
}

TEST(Comparable, KeysSortAsValuesDo) {
  std::mt19937_64 random(3);
  for (const Type type : sample_types()) {
    if (type.id == TypeId::Jsonb) continue;  // the SQL cases compare its order with PostgreSQL's
    std::vector<Value> values(40);
    for (Value& value : values) value = random_value(type, random);
    const Vector keys = to_comparable(vector_of(type, values));
    for (uint32_t i = 0; i < values.size(); ++i) {
      for (uint32_t j = 0; j < values.size(); ++j) {
        ASSERT_TRUE(compare_values(keys.value_at(i), keys.value_at(j)) ==
                    plain_order(values[i], values[j]))
            << print_value(values[i], {}) << " and " << print_value(values[j], {});
      }
    }
  }
}

// Stored sketches hash these keys, so the shortcut must give the very same bytes.
TEST(Comparable, ShortNumericsGetTheGeneralKey) {
  std::mt19937_64 random(5);
  Arena arena;
  for (int i = 0; i < 20'000; ++i) {
    const Int128 digits = random() % powers_of_ten[random() % 19] * powers_of_ten[random() % 4];
    const int scale = static_cast<int>(random() % (i % 10 == 0 ? max_numeric_scale + 1 : 20));
    const Numeric value = Numeric::of(i % 2 == 0 ? digits : -digits, scale);
    std::string expected;
    append_numeric_key(value, expected);
    ASSERT_TRUE(numeric_key(encode_numeric(value, arena), arena) == StringRef(expected))
        << value.to_string();
  }
}

TEST(Comparable, ListsAreSortedWithOneOfEachValue) {
  const auto is_before = [](const Value& a, const Value& b) { return plain_order(a, b) < 0; };
  const auto is_equal = [](const Value& a, const Value& b) { return plain_order(a, b) == 0; };
  std::mt19937_64 random(4);
  for (const Type type : sample_types()) {
    if (type.id == TypeId::Jsonb) continue;
    std::vector<Value> values(60);
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = i % 3 == 2 ? values[random() % i] : random_value(type, random);
    }
    const std::set<Value, decltype(is_before)> expected(values.begin(), values.end());
    sort_distinct(values);
    EXPECT_TRUE(std::ranges::equal(values, expected, is_equal)) << type.declaration();
  }
}

TEST(Comparable, KeepsNullsInEveryShape) {
  const Value values[] = {Value::float8(-0.0), Value::null(TypeId::Float8), Value::float8(0)};
  const auto entries = std::make_shared<const Vector>(vector_of(TypeId::Float8, values));
  const uint32_t codes[] = {2, 1, 0, 1};
  for (const uint32_t size : {2, 4}) {
    const Vector keys = to_comparable(Vector::dictionary(entries, size, codes, nullptr));
    for (uint32_t row = 0; row < size; ++row) {
      EXPECT_TRUE(keys.value_at(row) ==
                  (row % 2 == 0 ? Value::int8(0) : Value::null(TypeId::Int8)));
    }
  }
  EXPECT_TRUE(to_comparable(Vector::constant(values[1], 5)).is_null(4));
}

}  // namespace
}  // namespace asofdb
