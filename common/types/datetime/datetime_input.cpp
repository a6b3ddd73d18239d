#include "common/error.h"
#include "common/types/ascii.h"
#include "common/types/datetime/calendar.h"
#include "common/types/datetime/datetime_decoder.h"
#include "common/types/datetime/datetime_text.h"
#include "common/types/datetime/time_zone.h"

// The ISO forms that bulk loads use are read here. All others, and all errors, go to the decoder.
namespace asofdb {
namespace {

// More than any field allows if the two characters are not digits.
unsigned digit_pair(const char* text) {
  const unsigned tens = static_cast<uint8_t>(text[0] - '0');
  const unsigned ones = static_cast<uint8_t>(text[1] - '0');
  return tens > 9 || ones > 9 ? 10'000 : tens * 10 + ones;
}

// yyyy-mm-dd
bool take_iso_date(std::string_view& text, int64_t& days) {
  if (text.size() < 10 || text[4] != '-' || text[7] != '-') return false;
  const unsigned year = digit_pair(&text[0]) * 100 + digit_pair(&text[2]);
  const auto month = static_cast<int>(digit_pair(&text[5]));
  const auto day = static_cast<int>(digit_pair(&text[8]));
  if (year < 1 || year > 9999 || month < 1 || month > 12) return false;
  if (day < 1 || day > days_in_month(year, month)) return false;
  days = days_from_civil(year, month, day);
  text.remove_prefix(10);
  return true;
}

// hh:mm:ss[.fffffffff]
template <typename P>
bool take_iso_time(std::string_view& text, DateTimeReading& reading) {
  if (text.size() < 8 || text[2] != ':' || text[5] != ':') return false;
  const unsigned hours = digit_pair(&text[0]);
  const unsigned minutes = digit_pair(&text[3]);
  const unsigned seconds = digit_pair(&text[6]);
  if (hours > 23 || minutes > 59 || seconds > 59) return false;
  reading.time = (hours * 3600 + minutes * 60 + seconds) * micros_per_second;
  text.remove_prefix(8);
  if (!ascii::take(text, '.')) return true;

  constexpr int nanos_per_digit[] = {0,      100'000'000, 10'000'000, 1'000'000, 100'000,
                                     10'000, 1000,        100,        10,        1};
  const std::string_view digits = ascii::take_digits(text);
  if (digits.size() >= std::size(nanos_per_digit)) return false;
  int nanos = 0;
  for (char c : digits) nanos = nanos * 10 + (c - '0');
  nanos *= nanos_per_digit[digits.size()];
  const int micros = (nanos + 500) / 1000;
  reading.time += micros;
  reading.nanos = nanos - micros * 1000;
  // A tie between microseconds is left to the decoder, since it rounds as a float does.
  return P::per_micro > 1 || reading.nanos != -500;
}

// Z, +hh or +hh:mm
bool read_iso_offset(std::string_view text, std::optional<int32_t>& offset) {
  if (text == "Z") {
    offset = 0;
    return true;
  }
  const bool has_minutes = text.size() == 6 && text[3] == ':';
  if ((text.size() != 3 && !has_minutes) || (text[0] != '+' && text[0] != '-')) return false;
  const unsigned hours = digit_pair(&text[1]);
  const unsigned minutes = has_minutes ? digit_pair(&text[4]) : 0;
  offset = static_cast<int32_t>(hours * 3600 + minutes * 60) * (text[0] == '-' ? -1 : 1);
  return hours <= 15 && minutes <= 59;
}

template <typename P>
bool read_iso_datetime(std::string_view text, DateTimeReading& reading) {
  if (!take_iso_date(text, reading.days)) return false;
  if (text.empty()) return true;
  if (!ascii::take(text, ' ') && !ascii::take(text, 'T')) return false;
  return take_iso_time<P>(text, reading) && (text.empty() || read_iso_offset(text, reading.offset));
}

template <typename P>
DateTimeReading read_datetime(std::string_view text, TypeId type, const Settings& settings) {
  DateTimeReading reading;
  return read_iso_datetime<P>(text, reading)
             ? reading
             : decode_datetime({text, type, P::per_micro > 1}, settings);
}

// `type` is the one in microseconds.
template <typename P>
int64_t read_timestamp(std::string_view text, TypeId type, const Settings& settings) {
  DateTimeReading reading = read_datetime<P>(text, type, settings);
  if (reading.infinity != 0) {
    return reading.infinity < 0 ? timestamp_minus_infinity : timestamp_infinity;
  }
  const int32_t nanos = P::per_micro > 1 ? reading.nanos : 0;
  // The zone must be asked about the time before a transition, not one that was rounded up to it.
  reading.time += floor_div(nanos, P::per_micro);
  Int128 micros = Int128{reading.days} * micros_per_day + reading.time;
  if (type == TypeId::TimestampTz) {
    if (reading.offset) {
      micros -= *reading.offset * micros_per_second;
    } else if (is_timestamp_in_range(micros)) {
      micros = settings.time_zone->to_instant(static_cast<int64_t>(micros));
    }
  }
  const Int128 ticks = P::ticks_of(micros) + P::rest_of(nanos);
  if (!P::is_in_range(ticks)) {
    throw SqlError(SqlState::DatetimeFieldOverflow, "timestamp out of range: \"{}\"", text)
        .with_detail(P::per_micro > 1 ? "Nanosecond timestamps cover the years 1678 to 2261." : "");
  }
  return static_cast<int64_t>(ticks);
}

}  // namespace

int32_t parse_date(std::string_view text, const Settings& settings) {
  const DateTimeReading reading = read_datetime<Micros>(text, TypeId::Date, settings);
  if (reading.infinity != 0) return reading.infinity < 0 ? date_minus_infinity : date_infinity;
  if (!is_date_in_range(reading.days)) {
    throw SqlError(SqlState::DatetimeFieldOverflow, "date out of range: \"{}\"", text);
  }
  return static_cast<int32_t>(reading.days);
}

int64_t parse_time(std::string_view text, const Settings& settings) {
  std::string_view rest = text;
  DateTimeReading reading;
  if (take_iso_time<Micros>(rest, reading) && rest.empty()) return reading.time;
  return decode_datetime({text, TypeId::Time}, settings).time;
}

template <typename P>
int64_t parse_timestamp(std::string_view text, const Settings& settings) {
  return read_timestamp<P>(text, TypeId::Timestamp, settings);
}

template <typename P>
int64_t parse_timestamptz(std::string_view text, const Settings& settings) {
  return read_timestamp<P>(text, TypeId::TimestampTz, settings);
}

template int64_t parse_timestamp<Micros>(std::string_view, const Settings&);
template int64_t parse_timestamp<Nanos>(std::string_view, const Settings&);
template int64_t parse_timestamptz<Micros>(std::string_view, const Settings&);
template int64_t parse_timestamptz<Nanos>(std::string_view, const Settings&);

}  // namespace asofdb
