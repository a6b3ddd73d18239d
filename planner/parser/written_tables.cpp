#include "planner/parser/written_tables.h"

#include "pg_query.pb.h"

namespace asofdb {
namespace {

// Returns the statement's WITH list.
const pg_query::WithClause& add_own_target(const pg_query::Node& statement, WrittenTables& tables) {
  const auto add = [&](const auto& write) -> const pg_query::WithClause& {
    tables.push_back(&write.relation());
    return write.with_clause();
  };
  switch (statement.node_case()) {
    case pg_query::Node::kInsertStmt: return add(statement.insert_stmt());
    case pg_query::Node::kUpdateStmt: return add(statement.update_stmt());
    case pg_query::Node::kDeleteStmt: return add(statement.delete_stmt());
    case pg_query::Node::kMergeStmt: return add(statement.merge_stmt());
    default: return statement.select_stmt().with_clause();
  }
}

}  // namespace

WrittenTables written_tables(const pg_query::Node& statement) {
  WrittenTables tables;
  for (const pg_query::Node& cte : add_own_target(statement, tables).ctes()) {
    add_own_target(cte.common_table_expr().ctequery(), tables);
  }
  return tables;
}

}  // namespace asofdb
