#pragma once

#include "server/settings/setting_definition.h"

// The `apply` functions of the settings whose values have a grammar of their own.
namespace asofdb {

void apply_application_name(SettingValue& value, SessionValues& values);
void apply_client_encoding(SettingValue& value, SessionValues& values);
void apply_client_min_messages(SettingValue& value, SessionValues& values);
void apply_date_style(SettingValue& value, SessionValues& values);
void apply_disabled_rules(SettingValue& value, SessionValues& values);
void apply_restricted_relation_kinds(SettingValue& value, SessionValues& values);
void apply_search_path(SettingValue& value, SessionValues& values);
void apply_time_zone(SettingValue& value, SessionValues& values);

}  // namespace asofdb
