#include <algorithm>

#include "common/types/ascii.h"
#include "common/types/datetime/time_zone.h"

namespace asofdb {
namespace {

constexpr ZoneAbbreviation standard(std::string_view name, double hours_east) {
  return {name, static_cast<int32_t>(hours_east * 3600), false};
}

constexpr ZoneAbbreviation daylight(std::string_view name, double hours_east) {
  return {name, static_cast<int32_t>(hours_east * 3600), true};
}

// Those in everyday use. Where one has several meanings, such as IST, this is PostgreSQL's.
constexpr ZoneAbbreviation known_abbreviations[] = {
    daylight("ACDT", 10.5),   standard("ACST", 9.5), daylight("ADT", -3),  daylight("AEDT", 11),
    standard("AEST", 10),     daylight("AKDT", -8),  standard("AKST", -9), standard("AST", -4),
    standard("AWST", 8),      daylight("BRST", -2),  standard("BRT", -3),  daylight("BST", 1),
    daylight("CDT", -5),      daylight("CEST", 2),   standard("CET", 1),   daylight("CHADT", 13.75),
    standard("CHAST", 12.75), daylight("CLST", -3),  standard("COT", -5),  standard("CST", -6),
    standard("EAT", 3),       daylight("EDT", -4),   daylight("EEST", 3),  standard("EET", 2),
    standard("EST", -5),      standard("GMT", 0),    standard("HKT", 8),   standard("HST", -10),
    standard("ICT", 7),       daylight("IDT", 3),    standard("IRT", 3.5), standard("IST", 2),
    standard("JST", 9),       standard("KST", 9),    daylight("MDT", -6),  daylight("MEST", 2),
    daylight("MESZ", 2),      standard("MET", 1),    standard("MEZ", 1),   daylight("MSD", 4),
    standard("MSK", 3),       standard("MST", -7),   standard("MYT", 8),   daylight("NDT", -2.5),
    standard("NPT", 5.75),    standard("NST", -3.5), daylight("NZDT", 13), standard("NZST", 12),
    daylight("PDT", -7),      standard("PHT", 8),    standard("PKT", 5),   standard("PST", -8),
    standard("SAST", 2),      standard("SGT", 8),    standard("UCT", 0),   standard("UT", 0),
    standard("UTC", 0),       standard("UYT", -3),   standard("WAT", 1),   standard("WET", 0),
    daylight("WETDST", 1),    standard("Z", 0),      standard("ZULU", 0),
};

static_assert(std::ranges::is_sorted(known_abbreviations, {}, &ZoneAbbreviation::name));

}  // namespace

const ZoneAbbreviation* find_zone_abbreviation(std::string_view name) {
  const std::string key = ascii::uppered(name);
  const auto* found =
      std::ranges::lower_bound(known_abbreviations, key, {}, &ZoneAbbreviation::name);
  return found != std::end(known_abbreviations) && found->name == key ? found : nullptr;
}

std::span<const ZoneAbbreviation> zone_abbreviations() {
  return known_abbreviations;
}

}  // namespace asofdb
