#include "common/types/scalars/byte_text.h"

#include "common/error.h"
#include "common/types/ascii.h"
#include "common/types/scalars/number_text.h"

namespace asofdb {
namespace {

constexpr char hex_digits[] = "0123456789abcdef";

int take_hex_digit(std::string_view& text) {
  if (text.empty()) {
    throw SqlError(SqlState::InvalidParameterValue,
                   "invalid hexadecimal data: odd number of digits");
  }
  const int value = ascii::hex_value(text[0]);
  if (value < 0) {
    size_t size = 1;
    while (size < text.size() && (text[size] & 0xc0) == 0x80) ++size;
    throw SqlError(SqlState::InvalidParameterValue, "invalid hexadecimal digit: \"{}\"",
                   text.substr(0, size));
  }
  text.remove_prefix(1);
  return value;
}

std::string parse_hex_bytes(std::string_view text) {
  std::string bytes;
  while (ascii::take_while(text, ascii::is_space), !text.empty()) {
    const int high = take_hex_digit(text);
    bytes += static_cast<char>(high << 4 | take_hex_digit(text));
  }
  return bytes;
}

}  // namespace

std::optional<char> read_octal_escape(std::string_view text) {
  if (text.size() < 4 || text[0] != '\\' || text[1] > '3') return std::nullopt;
  int value = 0;
  for (char c : text.substr(1, 3)) {
    if (c < '0' || c > '7') return std::nullopt;
    value = value * 8 + (c - '0');
  }
  return static_cast<char>(value);
}

void append_octal_escape(char byte, std::string& out) {
  out += '\\';
  for (int shift = 6; shift >= 0; shift -= 3) {
    out += hex_digits[static_cast<uint8_t>(byte) >> shift & 7];
  }
}

std::string parse_bytea(std::string_view text) {
  if (text.starts_with("\\x")) return parse_hex_bytes(text.substr(2));
  std::string bytes;
  while (bytes += ascii::take_while(text, [](char c) { return c != '\\'; }), !text.empty()) {
    const auto octal = read_octal_escape(text);
    if (!octal && !text.starts_with("\\\\")) {
      throw SqlError(SqlState::InvalidTextRepresentation, "invalid input syntax for type bytea");
    }
    bytes += octal.value_or('\\');
    text.remove_prefix(octal ? 4 : 2);
  }
  return bytes;
}

void append_bytea(std::string_view bytes, bool as_escapes, std::string& out) {
  if (!as_escapes) out += "\\x";
  for (char c : bytes) {
    const auto byte = static_cast<uint8_t>(c);
    if (!as_escapes) {
      out += hex_digits[byte >> 4];
      out += hex_digits[byte & 15];
    } else if (byte < ' ' || byte > '~') {
      append_octal_escape(c, out);
    } else {
      out.append(c == '\\' ? 2 : 1, c);
    }
  }
}

Int128 parse_uuid(std::string_view text) {
  std::string_view rest = text;
  const bool has_braces = ascii::take(rest, '{');
  UInt128 bits = 0;
  for (int digit = 0; digit < 32; ++digit) {
    if (digit > 0 && digit % 4 == 0) ascii::take(rest, '-');
    const int value = rest.empty() ? -1 : ascii::hex_value(rest[0]);
    if (value < 0) throw_invalid_input(text, TypeId::Uuid);
    bits = bits << 4 | value;
    rest.remove_prefix(1);
  }
  if (rest != (has_braces ? "}" : "")) throw_invalid_input(text, TypeId::Uuid);
  return static_cast<Int128>(bits) ^ uuid_order_bit;
}

void append_uuid(Int128 uuid, std::string& out) {
  const auto bits = static_cast<UInt128>(uuid ^ uuid_order_bit);
  for (int digit = 0; digit < 32; ++digit) {
    if (digit >= 8 && digit <= 20 && digit % 4 == 0) out += '-';
    out += hex_digits[bits >> (124 - 4 * digit) & 15];
  }
}

}  // namespace asofdb
