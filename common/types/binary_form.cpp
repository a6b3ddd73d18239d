#include "common/types/binary_form.h"

#include <bit>
#include <vector>

#include "common/error.h"
#include "common/types/bytes.h"
#include "common/types/datetime/arithmetic.h"
#include "common/types/datetime/zoned_time.h"
#include "common/types/nested/array.h"
#include "common/types/nested/jsonb.h"
#include "common/types/nested/range.h"
#include "common/types/nested/record.h"
#include "common/types/nested/value_bytes.h"
#include "common/types/numeric/numeric.h"
#include "common/types/scalars/byte_text.h"
#include "common/types/scalars/mac_address.h"
#include "common/types/scalars/network_address.h"
#include "common/types/scalars/point.h"
#include "common/types/scalars/position_text.h"
#include "common/types/text_form.h"

namespace asofdb {
namespace {

using unaligned::append_big_endian;

[[noreturn]] void throw_bad_binary(std::string message) {
  throw SqlError(SqlState::InvalidBinaryRepresentation, std::move(message));
}

class BinaryInput {
 public:
  BinaryInput(std::string_view bytes, const Settings& settings)
      : rest_(bytes), settings_(settings) {}

  const Settings& settings() const { return settings_; }

  std::string_view take_bytes(size_t size) {
    if (size > rest_.size()) {
      throw SqlError(SqlState::ProtocolViolation, "insufficient data left in message");
    }
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }
  template <typename T>
  T take() {
    return unaligned::byte_swapped(unaligned::load<T>(take_bytes(sizeof(T))));
  }
  std::string_view take_rest() { return take_bytes(rest_.size()); }
  size_t remaining() const { return rest_.size(); }

