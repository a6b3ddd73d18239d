#include "server/session/statement_log.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <optional>

#include "common/types/ascii.h"
#include "server/session/session_context.h"
#include "server/settings/setting_text.h"

namespace asofdb {

namespace {

constexpr size_t max_logged_bytes = 4096;
// The search cannot yield, so longer text is taken to hold a password.
constexpr size_t max_searched_bytes = size_t{256} << 10;

// The position of the first character from `at` on that is no blank and in no comment.
size_t skip_blanks(std::string_view sql, size_t at) {
  while ((at = sql.find_first_not_of(" \t\r\n\f", at)) != std::string_view::npos) {
    const std::string_view opener = sql.substr(at, 2);
    if (opener != "--" && opener != "/*") return at;
    const std::string_view closer = opener == "--" ? "\n" : "*/";
    at = std::min(sql.find(closer, at + 2), sql.size()) + closer.size();
  }
  return sql.size();
}

// Where the first CREATE or ALTER of a role ends in lower-case text.
size_t end_of_role_command(std::string_view sql) {
  size_t first = std::string_view::npos;
  for (const std::string_view verb : {"create", "alter"}) {
    for (size_t at = sql.find(verb); at < first; at = sql.find(verb, at)) {
      at = skip_blanks(sql, at + verb.size());
      for (const std::string_view noun : {"role", "user", "group"}) {
        if (sql.substr(at).starts_with(noun)) first = std::min(first, at + noun.size());
      }
    }
  }
  return first;
}

// Where the first sign of a password ends. The text need not parse and the word may be misspelt,
// so any command on a role counts, as does a URL that may name a user.
std::optional<size_t> end_of_password_sign(std::string_view sql) {
  const std::string text = ascii::lowered(sql.substr(0, max_searched_bytes));
  const auto end_of = [&](std::string_view part) {
    const size_t at = text.find(part);
    return at == std::string::npos ? at : at + part.size();
  };
  size_t first = std::min(end_of("password"), end_of_role_command(text));
  if (text.find('@', end_of("://")) != std::string::npos) first = std::min(first, end_of("://"));
  return first == std::string::npos ? std::nullopt : std::optional(first);
}

std::string shortened(std::string_view text) {
  const std::string_view start = whole_characters(text, max_logged_bytes);
  return fmt::format("{}{}", start, start.size() < text.size() ? "..." : "");
}

std::string hidden_from(std::string_view text, size_t position) {
  return shortened(text.substr(0, position)) + (position < text.size() ? "[hidden]" : "");
}

std::string loggable_sql(std::string_view sql) {
  const std::optional<size_t> sign_end = end_of_password_sign(sql);
  if (!sign_end) return shortened(sql);
  return hidden_from(sql, std::min(*sign_end, sql.substr(0, *sign_end).find_first_of("'$")));
}

// A message may quote any part of its statement, or a parameter.
std::string loggable_message(std::string_view message, std::string_view sql) {
  const bool may_be_secret = sql.size() > max_searched_bytes || end_of_password_sign(sql);
  return hidden_from(message, may_be_secret ? message.find_first_of("\"':") : message.size());
}

bool concerns_operator(SqlState state) {
  const std::string code = sql_state_code(state);
  return code.starts_with("XX") || code.starts_with("53") || state == SqlState::IoError;
}

}  // namespace

std::string session_log_label(SessionContext& session) {
  const std::shared_ptr<const Catalog> catalog = session.engine().instance().catalog();
  const auto name_of = [&](Oid oid) {
    const ObjectPtr object = catalog->find(oid);
    return object ? sql_identifier(object->name) : std::to_string(oid);
  };
  return fmt::format("session {}, role {}, database {}", session.activity().key().process_id,
                     name_of(session.login_role()), name_of(session.catalog_session().database()));
}

void log_slow_statement(SessionContext& session, std::string_view sql, int64_t micros) {
  spdlog::warn("{}: slow statement, {} ms: {}", session_log_label(session), micros / 1000,
               loggable_sql(sql));
}

void log_failed_statement(SessionContext& session, std::string_view sql, const SqlError& error) {
  const auto level = concerns_operator(error.state()) ? spdlog::level::err : spdlog::level::warn;
  if (!spdlog::should_log(level)) return;
  spdlog::log(level, "{}: {} ({}){}{}", session_log_label(session),
              loggable_message(error.message(), sql), sql_state_code(error.state()),
              sql.empty() ? "" : ", in statement: ", loggable_sql(sql));
}

}  // namespace asofdb
