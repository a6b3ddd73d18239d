#include "server/settings/setting_definition.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "common/error.h"
#include "common/types/ascii.h"

namespace asofdb {

namespace {

SqlError unknown_setting(std::string_view name) {
  return {SqlState::UndefinedObject, "unrecognized configuration parameter \"{}\"", name};
}

SqlError invalid_value_for(const SettingDefinition& setting, std::string_view text) {
  return {SqlState::InvalidParameterValue, "invalid value for parameter \"{}\": \"{}\"",
          setting.name, text};
}

SettingValue parse_bool_value(const SettingDefinition& setting, std::string_view text) {
  const std::optional<bool> truth = parse_setting_bool(text);
  if (!truth) {
    throw SqlError(SqlState::InvalidParameterValue, "parameter \"{}\" requires a Boolean value",
                   setting.name);
  }
  return {*truth ? "on" : "off", *truth ? 1 : 0};
}

SettingValue parse_integer_value(const SettingDefinition& setting, std::string_view text) {
  const std::optional<int64_t> number = parse_quantity(text, setting.unit);
  if (!number) throw invalid_value_for(setting, text);
  if (*number < setting.min || *number > setting.max) {
    throw SqlError(SqlState::InvalidParameterValue,
                   "{}{}{} is outside the valid range for parameter \"{}\" ({} .. {})", *number,
                   setting.unit == SettingUnit::None ? "" : " ", unit_name(setting.unit),
                   setting.name, setting.min, setting.max);
  }
  return {print_quantity(*number, setting.unit), *number};
}

SettingValue parse_real_value(const SettingDefinition& setting, std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(number) ||
      number < static_cast<double>(setting.min)) {
    throw invalid_value_for(setting, text);
  }
  return {fmt::format("{:g}", number)};
}

SettingValue parse_enum_value(const SettingDefinition& setting, std::string_view text) {
  const std::vector<std::string_view> choices = setting.choice_list();
  auto found = std::find(choices.begin(), choices.end(), ascii::lowered(text));
  if (const std::optional<bool> truth = parse_setting_bool(text); truth && found == choices.end()) {
    found = std::find(choices.begin(), choices.end(), *truth ? "on" : "off");
  }
  if (found == choices.end()) {
    throw invalid_value_for(setting, text)
        .with_hint(fmt::format("Available values: {}.", setting.choices));
  }
  return {std::string(*found), found - choices.begin()};
}

// Two or more words joined by dots.
bool is_custom_name(std::string_view name) {
  const auto is_word_character = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_' || c == '$' || c == '.' ||
           (c & 0x80) != 0;
  };
  return name.find('.') != std::string_view::npos && name.find("..") == std::string_view::npos &&
         !name.starts_with('.') && !name.ends_with('.') &&
         std::all_of(name.begin(), name.end(), is_word_character);
}

// Every SET copies all the settings, and every query too.
void require_room_for(const SessionValues& values, const std::string& key, std::string_view text) {
  constexpr size_t max_settings_bytes = size_t{1} << 20;
  constexpr size_t entry_bytes = 100;
  size_t bytes = key.size() + text.size();
  for (const auto& [name, held] : values.texts) {
    if (name != key) bytes += entry_bytes + name.size() + held.size();
  }
  if (bytes <= max_settings_bytes) return;
  throw SqlError(SqlState::ProgramLimitExceeded, "the session's settings would exceed {} MB",
                 max_settings_bytes >> 20);
}

}  // namespace

std::vector<std::string_view> SettingDefinition::choice_list() const {
  std::vector<std::string_view> list;
  for (std::string_view rest = choices; !rest.empty();) {
    list.push_back(rest.substr(0, rest.find(", ")));
    rest.remove_prefix(std::min(rest.size(), list.back().size() + 2));
  }
  return list;
}

SettingValue SettingDefinition::parse(std::string_view text) const {
  SettingValue value = kind == SettingKind::Bool      ? parse_bool_value(*this, text)
                       : kind == SettingKind::Integer ? parse_integer_value(*this, text)
                       : kind == SettingKind::Enum    ? parse_enum_value(*this, text)
                       : kind == SettingKind::Real    ? parse_real_value(*this, text)
                                                      : SettingValue{std::string(text)};
  if (only_default && value.text != default_text) {
    throw unsupported(fmt::format("setting {} to \"{}\"", name, value.text));
  }
  return value;
}

const SettingDefinition* find_setting(std::string_view name) {
  static const auto by_name = [] {
    std::map<std::string, const SettingDefinition*> index;
    for (const SettingDefinition& setting : all_settings()) {
      index.emplace(ascii::lowered(setting.name), &setting);
    }
    return index;
  }();
  const auto found = by_name.find(ascii::lowered(name));
  return found == by_name.end() ? nullptr : found->second;
}

void assign_setting(SessionValues& values, std::string_view name, std::string_view text) {
  const std::string key = ascii::lowered(name);
  const SettingDefinition* setting = find_setting(key);
  if (setting == nullptr) {
    if (!is_custom_name(key)) throw unknown_setting(name);
    require_room_for(values, key, text);
    values.texts[key] = text;
    return;
  }
  require_room_for(values, key, text);
  SettingValue value = setting->parse(text);
  if (setting->apply != nullptr) setting->apply(value, values);
  if (value.text == setting->default_text) {
    values.texts.erase(key);
  } else {
    values.texts[key] = std::move(value.text);
  }
}

void assign_default_setting(SessionValues& values, std::string_view name, std::string_view text) {
  const SettingDefinition* setting = find_setting(name);
  if (setting != nullptr && setting->scope != SettingScope::Session) {
    throw SqlError(SqlState::CantChangeRuntimeParam, "parameter \"{}\" cannot be given a default",
                   setting->name);
  }
  assign_setting(values, name, text);
}

void require_changeable(const SettingDefinition& setting) {
  if (setting.scope != SettingScope::Fixed && setting.scope != SettingScope::Server) return;
  throw SqlError(SqlState::CantChangeRuntimeParam, "parameter \"{}\" cannot be changed{}",
                 setting.name,
                 setting.scope == SettingScope::Server ? " without restarting the server" : "");
}

void require_ordinary_value(std::string_view name, std::string_view text) {
  const SettingDefinition* setting = find_setting(name);
  if (setting && setting->needs_superuser && setting->parse(text).text != setting->default_text) {
    throw SqlError(SqlState::InsufficientPrivilege, "permission denied to set parameter \"{}\"",
                   setting->name);
  }
}

std::optional<std::string_view> setting_text(const Settings& values, std::string_view name) {
  if (const auto found = values.texts.find(ascii::lowered(name)); found != values.texts.end()) {
    return found->second;
  }
  if (const SettingDefinition* setting = find_setting(name)) return setting->default_text;
  return std::nullopt;
}

std::string_view require_setting_text(const Settings& values, std::string_view name) {
  if (const auto text = setting_text(values, name)) return *text;
  throw unknown_setting(name);
}

}  // namespace asofdb
