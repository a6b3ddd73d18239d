#pragma once

#include <list>
#include <string>
#include <string_view>
#include <vector>

#include "planner/binder/binding.h"
#include "planner/binder/syntax.h"

namespace asofdb {

struct FromRange;
struct QueryScope;

struct RangeColumn {
  std::string name;
  ExprPtr expr;  // a column, except for one that USING merges
  // The table or subquery that it first belonged to; null if USING merged it.
  FromRange* owner = nullptr;
  // Where the owner is a relation, the column's number there.
  AttributeNumber number = 0;
  bool is_aliased = false;
};

// An item of FROM: a relation, subquery, function or join.
struct FromRange {
  std::string alias;
  bool is_aliased = false;
  std::string original_name;  // that the alias hides
  RelationPtr relation;       // for a table or view
  Scan* scan = nullptr;       // for a table, which yields its hidden columns on demand
  std::vector<RangeColumn> columns;
  bool is_scalar = false;  // a function of one column, which its alias then stands for
  bool is_subquery = false;
  // Its plan defines no column from this id on, and later ranges' plans none before it.
  ColumnId next_column = 0;
  bool is_written_row = false;  // in RETURNING, where it may have left the scanned partition
  bool is_read = false;
  // False for the row that a stored expression of its table reads, which takes no privilege.
  bool needs_privileges = false;
  // The innermost input of an outer join that can replace this range's rows with NULLs, and a
  // column that is NULL just then, which is added only if it is needed.
  PlanPtr* nullable_input = nullptr;
  ExprPtr presence;
};

// How a range can be named at some point in a query.
struct VisibleRange {
  FromRange* range;
  bool by_alias = true;
  bool by_column = true;
  // False where it is in sight but must not be used, as from the right side of a FULL JOIN.
  bool is_usable = true;
};
using Namespace = std::vector<VisibleRange>;

// A place for expressions, and what it allows.
struct Clause {
  std::string_view name;
  bool aggregates = false;
  bool windows = false;
  bool set_functions = false;
  bool subqueries = true;
  // Whether the expression runs over a plan that can first compute a part of it.
  bool has_input = true;
};

namespace clause {
constexpr Clause select_list{"SELECT", true, true, true};
constexpr Clause having{"HAVING", true};
constexpr Clause window_definition{"window definitions", true, false, true};
constexpr Clause group_by{.name = "GROUP BY", .set_functions = true};
constexpr Clause where{"WHERE"};
constexpr Clause filter{"FILTER"};
constexpr Clause policy{"policy expressions"};
constexpr Clause values{"VALUES"};
constexpr Clause limit{"LIMIT"};
constexpr Clause offset{"OFFSET"};
constexpr Clause update{"UPDATE"};
constexpr Clause from_function{"functions in FROM"};
constexpr Clause from_subquery{"FROM clause of their own query level"};
constexpr Clause join_condition{.name = "JOIN conditions", .has_input = false};
constexpr Clause returning{.name = "RETURNING", .has_input = false};
constexpr Clause standalone(std::string_view name) {
  return {.name = name, .subqueries = false, .has_input = false};
}
constexpr Clause default_value = standalone("DEFAULT expression");
}  // namespace clause

// A condition that CASE, COALESCE, AND, OR or FILTER tests before the expression being bound is
// reached.
struct BranchGuard {
  enum class Kind : uint8_t { IsTrue, IsNotTrue, IsNull };

  ExprPtr* operand;  // replaced by a column if it must not be evaluated twice
  Kind kind;
};

// Counts calls of one kind, so that an enclosing call can tell whether its arguments had any.
struct CallCount {
  size_t count = 0;
  SourceOffset last = no_offset;

  void add(SourceOffset offset) {
    ++count;
    last = offset;
  }
};

// GROUPING(args), which `column` stands for until the grouping sets are known.
struct GroupingCall {
  ColumnId column;
  ExprList args;
  SourceOffset offset;
};

struct QueryColumn {
  ColumnId id;  // distinct from the query's other columns, and defined within its plan
  std::string name;
  // A literal or parameter that the query left untyped at its caller's request. The column itself
  // is then of no use.
  ExprPtr untyped;
  SourceOffset offset = no_offset;
};

struct BoundQuery {
  PlanPtr plan;  // may yield more than `columns`
  std::vector<QueryColumn> columns;
  std::vector<SortKey> order;  // from ORDER BY, over the plan's columns
};

struct CommonTable {
  enum class State : uint8_t { Unbound, FirstTerm, RecursiveTerm, Bound };

  const pg::CommonTableExpr* definition;
  bool is_in_sight = false;
  State state = State::Unbound;
  CteId id = 0;
  // In the recursive term: no plan yet, and the columns of the working table.
  BoundQuery query;
  size_t scans = 0;
};

// One level of query: the names that it has, and the calls that belong to it.
struct QueryScope {
  QueryScope(Binding& statement, QueryScope* enclosing) : binding(statement), parent(enclosing) {}
  QueryScope(const QueryScope&) = delete;
  QueryScope& operator=(const QueryScope&) = delete;

  Binding& binding;
  QueryScope* const parent;

  std::list<FromRange> ranges;
  Namespace names;
  bool hides_names = false;  // from a subquery in FROM that is not LATERAL
  size_t column_references = 0;

  std::list<CommonTable> ctes;
  std::vector<CommonTable*> bound_ctes;   // each after those that it reads
  const CommonTable* open_cte = nullptr;  // the one whose body is being bound
  // Names the construct, such as "EXCEPT", if this query must not read an outer working table.
  std::string_view recursion_barrier;
  bool reads_working_table = false;

  std::vector<const pg::WindowDef*> windows;

  Clause clause = clause::from_subquery;
  std::vector<BranchGuard> guards;
  SubqueryNames subquery_names;

  std::vector<AggregateCall> aggregates;
  ExprList direct_arguments;  // of ordered-set aggregates, which must be grouped
  std::vector<GroupingCall> grouping_calls;
  CallCount aggregate_calls;
  CallCount window_calls;
  CallCount set_calls;
};

}  // namespace asofdb
