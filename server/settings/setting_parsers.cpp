#include "server/settings/setting_parsers.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/error.h"
#include "common/types/ascii.h"
#include "common/types/datetime/time_zone.h"
#include "planner/optimizer.h"

namespace asofdb {

namespace {

std::vector<std::string> listed_names(std::string_view setting, const std::string& text) {
  if (auto names = parse_name_list(text)) return std::move(*names);
  throw SqlError(SqlState::InvalidParameterValue, "invalid value for parameter \"{}\": \"{}\"",
                 setting, text)
      .with_detail("List syntax is invalid.");
}

std::optional<DateOrder> date_order_named(std::string_view word) {
  if (word == "ymd") return DateOrder::Ymd;
  if (word == "dmy" || word.starts_with("euro")) return DateOrder::Dmy;
  if (word == "mdy" || word == "us" || word == "default" || word.starts_with("noneuro")) {
    return DateOrder::Mdy;
  }
  return std::nullopt;
}

}  // namespace

// The name goes into logs, so it is kept short and printable.
void apply_application_name(SettingValue& value, SessionValues&) {
  value.text.resize(std::min<size_t>(value.text.size(), 63));
  std::replace_if(
      value.text.begin(), value.text.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
}

void apply_client_encoding(SettingValue& value, SessionValues&) {
  std::string name = ascii::lowered(value.text);
  std::erase_if(name, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); });
  if (name == "utf8" || name == "unicode") {
    value.text = "UTF8";
  } else if (name == "sqlascii") {  // asks for no conversion
    value.text = "SQL_ASCII";
  } else {
    throw unsupported(fmt::format("the client encoding \"{}\"", value.text)).with_hint("Use UTF8.");
  }
}

void apply_client_min_messages(SettingValue& value, SessionValues& values) {
  constexpr int64_t debug_levels = 5;
  values.min_client_severity = static_cast<Severity>(std::max(value.number - debug_levels + 1, 0L));
}

void apply_date_style(SettingValue& value, SessionValues& values) {
  for (const std::string& word : listed_names("DateStyle", value.text)) {
    if (const std::optional<DateOrder> order = date_order_named(word)) {
      values.date_order = *order;
    } else if (word == "sql" || word == "german" || word.starts_with("postgres")) {
      throw unsupported("a DateStyle other than ISO").with_hint("Format dates with to_char.");
    } else if (word != "iso") {
      throw SqlError(SqlState::InvalidParameterValue,
                     "invalid value for parameter \"DateStyle\": \"{}\"", value.text);
    }
  }
  constexpr std::string_view spellings[] = {"ISO, MDY", "ISO, DMY", "ISO, YMD"};
  value.text = spellings[static_cast<size_t>(values.date_order)];
}

void apply_disabled_rules(SettingValue& value, SessionValues& values) {
  const std::span<const std::string_view> known = optional_rule_names();
  values.disabled_rules = listed_names("disabled_rules", value.text);
  for (const std::string& rule : values.disabled_rules) {
    if (std::find(known.begin(), known.end(), rule) != known.end()) continue;
    throw SqlError(SqlState::InvalidParameterValue, "unrecognized optimizer rule \"{}\"", rule)
        .with_hint(fmt::format("The rules that can be disabled are {}.", fmt::join(known, ", ")));
  }
}

// There are no foreign tables to restrict.
void apply_restricted_relation_kinds(SettingValue& value, SessionValues& values) {
  constexpr std::string_view setting = "restrict_nonsystem_relation_kind";
  values.restricts_views = false;
  for (const std::string& word : listed_names(setting, value.text)) {
    const std::string kind = ascii::lowered(word);
    if (kind != "view" && kind != "foreign-table") {
      throw SqlError(SqlState::InvalidParameterValue, "invalid value for parameter \"{}\": \"{}\"",
                     setting, value.text)
          .with_detail(fmt::format("Unrecognized key word: \"{}\".", word));
    }
    if (kind == "view") values.restricts_views = true;
  }
}

void apply_search_path(SettingValue& value, SessionValues& values) {
  values.search_path = listed_names("search_path", value.text);
}

void apply_time_zone(SettingValue& value, SessionValues& values) {
  values.time_zone = time_zone_for_setting(value.text);
  value.text = values.time_zone->name();
}

}  // namespace asofdb
