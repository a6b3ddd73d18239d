#include "common/types/datetime/time_zone.h"

#include <cctz/time_zone.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>

#include "common/error.h"
#include "common/types/ascii.h"
#include "common/types/datetime/calendar.h"
#include "common/types/datetime/datetime_text.h"

namespace asofdb {

// A zone's transitions, copied out of cctz into a table that a look-up indexes directly.
class TimeZone::Rules {
 public:
  explicit Rules(const cctz::time_zone& zone) {
    auto instant = cctz::convert(cctz::civil_second(1000), zone);
    add(timestamp_minus_infinity, zone.lookup(instant));
    for (cctz::time_zone::civil_transition next; zone.next_transition(instant, &next);) {
      instant = std::max(zone.lookup(next.to).trans, instant + cctz::seconds(1));
      add(unix_epoch_micros + instant.time_since_epoch().count() * micros_per_second,
          zone.lookup(instant));
    }
    if (is_fixed()) return;
    for (size_t index = 0; index + 1 < eras_.size();) {
      const int64_t bucket_start = eras_[1].start + (std::ssize(buckets_) << bucket_bits);
      while (index + 1 < eras_.size() && eras_[index + 1].start <= bucket_start) ++index;
      buckets_.push_back(static_cast<uint32_t>(index));
    }
  }

  bool is_fixed() const { return eras_.size() == 1; }
  const Period& first_period() const { return eras_.front().period; }

  const Period& period_at(int64_t instant) const { return eras_[era_at(folded(instant))].period; }

  int32_t offset_for_local(int64_t local) const {
    local = folded(local);
    // An era owns the wall-clock times from the first that it shows.
    size_t index = era_at(local + micros_per_day);
    while (index > 0 &&
           local < eras_[index].start + eras_[index].period.offset * micros_per_second) {
      --index;
    }
    return eras_[index].period.offset;
  }

 private:
  struct Era {
    int64_t start;
    Period period;
  };
  static constexpr int bucket_bits = 43;  // about 100 days

  void add(int64_t start, const cctz::time_zone::absolute_lookup& found) {
    // cctz never unloads a zone, so its abbreviations last.
    eras_.push_back({start, {found.offset, found.is_dst, found.abbr}});
  }

  // cctz lists 400 years of a rule that has no end, after which the calendar repeats.
  int64_t folded(int64_t time) const {
    constexpr int64_t cycle = days_per_400_years * micros_per_day;
    constexpr int64_t listed_end = days_from_civil(2400, 1, 1) * micros_per_day;
    const int64_t last = eras_.back().start;
    if (time <= last || last < listed_end) return time;
    return time - ((time - last) / cycle + 1) * cycle;
  }

  size_t era_at(int64_t instant) const {
    if (instant < eras_[1].start) return 0;
    if (instant >= eras_.back().start) return eras_.size() - 1;
    size_t index = buckets_[(instant - eras_[1].start) >> bucket_bits];
    while (eras_[index + 1].start <= instant) ++index;
    return index;
  }

  std::vector<Era> eras_;
  std::vector<uint32_t> buckets_;  // the era in which each stretch of time begins
};

namespace {

// Such a failure must not pass for the lack of a zone, since a later try may succeed.
void fail_if_transient(std::error_code error, const std::filesystem::path& path) {
  using enum std::errc;
  if (error == too_many_files_open || error == too_many_files_open_in_system ||
      error == not_enough_memory) {
    throw SqlError(SqlState::InsufficientResources, "could not read time zones from \"{}\": {}",
                   path.string(), error.message());
  }
}

// The installed zones. A name is only ever a key into this list, and never part of a path.
class ZoneDirectory {
 public:
  static ZoneDirectory& instance() {
    static ZoneDirectory directory;
    return directory;
  }

  TimeZonePtr find(std::string_view name) {
    const auto found = entries_.find(ascii::lowered(name));
    if (found == entries_.end()) return nullptr;
    Entry& entry = found->second;
    const std::lock_guard lock(entry.mutex);
    if (!entry.zone) entry.zone = load(entry.name);
    return entry.zone;
  }

  std::vector<std::string> names() const {
    std::vector<std::string> names;
    names.reserve(entries_.size());
    for (const auto& [key, entry] : entries_) names.push_back(entry.name);
    std::ranges::sort(names);
    return names;
  }

 private:
  struct Entry {
    std::string name;
    std::mutex mutex;
    TimeZonePtr zone;
  };

  ZoneDirectory() {
    const char* configured = std::getenv("TZDIR");
    std::error_code error;
    root_ = std::filesystem::absolute(configured ? configured : "/usr/share/zoneinfo", error);
    std::filesystem::recursive_directory_iterator file(root_, error);
    for (; !error && file != end(file); file.increment(error)) {
      const std::string name = file->path().lexically_relative(root_).string();
      // Zones are capitalized, unlike the tables, leap-second variants and links beside them.
      std::error_code ignored;
      if (ascii::to_lower(name[0]) == name[0]) {
        file.disable_recursion_pending();
      } else if (file->is_regular_file(ignored)) {
        entries_[ascii::lowered(name)].name = name;
      }
    }
    fail_if_transient(error, root_);
  }

