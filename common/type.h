#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace asofdb {

using Int128 = __int128;
using UInt128 = unsigned __int128;
using Oid = uint32_t;

// The numbers are not stable: files name a type by its oid and its declared modifier.
enum class TypeId : uint8_t {
  Unknown,  // a string literal, NULL or parameter whose use has not yet given it a type
  Bool,
  Int2,
  Int4,
  Int8,
  Float4,
  Float8,
  Numeric,
  Text,
  Varchar,
  Bpchar,
  Bytea,
  Date,
  Time,
  Timestamp,
  TimestampTz,
  Interval,
  Uuid,
  Json,
  Jsonb,
  ObjectId,  // oid
  Name,
  Char,  // "char"
  RegClass,
  RegType,
  RegProc,
  RegProcedure,
  RegOper,
  RegOperator,
  RegNamespace,
  RegRole,
  Xid,
  PgNodeTree,
  AclItem,
  Record,
  Void,
  Int2Vector,
  OidVector,
  Inet,
  Cidr,
  PgLsn,
  Tid,
  MacAddr,
  Point,
  JsonPath,
  TimeTz,
  Int4Range,
  Int8Range,
  NumRange,
  DateRange,
  TsRange,
  TsTzRange,
  Enum,  // any that CREATE TYPE has made: Type::enum_oid tells which
  // timestamp, timestamptz and interval with 7 to 9 digits, of which no modifier means 9. They
  // share the oids of the plain types, so clients tell them apart only by Type::declared_typmod.
  TimestampNs,
  TimestampTzNs,
  IntervalNs,
};

// How values lie in a vector.
enum class Layout : uint8_t {
  I8,   // bool as 0 or 1, "char"
  I16,  // int2
  I32,  // int4; date as days from 2000-01-01, the extreme values being the infinities
  // int8; oid, xid and reg*; time as microseconds from midnight; timestamps as microseconds from
  // 2000-01-01 or nanoseconds from 1970-01-01, the extreme values being the infinities; fixed
  // numerics of up to 18 digits; tid; pg_lsn with the top bit flipped so that it orders signed;
  // macaddr; timetz as ZonedTime packs it
  I64,
  I128,  // wider fixed numerics; uuid, big-endian with the top bit flipped so that it orders signed
  F32,
  F64,
  Span,  // interval
  // Text-like types, and as serialized bytes: other numerics, jsonb, inet, point, ranges, arrays
  // and records. An enum value is its label's key.
  String,
};

constexpr size_t layout_width(Layout layout) {
  switch (layout) {
    case Layout::I8: return 1;
    case Layout::I16: return 2;
    case Layout::I32:
    case Layout::F32: return 4;
    case Layout::I64:
    case Layout::F64: return 8;
    default: return 16;
  }
}

constexpr int max_numeric_digits = 38;
constexpr int max_int64_numeric_digits = 18;
constexpr int32_t no_typmod = -1;

// A type that users create has two oids in a row, of which the second is for its arrays.
constexpr Oid array_oid_of(Oid user_type) {
  return user_type + 1;
}

// A SQL type. A domain is none: its values have its base type. An array is its element's type with
// `is_array` set.
struct Type {
  TypeId id = TypeId::Unknown;
  bool is_array = false;
  // Not zero for a fixed numeric: an integer scaled by 10^scale with at most `digits` digits, whose
  // layout's greatest value is NaN. Zero for a numeric whose values carry their own scale, which
  // includes every array element.
  uint8_t digits = 0;
  uint8_t scale = 0;
  // The modifier, in PostgreSQL's encoding. It has no bearing on the layout.
  int32_t typmod = no_typmod;
  Oid enum_oid = 0;  // of the enum, also for an array of one

  constexpr Type() = default;
  constexpr Type(TypeId type_id, int32_t modifier = no_typmod) : id(type_id), typmod(modifier) {}

