#include "common/types/datetime/time_unit.h"

#include <map>

#include "common/error.h"
#include "common/types/ascii.h"
#include "common/types/datetime/calendar.h"

namespace asofdb {
namespace {

// PostgreSQL reads only this much of a unit, so "microseconds" is "microsecon".
constexpr size_t significant_unit_letters = 10;

std::map<std::string_view, TimeUnit> units_by_spelling() {
  using enum TimeUnit;
  constexpr std::pair<TimeUnit, std::string_view> spellings[] = {
      {Nanosecond, "nanosecond ns nsec nsecs nsecond nseconds"},
      {Microsecond, "microsecond us usec usecs usecond useconds"},
      {Millisecond, "millisecond ms msec msecs msecond mseconds"},
      {Second, "second seconds s sec secs"},
      {Minute, "minute minutes m min mins"},
      {Hour, "hour hours h hr hrs"},
      {Day, "day days d"},
      {Week, "week weeks w"},
      {Month, "month months mon mons"},
      {Quarter, "quarter qtr"},
      {Year, "year years y yr yrs"},
      {Decade, "decade decades dec decs"},
      {Century, "century centuries c cent"},
      {Millennium, "millennium millennia mil mils"},
      {DayOfWeek, "dow"},
      {IsoDayOfWeek, "isodow"},
      {DayOfYear, "doy"},
      {IsoYear, "isoyear"},
      {Julian, "julian j jd"},
      {Epoch, "epoch"},
      {Zone, "timezone"},
      {ZoneHour, "timezone_hour"},
      {ZoneMinute, "timezone_minute"},
  };
  std::map<std::string_view, TimeUnit> units;
  for (auto [unit, words] : spellings) {
    do {
      const std::string_view word = ascii::take_while(words, [](char c) { return c != ' '; });
      units.emplace(word.substr(0, significant_unit_letters), unit);
    } while (ascii::take(words, ' '));
  }
  return units;
}

}  // namespace

std::optional<TimeUnit> find_time_unit(std::string_view name) {
  static const auto units = units_by_spelling();
  const auto found = units.find(ascii::lowered(name.substr(0, significant_unit_letters)));
  return found == units.end() ? std::nullopt : std::optional(found->second);
}

bool mentions_nanoseconds(std::string_view text) {
  while (!text.empty()) {
    ascii::take_while(text, [](char c) { return !ascii::is_letter(c); });
    if (find_time_unit(ascii::take_while(text, ascii::is_letter)) == TimeUnit::Nanosecond) {
      return true;
    }
  }
  return false;
}

int64_t micros_per_unit(TimeUnit unit) {
  switch (unit) {
    case TimeUnit::Microsecond: return 1;
    case TimeUnit::Millisecond: return 1000;
    case TimeUnit::Second: return micros_per_second;
    case TimeUnit::Minute: return micros_per_minute;
    case TimeUnit::Hour: return micros_per_hour;
    case TimeUnit::Day: return micros_per_day;
    case TimeUnit::Week: return 7 * micros_per_day;
    default: ASOFDB_UNREACHABLE();
  }
}

int months_per_unit(TimeUnit unit) {
  switch (unit) {
    case TimeUnit::Month: return 1;
    case TimeUnit::Quarter: return 3;
    case TimeUnit::Year: return 12;
    case TimeUnit::Decade: return 120;
    case TimeUnit::Century: return 1200;
    case TimeUnit::Millennium: return 12000;
    default: ASOFDB_UNREACHABLE();
  }
}

}  // namespace asofdb
