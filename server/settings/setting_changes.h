#pragma once

#include <optional>
#include <string_view>

#include "catalog/schema/catalog.h"
#include "server/settings/session_settings.h"

// The changes that a session may make to its own settings.
namespace asofdb {

// What decides which roles the session may become.
struct SettingAuthority {
  const Catalog& catalog;
  Oid login_role;
};

// Throws 55P02 for a setting that sessions cannot change, 42501 for a role that this one may not
// become, and what assign_setting does.
void change_setting(SessionValues& values, std::string_view name, std::string_view text,
                    const SettingAuthority& authority);

// SET, or RESET if there is no text. Thread-safe.
void set_setting(SessionSettings& settings, std::string_view name,
                 std::optional<std::string_view> text, bool is_local,
                 const SettingAuthority& authority);

// RESET ALL, which spares the session's identity and the transaction's mode.
void reset_all_settings(SessionSettings& settings);

}  // namespace asofdb
