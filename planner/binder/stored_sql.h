#pragma once

#include <memory>
#include <string>
#include <vector>

#include "planner/binder/binder.h"

// The text that the catalog keeps for views, defaults and CHECKs. It is the user's own, edited so
// that it keeps its meaning under any search path, time zone and date style, at any later time, and
// after columns are added to its tables. Each function binds what it is given, and throws if that
// is not valid for the purpose. Pass a part of a statement with Statement::part.
namespace asofdb {

struct StoredQuery {
  std::string sql;
  std::vector<Dependency> dependencies;
  std::vector<NamedType> columns;
};

// The query of CREATE VIEW or CREATE MATERIALIZED VIEW.
StoredQuery store_view_query(const Statement& query, const BindContext& context);

StoredExpression store_default(const Statement& expression, const ColumnDefinition& column,
                               const BindContext& context);

struct StoredTableExpression {
  StoredExpression expression;           // its dependencies leave out the table's own columns
  std::vector<AttributeNumber> columns;  // those that it reads, in ascending order
};

enum class TableExpressionKind : uint8_t {
  Check,
  IndexPredicate,
  IndexKey,
  Generation,
  PartitionKey
};

// The table need not be in the catalog yet.
StoredTableExpression store_table_expression(const Statement& expression, TableExpressionKind kind,
                                             const RelationDefinition& table,
                                             const BindContext& context);

// The expression of a generated column. Throws 42P17 if it reads another, or anything but the row.
StoredExpression store_generation(const Statement& expression, const ColumnDefinition& column,
                                  const RelationDefinition& table, const BindContext& context);
// `domain` has the one column VALUE.
StoredExpression store_domain_check(const Statement& condition, const RelationDefinition& domain,
                                    const BindContext& context);

// The USING or WITH CHECK of a policy.
StoredExpression store_policy_condition(const Statement& condition, const RelationDefinition& table,
                                        const BindContext& context);

// Throws 42P17 if the value could depend on anything but the row.
void require_immutable(const Expr& expr, TableExpressionKind kind);

// A change of name that is about to be made: the context must still have the old one.
struct Renaming {
  Dependency target;  // a relation, one of its columns, a type or a schema
  std::string name;
  std::string schema;                          // for a relation or type that moves; otherwise empty
  std::shared_ptr<const EnumTypes> relabeled;  // the enum as it will be, if a label is to change
};

// Stored text as it must read after the change, with the same result columns. Throws 0A000 for a
// column that a view names in USING.
std::string rename_in_view(const RelationDefinition& view, const Renaming& renaming,
                           const BindContext& context);
std::string rename_in_policy(const std::string& sql, const RelationDefinition& table,
                             const Renaming& renaming, const BindContext& context);
// For a default or an expression of the table's.
std::string rename_in_expression(const std::string& sql, const RelationDefinition& table,
                                 const Renaming& renaming, const BindContext& context);

}  // namespace asofdb
