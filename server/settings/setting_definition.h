#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/settings/session_values.h"
#include "server/settings/setting_text.h"

namespace asofdb {

enum class SettingKind : uint8_t { Bool, Integer, Enum, String, Real };

enum class SettingScope : uint8_t {
  Fixed,        // a fact about the product or the session
  Server,       // set by the configuration
  Session,      // anyone may SET it
  Identity,     // who the session acts as: checked against the catalog, and spared by RESET ALL
  Transaction,  // lasts until the transaction ends
};

// A value that has been checked against its setting's kind.
struct SettingValue {
  std::string text;    // as SHOW prints it
  int64_t number = 0;  // the integer, the truth value or the index of the choice
};

struct SettingDefinition {
  std::string_view name;
  SettingKind kind = SettingKind::String;
  std::string_view default_text;
  std::string_view description;
  SettingScope scope = SettingScope::Session;
  // Whether clients are told of changes.
  bool is_reported = false;
  // Whether SET may give several values, and whether they are names that may need quotes.
  bool is_list = false;
  bool quotes_items = false;
  // Whether any other value than the default is refused as unsupported.
  bool only_default = false;
  // Whether it takes a superuser to give it any other.
  bool needs_superuser = false;
  SettingUnit unit = SettingUnit::None;
  int64_t min = 0;
  int64_t max = INT32_MAX;
  std::string_view choices;  // separated by commas
  // Stores the value in its typed field. May refuse it, or respell its text. Null for settings that
  // are accepted for clients' sake and have nothing to act on.
  void (*apply)(SettingValue& value, SessionValues& values) = nullptr;

  std::vector<std::string_view> choice_list() const;
  // Throws 22023 or 0A000.
  SettingValue parse(std::string_view text) const;
};

// In alphabetical order, whatever the case.
std::span<const SettingDefinition> all_settings();
// In any case. Null if there is none.
const SettingDefinition* find_setting(std::string_view name);

// Sets a defined setting, or a custom one such as "app.tenant", with no regard to its scope. Throws
// 42704 for any other name, and what the definition does for a bad value.
void assign_setting(SessionValues& values, std::string_view name, std::string_view text);
// The same for a value that sessions start with, which only a setting of session scope may have.
void assign_default_setting(SessionValues& values, std::string_view name, std::string_view text);
// Throws 55P02 if the scope is one that no session may change.
void require_changeable(const SettingDefinition& setting);

// Throws 42501 if it takes a superuser to give the setting this value.
void require_ordinary_value(std::string_view name, std::string_view text);

// Nothing for a name that is neither defined nor has been assigned.
std::optional<std::string_view> setting_text(const Settings& values, std::string_view name);
// The same, but throws 42704.
std::string_view require_setting_text(const Settings& values, std::string_view name);

}  // namespace asofdb