  TimeZonePtr load(const std::string& name) const {
    const std::filesystem::path path = root_ / name;
    // cctz remembers a failure for good, so it is not asked while the file cannot be opened.
    if (!std::ifstream(path)) fail_if_transient({errno, std::generic_category()}, path);
    cctz::time_zone zone;
    if (!cctz::load_time_zone(path.string(), &zone)) return nullptr;
    auto rules = std::make_shared<const TimeZone::Rules>(zone);
    if (!rules->is_fixed()) return std::make_shared<const TimeZone>(name, std::move(rules));
    const TimeZone::Period& period = rules->first_period();
    return std::make_shared<const TimeZone>(name, period.offset, std::string(period.abbreviation));
  }

  std::filesystem::path root_;
  std::map<std::string, Entry> entries_;
};

constexpr int64_t max_zone_offset = 7 * seconds_per_day - 1;

// NAME or <NAME>, which may be empty, then hours[:minutes[:seconds]] west.
TimeZonePtr posix_zone(std::string_view spelling) {
  const std::string name = ascii::uppered(spelling);
  std::string_view rest = name;
  const bool bracketed = ascii::take(rest, '<');
  const std::string_view abbreviation = ascii::take_while(rest, [&](char c) {
    return ascii::is_letter(c) ||
           (bracketed && (ascii::is_digit(c) || c == '+' || c == '-' || c == ':'));
  });
  if (bracketed && !ascii::take(rest, '>')) return nullptr;
  const bool is_east = ascii::take_sign(rest);
  int64_t seconds = 0;
  for (int unit = 3600; unit == 3600 || (unit > 0 && ascii::take(rest, ':')); unit /= 60) {
    const std::string_view digits = ascii::take_digits(rest);
    const int64_t count = ascii::saturated_number(digits);
    if (digits.empty() || (unit < 3600 && count > 59)) return nullptr;
    seconds += count * unit;
  }
  if (!rest.empty() || seconds > max_zone_offset) return nullptr;
  return std::make_shared<const TimeZone>(name, is_east ? seconds : -seconds,
                                          std::string(abbreviation));
}

TimeZonePtr zone_east_by(double seconds) {
  if (!(std::abs(seconds) <= max_zone_offset)) return nullptr;
  const auto offset = static_cast<int32_t>(seconds);
  std::string east;
  append_zone_offset(offset, east);
  return posix_zone(fmt::format("<{}>{}{}", east, offset < 0 ? '+' : '-', east.substr(1)));
}

TimeZonePtr find_setting_zone(std::string_view value) {
  if (ascii::equal_ignoring_case(value.substr(0, 8), "interval")) {
    std::string_view quoted = ascii::trimmed(value.substr(8));
    if (!ascii::take(quoted, '\'') || !quoted.ends_with('\'')) return nullptr;
    quoted.remove_suffix(1);
    const Interval offset = parse_interval(quoted, no_typmod, IntervalStyle::Postgres);
    if (offset.months != 0 || offset.days != 0) return nullptr;
    return zone_east_by(static_cast<double>(offset.micros) / micros_per_second);
  }
  const std::string text(value);
  char* end = nullptr;
  const double hours = std::strtod(text.c_str(), &end);
  return !text.empty() && *end == '\0' ? zone_east_by(hours * 3600) : find_time_zone(value);
}

}  // namespace

TimeZone::TimeZone(std::string name, int32_t offset, std::string abbreviation)
    : name_(std::move(name)), offset_(offset), abbreviation_(std::move(abbreviation)) {}

TimeZone::TimeZone(std::string name, std::shared_ptr<const Rules> rules)
    : name_(std::move(name)), rules_(std::move(rules)) {}

TimeZone::Period TimeZone::period_at(int64_t instant) const {
  return rules_ ? rules_->period_at(instant) : Period{offset_, false, abbreviation_};
}

int32_t TimeZone::resolve_local(int64_t local) const {
  return rules_->offset_for_local(local);
}

TimeZonePtr utc_time_zone() {
  static const auto utc = std::make_shared<const TimeZone>("UTC", 0, "UTC");
  return utc;
}

TimeZonePtr find_time_zone(std::string_view name) {
  if (ascii::equal_ignoring_case(name, "UTC")) return utc_time_zone();
  TimeZonePtr zone = ZoneDirectory::instance().find(name);
  return zone ? zone : posix_zone(name);
}

TimeZonePtr time_zone_for_setting(std::string_view value) {
  if (TimeZonePtr zone = find_setting_zone(value)) return zone;
  throw SqlError(SqlState::InvalidParameterValue,
                 "invalid value for parameter \"TimeZone\": \"{}\"", value);
}

TimeZonePtr time_zone_for_conversion(std::string_view name) {
  if (const ZoneAbbreviation* found = find_zone_abbreviation(name)) {
    const std::string spelling(found->name);
    return std::make_shared<const TimeZone>(spelling, found->offset, spelling);
  }
  if (TimeZonePtr zone = find_time_zone(name)) return zone;
  throw SqlError(SqlState::InvalidParameterValue, "time zone \"{}\" not recognized", name);
}

std::vector<std::string> time_zone_names() {
  return ZoneDirectory::instance().names();
}

}  // namespace asofdb
