#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <cstring>

#include "common/types/datetime/calendar.h"
#include "common/types/datetime/datetime_text.h"
#include "common/types/datetime/time_zone.h"

namespace asofdb {
namespace {

constexpr auto digit_pairs = [] {
  std::array<char, 200> pairs{};
  for (size_t i = 0; i < 100; ++i) {
    pairs[2 * i] = static_cast<char>('0' + i / 10);
    pairs[2 * i + 1] = static_cast<char>('0' + i % 10);
  }
  return pairs;
}();

// Assembles a value on the stack, so that the output grows once. The characters lie outside the
// writer, so that its position can stay in a register.
class DigitWriter {
 public:
  using Characters = std::array<char, 48>;

  explicit DigitWriter(Characters& characters) : begin_(characters.data()), end_(begin_) {}

  void put(char c) { *end_++ = c; }

  void put_pair(uint32_t value) {
    std::memcpy(end_, &digit_pairs[size_t{2} * value], 2);
    end_ += 2;
  }

  [[gnu::always_inline]] void put_date(CivilDate date) {
    const uint32_t year = date.year > 0 ? date.year : 1 - date.year;
    if (year > 9999) end_ = fmt::format_to(end_, "{}", year / 10000);
    put_pair(year / 100 % 100);
    put_pair(year % 100);
    put('-');
    put_pair(date.month);
    put('-');
    put_pair(date.day);
  }

  [[gnu::always_inline]] void put_time(int64_t time, int64_t nanos = 0) {
    const auto seconds = static_cast<uint32_t>(time / micros_per_second);
    put_pair(seconds / 3600);
    put(':');
    put_pair(seconds / 60 % 60);
    put(':');
    put_pair(seconds % 60);
    put_fraction(time % micros_per_second, nanos);
  }

  void put_fraction(uint32_t micros, uint32_t nanos) {
    if (micros == 0 && nanos == 0) return;
    put('.');
    put_pair(micros / 10000);
    put_pair(micros / 100 % 100);
    put_pair(micros % 100);
    if (nanos != 0) {
      put_pair(nanos / 10);
      put(static_cast<char>('0' + nanos % 10));
    }
    while (end_[-1] == '0') --end_;
  }

  [[gnu::always_inline]] void put_offset(int32_t offset, bool always_minutes) {
    const uint32_t seconds = std::abs(offset);
    put(offset < 0 ? '-' : '+');
    if (seconds >= 100 * 3600) put('1');
    put_pair(seconds / 3600 % 100);
    if (seconds % 3600 == 0 && !always_minutes) return;
    put(':');
    put_pair(seconds / 60 % 60);
    if (seconds % 60 == 0) return;
    put(':');
    put_pair(seconds % 60);
  }

  void append_to(std::string& out) const { out.append(begin_, end_ - begin_); }

 private:
  char* begin_;
  char* end_;
};

void append_infinity(bool negative, std::string& out) {
  out += negative ? "-infinity" : "infinity";
}

template <typename P>
void append_date_and_time(int64_t ticks, const TimeZone* zone, bool iso8601, std::string& out) {
  const int64_t timestamp = P::micros_of(ticks);
  if (!is_finite_timestamp(timestamp)) return append_infinity(timestamp < 0, out);
  const int32_t offset = zone ? zone->offset_at(timestamp) : 0;
  const int64_t local = timestamp + offset * micros_per_second;
  const CivilDate date = civil_from_days(floor_div(local, micros_per_day));
  DigitWriter::Characters characters;
  DigitWriter writer(characters);
  writer.put_date(date);
  writer.put(iso8601 ? 'T' : ' ');
  writer.put_time(floor_mod(local, micros_per_day), P::rest_of(ticks));
  if (zone) writer.put_offset(offset, iso8601);
  writer.append_to(out);
  if (date.year <= 0) out += " BC";
}

}  // namespace

void append_date(int32_t date, std::string& out) {
  if (!is_finite_date(date)) return append_infinity(date < 0, out);
  const CivilDate civil = civil_from_days(date);
  DigitWriter::Characters characters;
  DigitWriter writer(characters);
  writer.put_date(civil);
  writer.append_to(out);
  if (civil.year <= 0) out += " BC";
}

void append_time(int64_t time, std::string& out) {
  DigitWriter::Characters characters;
  DigitWriter writer(characters);
  writer.put_time(time);
  writer.append_to(out);
}

template <typename P>
void append_timestamp(int64_t timestamp, const TimeZone* zone, std::string& out) {
  append_date_and_time<P>(timestamp, zone, false, out);
}

template <typename P>
void append_iso8601_timestamp(int64_t timestamp, const TimeZone* zone, std::string& out) {
  append_date_and_time<P>(timestamp, zone, true, out);
}

template void append_timestamp<Micros>(int64_t, const TimeZone*, std::string&);
template void append_timestamp<Nanos>(int64_t, const TimeZone*, std::string&);
template void append_iso8601_timestamp<Micros>(int64_t, const TimeZone*, std::string&);
template void append_iso8601_timestamp<Nanos>(int64_t, const TimeZone*, std::string&);

void append_zone_offset(int32_t seconds_east, std::string& out) {
  DigitWriter::Characters characters;
  DigitWriter writer(characters);
  writer.put_offset(seconds_east, false);
  writer.append_to(out);
}

void append_second_fraction(int64_t nanos, std::string& out) {
  DigitWriter::Characters characters;
  DigitWriter writer(characters);
  writer.put_fraction(nanos / Nanos::per_micro, nanos % Nanos::per_micro);
  writer.append_to(out);
}

}  // namespace asofdb
