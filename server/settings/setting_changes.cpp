#include "server/settings/setting_changes.h"

#include "catalog/access/privileges.h"
#include "common/error.h"
#include "common/types/ascii.h"
#include "server/settings/setting_definition.h"

namespace asofdb {

namespace {

Oid role_for_setting(const Catalog& catalog, std::string_view name) {
  if (const auto role = catalog.find_role(name)) return role->oid;
  throw SqlError(SqlState::InvalidParameterValue, "role \"{}\" does not exist", name);
}

void change_role(SessionValues& values, std::string_view name, const Catalog& catalog) {
  if (values.is_role_fixed) {
    throw SqlError(SqlState::InsufficientPrivilege,
                   "cannot change the role within security-restricted operation");
  }
  values.role = name == "none" ? 0 : role_for_setting(catalog, name);
  if (!can_act_as(catalog, values.session_user, values.current_user())) {
    throw SqlError(SqlState::InsufficientPrivilege, "permission denied to set role \"{}\"", name);
  }
  assign_setting(values, "role", name);
  assign_setting(values, "is_superuser",
                 is_superuser(catalog, values.current_user()) ? "on" : "off");
}

void change_session_user(SessionValues& values, Oid user, std::string_view name,
                         const SettingAuthority& authority) {
  if (user != authority.login_role && !is_superuser(authority.catalog, authority.login_role)) {
    throw SqlError(SqlState::InsufficientPrivilege,
                   "permission denied to set session authorization");
  }
  values.session_user = user;
  assign_setting(values, "session_authorization", name);
  change_role(values, "none", authority.catalog);
}

void reset_setting(SessionValues& values, std::string_view name, const SessionValues& initial,
                   const SettingAuthority& authority) {
  const std::string_view text = setting_text(initial, name).value_or("");
  if (ascii::lowered(name) == "session_authorization") {
    change_session_user(values, initial.session_user, text, authority);
  } else {
    change_setting(values, name, text, authority);
  }
}

}  // namespace

void change_setting(SessionValues& values, std::string_view name, std::string_view text,
                    const SettingAuthority& authority) {
  const SettingDefinition* setting = find_setting(name);
  if (setting != nullptr) require_changeable(*setting);
  if (setting == nullptr || setting->scope != SettingScope::Identity) {
    if (!is_superuser(authority.catalog, values.current_user())) require_ordinary_value(name, text);
    assign_setting(values, name, text);
  } else if (setting->name == "role") {
    change_role(values, text, authority.catalog);
  } else {
    change_session_user(values, role_for_setting(authority.catalog, text), text, authority);
  }
}

void set_setting(SessionSettings& settings, std::string_view name,
                 std::optional<std::string_view> text, bool is_local,
                 const SettingAuthority& authority) {
  const SettingDefinition* setting = find_setting(name);
  const bool ends_with_transaction = setting && setting->scope == SettingScope::Transaction;
  settings.change(is_local || ends_with_transaction, [&](SessionValues& values) {
    if (text) {
      change_setting(values, name, *text, authority);
    } else {
      reset_setting(values, name, settings.initial(), authority);
    }
  });
}

void reset_all_settings(SessionSettings& settings) {
  settings.change(false, [&](SessionValues& values) {
    SessionValues reset = settings.initial();
    for (const auto& [name, text] : values.texts) {
      if (find_setting(name) == nullptr) reset.texts.try_emplace(name);  // it stays known
    }
    for (const std::string_view name : {"session_authorization", "role", "is_superuser"}) {
      assign_setting(reset, name, require_setting_text(values, name));
    }
    reset.session_user = values.session_user;
    reset.role = values.role;
    assign_transaction_mode(reset, values.mode);
    values = std::move(reset);
  });
}

}  // namespace asofdb
