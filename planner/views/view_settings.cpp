#include "planner/views/view_settings.h"

#include <map>
#include <string>

#include "common/types/ascii.h"
#include "common/types/datetime/time_zone.h"

namespace asofdb {
namespace {

DateOrder date_order_in(std::string_view date_style) {
  return date_style.ends_with("dmy")   ? DateOrder::Dmy
         : date_style.ends_with("ymd") ? DateOrder::Ymd
                                       : DateOrder::Mdy;
}

IntervalStyle interval_style_named(std::string_view name) {
  return name == "postgres_verbose" ? IntervalStyle::PostgresVerbose
         : name == "sql_standard"   ? IntervalStyle::SqlStandard
         : name == "iso_8601"       ? IntervalStyle::Iso8601
                                    : IntervalStyle::Postgres;
}

}  // namespace

Settings settings_of_view(const IncrementalOptions& view, Settings reader) {
  std::map<std::string, std::string> shown{{"timezone", "UTC"}, {"extra_float_digits", "1"}};
  for (const auto& [name, text] : view.settings) shown[ascii::lowered(name)] = text;
  reader.time_zone = time_zone_for_setting(shown["timezone"]);
  reader.date_order = date_order_in(ascii::lowered(shown["datestyle"]));
  reader.interval_style = interval_style_named(shown["intervalstyle"]);
  reader.extra_float_digits = std::stoi(shown["extra_float_digits"]);
  reader.bytea_as_escapes = shown["bytea_output"] == "escape";
  return reader;
}

}  // namespace asofdb
