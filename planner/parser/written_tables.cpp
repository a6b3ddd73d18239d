#include "planner/parser/written_tables.h"

#include "pg_query.pb.h"

namespace asofdb {
namespace {

// Returns the statement's WITH list.
const pg_query::WithClause& add_own_target(const pg_query::Node& statement,
                                           std::vector<WrittenTable>& tables) {
  const auto add = [&](const auto& write, bool only_inserts) -> const pg_query::WithClause& {
    tables.push_back({&write.relation(), only_inserts});
    return write.with_clause();
  };
  switch (statement.node_case()) {
    case pg_query::Node::kInsertStmt:
      return add(statement.insert_stmt(), statement.insert_stmt().on_conflict_clause().action() !=
                                              pg_query::ONCONFLICT_UPDATE);
    case pg_query::Node::kUpdateStmt: return add(statement.update_stmt(), false);
    case pg_query::Node::kDeleteStmt: return add(statement.delete_stmt(), false);
    case pg_query::Node::kMergeStmt: return add(statement.merge_stmt(), false);
    default: return statement.select_stmt().with_clause();
  }
}

}  // namespace

std::vector<WrittenTable> written_tables(const pg_query::Node& statement) {
  std::vector<WrittenTable> tables;
  for (const pg_query::Node& cte : add_own_target(statement, tables).ctes()) {
    add_own_target(cte.common_table_expr().ctequery(), tables);
  }
  return tables;
}

}  // namespace asofdb
