#pragma once

#include <optional>
#include <string>
#include <vector>

#include "functions/aggregate_function.h"
#include "functions/set_function.h"
#include "planner/plan/leading_rows.h"
#include "planner/plan/plan_node.h"

// The operators of a query. Joins, windows and writes have headers of their own.
namespace asofdb {

struct TableDefinition;
class TableFunction;

struct ScanColumn {
  ColumnId id;
  uint32_t index;  // in the table or table function
};

struct TableSample {
  bool whole_blocks;  // SYSTEM rather than BERNOULLI
  ExprPtr percent;    // float4
  ExprPtr seed;       // float8, or null without REPEATABLE
};

// A stored table, in the order written unless it has a time column. Its rows are in the statement's
// ScannedRows.
struct Scan : PlanNodeOf<PlanKind::Scan> {
  std::shared_ptr<const TableDefinition> table;
  std::string name;
  std::string alias;
  std::vector<ScanColumn> columns;
  // Read for `filters` and not yielded.
  std::vector<ScanColumn> filter_columns;
  ExprList filters;
  // Each row's lasting id, and where it lies in this snapshot, as int8.
  std::optional<ColumnId> row_id;
  std::optional<ColumnId> row_address;
  std::optional<TableSample> sample;
  // Even with a time column. That may take a sort, unless a time join reads the table in place.
  bool keeps_written_order = false;
  // Set once nothing moves any more, if no other rows are of use.
  std::optional<LeadingRows> leading;
};

// A file or a virtual table.
struct FunctionScan : PlanNodeOf<PlanKind::FunctionScan> {
  std::shared_ptr<const TableFunction> function;
  std::string name;
  std::string alias;
  std::vector<ScanColumn> columns;
};

// With no rows it is the empty relation; with one row of no columns, a SELECT without FROM.
struct Values : PlanNodeOf<PlanKind::Values> {
  ColumnList columns;
  std::vector<ExprList> rows;
};

struct Filter : PlanNodeOf<PlanKind::Filter> {
  ExprList conjuncts;
};

struct Assignment {
  ColumnId column;
  ExprPtr expr;  // the column itself, to pass it on
};

// Yields exactly its assignments.
struct Project : PlanNodeOf<PlanKind::Project> {
  std::vector<Assignment> assignments;
  // Rows that are dropped below it are secret. Nothing from above that can fail or has an effect
  // may meet them, so it is not merged with other nodes, and joins are not ordered across it.
  bool is_barrier = false;
};

struct SetCall {
  SetFunctionPtr function;
  ExprList args;
  ColumnList columns;  // one for each of the function's
};

// Repeats each input row for the rows of its calls, which advance in lockstep; those that end
// early yield NULLs. A function in FROM is this over one empty row.
struct ExpandSets : PlanNodeOf<PlanKind::ExpandSets> {
  std::vector<SetCall> calls;
  std::optional<ColumnId> ordinality;  // int8, from 1 for each input row
};

// Adds an int8 that is unique, and grows along the input's order if it has one.
struct AssignUniqueId : PlanNodeOf<PlanKind::AssignUniqueId> {
  ColumnId column = 0;
};

struct SortKey {
  ExprPtr expr;
  bool descending = false;
  bool nulls_first = false;
};

struct AggregateCall {
  ColumnId column;
  AggregateFunctionPtr function;
  ExprList args;
  bool distinct = false;
  ExprPtr filter;  // may be null
  std::vector<SortKey> order;
};

// Yields its keys, `grouping_set` and its calls. DISTINCT is this with no calls.
struct Aggregate : PlanNodeOf<PlanKind::Aggregate> {
  std::vector<Assignment> keys;
  std::vector<AggregateCall> calls;
  // Indexes into `keys`; a key that a set lacks is NULL in its rows. None means one set of all the
  // keys. A set with no keys yields a row even for no input. With sets, no key keeps an input's id.
  std::vector<std::vector<uint32_t>> grouping_sets;
  std::optional<ColumnId> grouping_set;  // int4: which of the sets a row belongs to
  // All calls are count(*) of a scan, whose whole blocks need not be read.
  bool counts_whole_blocks = false;
};

// Stable where its input has an order.
struct Sort : PlanNodeOf<PlanKind::Sort> {
  std::vector<SortKey> keys;
  std::optional<uint64_t> top;  // only this many rows are needed
  // With `top`: the input is read in ranges of the first key, until there are enough.
  bool reads_in_steps = false;
};

// `count` and `offset` are int8 and read no input column. A null pointer, or NULL, means none.
struct Limit : PlanNodeOf<PlanKind::Limit> {
  ExprPtr count;
  ExprPtr offset;
  ExprList tie_keys;  // WITH TIES: the input is sorted by these
};

// The first row of each run of equal keys in a sorted input.
struct DistinctOn : PlanNodeOf<PlanKind::DistinctOn> {
  ExprList keys;
};

// The inputs one after another. UNION, INTERSECT and EXCEPT are aggregations over this.
struct UnionAll : PlanNodeOf<PlanKind::UnionAll> {
  ColumnList columns;
  std::vector<ColumnList> input_columns;  // for each input, its column for each of `columns`
};

using CteId = uint32_t;

// Yields inputs[1], in which CteScans read the rows of inputs[0], computed at most once.
struct WithCte : PlanNodeOf<PlanKind::WithCte> {
  CteId cte = 0;
  std::string name;
  ColumnList stored_columns;     // of inputs[0]
  bool is_materialized = false;  // AS MATERIALIZED: never merged into its readers
};

// Reads an enclosing WithCte, or the last round of an enclosing RecursiveUnion.
struct CteScan : PlanNodeOf<PlanKind::CteScan> {
  CteId cte = 0;
  std::string name;
  std::vector<ScanColumn> columns;  // indexes into `stored_columns`, or the union's `columns`
};

// Yields inputs[0], then inputs[1] again and again until a round adds no row.
struct RecursiveUnion : PlanNodeOf<PlanKind::RecursiveUnion> {
  CteId cte = 0;
  std::string name;
  bool distinct = false;
  ColumnList columns;
  std::vector<ColumnList> input_columns;
};

}  // namespace asofdb
