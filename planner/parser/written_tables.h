#pragma once

#include <vector>

namespace pg_query {
class Node;
class RangeVar;
}  // namespace pg_query

namespace asofdb {

using WrittenTables = std::vector<const pg_query::RangeVar*>;

// The targets of an INSERT, UPDATE, DELETE or MERGE, and of those in a statement's WITH list, which
// must be locked before it takes its snapshot. Empty for any other statement.
WrittenTables written_tables(const pg_query::Node& statement);

}  // namespace asofdb
