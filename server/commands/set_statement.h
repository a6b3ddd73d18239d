#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace pg_query {
class DefElem;
class VariableSetStmt;
}  // namespace pg_query

namespace asofdb {

class SessionContext;

// The value that a SET of one setting gives, or nothing for RESET and DEFAULT.
std::optional<std::string> assigned_text(SessionContext& session,
                                         const pg_query::VariableSetStmt& set);

// Applies one of ISOLATION LEVEL, READ ONLY and DEFERRABLE to the setting with that prefix, which
// is "default_" or nothing.
void set_transaction_option(SessionContext& session, const pg_query::DefElem& option,
                            std::string_view prefix, bool is_local);

}  // namespace asofdb
