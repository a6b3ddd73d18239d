#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "catalog/schema/definitions.h"
#include "functions/function_context.h"
#include "planner/parser/parser.h"
#include "planner/plan/plan_node.h"
#include "planner/plan/table_function.h"

namespace pg_query {
class CollateClause;
class TypeName;
}  // namespace pg_query

// From parse trees to plans. Nothing here waits or keeps state between calls. Errors are SqlErrors
// whose offsets are into the statement's whole text.
namespace asofdb {

class FunctionRegistry;
class Snapshot;
struct RoutineDefinition;
struct VirtualTable;

// What it refers to must outlast the call that it is passed to.
struct BindContext {
  const Snapshot& snapshot;
  const FunctionRegistry& functions;
  const FunctionContext& function_context;
  // May be empty, for no table functions.
  TableFunctionBinder table_functions;
  // Makes the rows of a virtual table, with all its columns, into a table function.
  std::function<std::shared_ptr<const TableFunction>(std::shared_ptr<const VirtualTable>)>
      virtual_tables;
};

struct BindParameters {
  // The declared types, from $1. Unknown asks for the type to be inferred.
  std::vector<Type> types;
  // Whether the statement may use more parameters than that, as after a Parse message or PREPARE.
  bool is_open = false;
  // If not empty, a value for each parameter, which the plan holds as a constant. Otherwise the
  // plan has ExprKind::Parameter.
  std::span<const Value> values;
  // For a statement of a routine's body: the routine, which names the parameters, and how many
  // calls enclose the statement.
  const RoutineDefinition* routine = nullptr;
  int call_depth = 0;
};

// A privilege that the statement needs. The binder checks none.
struct RelationUse {
  RelationPtr relation;
  Privilege privilege;
  Oid role;  // the current role, or the owner of the view that names the relation
  // Those on which the privilege will do instead, as has_column_privileges takes them.
  std::vector<AttributeNumber> columns = {0};
  bool is_named = true;  // by the statement itself, which takes USAGE on the schema
};

struct BoundStatement {
  // For a write, `result` is the RETURNING list.
  Plan plan;
  std::vector<Type> parameter_types;
  std::vector<RelationUse> uses;
  // Binding read a file or perhaps the clock, so the plan holds for this execution alone.
  bool is_momentary = false;
};

// SELECT, VALUES, TABLE, INSERT, UPDATE, DELETE or MERGE. SELECT INTO is refused.
BoundStatement bind_statement(const Statement& statement, const BindContext& context,
                              const BindParameters& parameters = {});
// A query, overlooking the INTO of a SELECT INTO: for the statements that create a table.
BoundStatement bind_source_query(const Statement& query, const BindContext& context,
                                 const BindParameters& parameters = {});

// A query that is about to be stored, for its result's columns. The plan cannot run, since what its
// functions name need not exist yet.
Plan describe_stored_query(const Statement& query, const BindContext& context);
// The query of a materialized view. Its uses are its owner's.
BoundStatement bind_defining_query(const TableDefinition& view, const BindContext& context);

// The rows of a table that the role may see, for COPY TO. `columns` are positions in its
// definition.
BoundStatement bind_table_read(const TablePtr& table, std::span<const size_t> columns,
                               const BindContext& context);
// All its rows and columns, whatever its policies say: for DDL that checks or rewrites them.
Plan bind_stored_rows(const TablePtr& table, const BindContext& context);

// An INSERT of the source's columns into the table's `columns`, and of defaults into the others.
// As in COPY, a value may be given for an identity column.
BoundStatement bind_insert_from(const TablePtr& table, std::span<const size_t> columns,
                                std::shared_ptr<const TableFunction> source,
                                const BindContext& context);
// Likewise for a query's result, which goes into the table's first columns. The caller
// answers for its foreign keys.
Plan bind_insert_from(const TablePtr& table, Plan query, const BindContext& context);

// Throws 42704 for an unknown name, and 0A000 for a type of PostgreSQL's that is not supported.
DeclaredType resolve_type_name(const pg_query::TypeName& name, const CatalogContext& names);
// Throws 42704 for an unknown name, and 42804 if `type` has no collation.
Collation resolve_collation(const pg_query::CollateClause& clause, Type type);

// An expression that reads no relation, such as an argument of EXECUTE, assigned to `type`.
ExprPtr bind_standalone_expression(const Statement& expression, Type type,
                                   const BindContext& context,
                                   const BindParameters& parameters = {});

// The column's default with exactly its type; NULL if it has none. May be volatile.
ExprPtr bind_default(const ColumnDefinition& column, const BindContext& context);
// A stored expression that reads the table's columns, whose positions are their ColumnIds.
ExprPtr bind_stored_expression(const std::string& sql, const RelationDefinition& table,
                               const BindContext& context);
// The same for one that is no condition, so that a bare literal keeps its unknown type.
ExprPtr bind_stored_value(const std::string& sql, const RelationDefinition& table,
                          const BindContext& context);

}  // namespace asofdb
