#include "common/type.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "common/enum_labels.h"

namespace asofdb {
namespace {

// In the order of TypeId.
constexpr TypeInfo type_table[] = {
    {TypeId::Unknown, Layout::String, 705, 0, -2, 'X', false, "unknown", "unknown"},
    {TypeId::Bool, Layout::I8, 16, 1000, 1, 'B', true, "bool", "boolean"},
    {TypeId::Int2, Layout::I16, 21, 1005, 2, 'N', false, "int2", "smallint"},
    {TypeId::Int4, Layout::I32, 23, 1007, 4, 'N', false, "int4", "integer"},
    {TypeId::Int8, Layout::I64, 20, 1016, 8, 'N', false, "int8", "bigint"},
    {TypeId::Float4, Layout::F32, 700, 1021, 4, 'N', false, "float4", "real"},
    {TypeId::Float8, Layout::F64, 701, 1022, 8, 'N', true, "float8", "double precision"},
    {TypeId::Numeric, Layout::String, 1700, 1231, -1, 'N', false, "numeric", "numeric"},
    {TypeId::Text, Layout::String, 25, 1009, -1, 'S', true, "text", "text"},
    {TypeId::Varchar, Layout::String, 1043, 1015, -1, 'S', false, "varchar", "character varying"},
    {TypeId::Bpchar, Layout::String, 1042, 1014, -1, 'S', false, "bpchar", "character"},
    {TypeId::Bytea, Layout::String, 17, 1001, -1, 'U', false, "bytea", "bytea"},
    {TypeId::Date, Layout::I32, 1082, 1182, 4, 'D', false, "date", "date"},
    {TypeId::Time, Layout::I64, 1083, 1183, 8, 'D', false, "time", "time without time zone"},
    {TypeId::Timestamp, Layout::I64, 1114, 1115, 8, 'D', false, "timestamp",
     "timestamp without time zone"},
    {TypeId::TimestampTz, Layout::I64, 1184, 1185, 8, 'D', true, "timestamptz",
     "timestamp with time zone"},
    {TypeId::Interval, Layout::Span, 1186, 1187, 16, 'T', true, "interval", "interval"},
    {TypeId::Uuid, Layout::I128, 2950, 2951, 16, 'U', false, "uuid", "uuid"},
    {TypeId::Json, Layout::String, 114, 199, -1, 'U', false, "json", "json"},
    {TypeId::Jsonb, Layout::String, 3802, 3807, -1, 'U', false, "jsonb", "jsonb"},
    {TypeId::ObjectId, Layout::I64, 26, 1028, 4, 'N', true, "oid", "oid"},
    {TypeId::Name, Layout::String, 19, 1003, 64, 'S', false, "name", "name"},
    {TypeId::Char, Layout::I8, 18, 1002, 1, 'Z', false, "char", "\"char\""},
    {TypeId::RegClass, Layout::I64, 2205, 2210, 4, 'N', false, "regclass", "regclass"},
    {TypeId::RegType, Layout::I64, 2206, 2211, 4, 'N', false, "regtype", "regtype"},
    {TypeId::RegProc, Layout::I64, 24, 1008, 4, 'N', false, "regproc", "regproc"},
    {TypeId::RegProcedure, Layout::I64, 2202, 2207, 4, 'N', false, "regprocedure", "regprocedure"},
    {TypeId::RegOper, Layout::I64, 2203, 2208, 4, 'N', false, "regoper", "regoper"},
    {TypeId::RegOperator, Layout::I64, 2204, 2209, 4, 'N', false, "regoperator", "regoperator"},
    {TypeId::RegNamespace, Layout::I64, 4089, 4090, 4, 'N', false, "regnamespace", "regnamespace"},
    {TypeId::RegRole, Layout::I64, 4096, 4097, 4, 'N', false, "regrole", "regrole"},
    {TypeId::Xid, Layout::I64, 28, 1011, 4, 'U', false, "xid", "xid"},
    {TypeId::PgNodeTree, Layout::String, 194, 0, -1, 'Z', false, "pg_node_tree", "pg_node_tree"},
    {TypeId::AclItem, Layout::String, 1033, 1034, 12, 'U', false, "aclitem", "aclitem"},
    {TypeId::Record, Layout::String, 2249, 2287, -1, 'P', false, "record", "record"},
    {TypeId::Void, Layout::I8, 2278, 0, 4, 'P', false, "void", "void"},
    {TypeId::Int2Vector, Layout::String, 22, 1006, -1, 'A', false, "int2vector", "int2vector"},
    {TypeId::OidVector, Layout::String, 30, 1013, -1, 'A', false, "oidvector", "oidvector"},
    {TypeId::Inet, Layout::String, 869, 1041, -1, 'I', true, "inet", "inet"},
    {TypeId::Cidr, Layout::String, 650, 651, -1, 'I', false, "cidr", "cidr"},
    {TypeId::PgLsn, Layout::I64, 3220, 3221, 8, 'U', false, "pg_lsn", "pg_lsn"},
    {TypeId::Tid, Layout::I64, 27, 1010, 6, 'U', false, "tid", "tid"},
    {TypeId::MacAddr, Layout::I64, 829, 1040, 6, 'U', false, "macaddr", "macaddr"},
    {TypeId::Point, Layout::String, 600, 1017, 16, 'G', false, "point", "point"},
    {TypeId::JsonPath, Layout::String, 4072, 4073, -1, 'U', false, "jsonpath", "jsonpath"},
    {TypeId::TimeTz, Layout::I64, 1266, 1270, 12, 'D', false, "timetz", "time with time zone"},
    {TypeId::Int4Range, Layout::String, 3904, 3905, -1, 'R', false, "int4range", "int4range"},
    {TypeId::Int8Range, Layout::String, 3926, 3927, -1, 'R', false, "int8range", "int8range"},
    {TypeId::NumRange, Layout::String, 3906, 3907, -1, 'R', false, "numrange", "numrange"},
    {TypeId::DateRange, Layout::String, 3912, 3913, -1, 'R', false, "daterange", "daterange"},
    {TypeId::TsRange, Layout::String, 3908, 3909, -1, 'R', false, "tsrange", "tsrange"},
    {TypeId::TsTzRange, Layout::String, 3910, 3911, -1, 'R', false, "tstzrange", "tstzrange"},
    {TypeId::Enum, Layout::String, 3500, 2277, 4, 'E', false, "enum", "enum"},
    {TypeId::TimestampNs, Layout::I64, 1114, 1115, 8, 'D', false, "timestamp",
     "timestamp(9) without time zone"},
    {TypeId::TimestampTzNs, Layout::I64, 1184, 1185, 8, 'D', true, "timestamptz",
     "timestamp(9) with time zone"},
    {TypeId::IntervalNs, Layout::Span, 1186, 1187, 16, 'T', true, "interval", "interval(9)"},
};
static_assert(std::size(type_table) == static_cast<size_t>(TypeId::IntervalNs) + 1);

constexpr std::pair<TypeId, TypeId> micro_and_nano_types[] = {
    {TypeId::Timestamp, TypeId::TimestampNs},
    {TypeId::TimestampTz, TypeId::TimestampTzNs},
    {TypeId::Interval, TypeId::IntervalNs}};

// An interval's modifier has a bit for each field above a 16-bit precision.
constexpr int all_interval_fields = 0x7fff;
constexpr int full_interval_precision = 0xffff;

bool asks_for_nanoseconds(int32_t typmod) {
  const int digits = typmod & full_interval_precision;
  return typmod >= 0 && digits > 6 && digits <= 9;
}

int32_t nine_digit_typmod(TypeId id) {
  return id == TypeId::IntervalNs ? all_interval_fields << 16 | 9 : 9;
}

// Modifiers of character and numeric types count a four-byte header.
constexpr int32_t typmod_header = 4;

int numeric_precision(int32_t typmod) {
  return (typmod - typmod_header) >> 16;
}

// Eleven bits, signed.
int numeric_scale(int32_t typmod) {
  return (((typmod - typmod_header) & 0x7ff) ^ 0x400) - 0x400;
}

std::string interval_declaration(int32_t typmod) {
  constexpr std::pair<int, std::string_view> fields[] = {
      {2, "year"}, {1, "month"}, {3, "day"}, {10, "hour"}, {11, "minute"}, {12, "second"}};
  const int mask = typmod >> 16;
  std::string_view first;
  std::string_view last;
  for (const auto& [bit, name] : fields) {
    if (mask != all_interval_fields && (mask >> bit & 1) != 0)
      (first.empty() ? first : last) = name;
  }
  std::string text = "interval";
  if (!first.empty()) text += fmt::format(" {}", first);
  if (!last.empty()) text += fmt::format(" to {}", last);
  if ((typmod & full_interval_precision) != full_interval_precision) {
    text += fmt::format("({})", typmod & full_interval_precision);
  }
  return text;
}

std::string element_declaration(TypeId id, int32_t typmod) {
  const std::string_view name = type_info(id).sql_name;
  if (typmod < 0) return std::string(id == TypeId::Bpchar ? type_info(id).name : name);
  switch (id) {
    case TypeId::Numeric:
      return fmt::format("numeric({},{})", numeric_precision(typmod), numeric_scale(typmod));
    case TypeId::Varchar:
    case TypeId::Bpchar: return fmt::format("{}({})", name, typmod - typmod_header);
    case TypeId::Time:
    case TypeId::TimeTz:
    case TypeId::Timestamp:
    case TypeId::TimestampTz: {
      const size_t space = name.find(' ');
      return fmt::format("{}({}){}", name.substr(0, space), typmod, name.substr(space));
    }
    case TypeId::Interval: return interval_declaration(typmod);
    default: return std::string(name);
  }
}

}  // namespace

const TypeInfo& type_info(TypeId id) {
  return type_table[static_cast<size_t>(id)];
}

std::span<const TypeInfo> all_types() {
  return std::span(type_table).first(static_cast<size_t>(TypeId::Enum));
}

Type Type::declared(TypeId id, int32_t typmod, bool is_array) {
  Type type(id, typmod);
  type.is_array = is_array;
  if (asks_for_nanoseconds(typmod)) type.id = type.in_nanoseconds().id;
  if (type.has_nanoseconds() && typmod == nine_digit_typmod(type.id)) type.typmod = no_typmod;
  if (type.is(TypeId::Numeric) && typmod >= typmod_header) {
    // A negative scale rounds to tens or more, which leaves integers with that many more digits.
    const int scale = numeric_scale(typmod);
    const int digits = std::max(numeric_precision(typmod) - std::min(scale, 0), scale);
    if (digits <= max_numeric_digits) {
      type.digits = static_cast<uint8_t>(digits);
      type.scale = static_cast<uint8_t>(std::max(scale, 0));
    }
  }
  return type;
}

std::optional<Type> Type::from_oid(Oid oid, int32_t typmod) {
  if (oid == 0) return std::nullopt;
  for (const TypeInfo& info : all_types()) {
    if (info.oid == oid || info.array_oid == oid) return declared(info.id, typmod, info.oid != oid);
  }
  return std::nullopt;
}

std::optional<Type> Type::from_name(std::string_view name) {
  const bool is_array = name.starts_with('_');
  if (is_array) name.remove_prefix(1);
  for (const TypeInfo& info : all_types()) {
    if (info.name == name && (!is_array || info.array_oid != 0)) {
      return declared(info.id, no_typmod, is_array);
    }
  }
  return std::nullopt;
}

Type Type::array_of() const {
  Type array = *this;
  array.is_array = true;
  return array.redeclared(typmod);
}

Type Type::redeclared(int32_t modifier) const {
  Type type = declared(id, modifier, is_array);
  type.enum_oid = enum_oid;
  return type;
}

Type Type::element() const {
  if (is(TypeId::Int2Vector)) return TypeId::Int2;
  if (is(TypeId::OidVector)) return TypeId::ObjectId;
  if (!is_array) return *this;
  return id == TypeId::Enum ? of_enum(enum_oid) : Type(id, typmod);
}

Type Type::in_microseconds() const {
  for (const auto& [micro, nano] : micro_and_nano_types) {
    if (id == nano) return declared(micro, no_typmod, is_array);
  }
  return *this;
}

Type Type::in_nanoseconds() const {
  for (const auto& [micro, nano] : micro_and_nano_types) {
    if (id == micro) return declared(nano, no_typmod, is_array);
  }
  return *this;
}

Layout Type::layout() const {
  if (is_array) return Layout::String;
  if (is_fixed_numeric()) return digits <= max_int64_numeric_digits ? Layout::I64 : Layout::I128;
  return type_info(id).layout;
}

Oid Type::oid() const {
  if (id == TypeId::Enum) return is_array ? array_oid_of(enum_oid) : enum_oid;
  return is_array ? type_info(id).array_oid : type_info(id).oid;
}

int32_t Type::declared_typmod() const {
  return has_nanoseconds() && typmod == no_typmod ? nine_digit_typmod(id) : typmod;
}

std::string Type::name() const {
  const std::string_view own =
      id == TypeId::Enum ? EnumNaming::name_of(enum_oid) : type_info(id).name;
  return (is_array ? "_" : "") + std::string(own);
}

std::string Type::sql_name() const {
  return (id == TypeId::Enum ? element().name() : std::string(type_info(id).sql_name)) +
         (is_array ? "[]" : "");
}

std::string Type::declaration() const {
  if (id == TypeId::Enum) return sql_name();
  return element_declaration(in_microseconds().id, declared_typmod()) + (is_array ? "[]" : "");
}

}  // namespace asofdb
