#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/settings.h"
#include "common/type.h"
#include "common/types/datetime/precision.h"
#include "common/types/datetime/zoned_time.h"

// Input in PostgreSQL's many spellings, which throws its errors, and output in the ISO style.
namespace asofdb {

int32_t parse_date(std::string_view text, const Settings& settings);
int64_t parse_time(std::string_view text, const Settings& settings);
ZonedTime parse_zoned_time(std::string_view text, const Settings& settings);
template <typename P = Micros>
int64_t parse_timestamp(std::string_view text, const Settings& settings);
template <typename P = Micros>
int64_t parse_timestamptz(std::string_view text, const Settings& settings);
// The modifier says what a bare number counts, and is applied to the result. Further decimals
// round. A count of nanoseconds that the precision cannot hold throws 22008, unless the modifier
// rounds.
template <typename P = Micros>
Interval parse_interval(std::string_view text, int32_t typmod, IntervalStyle style);

void append_date(int32_t date, std::string& out);
void append_time(int64_t time, std::string& out);
// With a zone, prints a timestamptz and its offset.
template <typename P = Micros>
void append_timestamp(int64_t timestamp, const TimeZone* zone, std::string& out);
// As JSON has it: 2001-02-03T04:05:06+07:00.
template <typename P = Micros>
void append_iso8601_timestamp(int64_t timestamp, const TimeZone* zone, std::string& out);
template <typename P = Micros>
void append_interval(Interval interval, IntervalStyle style, std::string& out);

// +hh, then :mm and :ss as far as needed.
void append_zone_offset(int32_t seconds_east, std::string& out);
// A point and up to nine digits, or nothing for zero.
void append_second_fraction(int64_t nanos, std::string& out);

inline constexpr std::array<std::string_view, 12> month_names = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};
inline constexpr std::array<std::string_view, 7> weekday_names = {
    "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};

}  // namespace asofdb
