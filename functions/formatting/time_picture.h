#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/types/datetime/precision.h"

// The format strings of to_char, to_timestamp and to_date.
namespace asofdb {

class TimeZone;

enum class TimeField : uint8_t {
  Literal,
  Separator,  // a blank or punctuation outside quotes
  Exact,      // FX
  // Words.
  Meridiem,
  Era,
  MonthName,
  DayName,
  RomanMonth,
  ZoneName,
  ZoneOffset,
  ZoneHour,
  // Numbers.
  ZoneMinute,
  Hour12,
  Hour24,
  Minute,
  Second,
  SecondOfDay,
  Fraction,
  Century,
  Quarter,
  Julian,
  Year,
  GroupedYear,
  Month,
  WeekOfYear,
  WeekOfMonth,
  DayOfYear,
  DayOfMonth,
  DayOfWeek,
  IsoYear,
  IsoWeek,
  IsoDayOfYear,
  IsoDayOfWeek,
};

struct TimePictureItem {
  TimeField field;
  // A literal's text, or the keyword as written, whose case a word copies.
  std::string text;
  // Of a number or a name. Zero where it is never padded.
  int width = 0;
  bool is_unpadded = false;  // FM
  char ordinal = 0;          // the first letter of TH or th

  bool is_number() const { return field >= TimeField::ZoneMinute; }
};

using TimePicture = std::vector<TimePictureItem>;

TimePicture parse_time_picture(std::string_view picture);
// FF7, FF8 or FF9.
bool has_nanosecond_field(const TimePicture& picture);

// The timestamp is finite. The zone is null for one without a zone.
template <typename P = Micros>
void format_timestamp(const TimePicture& picture, int64_t timestamp, const TimeZone* zone,
                      std::string& out);
template <typename P = Micros>
void format_interval(const TimePicture& picture, Interval interval, std::string& out);

// These throw 22007 for text that does not fit the picture, and 22008 for a field out of range.
int32_t scan_date(const TimePicture& picture, std::string_view text);
template <typename P = Micros>
int64_t scan_timestamp(const TimePicture& picture, std::string_view text, const TimeZone& zone);

}  // namespace asofdb
