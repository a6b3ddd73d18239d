#pragma once

#include "server/session/session.h"

// Parse, Bind, Describe and Execute.
namespace asofdb {

Task<void> prepare_statement(SessionContext& session, ParseMessage message);
Task<void> bind_portal(SessionContext& session, BindMessage message);
Task<ResultShape> describe_statement(SessionContext& session, std::string_view name);
Task<ResultShape> describe_portal(SessionContext& session, std::string_view name);
Task<void> execute_portal(SessionContext& session, ExecuteMessage message);

}  // namespace asofdb