 private:
  std::string_view rest_;
  const Settings& settings_;
};

// Each `receive_` function consumes a value, and this checks that nothing is left.
template <auto Receive>
void receive_all(std::string_view bytes, const Settings& settings, VectorBuilder& out,
                 uint32_t row) {
  BinaryInput in(bytes, settings);
  Receive(in, out, row);
  if (in.remaining() != 0) throw_bad_binary("incorrect binary data format");
}

template <typename Wire, typename Stored = Wire>
void receive_number(BinaryInput& in, VectorBuilder& out, uint32_t row) {
  out.set<Stored>(row, in.take<Wire>());
}

template <typename Wire, typename Stored = Wire>
void send_number(const Vector& values, uint32_t row, const Settings&, std::string& out) {
  append_big_endian(out, static_cast<Wire>(values.at<Stored>(row)));
}

void receive_bool(BinaryInput& in, VectorBuilder& out, uint32_t row) {
  out.set<int8_t>(row, in.take<int8_t>() != 0 ? 1 : 0);
}

void receive_bytea(BinaryInput& in, VectorBuilder& out, uint32_t row) {
  out.set_string(row, in.take_rest());
}

// For the types whose binary form is their text.
void receive_text(BinaryInput& in, VectorBuilder& out, uint32_t row) {
  const std::string_view text = in.take_rest();
  check_utf8(text);
  text_parser(out.type())(text, in.settings(), out, row);
}

void send_bytes(const Vector& values, uint32_t row, const Settings&, std::string& out) {
  out += values.string_at(row);
}

constexpr char jsonb_wire_version = 1;

void receive_jsonb(BinaryInput& in, VectorBuilder& out, uint32_t row) {
  if (const int version = in.take<uint8_t>(); version != jsonb_wire_version) {
    throw_bad_binary(fmt::format("unsupported jsonb version number {}", version));
  }
  receive_text(in, out, row);
}

void send_jsonb(const Vector& values, uint32_t row, const Settings&, std::string& out) {
  out += jsonb_wire_version;
  Jsonb(values.string_at(row)).print(out);
}

void send_json_path(const Vector& values, uint32_t row, const Settings&, std::string& out) {
  out += jsonb_wire_version;
  out += values.string_at(row);
}

void receive_uuid(BinaryInput& in, VectorBuilder& out, uint32_t row) {
  out.set(row, in.take<Int128>() ^ uuid_order_bit);
}

void send_uuid(const Vector& values, uint32_t row, const Settings&, std::string& out) {
  append_big_endian(out, values.at<Int128>(row) ^ uuid_order_bit);
}

void receive_date(BinaryInput& in, VectorBuilder& out, uint32_t row) {
  const auto date = in.take<int32_t>();
  out.set(row, is_finite_date(date) ? checked_date(date) : date);
}

int64_t take_time(BinaryInput& in, int32_t typmod) {
  const auto time = in.take<int64_t>();
  if (time < 0 || time > micros_per_day) {
    throw SqlError(SqlState::DatetimeFieldOverflow, "time out of range");
  }
  return round_to_precision(time, typmod);
}

void receive_time(BinaryInput& in, VectorBuilder& out, uint32_t row) {
  out.set(row, take_time(in, out.type().typmod));
}

// The offset travels as seconds west.
void receive_timetz(BinaryInput& in, VectorBuilder& out, uint32_t row) {
  constexpr int32_t offset_limit = 16 * 3600;
  const int64_t time = take_time(in, out.type().typmod);
  const auto west = in.take<int32_t>();
  if (west <= -offset_limit || west >= offset_limit) {
    throw SqlError(SqlState::InvalidTimeZoneDisplacement, "time zone displacement out of range");
  }
  out.set(row, ZonedTime{time, -west}.stored());
}

void send_timetz(const Vector& values, uint32_t row, const Settings&, std::string& out) {
  const auto [time, offset] = ZonedTime::from_stored(values.at<int64_t>(row));
  append_big_endian(out, time);
  append_big_endian(out, -offset);
}

// Under their oids, timestamps and intervals of either precision travel as microseconds.
template <typename P>
void receive_timestamp(BinaryInput& in, VectorBuilder& out, uint32_t row) {
  const auto micros = in.take<int64_t>();
  if (is_finite_timestamp(micros)) checked_timestamp(micros);
  out.set(row, round_to_precision<P>(timestamp_from_micros<P>(micros), out.type().typmod));
}

template <typename P>
void send_timestamp(const Vector& values, uint32_t row, const Settings&, std::string& out) {
  append_big_endian(out, P::micros_of(values.at<int64_t>(row)));
}

template <typename P>
void receive_interval(BinaryInput& in, VectorBuilder& out, uint32_t row) {
  const Interval interval{in.take<int64_t>(), in.take<int32_t>(), in.take<int32_t>()};
  out.set(row, with_typmod<P>(interval_from_micros<P>(interval), out.type().typmod));
}

template <typename P>
void send_interval(const Vector& values, uint32_t row, const Settings&, std::string& out) {
  const Interval interval = interval_floored_to_micros<P>(values.at<Interval>(row));
  append_big_endian(out, interval.ticks);
  append_big_endian(out, interval.days);
  append_big_endian(out, interval.months);
}

// A numeric travels as a count of base-10,000 digits, the first one's weight, one of these, its
// scale, and the digits.
enum NumericSign : uint16_t {
  Positive = 0,
  Negative = 0x4000,
  NotANumber = 0xc000,
  PlusInfinity = 0xd000,
  MinusInfinity = 0xf000,
};

Numeric take_numeric(BinaryInput& in) {
  const int count = in.take<uint16_t>();
  const int weight = in.take<int16_t>();
  const auto sign = in.take<uint16_t>();
  const int scale = in.take<uint16_t>();
  if (scale > max_numeric_scale) throw_bad_binary("invalid scale in external \"numeric\" value");
  std::string digits = "0";
  for (int i = 0; i < count; ++i) {
    const auto group = in.take<uint16_t>();
    if (group > 9999) throw_bad_binary("invalid digit in external \"numeric\" value");
    digits += fmt::format("{:04}", group);
  }
  if (sign == NotANumber) return Numeric::nan();
  if (sign == PlusInfinity || sign == MinusInfinity)
    return Numeric::infinity(sign == MinusInfinity);
  if (sign != Positive && sign != Negative) {
    throw_bad_binary("invalid sign in external \"numeric\" value");
  }
  // Digits beyond the scale are dropped, and those that are missing are zeros.
  digits.resize(std::max(1 + 4 * (weight + 1) + scale, 1), '0');
  return Numeric::of_digits(sign == Negative, digits, scale);
}

void receive_numeric(BinaryInput& in, VectorBuilder& out, uint32_t row) {
  set_numeric(out, row, take_numeric(in).with_typmod(out.type().typmod));
}

void send_numeric(const Vector& values, uint32_t row, const Settings&, std::string& out) {
  const Numeric value = numeric_at(values, row);
  const bool negative = value.sign() < 0;
  const NumericSign sign = value.is_nan()        ? NotANumber
                           : value.is_infinite() ? (negative ? MinusInfinity : PlusInfinity)
                                                 : (negative ? Negative : Positive);
  Numeric::DigitBuffer buffer;
  const std::string_view digits = value.digits(buffer);
  const int exponent = static_cast<int>(digits.size()) - value.scale - 1;
  // Groups are aligned on the point, so the first may start with zeros. Those at the end are cut.
  const int leading_zeros = 3 - (exponent & 3);
  const int significant = static_cast<int>(digits.find_last_not_of('0') + 1);
  const int count = significant == 0 ? 0 : (leading_zeros + significant + 3) / 4;
  for (int field : {count, count == 0 ? 0 : exponent >> 2, static_cast<int>(sign), value.scale}) {
    append_big_endian(out, static_cast<uint16_t>(field));
  }
  for (int first = -leading_zeros; first < 4 * count - leading_zeros; first += 4) {
    int group = 0;
    for (int i = first; i < first + 4; ++i) {
      group = group * 10 + (i >= 0 && i < significant ? digits[i] - '0' : 0);
    }
    append_big_endian(out, static_cast<uint16_t>(group));
  }
}

// A member of an array or record: its length, or -1 for NULL, and its bytes.
void send_member(const Vector& values, uint32_t row, const Settings& settings, std::string& out) {
  append_big_endian<int32_t>(out, -1);
  if (values.is_null(row)) return;
  const size_t start = out.size();
  binary_printer(values.type())(values, row, settings, out);
  const auto length = unaligned::byte_swapped(static_cast<int32_t>(out.size() - start));
  std::memcpy(&out[start - sizeof(length)], &length, sizeof(length));
}

void receive_array(BinaryInput& in, VectorBuilder& out, uint32_t row) {
  const Type element = out.type().element();
  const auto dimensions = in.take<int32_t>();
  if (dimensions < 0) throw_bad_binary(fmt::format("invalid number of dimensions: {}", dimensions));
  if (dimensions > 1) throw unsupported("an array of more than one dimension");
  if (in.take<uint32_t>() > 1) throw_bad_binary("invalid array flags");
  if (const auto oid = in.take<Oid>(); oid != element.oid()) {
    throw SqlError(SqlState::DatatypeMismatch,
                   "binary data has array element type {} instead of expected {} ({})", oid,
                   element.oid(), element.sql_name());
  }
  const uint32_t size = dimensions == 0 ? 0 : in.take<uint32_t>();
  const int32_t lower_bound = dimensions == 0 ? 1 : in.take<int32_t>();
  if (size > in.remaining() / sizeof(int32_t))
    throw_bad_binary("insufficient data left in message");

  const BinaryParser parse = binary_parser(element);
  VectorBuilder builder(element, size);
  for (uint32_t i = 0; i < size; ++i) {
    const auto length = in.take<int32_t>();
    length == -1 ? builder.set_null(i) : parse(in.take_bytes(length), in.settings(), builder, i);
  }
  const Vector elements = builder.finish();
  ArrayWriter writer(element);
  for (uint32_t i = 0; i < size; ++i) {
    if (elements.is_null(i) && !out.type().is_array) throw_bad_binary("invalid vector data");
    writer.add(elements, i);
  }
  out.set_string(row, writer.finish(out.type().is_array ? lower_bound : 0));
}

void send_array(const Vector& values, uint32_t row, const Settings& settings, std::string& out) {
  const ArrayReader array(values, row);
  bool has_nulls = false;
  for (uint32_t i = 0; i < array.size(); ++i) has_nulls |= array.is_null(i);
  append_big_endian<int32_t>(out, array.size() > 0 ? 1 : 0);
  append_big_endian<int32_t>(out, has_nulls ? 1 : 0);
  append_big_endian(out, array.element_type().oid());
  if (array.size() == 0) return;
  append_big_endian(out, array.size());
  append_big_endian(out, array.lower_bound());
  const Vector elements = array.elements();
  for (uint32_t i = 0; i < array.size(); ++i) send_member(elements, i, settings, out);
}

void receive_range(BinaryInput& in, VectorBuilder& out, uint32_t row) {
  const RangeType type(out.type());
  const auto flags = in.take<uint8_t>();
  const auto take_bound = [&](uint8_t absent) -> std::string {
    if ((flags & (absent | RangeView::Empty)) != 0) return "";
    const std::string_view bytes = in.take_bytes(in.take<uint32_t>());
    return bytes_of_value(parse_binary_value(bytes, type.subtype(), in.settings()));
  };
  const std::string lower = take_bound(RangeView::LowerInfinite);
  const std::string upper = take_bound(RangeView::UpperInfinite);
  out.set_string(row, type.store(RangeView::with_flags(flags, lower, upper)));
}

void send_range(const Vector& values, uint32_t row, const Settings& settings, std::string& out) {
  const RangeType type(values.type());
  const RangeView range = type.read(values.string_at(row));
  out += static_cast<char>(range.flags());
  for (const RangeEnd& bound : {range.lower, range.upper}) {
    if (bound.is_infinite()) continue;
    send_member(Vector::constant(value_from_bytes(type.subtype(), bound.value), 1), 0, settings,
                out);
  }
}

void receive_record(BinaryInput&, VectorBuilder&, uint32_t) {
  throw unsupported("input of an anonymous composite type");
}

void send_record(const Vector& values, uint32_t row, const Settings& settings, std::string& out) {
  const std::vector<RecordField> fields = read_record(values.string_at(row));
  append_big_endian(out, static_cast<int32_t>(fields.size()));
  for (const RecordField& field : fields) {
    append_big_endian(out, field.value.type().oid());
    send_member(Vector::constant(field.value, 1), 0, settings, out);
  }
}

// PostgreSQL's own numbers, whatever the system's are.
constexpr char wire_ipv4 = 2;
constexpr char wire_ipv6 = 3;

void receive_address(BinaryInput& in, VectorBuilder& out, uint32_t row) {
  const auto family = in.take<int8_t>();
  const auto prefix_length = static_cast<uint8_t>(in.take<int8_t>());
  in.take<int8_t>();  // whether the sender took it for a cidr
  const int octets = family == wire_ipv6 ? 16 : 4;
  const auto refuse = [&](std::string_view part) {
    throw_bad_binary(fmt::format("invalid {} in external \"{}\" value", part, out.type().name()));
  };
  if (family != wire_ipv4 && family != wire_ipv6) refuse("address family");
  if (prefix_length > 8 * octets) refuse("bits");
  if (in.take<int8_t>() != octets) refuse("length");
  NetworkAddress value = NetworkAddress::from_octets(in.take_bytes(octets));
  value.prefix_length = prefix_length;
  if (out.type().is(TypeId::Cidr) && value.has_host_bits()) refuse("bits to the right of the mask");
  out.set_string(row, value.stored());
}

void send_address(const Vector& values, uint32_t row, const Settings&, std::string& out) {
  const NetworkAddress value = NetworkAddress::from_stored(values.string_at(row));
  out +=
      {value.is_v6 ? wire_ipv6 : wire_ipv4, static_cast<char>(value.prefix_length),
       static_cast<char>(values.type().is(TypeId::Cidr)), static_cast<char>(value.bit_count() / 8)};
  out += value.octets();
}

void receive_lsn(BinaryInput& in, VectorBuilder& out, uint32_t row) {
  out.set(row, static_cast<int64_t>(in.take<int64_t>() ^ lsn_order_bit));
}

void send_lsn(const Vector& values, uint32_t row, const Settings&, std::string& out) {
  append_big_endian(out, static_cast<int64_t>(values.at<int64_t>(row) ^ lsn_order_bit));
}

void receive_tid(BinaryInput& in, VectorBuilder& out, uint32_t row) {
  const int64_t block = in.take<uint32_t>();
  out.set<int64_t>(row, block << tid_offset_bits | static_cast<uint16_t>(in.take<int16_t>()));
}

void send_tid(const Vector& values, uint32_t row, const Settings&, std::string& out) {
  append_big_endian(out, static_cast<uint32_t>(values.at<int64_t>(row) >> tid_offset_bits));
  append_big_endian(out, static_cast<int16_t>(values.at<int64_t>(row)));
}

void receive_mac_address(BinaryInput& in, VectorBuilder& out, uint32_t row) {
  int64_t address = 0;
  for (int i = 0; i < mac_address_octets; ++i) address = address << 8 | in.take<uint8_t>();
  out.set(row, address);
}

void send_mac_address(const Vector& values, uint32_t row, const Settings&, std::string& out) {
  for (int octet = mac_address_octets; octet-- > 0;) {
    out += static_cast<char>(values.at<int64_t>(row) >> 8 * octet);
  }
}

void receive_point(BinaryInput& in, VectorBuilder& out, uint32_t row) {
  const PlanePoint point{std::bit_cast<double>(in.take<int64_t>()),
                         std::bit_cast<double>(in.take<int64_t>())};
  out.set_string(row, point.stored());
}

void send_point(const Vector& values, uint32_t row, const Settings&, std::string& out) {
  const auto [x, y] = PlanePoint::from_stored(values.string_at(row));
  for (const double each : {x, y}) append_big_endian(out, std::bit_cast<int64_t>(each));
}

void send_void(const Vector&, uint32_t, const Settings&, std::string&) {}

struct BinaryForm {
  BinaryParser parser;
  BinaryPrinter printer;
};

template <typename Wire, typename Stored = Wire>
constexpr BinaryForm number_form{receive_all<receive_number<Wire, Stored>>,
                                 send_number<Wire, Stored>};

BinaryForm binary_form(Type type) {
  if (has_array_form(type)) return {receive_all<receive_array>, send_array};
  if (type.is_range()) return {receive_all<receive_range>, send_range};
  switch (type.id) {
    case TypeId::Bool: return {receive_all<receive_bool>, send_number<int8_t>};
    case TypeId::Char: return number_form<int8_t>;
    case TypeId::Int2: return number_form<int16_t>;
    case TypeId::Int4:
    case TypeId::Float4: return number_form<int32_t>;
    case TypeId::Int8:
    case TypeId::Float8: return number_form<int64_t>;
    case TypeId::Numeric: return {receive_all<receive_numeric>, send_numeric};
    case TypeId::Bytea: return {receive_all<receive_bytea>, send_bytes};
    case TypeId::Date: return {receive_all<receive_date>, send_number<int32_t>};
    case TypeId::Time: return {receive_all<receive_time>, send_number<int64_t>};
    case TypeId::Timestamp:
    case TypeId::TimestampTz:
      return {receive_all<receive_timestamp<Micros>>, send_timestamp<Micros>};
    case TypeId::TimestampNs:
    case TypeId::TimestampTzNs:
      return {receive_all<receive_timestamp<Nanos>>, send_timestamp<Nanos>};
    case TypeId::Interval: return {receive_all<receive_interval<Micros>>, send_interval<Micros>};
    case TypeId::IntervalNs: return {receive_all<receive_interval<Nanos>>, send_interval<Nanos>};
    case TypeId::Uuid: return {receive_all<receive_uuid>, send_uuid};
    case TypeId::Inet:
    case TypeId::Cidr: return {receive_all<receive_address>, send_address};
    case TypeId::PgLsn: return {receive_all<receive_lsn>, send_lsn};
    case TypeId::Tid: return {receive_all<receive_tid>, send_tid};
    case TypeId::MacAddr: return {receive_all<receive_mac_address>, send_mac_address};
    case TypeId::Point: return {receive_all<receive_point>, send_point};
    case TypeId::TimeTz: return {receive_all<receive_timetz>, send_timetz};
    case TypeId::Enum: return {receive_all<receive_text>, text_printer(type)};
    case TypeId::Jsonb: return {receive_all<receive_jsonb>, send_jsonb};
    case TypeId::JsonPath: return {receive_all<receive_jsonb>, send_json_path};
    case TypeId::Record: return {receive_all<receive_record>, send_record};
    case TypeId::Void: return {receive_all<receive_text>, send_void};
    default:
      if (type.layout() == Layout::String) return {receive_all<receive_text>, send_bytes};
      return number_form<Oid, int64_t>;
  }
}

}  // namespace

BinaryParser binary_parser(Type type) {
  return binary_form(type).parser;
}

BinaryPrinter binary_printer(Type type) {
  return binary_form(type).printer;
}

Value parse_binary_value(std::string_view bytes, Type type, const Settings& settings) {
  VectorBuilder out(type, 1);
  binary_parser(type)(bytes, settings, out, 0);
  return out.finish().value_at(0);
}

std::string print_binary_value(const Value& value, const Settings& settings) {
  std::string bytes;
  binary_printer(value.type())(Vector::constant(value, 1), 0, settings, bytes);
  return bytes;
}

}  // namespace asofdb
