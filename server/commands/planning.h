#pragma once

#include "planner/optimizer.h"
#include "server/session/command.h"
#include "transaction/transaction.h"

namespace pg_query {
class RangeVar;
}

// From a statement to a plan that may run: locks, snapshot, binding, privileges and optimization.
namespace asofdb {

struct PlanningOptions {
  bool is_for_explain = false;
  // False for EXPLAIN without ANALYZE, which may show a write in a read-only transaction.
  bool will_run = true;
  RuleTrace* trace = nullptr;
};

// For SELECT, VALUES, INSERT, UPDATE, DELETE and MERGE.
Task<PlannedQuery> plan_statement(Invocation call, PlanningOptions options = {});
// The steps after binding, for the rows that the statement's tables now have, or for others.
PlannedQuery finish_planning(SessionContext& session, BoundStatement bound, ScannedRows rows,
                             StatementScope scope, PlanningOptions options = {});
PlannedQuery finish_planning(SessionContext& session, BoundStatement bound, StatementScope scope,
                             PlanningOptions options = {});

// Waits for the lock that writing the table takes, and begins the statement.
Task<StatementScope> begin_writing(SessionContext& session, const pg_query::RangeVar& table,
                                   LockMode mode);

// Throws 42501 for a missing privilege, and 55000 for a view that the settings restrict.
void check_relation_uses(const StatementScope& scope, std::span<const RelationUse> uses);

// Drops the rows and returns their number.
Task<uint64_t> run_to_end(SessionContext& session, PlannedQuery query);

// Throws 0A000 if it names another database.
RelationName written_name(SessionContext& session, const pg_query::RangeVar& relation);

}  // namespace asofdb
