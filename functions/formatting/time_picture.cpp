#include "functions/formatting/time_picture.h"

#include <algorithm>

#include "common/types/ascii.h"
#include "functions/formatting/picture_text.h"

namespace asofdb {
namespace {

struct TimeKeyword {
  std::string_view spelling;
  TimeField field;
  int width = 0;
};

// Each comes before any keyword that it starts with.
constexpr TimeKeyword time_keywords[] = {
    {"A.D.", TimeField::Era},           {"AD", TimeField::Era},
    {"B.C.", TimeField::Era},           {"BC", TimeField::Era},
    {"A.M.", TimeField::Meridiem},      {"AM", TimeField::Meridiem},
    {"P.M.", TimeField::Meridiem},      {"PM", TimeField::Meridiem},
    {"CC", TimeField::Century, 2},      {"DAY", TimeField::DayName, 9},
    {"DY", TimeField::DayName, 3},      {"DDD", TimeField::DayOfYear, 3},
    {"DD", TimeField::DayOfMonth, 2},   {"D", TimeField::DayOfWeek, 1},
    {"FF1", TimeField::Fraction, 1},    {"FF2", TimeField::Fraction, 2},
    {"FF3", TimeField::Fraction, 3},    {"FF4", TimeField::Fraction, 4},
    {"FF5", TimeField::Fraction, 5},    {"FF6", TimeField::Fraction, 6},
    {"FF7", TimeField::Fraction, 7},    {"FF8", TimeField::Fraction, 8},
    {"FF9", TimeField::Fraction, 9},    {"MS", TimeField::Fraction, 3},
    {"US", TimeField::Fraction, 6},     {"FX", TimeField::Exact},
    {"HH24", TimeField::Hour24, 2},     {"HH12", TimeField::Hour12, 2},
    {"HH", TimeField::Hour12, 2},       {"IDDD", TimeField::IsoDayOfYear, 3},
    {"ID", TimeField::IsoDayOfWeek, 1}, {"IW", TimeField::IsoWeek, 2},
    {"IYYY", TimeField::IsoYear, 4},    {"IYY", TimeField::IsoYear, 3},
    {"IY", TimeField::IsoYear, 2},      {"I", TimeField::IsoYear, 1},
    {"J", TimeField::Julian, 1},        {"MI", TimeField::Minute, 2},
    {"MM", TimeField::Month, 2},        {"MONTH", TimeField::MonthName, 9},
    {"MON", TimeField::MonthName, 3},   {"OF", TimeField::ZoneOffset, 2},
    {"Q", TimeField::Quarter, 1},       {"RM", TimeField::RomanMonth, 4},
    {"SSSSS", TimeField::SecondOfDay},  {"SSSS", TimeField::SecondOfDay},
    {"SS", TimeField::Second, 2},       {"TZH", TimeField::ZoneHour, 2},
    {"TZM", TimeField::ZoneMinute, 2},  {"TZ", TimeField::ZoneName},
    {"WW", TimeField::WeekOfYear, 2},   {"W", TimeField::WeekOfMonth, 1},
    {"Y,YYY", TimeField::GroupedYear},  {"YYYY", TimeField::Year, 4},
    {"YYY", TimeField::Year, 3},        {"YY", TimeField::Year, 2},
    {"Y", TimeField::Year, 1},
};

// Wholly in upper or in lower case, or capitalized where that is allowed. Empty if not there.
std::string_view take_keyword(std::string_view& picture, std::string_view keyword,
                              bool may_be_capitalized = false) {
  const std::string_view written = picture.substr(0, keyword.size());
  if (!ascii::equal_ignoring_case(written, keyword)) return {};
  const size_t lower_from = may_be_capitalized ? 1 : 0;
  if (written != keyword &&
      written.substr(lower_from) != ascii::lowered(keyword.substr(lower_from))) {
    return {};
  }
  picture.remove_prefix(keyword.size());
  return written;
}

bool take_time_field(std::string_view& picture, TimePicture& items) {
  const bool is_unpadded = !take_keyword(picture, "FM").empty();
  // Names are always English, so all that is left of TM is that it does not pad them.
  const bool is_translated = !is_unpadded && !take_keyword(picture, "TM").empty();
  for (const auto& [spelling, field, width] : time_keywords) {
    const bool is_name = field == TimeField::MonthName || field == TimeField::DayName;
    const std::string_view written = take_keyword(picture, spelling, is_name);
    if (written.empty()) continue;
    const std::string_view ordinal = take_keyword(picture, "TH");
    if (ordinal.empty() && picture.starts_with("SP")) picture.remove_prefix(2);
    items.push_back({field, std::string(written), width, is_unpadded || (is_name && is_translated),
                     ordinal.empty() ? '\0' : ordinal[0]});
    return true;
  }
  return picture.empty();
}

}  // namespace

TimePicture parse_time_picture(std::string_view picture) {
  TimePicture items;
  while (!picture.empty()) {
    if (take_time_field(picture, items)) continue;
    const char first = picture[0];
    const bool is_separator = first > 0 && first != '"' && !ascii::is_alphanumeric(first);
    items.push_back(
        {is_separator ? TimeField::Separator : TimeField::Literal, take_literal(picture)});
  }
  return items;
}

bool has_nanosecond_field(const TimePicture& picture) {
  return std::ranges::any_of(picture, [](const TimePictureItem& item) {
    return item.field == TimeField::Fraction && item.width > Micros::digits;
  });
}

}  // namespace asofdb
