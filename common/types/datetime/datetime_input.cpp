#include "common/error.h"
#include "common/types/datetime/calendar.h"
#include "common/types/datetime/datetime_decoder.h"
#include "common/types/datetime/datetime_text.h"
#include "common/types/datetime/iso_text.h"
#include "common/types/datetime/time_zone.h"

// All but the ISO spellings, and all errors, go to the decoder.
namespace asofdb {
namespace {

// False for a tie between microseconds, which is left to the decoder since it rounds as a float
// does.
template <typename P>
bool round_iso_time(const iso::Time& time, DateTimeReading& reading) {
  const int micros = (time.nanos + 500) / 1000;
  reading.time = time.seconds * micros_per_second + micros;
  reading.nanos = time.nanos - micros * 1000;
  return P::per_micro > 1 || reading.nanos != -500;
}

template <typename P>
DateTimeReading read_datetime(std::string_view text, TypeId type, const Settings& settings) {
  iso::DateTime value;
  DateTimeReading reading;
  if (!iso::read_date_time(text, value) || !round_iso_time<P>(value.time, reading)) {
    return decode_datetime({text, type, P::per_micro > 1}, settings);
  }
  reading.days = value.days;
  reading.offset = value.seconds_east;
  return reading;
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
  iso::Time time;
  if (iso::take_time(rest, time) && rest.empty() && round_iso_time<Micros>(time, reading)) {
    return reading.time;
  }
  return decode_datetime({text, TypeId::Time}, settings).time;
}

ZonedTime parse_zoned_time(std::string_view text, const Settings& settings) {
  const DateTimeReading reading = decode_datetime({text, TypeId::TimeTz}, settings);
  return {reading.time, reading.offset.value_or(0)};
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
