#pragma once

#include "server/session/command.h"

namespace pg_query {
class SelectStmt;
}

// Each kind of statement's part of a Command.
namespace asofdb {

// SELECT, VALUES, INSERT, UPDATE, DELETE and MERGE.
Description describe_query(Invocation call);
Task<Outcome> run_query(Invocation call);
// Whether it is a query or a write, which EXPLAIN and COPY can plan.
bool has_plan(const Statement& statement);

// CALL, or a query that only calls a function, which may then write.
Description describe_call(Invocation call);
Task<Outcome> run_call(Invocation call);

Description describe_explain(Invocation call);
Task<Outcome> run_explain(Invocation call);

Task<Outcome> run_copy(Invocation call);
Task<Outcome> run_ddl(Invocation call);

// A SELECT that calls create_hypertable or the like, in its select list or in FROM.
bool calls_hypertable_function(const pg_query::SelectStmt& select);
Task<Outcome> run_hypertable_calls(Invocation call);

Task<Outcome> run_transaction_statement(Invocation call);
Task<Outcome> run_set(Invocation call);
Task<Outcome> run_set_constraints(Invocation call);
Description describe_show(Invocation call);
Task<Outcome> run_show(Invocation call);

Task<Outcome> run_prepare(Invocation call);
Description describe_execute(Invocation call);
Task<Outcome> run_execute(Invocation call);
Task<Outcome> run_deallocate(Invocation call);
Task<Outcome> run_discard(Invocation call);

Description describe_declare(Invocation call);
Task<Outcome> run_declare(Invocation call);
Description describe_fetch(Invocation call);
Task<Outcome> run_fetch(Invocation call);
Task<Outcome> run_close(Invocation call);

Task<Outcome> run_listen(Invocation call);
Task<Outcome> run_unlisten(Invocation call);
Task<Outcome> run_notify(Invocation call);

}  // namespace asofdb
