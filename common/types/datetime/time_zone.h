#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/settings.h"

namespace asofdb {

// Immutable and thread-safe. Offsets are seconds east of Greenwich.
class TimeZone {
 public:
  struct Period {
    int32_t offset = 0;
    bool is_daylight_saving = false;
    std::string_view abbreviation;  // lives as long as the zone
  };
  // The instants between two transitions: from `start`, and before `end`. Either may be infinite.
  struct Span {
    int64_t start = std::numeric_limits<int64_t>::min();
    int64_t end = std::numeric_limits<int64_t>::max();
    int32_t offset = 0;

    int64_t offset_micros() const { return offset * 1'000'000L; }
  };
  class Rules;

  TimeZone(std::string name, int32_t offset, std::string abbreviation);
  TimeZone(std::string name, std::shared_ptr<const Rules> rules);

  // As SHOW TimeZone prints it.
  const std::string& name() const { return name_; }
  bool has_fixed_offset() const { return rules_ == nullptr; }
  // What the abbreviation meant in this zone at each time. If it was never used, the whole zone.
  TimeZone meanings_of(std::string_view abbreviation) const;

  // These take finite values, and do not check the range of what they return.
  int32_t offset_at(int64_t instant) const { return rules_ ? period_at(instant).offset : offset_; }
  Period period_at(int64_t instant) const;
  Span span_at(int64_t instant) const {
    return rules_ ? find_span(instant) : Span{.offset = offset_};
  }
  int64_t to_local(int64_t instant) const { return instant + offset_at(instant) * 1'000'000L; }
  // A wall-clock time that is skipped or repeated gives the later of its two readings.
  int64_t to_instant(int64_t local) const { return local - offset_for_local(local) * 1'000'000L; }
  int32_t offset_for_local(int64_t local) const { return rules_ ? resolve_local(local) : offset_; }

 private:
  Span find_span(int64_t instant) const;
  int32_t resolve_local(int64_t local) const;

  std::string name_;
  int32_t offset_ = 0;
  std::string abbreviation_;
  std::shared_ptr<const Rules> rules_;
};

using TimeZonePtr = std::shared_ptr<const TimeZone>;

// An IANA name in any case, or a POSIX offset such as "UTC+3", which is west. Null if neither.
TimeZonePtr find_time_zone(std::string_view name);
// For SET TimeZone, which also takes hours east ("-8") and "INTERVAL '-08:00'". Throws 22023.
TimeZonePtr time_zone_for_setting(std::string_view value);
// For AT TIME ZONE, which tries abbreviations first. Throws 22023.
TimeZonePtr time_zone_for_conversion(std::string_view name);

struct ZoneAbbreviation {
  std::string_view name;
  int32_t offset = 0;
  bool is_daylight_saving = false;
  // If not empty, the zone whose history gives the offset, in place of the two above.
  std::string_view zone;

  // Null if its zone is not installed.
  TimeZonePtr meaning() const;
};

// In any case. Null if there is none.
const ZoneAbbreviation* find_zone_abbreviation(std::string_view name);
std::span<const ZoneAbbreviation> zone_abbreviations();
// The IANA names that are installed, sorted.
std::vector<std::string> time_zone_names();

}  // namespace asofdb
