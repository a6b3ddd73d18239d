#include "catalog/system/row_collector.h"
#include "pg_query.pb.h"
#include "server/commands/commands.h"
#include "server/commands/set_statement.h"
#include "server/ddl/option_text.h"
#include "server/session/session_context.h"
#include "server/settings/setting_changes.h"
#include "server/settings/setting_definition.h"

namespace asofdb {

namespace {

void set_for_session(SessionContext& session, std::string_view name,
                     const std::optional<std::string>& text, bool is_local) {
  set_setting(session.settings(), name, text, is_local,
              {*session.transactions().catalog(), session.login_role()});
  session.transactions().apply_mode();
}

void warn_outside_block(SessionContext& session, std::string_view what) {
  if (session.transactions().is_shared()) return;
  session.notify(Severity::Warning, {SqlState::NoActiveSqlTransaction,
                                     "{} can only be used in transaction blocks", what});
}

void set_transaction_options(SessionContext& session, const pg_query::VariableSetStmt& set) {
  if (set.name() == "TRANSACTION SNAPSHOT") {
    warn_outside_block(session, "SET TRANSACTION");
    session.transactions().transaction().import_snapshot(set.args(0).a_const().sval().sval());
    return;
  }
  const bool is_for_this_one = set.name() == "TRANSACTION";
  if (is_for_this_one) warn_outside_block(session, "SET TRANSACTION");
  for (const pg_query::Node& option : set.args()) {
    set_transaction_option(session, option.def_elem(), is_for_this_one ? "" : "default_",
                           set.is_local());
  }
}

std::string argument_text(const pg_query::Node& argument, bool quotes) {
  if (argument.has_type_cast()) {  // SET TIME ZONE INTERVAL '-08:00' HOUR TO MINUTE
    const pg_query::TypeCast& cast = argument.type_cast();
    const std::string text = scalar_node_text(cast.arg()).value_or("");
    const bool counts_hours =
        cast.type_name().typmods_size() == 1 && parse_quantity(text, SettingUnit::None).has_value();
    return counts_hours ? text : fmt::format("INTERVAL '{}'", text);
  }
  const std::optional<std::string> text = scalar_node_text(argument);
  if (!text) throw SqlError(SqlState::SyntaxError, "SET takes only constants");
  return quotes && argument.a_const().has_sval() ? sql_identifier(*text) : *text;
}

std::vector<Field> shown_fields(const std::string& name) {
  if (name == "all") {
    return {{"name", TypeId::Text}, {"setting", TypeId::Text}, {"description", TypeId::Text}};
  }
  const SettingDefinition* setting = find_setting(name);
  return {{setting != nullptr ? std::string(setting->name) : name, TypeId::Text}};
}

}  // namespace

std::optional<std::string> assigned_text(SessionContext& session,
                                         const pg_query::VariableSetStmt& set) {
  if (set.kind() == pg_query::VAR_SET_CURRENT) {
    return std::string(require_setting_text(*session.settings().current(), set.name()));
  }
  if (set.kind() != pg_query::VAR_SET_VALUE) return std::nullopt;
  const SettingDefinition* setting = find_setting(set.name());
  if (set.args_size() > 1 && (setting == nullptr || !setting->is_list)) {
    throw SqlError(SqlState::InvalidParameterValue, "SET {} takes only one argument", set.name());
  }
  std::string text;
  for (int i = 0; i < set.args_size(); ++i) {
    text += i == 0 ? "" : ", ";
    text += argument_text(set.args(i), setting != nullptr && setting->quotes_items);
  }
  return text;
}

void set_transaction_option(SessionContext& session, const pg_query::DefElem& option,
                            std::string_view prefix, bool is_local) {
  set_for_session(session, std::string(prefix) + option.defname(), scalar_node_text(option.arg()),
                  is_local);
}

Task<Outcome> run_set(Invocation call) {
  SessionContext& session = call.session;
  const pg_query::VariableSetStmt& set = call.statement.tree().variable_set_stmt();
  if (set.kind() == pg_query::VAR_RESET_ALL) {
    reset_all_settings(session.settings());
  } else if (set.kind() == pg_query::VAR_SET_MULTI) {
    set_transaction_options(session, set);
  } else {
    if (set.is_local()) warn_outside_block(session, "SET LOCAL");
    set_for_session(session, set.name(), assigned_text(session, set), set.is_local());
  }
  const bool resets = set.kind() == pg_query::VAR_RESET || set.kind() == pg_query::VAR_RESET_ALL;
  co_return Outcome{resets ? "RESET" : "SET"};
}

Description describe_show(Invocation call) {
  const std::string& name = call.statement.tree().variable_show_stmt().name();
  if (name != "all") require_setting_text(*call.session.settings().current(), name);
  return {shown_fields(name), call.parameters.types};
}

Task<Outcome> run_show(Invocation call) {
  const std::string& name = call.statement.tree().variable_show_stmt().name();
  const SessionValuesPtr values = call.session.settings().current();
  std::vector<Field> fields = shown_fields(name);
  RowCollector rows(std::vector<Type>(fields.size(), TypeId::Text));
  if (name == "all") {
    for (const SettingDefinition& setting : all_settings()) {
      rows.add({setting.name, require_setting_text(*values, setting.name), setting.description});
    }
  } else {
    rows.add({require_setting_text(*values, name)});
  }
  co_return Outcome{"SHOW",
                    std::make_shared<Cursor>(call.session, std::move(fields), rows.batch())};
}

}  // namespace asofdb
