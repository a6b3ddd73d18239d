#pragma once

#include <map>
#include <string>
#include <string_view>

#include "common/error.h"
#include "pg_query.pb.h"

// What can be read off a parse tree without knowing what its names mean.
namespace asofdb {

namespace pg = pg_query;
using NodeList = google::protobuf::RepeatedPtrField<pg::Node>;

inline const std::string& string_of(const pg::Node& node) {
  return node.string().sval();
}
// The parts of a name, with dots between them.
std::string dotted_name(const NodeList& parts);
// The last part of the name of an operator, type or collation. Empty if it has a schema other than
// pg_catalog, which holds them all.
std::string_view builtin_name(const NodeList& parts);

// Where an expression starts.
SourceOffset start_of(const pg::Node& expression);
// Whether it is `*`, `name.*` or `(expression).*`.
bool is_star(const pg::Node& expression);
// The name if the expression is only that, or else null.
const std::string* bare_name(const pg::Node& expression);

// Whether it has no clause besides those two.
bool has_only_list_and_from(const pg::SelectStmt& select);

// The name of each scalar subquery's column.
using SubqueryNames = std::map<const pg::SubLink*, std::string>;
// The name that PostgreSQL gives to a result column with no alias.
std::string implied_column_name(const pg::Node& expression, const SubqueryNames& subqueries);

}  // namespace asofdb
