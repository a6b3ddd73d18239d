#include <algorithm>
#include <cctype>

#include "pg_query.pb.h"
#include "planner/binder/routines.h"
#include "planner/parser/written_tables.h"
#include "server/access/access_commands.h"
#include "server/commands/commands.h"
#include "server/ddl/ddl.h"
#include "server/ddl/option_text.h"

namespace asofdb {

namespace {

using pg_query::Node;

// Nothing can be deferred, so this has nothing to do.

bool leaves_failed_state(const pg_query::TransactionStmt& statement) {
  return statement.kind() == pg_query::TRANS_STMT_COMMIT ||
         statement.kind() == pg_query::TRANS_STMT_ROLLBACK ||
         statement.kind() == pg_query::TRANS_STMT_ROLLBACK_TO;
}

bool is_nondeterministic(const pg_query::DefineStmt& collation) {
  return std::ranges::any_of(collation.definition(), [](const Node& option) {
    return option.def_elem().defname() == "deterministic" && !option_truth(option.def_elem());
  });
}

// By the grammar's name for it: create_trig_stmt gives "CREATE TRIG".
std::string statement_kind_name(const Node& node) {
  switch (node.node_case()) {
    case Node::kCreateTrigStmt: return "CREATE TRIGGER";
    case Node::kCreateEventTrigStmt: return "CREATE EVENT TRIGGER";
    case Node::kDoStmt: return "DO with PL/pgSQL or any other language";
    case Node::kCompositeTypeStmt: return "defining a composite type";
    case Node::kCreateRangeStmt: return "defining a range type";
    case Node::kRuleStmt: return "CREATE RULE";
    case Node::kDefineStmt:
      if (node.define_stmt().kind() != pg_query::OBJECT_COLLATION) {
        return "defining a type, operator or aggregate";
      }
      return is_nondeterministic(node.define_stmt()) ? "a nondeterministic collation"
                                                     : "CREATE COLLATION";
    default: break;
  }
  std::string name = Node::descriptor()->FindFieldByNumber(node.node_case())->name();
  name.resize(std::min(name.size(), name.rfind("_stmt")));
  for (char& c : name) c = c == '_' ? ' ' : static_cast<char>(std::toupper(c));
  return name;
}

}  // namespace

Command command_for(const Statement& statement) {
  const Node& node = statement.tree();
  if (const auto run = access_command(statement)) return {run};
  if (node.has_call_stmt()) return {run_call, describe_call};
  if (is_ddl(statement)) return {run_ddl};
  switch (node.node_case()) {
    case Node::kSelectStmt:
      if (calls_hypertable_function(node.select_stmt()) && written_tables(node).empty()) {
        return {run_hypertable_calls, describe_query};
      }
      if (is_lone_call(statement)) {
        return {.run = run_call, .describe = describe_call, .is_query = true};
      }
      return {
          .run = run_query, .describe = describe_query, .is_query = written_tables(node).empty()};
    case Node::kInsertStmt:
    case Node::kUpdateStmt:
    case Node::kDeleteStmt:
    case Node::kMergeStmt: return {run_query, describe_query};
    case Node::kExplainStmt: return {run_explain, describe_explain};
    case Node::kCopyStmt: return {run_copy};
    case Node::kTransactionStmt:
      return {.run = run_transaction_statement,
              .ends_failed_transaction = leaves_failed_state(node.transaction_stmt())};
    case Node::kVariableSetStmt: return {.run = run_set};
    case Node::kVariableShowStmt: return {.run = run_show, .describe = describe_show};
    case Node::kPrepareStmt: return {run_prepare};
    case Node::kExecuteStmt:
      return {.run = run_execute, .describe = describe_execute, .has_borrowed_result = true};
    case Node::kDeallocateStmt: return {.run = run_deallocate};
    case Node::kDiscardStmt: return {run_discard};
    case Node::kDeclareCursorStmt: return {run_declare, describe_declare};
    case Node::kFetchStmt:
      return {.run = run_fetch, .describe = describe_fetch, .has_borrowed_result = true};
    case Node::kClosePortalStmt: return {.run = run_close};
    case Node::kListenStmt: return {.run = run_listen};
    case Node::kUnlistenStmt: return {.run = run_unlisten};
    case Node::kNotifyStmt: return {.run = run_notify};
    case Node::kConstraintsSetStmt: return {.run = run_set_constraints};
    default: throw unsupported(statement_kind_name(node));
  }
}

}  // namespace asofdb
