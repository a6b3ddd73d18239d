#include "common/types/text_form.h"

#include "common/error.h"
#include "common/types/ascii.h"
#include "common/types/datetime/arithmetic.h"
#include "common/types/datetime/datetime_text.h"
#include "common/types/nested/array.h"
#include "common/types/nested/json_path.h"
#include "common/types/nested/jsonb.h"
#include "common/types/nested/nested_text.h"
#include "common/types/nested/range.h"
#include "common/types/numeric/fixed_numeric.h"
#include "common/types/numeric/numeric.h"
#include "common/types/scalars/byte_text.h"
#include "common/types/scalars/character.h"
#include "common/types/scalars/enum_text.h"
#include "common/types/scalars/mac_address.h"
#include "common/types/scalars/network_address.h"
#include "common/types/scalars/number_text.h"
#include "common/types/scalars/point.h"
#include "common/types/scalars/position_text.h"

namespace asofdb {
namespace {

// Parsers.

template <auto Parse, typename Stored = decltype(Parse(""))>
void parse_plain(std::string_view text, const Settings&, VectorBuilder& out, uint32_t row) {
  out.set<Stored>(row, Parse(text));
}

template <auto Parse>
void parse_to_bytes(std::string_view text, const Settings&, VectorBuilder& out, uint32_t row) {
  out.set_string(row, Parse(text));
}

template <typename P, auto Parse>
void parse_ticks(std::string_view text, const Settings& settings, VectorBuilder& out,
                 uint32_t row) {
  out.set(row, round_to_precision<P>(Parse(text, settings), out.type().typmod));
}

template <typename P>
void parse_any_interval(std::string_view text, const Settings& settings, VectorBuilder& out,
                        uint32_t row) {
  out.set(row, parse_interval<P>(text, out.type().typmod, settings.interval_style));
}

std::string_view unchanged_text(std::string_view text) {
  return text;
}

std::string_view checked_json(std::string_view text) {
  check_json(text);
  return text;
}

int8_t parse_void(std::string_view) {
  return 0;
}

std::string_view refuse_record_text(std::string_view) {
  throw SqlError(SqlState::FeatureNotSupported,
                 "input of anonymous composite types is not implemented");
}

void parse_object_reference(std::string_view text, const Settings& settings, VectorBuilder& out,
                            uint32_t row) {
  if (!settings.object_names) return out.set<int64_t>(row, text == "-" ? 0 : parse_oid(text));
  out.set<int64_t>(row, settings.object_names->oid_of(out.type().id, text));
}

void parse_address(std::string_view text, const Settings&, VectorBuilder& out, uint32_t row) {
  out.set_string(row, NetworkAddress::parse(text, out.type().id).stored());
}

void parse_point(std::string_view text, const Settings&, VectorBuilder& out, uint32_t row) {
  out.set_string(row, PlanePoint::parse(text).stored());
}

void parse_timetz(std::string_view text, const Settings& settings, VectorBuilder& out,
                  uint32_t row) {
  const auto [time, offset] = parse_zoned_time(text, settings);
  out.set(row, ZonedTime{round_to_precision(time, out.type().typmod), offset}.stored());
}

void parse_range(std::string_view text, const Settings& settings, VectorBuilder& out,
                 uint32_t row) {
  out.set_string(row, RangeType(out.type()).parse(text, settings));
}

void parse_enum(std::string_view text, const Settings& settings, VectorBuilder& out, uint32_t row) {
  out.set_string(row, enum_label_named(text, out.type(), settings).key);
}

void parse_any_numeric(std::string_view text, const Settings&, VectorBuilder& out, uint32_t row) {
  set_numeric(out, row, Numeric::parse(text).with_typmod(out.type().typmod));
}

// Plain decimals that need no rounding go straight into a 64-bit fixed numeric.
void parse_short_numeric(std::string_view text, const Settings& settings, VectorBuilder& out,
                         uint32_t row) {
  const Type type = out.type();
  std::string_view rest = text;
  const bool negative = ascii::take(rest, '-');
  uint64_t magnitude = 0;
  const auto accumulate = [&](char c) {
    if (ascii::is_digit(c)) magnitude = magnitude * 10 + (c - '0');
    return ascii::is_digit(c);
  };
  const size_t whole = ascii::take_while(rest, accumulate).size();
  const size_t places = ascii::take(rest, '.') ? ascii::take_while(rest, accumulate).size() : 0;
  if (!rest.empty() || whole == 0 || places > type.scale || whole + type.scale > type.digits) {
    return parse_any_numeric(text, settings, out, row);
  }
  const auto scaled = static_cast<int64_t>(magnitude * powers_of_ten[type.scale - places]);
  out.set(row, negative ? -scaled : scaled);
}

// Printers.

template <typename T, auto Append>
void print_plain(const Vector& values, uint32_t row, const Settings&, std::string& out) {
  Append(values.at<T>(row), out);
}

template <typename T>
void print_float(const Vector& values, uint32_t row, const Settings& settings, std::string& out) {
  append_float(values.at<T>(row), settings.extra_float_digits, out);
}

// Rounded down to the digits that the settings print. The extremes stay, as infinities must.
template <typename P>
int64_t printed_ticks(int64_t ticks, const Settings& settings) {
  if (P::per_micro == 1) return ticks;
  const int64_t unit = ticks_per_last_digit<P>(settings.printed_second_digits);
  const bool is_extreme = ticks == timestamp_infinity || ticks < timestamp_minus_infinity + unit;
  return is_extreme ? ticks : ticks - floor_mod(ticks, unit);
}

template <typename P, bool HasZone>
void print_timestamp(const Vector& values, uint32_t row, const Settings& settings,
                     std::string& out) {
  append_timestamp<P>(printed_ticks<P>(values.at<int64_t>(row), settings),
                      HasZone ? settings.time_zone.get() : nullptr, out);
}

template <typename P>
void print_interval(const Vector& values, uint32_t row, const Settings& settings,
                    std::string& out) {
  auto interval = values.at<Interval>(row);
  interval.ticks = printed_ticks<P>(interval.ticks, settings);
  append_interval<P>(interval, settings.interval_style, out);
}

void append_bool(int8_t value, std::string& out) {
  out += value != 0 ? 't' : 'f';
}

void append_void(int8_t, std::string&) {}

void append_unchanged(const StringRef& text, std::string& out) {
  out += text.view();
}

void append_jsonb(const StringRef& bytes, std::string& out) {
  Jsonb(bytes.view()).print(out);
}

void print_address(const Vector& values, uint32_t row, const Settings&, std::string& out) {
  const NetworkAddress value = NetworkAddress::from_stored(values.string_at(row));
  out += value.host_text();
  if (values.type().is(TypeId::Inet) && value.prefix_length == value.bit_count()) return;
  append_integer(value.prefix_length, out += '/');
}

void print_point(const Vector& values, uint32_t row, const Settings& settings, std::string& out) {
  PlanePoint::from_stored(values.string_at(row)).print(settings.extra_float_digits, out);
}

void append_timetz(int64_t stored, std::string& out) {
  const auto [time, offset] = ZonedTime::from_stored(stored);
  append_time(time, out);
  append_zone_offset(offset, out);
}

void print_range(const Vector& values, uint32_t row, const Settings& settings, std::string& out) {
  RangeType(values.type()).print(values.string_at(row), settings, out);
}

void print_enum(const Vector& values, uint32_t row, const Settings& settings, std::string& out) {
  out += enum_label_of(values.string_at(row), values.type(), settings).text;
}

void print_object_reference(const Vector& values, uint32_t row, const Settings& settings,
                            std::string& out) {
  const auto oid = values.at<int64_t>(row);
  if (!settings.object_names) return oid == 0 ? out.push_back('-') : append_integer(oid, out);
  out += settings.object_names->name_of(values.type().id, oid);
}

}  // namespace

TextParser text_parser(Type type) {
  using Text = std::string_view;
  if (has_array_form(type)) {
    return [](Text text, const Settings& settings, VectorBuilder& out, uint32_t row) {
      out.set_string(row, parse_array(text, out.type(), settings));
    };
  }
  if (type.is_range()) return parse_range;
  switch (type.id) {
    case TypeId::Bool: return parse_plain<parse_bool, int8_t>;
    case TypeId::Int2: return parse_plain<parse_integer<int16_t>>;
    case TypeId::Int4: return parse_plain<parse_integer<int32_t>>;
    case TypeId::Int8: return parse_plain<parse_integer<int64_t>>;
    case TypeId::Float4: return parse_plain<parse_float<float>>;
    case TypeId::Float8: return parse_plain<parse_float<double>>;
    case TypeId::Numeric:
      return type.layout() == Layout::I64 && has_plain_modifier(type) ? parse_short_numeric
                                                                      : parse_any_numeric;
    case TypeId::Varchar:
    case TypeId::Bpchar:
    case TypeId::Name:
      return [](Text text, const Settings&, VectorBuilder& out, uint32_t row) {
        set_characters(out, row, text, Overlong::Fail);
      };
    case TypeId::Char: return parse_plain<parse_internal_char>;
    case TypeId::Bytea: return parse_to_bytes<parse_bytea>;
    case TypeId::Date:
      return [](Text text, const Settings& settings, VectorBuilder& out, uint32_t row) {
        out.set(row, parse_date(text, settings));
      };
    case TypeId::Time: return parse_ticks<Micros, parse_time>;
    case TypeId::Timestamp: return parse_ticks<Micros, parse_timestamp<Micros>>;
    case TypeId::TimestampNs: return parse_ticks<Nanos, parse_timestamp<Nanos>>;
    case TypeId::TimestampTz: return parse_ticks<Micros, parse_timestamptz<Micros>>;
    case TypeId::TimestampTzNs: return parse_ticks<Nanos, parse_timestamptz<Nanos>>;
    case TypeId::Interval: return parse_any_interval<Micros>;
    case TypeId::IntervalNs: return parse_any_interval<Nanos>;
    case TypeId::Uuid: return parse_plain<parse_uuid>;
    case TypeId::Inet:
    case TypeId::Cidr: return parse_address;
    case TypeId::PgLsn: return parse_plain<parse_lsn>;
    case TypeId::Tid: return parse_plain<parse_tid>;
    case TypeId::MacAddr: return parse_plain<parse_mac_address>;
    case TypeId::Point: return parse_point;
    case TypeId::TimeTz: return parse_timetz;
    case TypeId::Enum: return parse_enum;
    case TypeId::Json: return parse_to_bytes<checked_json>;
    case TypeId::JsonPath: return parse_to_bytes<normalized_json_path>;
    case TypeId::Jsonb: return parse_to_bytes<parse_jsonb>;
    case TypeId::ObjectId:
    case TypeId::Xid: return parse_plain<parse_oid, int64_t>;
    case TypeId::Record: return parse_to_bytes<refuse_record_text>;
    case TypeId::Void: return parse_plain<parse_void>;
    default:
      return type.layout() == Layout::String ? parse_to_bytes<unchanged_text>
                                             : parse_object_reference;
  }
}

TextPrinter text_printer(Type type) {
  if (has_array_form(type)) {
    return [](const Vector& values, uint32_t row, const Settings& settings, std::string& out) {
      append_array(values.string_at(row), values.type(), settings, out);
    };
  }
  if (type.is_range()) return print_range;
  switch (type.id) {
    case TypeId::Bool: return print_plain<int8_t, append_bool>;
    case TypeId::Int2: return print_plain<int16_t, append_integer>;
    case TypeId::Int4: return print_plain<int32_t, append_integer>;
    case TypeId::Int8:
    case TypeId::ObjectId:
    case TypeId::Xid: return print_plain<int64_t, append_integer>;
    case TypeId::Float4: return print_float<float>;
    case TypeId::Float8: return print_float<double>;
    case TypeId::Numeric:
      return [](const Vector& values, uint32_t row, const Settings&, std::string& out) {
        numeric_at(values, row).print(out);
      };
    case TypeId::Char: return print_plain<int8_t, append_internal_char>;
    case TypeId::Bytea:
      return [](const Vector& values, uint32_t row, const Settings& settings, std::string& out) {
        append_bytea(values.string_at(row), settings.bytea_as_escapes, out);
      };
    case TypeId::Date: return print_plain<int32_t, append_date>;
    case TypeId::Time: return print_plain<int64_t, append_time>;
    case TypeId::Timestamp: return print_timestamp<Micros, false>;
    case TypeId::TimestampNs: return print_timestamp<Nanos, false>;
    case TypeId::TimestampTz: return print_timestamp<Micros, true>;
    case TypeId::TimestampTzNs: return print_timestamp<Nanos, true>;
    case TypeId::Interval: return print_interval<Micros>;
    case TypeId::IntervalNs: return print_interval<Nanos>;
    case TypeId::Uuid: return print_plain<Int128, append_uuid>;
    case TypeId::Inet:
    case TypeId::Cidr: return print_address;
    case TypeId::PgLsn: return print_plain<int64_t, append_lsn>;
    case TypeId::Tid: return print_plain<int64_t, append_tid>;
    case TypeId::MacAddr: return print_plain<int64_t, append_mac_address>;
    case TypeId::Point: return print_point;
    case TypeId::TimeTz: return print_plain<int64_t, append_timetz>;
    case TypeId::Enum: return print_enum;
    case TypeId::Jsonb: return print_plain<StringRef, append_jsonb>;
    case TypeId::Record:
      return [](const Vector& values, uint32_t row, const Settings& settings, std::string& out) {
        append_record(values.string_at(row), settings, out);
      };
    case TypeId::Void: return print_plain<int8_t, append_void>;
    default:
      return type.layout() == Layout::String ? print_plain<StringRef, append_unchanged>
                                             : print_object_reference;
  }
}

Value parse_value(std::string_view text, Type type, const Settings& settings) {
  VectorBuilder out(type, 1);
  text_parser(type)(text, settings, out, 0);
  return out.finish().value_at(0);
}

std::string print_value(const Value& value, const Settings& settings) {
  std::string text;
  text_printer(value.type())(Vector::constant(value, 1), 0, settings, text);
  return text;
}

}  // namespace asofdb
