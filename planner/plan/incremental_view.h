#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "catalog/schema/definitions.h"
#include "planner/plan/table_function.h"
#include "planner/plan/time_join_node.h"
#include "storage/journal/row_changes.h"

namespace asofdb {

class FunctionRegistry;
struct IncrementalView;

// A table or an incremental view that a view's query reads.
struct ViewSource {
  TablePtr table;
  std::shared_ptr<const IncrementalView> view;  // null for a table
  JournalSubject subject;
};

struct AsofLink;

// How the time of some rows follows from a column of one source. The source's rows at one time go
// only into rows at one such time, so those can be computed again without the others.
struct TimePath {
  ViewSource source;
  // That column: its id in the query, and its position in the source.
  ColumnId column = 0;
  uint32_t position = 0;
  // Reads only `column`, never falls as that rises, and is NULL only where that is.
  ExprPtr time;
  // The ASOF joins that the rows pass through as the left side.
  std::vector<AsofLink> joins;
};

struct AsofLink {
  const AsofJoin* join = nullptr;
  // The join's left time, in the same form as its path's `time`.
  ExprPtr left_time;
  TimePath right;  // to the join's right time
  // Whether any right row with the same keys ends the time for which an earlier one is the match.
  // If so, `keys` are the join's right keys over `key_columns`, which are those of the subject.
  bool is_bounded_by_keys = false;
  ExprList keys;
  ColumnList key_columns;
};

// An incremental view, as the function of a FunctionScan. The optimizer sees a leaf. When the scan
// opens, it finds the spans of time that have changed in its snapshot, and only then plans how to
// read the stored rows for the others and run the query for those. So a kept plan stays right.
// Immutable and thread-safe.
struct IncrementalView final : TableFunction {
  explicit IncrementalView(const FunctionRegistry& registry) : functions(registry) {}

  // Null unless the node reads one.
  static std::shared_ptr<const IncrementalView> read_by(const PlanNode& node);

  const std::vector<NamedType>& columns() const override { return named_columns; }
  double estimated_rows() const override { return stored_rows; }
  // Its rows are those of a plan, which the executor opens instead.
  std::shared_ptr<Source> open(const FunctionScan&, const ExprList&, QueryContext&) const override {
    ASOFDB_UNREACHABLE();
  }

  Type time_type() const { return table->columns[time_position].type; }
  // Those of every path, and the small tables.
  std::vector<const ViewSource*> sources() const;
  // The statement's context, but with the view's settings.
  FunctionContext context_within(const FunctionContext& statement) const;

  const FunctionRegistry& functions;
  TablePtr table;  // holds the stored rows
  std::vector<NamedType> named_columns;
  double stored_rows = 0;
  // Those of its creator where they can change a result, and otherwise the reader's.
  Settings settings;
  Plan query;  // bound, and not optimized

  // The column by which it is stored and computed again.
  size_t time_position = 0;
  TimePath path;
  // What else the query joins. A change to one of them changes every time.
  std::vector<ViewSource> small_tables;
};

// Each table whose stored rows the plan reads, also through incremental views. Some may come twice.
void for_each_scanned_table(const PlanNode& root,
                            const std::function<void(const TablePtr&)>& visit);
void for_each_scanned_table(const IncrementalView& view,
                            const std::function<void(const TablePtr&)>& visit);

}  // namespace asofdb
