#include "common/types/datetime/time_zone.h"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

#include "common/error.h"
#include "common/types/ascii.h"
#include "common/types/datetime/calendar.h"
#include "common/types/datetime/datetime_text.h"
#include "common/types/datetime/lazy_zone.h"
#include "common/types/datetime/zone_rules.h"

namespace asofdb {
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
    return entry.zone.get([&] { return load(entry.name); });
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
    LazyZone zone;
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
    // Abseil remembers a failure for good, so it is not asked while the file cannot be opened.
    if (!std::ifstream(path)) fail_if_transient({errno, std::generic_category()}, path);
    auto rules = TimeZone::Rules::read(path.string());
    return rules ? std::make_shared<const TimeZone>(name, std::move(rules)) : nullptr;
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
    return zone_east_by(static_cast<double>(offset.ticks) / micros_per_second);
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
    : name_(std::move(name)), rules_(std::move(rules)) {
  if (!rules_->is_fixed()) return;
  offset_ = rules_->first_period().offset;
  abbreviation_ = rules_->first_period().abbreviation;
  rules_ = nullptr;
}

TimeZone TimeZone::meanings_of(std::string_view abbreviation) const {
  auto meanings = rules_ ? rules_->meanings_of(abbreviation) : nullptr;
  return meanings ? TimeZone(std::string(abbreviation), std::move(meanings)) : *this;
}

TimeZone::Period TimeZone::period_at(int64_t instant) const {
  return rules_ ? rules_->period_at(instant) : Period{offset_, false, abbreviation_};
}

TimeZone::Span TimeZone::find_span(int64_t instant) const {
  return rules_->span_at(instant);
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
  const ZoneAbbreviation* abbreviation = find_zone_abbreviation(name);
  if (TimeZonePtr zone = abbreviation ? abbreviation->meaning() : find_time_zone(name)) return zone;
  throw SqlError(SqlState::InvalidParameterValue, "time zone \"{}\" not recognized", name);
}

std::vector<std::string> time_zone_names() {
  return ZoneDirectory::instance().names();
}

}  // namespace asofdb
