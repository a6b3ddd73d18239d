#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/error.h"

// The log's lines about statements. They leave out whatever could be a password.
namespace asofdb {

class SessionContext;

// The session's number, role and database.
std::string session_log_label(SessionContext& session);

void log_slow_statement(SessionContext& session, std::string_view sql, int64_t micros);
// `sql` is empty for a failure that belongs to no statement.
void log_failed_statement(SessionContext& session, std::string_view sql, const SqlError& error);

}  // namespace asofdb