  static constexpr Type fixed_numeric(int digits, int scale) {
    Type type(TypeId::Numeric);
    type.digits = static_cast<uint8_t>(digits);
    type.scale = static_cast<uint8_t>(scale);
    return type;
  }
  static constexpr Type of_enum(Oid oid) {
    Type type(TypeId::Enum);
    type.enum_oid = oid;
    return type;
  }
  // The type of a declaration, such as numeric(12,2) or varchar(8)[], from its modifier.
  static Type declared(TypeId id, int32_t typmod, bool is_array = false);
  // These two know only the built-in types.
  static std::optional<Type> from_oid(Oid oid, int32_t typmod = no_typmod);
  // By its name in pg_type, such as "int4" or "_text".
  static std::optional<Type> from_name(std::string_view name);

  constexpr bool is(TypeId other) const { return id == other && !is_array; }
  constexpr bool is_integer() const {
    return is(TypeId::Int2) || is(TypeId::Int4) || is(TypeId::Int8);
  }
  constexpr bool is_float() const { return is(TypeId::Float4) || is(TypeId::Float8); }
  constexpr bool is_fixed_numeric() const { return digits != 0; }
  constexpr bool is_number() const { return is_integer() || is_float() || is(TypeId::Numeric); }
  constexpr bool is_text_like() const {
    return is(TypeId::Text) || is(TypeId::Varchar) || is(TypeId::Bpchar) || is(TypeId::Name);
  }
  constexpr bool is_range() const {
    return !is_array && id >= TypeId::Int4Range && id <= TypeId::TsTzRange;
  }
  // These three hold for either precision, and the first with or without a zone.
  constexpr bool is_timestamp() const {
    return is(TypeId::Timestamp) || is(TypeId::TimestampNs) || is_timestamptz();
  }
  constexpr bool is_timestamptz() const {
    return is(TypeId::TimestampTz) || is(TypeId::TimestampTzNs);
  }
  constexpr bool is_interval() const { return is(TypeId::Interval) || is(TypeId::IntervalNs); }
  // Whether the type, or its element, counts nanoseconds.
  constexpr bool has_nanoseconds() const { return id >= TypeId::TimestampNs; }
  // Whether the type has `=` and `<`, which everything has but json, jsonpath, point and void.
  constexpr bool is_orderable() const {
    return id != TypeId::Json && id != TypeId::JsonPath && id != TypeId::Point &&
           id != TypeId::Void;
  }

  Type array_of() const;
  Type element() const;
  // As a declaration with that modifier would make it.
  Type redeclared(int32_t modifier) const;
  constexpr Type without_typmod() const {
    Type type = *this;
    type.typmod = no_typmod;
    return type;
  }

  // The counterpart in that precision, which has no modifier. The type itself if it has that
  // precision already, or has no counterpart.
  Type in_microseconds() const;
  Type in_nanoseconds() const;

  Layout layout() const;
  size_t width() const { return layout_width(layout()); }
  Oid oid() const;
  // The modifier as clients and files see it: from_oid(oid(), declared_typmod()) is the type again.
  int32_t declared_typmod() const;
  // As in pg_type: "int4", "_int4".
  std::string name() const;
  // As format_type and error messages spell it: "integer", "integer[]". It has a modifier only
  // where that takes one to name the type: "interval(9)".
  std::string sql_name() const;
  // With the modifier: "numeric(12,2)".
  std::string declaration() const;

  friend constexpr bool operator==(const Type&, const Type&) = default;
};

// A row of pg_type.
struct TypeInfo {
  TypeId id;
  Layout layout;
  Oid oid;
  Oid array_oid;   // zero where there is no array type
  int16_t length;  // typlen
  char category;   // typcategory
  bool preferred;  // typispreferred
  std::string_view name;
  std::string_view sql_name;
};

const TypeInfo& type_info(TypeId id);
// Those with an oid of their own, which enums and the nanosecond types lack.
std::span<const TypeInfo> all_types();

struct Interval {
  int64_t ticks;  // microseconds, or for IntervalNs nanoseconds
  int32_t days;
  int32_t months;
};

}  // namespace asofdb
