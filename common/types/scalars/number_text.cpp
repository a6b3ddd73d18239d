#include "common/types/scalars/number_text.h"

#include <fast_float/fast_float.h>
#include <fmt/compile.h>

#include <charconv>
#include <cmath>
#include <limits>

#include "common/error.h"
#include "common/types/ascii.h"
#include "common/types/numeric/float_digits.h"
#include "common/types/numeric/numeric.h"

namespace asofdb {
namespace {

Int128 parse_integer_between(std::string_view text, Int128 min, Int128 max, Type type) {
  std::string_view rest = ascii::trimmed(text);
  const int sign = ascii::take_sign(rest) ? -1 : 1;
  const std::string_view digits = ascii::take_digits(rest);
  Int128 value = 0;
  for (char c : digits) {
    value = value * 10 + sign * (c - '0');
    if (value < min || value > max) {
      throw SqlError(SqlState::NumericValueOutOfRange, "value \"{}\" is out of range for type {}",
                     text, type.sql_name());
    }
  }
  if (digits.empty() || !rest.empty()) throw_invalid_input(text, type);
  return value;
}

// Whether a decimal lies exactly halfway between `value` and a neighbour. Such a number reads back
// as `value` only by the rule for ties, and PostgreSQL does not print it.
template <typename T>
bool is_halfway(std::string_view decimal, T value) {
  const T magnitude = std::abs(value);
  if (magnitude < 2 / std::numeric_limits<T>::epsilon() || magnitude >= T(1e37)) return false;
  const Numeric printed = Numeric::parse(decimal).rounded(0);
  const auto twice = static_cast<UInt128>(2 * printed.coefficient * printed.sign());
  const auto sum_with_neighbour = [&](T direction) {
    return static_cast<UInt128>(magnitude) +
           static_cast<UInt128>(std::nextafter(magnitude, direction));
  };
  return twice == sum_with_neighbour(0) || twice == sum_with_neighbour(2 * magnitude);
}

template <typename T>
void append_scientific(T value, std::string& out) {
  constexpr auto format = std::chars_format::scientific;
  char buffer[40];
  std::string_view text(buffer, std::to_chars(buffer, std::end(buffer), value, format).ptr);
  if (is_halfway(text, value)) {
    T read_back = 0;
    for (int precision = 0; read_back != value || is_halfway(text, value); ++precision) {
      text = {buffer, std::to_chars(buffer, std::end(buffer), value, format, precision).ptr};
      fast_float::from_chars(buffer, buffer + text.size(), read_back);
    }
  }
  out += text;
}

void append_digits(bool is_negative, FloatDigits digits, std::string& out) {
  char buffer[32];
  char* first = std::end(buffer);
  for (int place = -digits.scale; digits.coefficient != 0 || place <= 0; ++place) {
    *--first = static_cast<char>('0' + digits.coefficient % 10);
    digits.coefficient /= 10;
    if (place == -1) *--first = '.';
  }
  if (is_negative) *--first = '-';
  out.append(first, std::end(buffer) - first);
}

template <typename T>
void append_positional(T value, std::string& out) {
  if constexpr (std::is_same_v<T, double>) {
    const std::optional<FloatDigits> digits = FloatDigits::of(std::abs(value));
    if (digits && digits->spells(std::abs(value))) return append_digits(value < 0, *digits, out);
  }
  char buffer[32];
  out.append(buffer, fmt::format_to(buffer, FMT_COMPILE("{}"), value) - buffer);
}

}  // namespace

void throw_invalid_input(std::string_view text, Type type) {
  throw SqlError(SqlState::InvalidTextRepresentation, "invalid input syntax for type {}: \"{}\"",
                 type.sql_name(), text);
}

bool parse_bool(std::string_view text) {
  const std::string_view word = ascii::trimmed(text);
  const auto begins = [&](std::string_view full, size_t least = 1) {
    return word.size() >= least && ascii::equal_ignoring_case(word, full.substr(0, word.size()));
  };
  if (begins("true") || begins("1") || begins("yes") || begins("on", 2)) return true;
  if (begins("false") || begins("0") || begins("no") || begins("off", 2)) return false;
  throw_invalid_input(text, TypeId::Bool);
}

template <typename T>
T parse_integer(std::string_view text) {
  std::string_view digits = text;
  const bool negative = ascii::take(digits, '-');
  if (digits.size() - 1 < max_int64_numeric_digits) {
    uint64_t magnitude = 0;
    bool all_digits = true;
    for (char c : digits) {
      all_digits &= ascii::is_digit(c);
      magnitude = magnitude * 10 + (c - '0');
    }
    const auto value = static_cast<int64_t>(negative ? -magnitude : magnitude);
    if (all_digits && value == static_cast<T>(value)) return static_cast<T>(value);
  }
  constexpr TypeId id = sizeof(T) == 2   ? TypeId::Int2
                        : sizeof(T) == 4 ? TypeId::Int4
                                         : TypeId::Int8;
  return static_cast<T>(parse_integer_between(text, std::numeric_limits<T>::min(),
                                              std::numeric_limits<T>::max(), id));
}

Oid parse_oid(std::string_view text) {
  return static_cast<Oid>(parse_integer_between(text, std::numeric_limits<int32_t>::min(),
                                                std::numeric_limits<Oid>::max(), TypeId::ObjectId));
}

template <typename T>
T parse_float(std::string_view text) {
  constexpr Type type = sizeof(T) == 4 ? TypeId::Float4 : TypeId::Float8;
  std::string_view number = ascii::trimmed(text);
  if (!number.starts_with("+-")) ascii::take(number, '+');
  T value = 0;
  const char* begin = number.data();
  const char* end = begin + number.size();
  const auto result = fast_float::from_chars(begin, end, value);
  if (result.ec == std::errc::invalid_argument || result.ptr != end)
    throw_invalid_input(text, type);
  if (value == 0 || std::isinf(value)) {
    const std::string_view mantissa = number.substr(0, number.find_first_of("eE"));
    if (mantissa.find_first_of("123456789") != std::string_view::npos) {
      throw SqlError(SqlState::NumericValueOutOfRange, "\"{}\" is out of range for type {}", text,
                     type.sql_name());
    }
  }
  return value;
}

void append_integer(int64_t value, std::string& out) {
  const fmt::format_int digits(value);
  out.append(digits.data(), digits.size());
}

template <typename T>
void append_float(T value, int extra_digits, std::string& out) {
  constexpr T positional_end = sizeof(T) == 4 ? 1e6 : 1e15;
  const T magnitude = std::abs(value);
  if (!std::isfinite(value)) {
    out += std::isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity";
  } else if (extra_digits <= 0) {
    out += fmt::format("{:.{}g}", static_cast<double>(value),
                       std::max(std::numeric_limits<T>::digits10 + extra_digits, 1));
  } else if (value == 0 || (magnitude >= T(1e-4) && magnitude < positional_end)) {
    append_positional(value, out);
  } else {
    append_scientific(value, out);
  }
}

template int16_t parse_integer(std::string_view);
template int32_t parse_integer(std::string_view);
template int64_t parse_integer(std::string_view);
template float parse_float(std::string_view);
template double parse_float(std::string_view);
template void append_float(float, int, std::string&);
template void append_float(double, int, std::string&);

}  // namespace asofdb
