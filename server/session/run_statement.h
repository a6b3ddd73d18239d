#pragma once

#include "common/async/clock.h"
#include "server/session/command.h"

// The steps that the simple and the extended protocol have in common.
namespace asofdb {

// Begins the session's work on the text, and parses it.
Task<std::vector<Statement>> begin_parsing(SessionContext& session, std::string_view sql);

// Throws 25P02 if the transaction has failed and the command does not end it.
void require_runnable(SessionContext& session, const Command& command);

Task<Description> describe_command(Command command, Invocation call);
Task<Outcome> start_statement(Command command, Invocation call);

// Counts a statement that has succeeded, and logs it if it was slow.
void record_statement(SessionContext& session, const Statement& statement, Instant start);

}  // namespace asofdb
