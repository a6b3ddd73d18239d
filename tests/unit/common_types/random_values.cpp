#include "tests/unit/common_types/random_values.h"

#include <bit>
#include <cmath>

#include "common/types/datetime/calendar.h"
#include "common/types/datetime/zoned_time.h"
#include "common/types/nested/array.h"
#include "common/types/nested/jsonb.h"
#include "common/types/numeric/numeric.h"
#include "common/types/scalars/network_address.h"

namespace asofdb {
namespace {

int64_t any_magnitude(std::mt19937_64& random) {
  const auto bits = static_cast<int64_t>(random());
  return bits >> random() % 64;
}

std::string random_text(std::mt19937_64& random) {
  constexpr std::string_view pieces[] = {"a", "B", " ", "\"", "\\", ",", "{", "\n", "ä", "NULL"};
  std::string text;
  for (size_t size = random() % 8; size > 0; --size) text += pieces[random() % std::size(pieces)];
  return text;
}

Numeric random_numeric(int digits, int scale, std::mt19937_64& random) {
  const Int128 bits = Int128{any_magnitude(random)} << 64 | random();
  return Numeric::of(bits % powers_of_ten[random() % (digits + 1)], scale);
}

std::string random_jsonb(int depth, std::mt19937_64& random) {
  std::vector<std::string> elements;
  std::vector<std::pair<std::string, std::string>> members;
  switch (random() % (depth > 0 ? 6 : 4)) {
    case 0: return jsonb_null();
    case 1: return jsonb_boolean(random() % 2 == 0);
    case 2: return jsonb_string(random_text(random));
    case 3: return jsonb_number(random_numeric(30, 4, random).to_string());
    case 4:
      while (random() % 3 != 0) elements.push_back(random_jsonb(depth - 1, random));
      return jsonb_array(elements);
    default:
      while (random() % 3 != 0) {
        std::string key = random_text(random);
        members.emplace_back(std::move(key), random_jsonb(depth - 1, random));
      }
      return jsonb_object(members);
  }
}

template <typename Float, typename Bits>
Value random_float(Type type, std::mt19937_64& random) {
  constexpr Float special[] = {0, -0.0, INFINITY, -INFINITY, NAN, 0.1};
  const auto value = std::bit_cast<Float>(static_cast<Bits>(random()));
  return Value::of(type, std::isnan(value) || random() % 8 == 0 ? special[random() % 6] : value);
}

Value random_numeric_value(Type type, std::mt19937_64& random) {
  if (random() % 20 == 0) return numeric_value(Numeric::nan(), type);
  if (type.is_fixed_numeric())
    return numeric_value(random_numeric(type.digits, type.scale, random), type);
  if (random() % 20 == 0) return numeric_value(Numeric::infinity(random() % 2 == 0));
  const Numeric value = random_numeric(max_numeric_digits, static_cast<int>(random() % 45), random);
  if (random() % 4 != 0) return numeric_value(value);
  return numeric_value(value * random_numeric(max_numeric_digits, 0, random));
}

Value random_address(Type type, std::mt19937_64& random) {
  NetworkAddress value{.is_v6 = random() % 2 == 0};
  value.address = (UInt128{random()} << 64 | random()) >> random() % 128 & value.all_bits();
  value.prefix_length = static_cast<int>(random() % (value.bit_count() + 1));
  return Value::of_bytes(type, (type.is(TypeId::Cidr) ? value.network() : value).stored());
}

}  // namespace

std::vector<Type> sample_types() {
  using enum TypeId;
  std::vector<Type> types = {Bool,        Int2,     Int4,  Int8,  Float4,   Float8,
                             Numeric,     Text,     Bytea, Date,  Time,     Timestamp,
                             TimestampTz, Interval, Uuid,  Jsonb, ObjectId, Char,
                             Inet,        Cidr,     PgLsn, Tid,   MacAddr,  TimeTz};
  for (size_t i = 0, size = types.size(); i < size; ++i) types.push_back(types[i].array_of());
  types.insert(types.end(),
               {Type::fixed_numeric(18, 4), Type::fixed_numeric(38, 9), Type::fixed_numeric(3, 3)});
  return types;
}

Value random_value(Type type, std::mt19937_64& random) {
  if (type.is_array) {
    std::vector<Value> elements(random() % 4, Value::null(type.element()));
    for (Value& element : elements) {
      if (random() % 5 != 0) element = random_value(type.element(), random);
    }
    return array_value(type, elements);
  }
  const int64_t number = any_magnitude(random);
  switch (type.id) {
    case TypeId::Bool: return Value::boolean(number < 0);
    case TypeId::Float4: return random_float<float, uint32_t>(type, random);
    case TypeId::Float8: return random_float<double, uint64_t>(type, random);
    case TypeId::Numeric: return random_numeric_value(type, random);
    case TypeId::Text: return Value::text(random_text(random));
    case TypeId::Bytea:
      return Value::of_bytes(type, {reinterpret_cast<const char*>(&number), random() % 9});
    case TypeId::Date:
      return Value::of_integer(type, is_date_in_range(number) ? number : date_infinity);
    case TypeId::Time: return Value::of(type, floor_mod(number, micros_per_day + 1));
    case TypeId::Timestamp:
    case TypeId::TimestampTz:
      return Value::of(type, is_timestamp_in_range(number) ? number : timestamp_minus_infinity);
    case TypeId::Interval:
      return Value::of(type, Interval{number, static_cast<int32_t>(any_magnitude(random) >> 33),
                                      static_cast<int32_t>(any_magnitude(random) >> 33)});
    case TypeId::Uuid: return Value::of(type, Int128{number} << 64 | random());
    case TypeId::Jsonb: return Value::of_bytes(type, random_jsonb(3, random));
    case TypeId::Inet:
    case TypeId::Cidr: return random_address(type, random);
    case TypeId::TimeTz: {
      const auto offset = static_cast<int32_t>(number % (16 * 3600L));
      return Value::of(
          type, ZonedTime{floor_mod(any_magnitude(random), micros_per_day + 1), offset}.stored());
    }
    case TypeId::MacAddr:
    case TypeId::Tid: return Value::of_integer(type, number & 0xffff'ffff'ffff);
    case TypeId::ObjectId: return Value::of_integer(type, static_cast<Oid>(number));
    default: return Value::of_integer(type, number);
  }
}

}  // namespace asofdb
