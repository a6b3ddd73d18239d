#include "common/types/comparable.h"

#include <bit>
#include <limits>
#include <utility>

#include "common/types/bytes.h"
#include "common/types/datetime/arithmetic.h"
#include "common/types/nested/array.h"
#include "common/types/nested/jsonb.h"
#include "common/types/nested/range.h"
#include "common/types/nested/record.h"
#include "common/types/nested/value_bytes.h"
#include "common/types/numeric/numeric.h"
#include "common/types/scalars/character.h"
#include "common/types/sort_key.h"
#include "common/vector/vector_builder.h"

namespace asofdb {
namespace {

// Floats order as their sign and magnitude do.
template <typename Integer, typename Float>
Integer float_key(Float value) {
  constexpr Integer greatest = std::numeric_limits<Integer>::max();
  const auto bits = std::bit_cast<Integer>(value);
  const Integer magnitude = bits & greatest;
  return value != value ? greatest : bits < 0 ? -magnitude : magnitude;
}

// What precedes each member of an array or record, in the order in which these sort.
constexpr char no_more_members = 0;
constexpr char value_member = 1;
constexpr char null_member = 2;

void append_serialized_key(Type type, std::string_view bytes, std::string& out);

void append_member_key(const Value& value, std::string& out) {
  out += value.is_null() ? null_member : value_member;
  if (value.is_null()) return;
  const Type type = value.type();
  if (type.is_integer() || type.is(TypeId::Numeric)) {
    // Equal fields of two records may differ in scale or width.
    append_numeric_key(numeric_of(value), out);
  } else if (type.layout() == Layout::String) {
    append_serialized_key(type, value.bytes(), out);
  } else {
    const Value key = to_comparable(value);
    const size_t width = key.type().width();
    const UInt128 biased = static_cast<UInt128>(key.as_integer()) + (UInt128{1} << (8 * width - 1));
    for (size_t byte = width; byte-- > 0;) out += static_cast<char>(biased >> 8 * byte);
  }
}

// Equal fields of two records may differ in precision, so times compare as counts of nanoseconds.
Value as_compared_field(Value value) {
  constexpr int64_t beyond_finite = 1'000'000;
  const Type type = value.type();
  if (value.is_null() || (!type.is_timestamp() && !type.is_interval())) return value;
  const Int128 nanos = dispatch_precision(type, [&]<typename P>(P) {
    if (type.is_interval()) return interval_span<P>(value.as<Interval>()) * P::nanos_per_tick;
    const auto ticks = value.as<int64_t>();
    return is_finite_timestamp(ticks) ? P::unix_nanos_of(ticks) : Int128{ticks} * beyond_finite;
  });
  return Value::of(Type::fixed_numeric(max_numeric_digits, 0), nanos);
}

// Empty ranges come first, and the others in the order of their lower and then their upper bounds.
void append_range_key(const RangeType& type, std::string_view bytes, std::string& out) {
  const RangeView range = type.read(bytes);
  out += range.is_empty ? no_more_members : value_member;
  if (range.is_empty) return;
  for (const RangeEnd& bound : {range.lower, range.upper}) {
    if (bound.is_infinite()) {
      out += bound.is_lower ? no_more_members : null_member;
      continue;
    }
    append_member_key(value_from_bytes(type.subtype(), bound.value), out);
    out += static_cast<char>(bound.is_inclusive != bound.is_lower);
  }
}

void append_serialized_key(Type type, std::string_view bytes, std::string& out) {
  if (has_array_form(type)) {
    const ArrayReader array(bytes, type.element());
    // A shorter oidvector sorts first, whatever it holds.
    if (type.is(TypeId::OidVector)) unaligned::append_big_endian(out, array.size());
    for (uint32_t i = 0; i < array.size(); ++i) append_member_key(array.value_at(i), out);
    out += no_more_members;
    unaligned::append_big_endian(out, static_cast<uint32_t>(array.lower_bound()) ^ 0x8000'0000U);
  } else if (type.id == TypeId::Record) {
    for (RecordField& field : read_record(bytes)) {
      append_member_key(as_compared_field(std::move(field.value)), out);
    }
    out += no_more_members;
  } else if (type.id == TypeId::Jsonb) {
    Jsonb(bytes).append_sort_key(out);
  } else if (type.is_range()) {
    append_range_key(RangeType(type), bytes, out);
  } else if (!type.is_orderable()) {
    throw SqlError(SqlState::UndefinedFunction,
                   "could not identify a comparison function for type {}", type.sql_name());
  } else {
    append_string_key(type.id == TypeId::Bpchar ? without_trailing_blanks(bytes) : bytes, out);
  }
}

template <typename T, typename Map>
void map_slots(const Vector& slots, VectorBuilder& out, Map map) {
  const T* in = slots.values<T>();
  auto* __restrict keys = out.values<decltype(map(*in))>();
  for (uint32_t i = 0, size = slots.size(); i < size; ++i) keys[i] = map(in[i]);
}

// Numerics that are grouped on, such as years, repeat often enough to remember their keys.
void map_numerics(const Vector& slots, VectorBuilder& out) {
  constexpr size_t remembered = 64;
  uint32_t last_rows[remembered] = {};
  const auto* values = slots.values<StringRef>();
  for (uint32_t i = 0; i < slots.size(); ++i) {
    if (slots.is_null(i)) continue;
    const uint32_t last = std::exchange(last_rows[values[i].hash() % remembered], i);
    if (last < i && values[last] == values[i] && !slots.is_null(last)) {
      out.set(i, out.values<StringRef>()[last]);
      continue;
    }
    out.set(i, numeric_key(values[i], out.arena()));
  }
}

void map_strings(const Vector& slots, VectorBuilder& out) {
  const Type type = slots.type();
  if (type.is(TypeId::Numeric)) return map_numerics(slots, out);
  if (type.is(TypeId::Bpchar)) {
    out.retain(slots.owner());
    for (uint32_t i = 0; i < slots.size(); ++i) {
      out.set(i, StringRef(without_trailing_blanks(slots.string_at(i))));
    }
    return;
  }
  std::string key;
  for (uint32_t i = 0; i < slots.size(); ++i) {
    if (slots.is_null(i)) continue;
    key.clear();
    append_serialized_key(type, slots.string_at(i), key);
    out.set_string(i, key);
  }
}

Vector flat_comparable(const Vector& slots) {
  VectorBuilder out(comparable_type(slots.type()), slots.size());
  switch (slots.layout()) {
    case Layout::F32:
      map_slots<float>(slots, out, [](float x) { return float_key<int32_t>(x); });
      break;
    case Layout::F64:
      map_slots<double>(slots, out, [](double x) { return float_key<int64_t>(x); });
      break;
    case Layout::Span:
      dispatch_precision(slots.type(), [&]<typename P>(P) {
        map_slots<Interval>(slots, out, [](Interval x) { return interval_span<P>(x); });
      });
      break;
    case Layout::I8: map_slots<uint8_t>(slots, out, [](uint8_t c) { return int16_t{c}; }); break;
    default: map_strings(slots, out);
  }
  out.add_nulls_of(slots);
  return out.finish();
}

}  // namespace

bool is_own_comparable(Type type) {
  return comparable_type(type) == type;
}

Type comparable_type(Type type) {
  if (has_array_form(type) || type.is_range()) return TypeId::Bytea;
  switch (type.id) {
    case TypeId::Float4: return TypeId::Int4;
    case TypeId::Float8: return TypeId::Int8;
    case TypeId::Char: return TypeId::Int2;
    case TypeId::Interval:
    case TypeId::IntervalNs: return Type::fixed_numeric(max_numeric_digits, 0);
    case TypeId::Numeric: return type.is_fixed_numeric() ? type : TypeId::Bytea;
    case TypeId::Bpchar:
    case TypeId::Jsonb:
    case TypeId::Record: return TypeId::Bytea;
    default: return type;
  }
}

Vector to_comparable(const Vector& values) {
  if (is_own_comparable(values.type())) return values;
  if (values.is_constant() && values.size() > 0) {
    return flat_comparable(values.slice(0, 1).flattened()).repeated(0, values.size());
  }
  if (values.is_dictionary() && values.entries()->size() <= values.size()) {
    return values.with_entries(std::make_shared<const Vector>(flat_comparable(*values.entries())));
  }
  return flat_comparable(values.flattened());
}

Value to_comparable(const Value& value) {
  if (is_own_comparable(value.type())) return value;
  return flat_comparable(vector_of(value.type(), {&value, 1})).value_at(0);
}

std::weak_ordering compare_values(const Value& a, const Value& b) {
  if (a.type().is(TypeId::Numeric)) return numeric_of(a) <=> numeric_of(b);
  if (!is_own_comparable(a.type())) return compare_values(to_comparable(a), to_comparable(b));
  if (a.type().layout() == Layout::String) return a.bytes() <=> b.bytes();
  return a.as_integer() <=> b.as_integer();
}

}  // namespace asofdb
