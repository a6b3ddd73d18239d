#include <algorithm>
#include <array>

#include "common/types/ascii.h"
#include "common/types/datetime/lazy_zone.h"
#include "common/types/datetime/time_zone.h"

namespace asofdb {
namespace {

constexpr ZoneAbbreviation standard(std::string_view name, double hours_east) {
  return {name, static_cast<int32_t>(hours_east * 3600), false};
}

constexpr ZoneAbbreviation daylight(std::string_view name, double hours_east) {
  return {name, static_cast<int32_t>(hours_east * 3600), true};
}

constexpr ZoneAbbreviation as_in(std::string_view name, std::string_view zone) {
  return {.name = name, .zone = zone};
}

// Those of PostgreSQL's default set. Where one has several meanings, such as IST, this is that
// set's.
// clang-format off
constexpr ZoneAbbreviation known_abbreviations[] = {
    daylight("ACDT", 10.5), daylight("ACSST", 10.5), standard("ACST", 9.5), standard("ACT", -5),
    standard("ACWST", 8.75), daylight("ADT", -3), daylight("AEDT", 11), daylight("AESST", 11),
    standard("AEST", 10), standard("AFT", 4.5), daylight("AKDT", -8), standard("AKST", -9),
    daylight("ALMST", 7), standard("ALMT", 6), as_in("AMST", "Asia/Yerevan"), standard("AMT", -4),
    as_in("ANAST", "Asia/Anadyr"), as_in("ANAT", "Asia/Anadyr"),
    as_in("ARST", "America/Argentina/Buenos_Aires"), as_in("ART", "America/Argentina/Buenos_Aires"),
    standard("AST", -4), daylight("AWSST", 9), standard("AWST", 8), daylight("AZOST", 0),
    standard("AZOT", -1), as_in("AZST", "Asia/Baku"), as_in("AZT", "Asia/Baku"),
    daylight("BDST", 2), standard("BDT", 6), standard("BNT", 8), standard("BORT", 8),
    standard("BOT", -4), standard("BRA", -3), daylight("BRST", -2), standard("BRT", -3),
    daylight("BST", 1), standard("BTT", 6), daylight("CADT", 10.5), standard("CAST", 9.5),
    standard("CCT", 8), daylight("CDT", -5), daylight("CEST", 2), standard("CET", 1),
    daylight("CETDST", 2), daylight("CHADT", 13.75), standard("CHAST", 12.75), standard("CHUT", 10),
    as_in("CKT", "Pacific/Rarotonga"), daylight("CLST", -3), as_in("CLT", "America/Santiago"),
    standard("COT", -5), standard("CST", -6), standard("CXT", 7), as_in("DAVT", "Antarctica/Davis"),
    standard("DDUT", 10), as_in("EASST", "Pacific/Easter"), as_in("EAST", "Pacific/Easter"),
    standard("EAT", 3), daylight("EDT", -4), daylight("EEST", 3), standard("EET", 2),
    daylight("EETDST", 3), daylight("EGST", 0), standard("EGT", -1), standard("EST", -5),
    standard("FET", 3), daylight("FJST", 13), standard("FJT", 12),
    as_in("FKST", "Atlantic/Stanley"), as_in("FKT", "Atlantic/Stanley"), daylight("FNST", -1),
    standard("FNT", -2), standard("GALT", -6), standard("GAMT", -9), as_in("GEST", "Asia/Tbilisi"),
    as_in("GET", "Asia/Tbilisi"), standard("GFT", -3), standard("GILT", 12), standard("GMT", 0),
    as_in("GYT", "America/Guyana"), standard("HKT", 8), standard("HST", -10), standard("ICT", 7),
    daylight("IDT", 3), as_in("IOT", "Indian/Chagos"), as_in("IRKST", "Asia/Irkutsk"),
    as_in("IRKT", "Asia/Irkutsk"), standard("IRT", 3.5), standard("IST", 2), standard("JAYT", 9),
    standard("JST", 9), daylight("KDT", 10), daylight("KGST", 6), as_in("KGT", "Asia/Bishkek"),
    as_in("KOST", "Pacific/Kosrae"), as_in("KRAST", "Asia/Krasnoyarsk"),
    as_in("KRAT", "Asia/Krasnoyarsk"), standard("KST", 9), as_in("LHDT", "Australia/Lord_Howe"),
    standard("LHST", 10.5), standard("LIGT", 10), as_in("LINT", "Pacific/Kiritimati"),
    as_in("LKT", "Asia/Colombo"), as_in("MAGST", "Asia/Magadan"), as_in("MAGT", "Asia/Magadan"),
    standard("MART", -9.5), as_in("MAWT", "Antarctica/Mawson"), daylight("MDT", -6),
    daylight("MEST", 2), daylight("MESZ", 2), standard("MET", 1), daylight("METDST", 2),
    standard("MEZ", 1), standard("MHT", 12), standard("MMT", 6.5), standard("MPT", 10),
    daylight("MSD", 4), as_in("MSK", "Europe/Moscow"), standard("MST", -7), daylight("MUST", 5),
    standard("MUT", 4), standard("MVT", 5), standard("MYT", 8), daylight("NDT", -2.5),
    standard("NFT", -3.5), as_in("NOVST", "Asia/Novosibirsk"), as_in("NOVT", "Asia/Novosibirsk"),
    standard("NPT", 5.75), standard("NST", -3.5), as_in("NUT", "Pacific/Niue"),
    daylight("NZDT", 13), standard("NZST", 12), standard("NZT", 12), as_in("OMSST", "Asia/Omsk"),
    as_in("OMST", "Asia/Omsk"), daylight("PDT", -7), standard("PET", -5),
    as_in("PETST", "Asia/Kamchatka"), as_in("PETT", "Asia/Kamchatka"), standard("PGT", 10),
    standard("PHT", 8), daylight("PKST", 6), standard("PKT", 5), daylight("PMDT", -2),
    standard("PMST", -3), standard("PONT", 11), standard("PST", -8), standard("PWT", 9),
    daylight("PYST", -3), as_in("PYT", "America/Asuncion"), standard("RET", 4),
    daylight("SADT", 10.5), standard("SAST", 2), standard("SCT", 4), as_in("SGT", "Asia/Singapore"),
    standard("TAHT", -10), standard("TFT", 5), standard("TJT", 5), as_in("TKT", "Pacific/Fakaofo"),
    as_in("TMT", "Asia/Ashgabat"), standard("TOT", 13), standard("TRUT", 10), standard("TVT", 12),
    standard("UCT", 0), daylight("ULAST", 9), as_in("ULAT", "Asia/Ulaanbaatar"), standard("UT", 0),
    standard("UTC", 0), daylight("UYST", -2), standard("UYT", -3), daylight("UZST", 6),
    standard("UZT", 5), as_in("VET", "America/Caracas"), as_in("VLAST", "Asia/Vladivostok"),
    as_in("VLAT", "Asia/Vladivostok"), as_in("VOLT", "Europe/Volgograd"), standard("VUT", 11),
    daylight("WADT", 8), standard("WAKT", 12), standard("WAST", 7), standard("WAT", 1),
    daylight("WDT", 9), standard("WET", 0), daylight("WETDST", 1), standard("WFT", 12),
    daylight("WGST", -2), standard("WGT", -3), standard("XJT", 6), as_in("YAKST", "Asia/Yakutsk"),
    as_in("YAKT", "Asia/Yakutsk"), standard("YAPT", 10), daylight("YEKST", 6),
    as_in("YEKT", "Asia/Yekaterinburg"), standard("Z", 0), standard("ZULU", 0),
};
// clang-format on

static_assert(std::ranges::is_sorted(known_abbreviations, {}, &ZoneAbbreviation::name));

}  // namespace

TimeZonePtr ZoneAbbreviation::meaning() const {
  static std::array<LazyZone, std::size(known_abbreviations)> meanings;
  return meanings[this - known_abbreviations].get([this]() -> TimeZonePtr {
    const std::string spelling(name);
    if (zone.empty()) return std::make_shared<const TimeZone>(spelling, offset, spelling);
    const TimeZonePtr history = find_time_zone(zone);
    return history ? std::make_shared<const TimeZone>(history->meanings_of(name)) : nullptr;
  });
}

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
