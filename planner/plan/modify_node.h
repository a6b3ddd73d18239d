#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "planner/plan/key_watch.h"
#include "planner/plan/nodes.h"

namespace asofdb {

enum class ModifyAction : uint8_t { Insert, Update, Delete, Merge };

constexpr std::string_view command_name(ModifyAction action) {
  constexpr std::string_view names[] = {"INSERT", "UPDATE", "DELETE", "MERGE"};
  return names[static_cast<size_t>(action)];
}

// A row violates the constraint if `test` is false; NULL passes.
struct BoundCheck {
  std::string name;  // empty for a partition's bound
  ExprPtr test;
};

// What INSERT does with a row whose unique key is taken.
struct OnConflict {
  // The unique keys whose conflicts are handled, as indexes into the table's keys.
  std::vector<uint32_t> keys;
  // The rest is empty for DO NOTHING. For DO UPDATE these name the row that holds the key and the
  // row proposed for insertion, one column for each of the table's.
  ColumnList existing_columns;
  ColumnList excluded_columns;
  // These two read only the columns above. The existing row stays unless `condition`, which may be
  // null, is true.
  ExprList updated_row;
  ExprPtr condition;
  // With subqueries, the node has a second input, which takes over the condition. Its CteScan of
  // `pairs_cte` gives a batch of existing and excluded rows, each with a number. For those that
  // pass it yields `subquery_columns`: that number, and then values that `updated_row` reads.
  CteId pairs_cte = 0;
  ColumnList subquery_columns;
  // False if the statement names no key, so that a partition's own are handled too.
  bool has_target = true;

  bool updates() const { return !existing_columns.empty(); }
};

// Inserts, updates or deletes one row for each input row, and yields exactly `returning`. It is the
// root of its plan, or is reached from there through WithCte nodes, which never drop it. NOT NULL
// and unique keys are read from the table's definition. For a partitioned table, the constraints of
// each leaf are bound when a row gets there.
struct Modify : PlanNodeOf<PlanKind::Modify> {
  ModifyAction action = ModifyAction::Insert;
  std::shared_ptr<const TableDefinition> table;
  // MERGE: each row's own action, as int4. The fields below are then those for all three.
  ExprPtr row_action;
  // UPDATE and DELETE: the input column that holds the address of the row to change.
  std::optional<ColumnId> row_address;
  // With FROM or USING a row can arrive more than once; only its first arrival counts.
  bool may_repeat_rows = false;
  // INSERT and UPDATE: for each of the table's columns, an expression of the input that has exactly
  // its type, with defaults and assignment casts applied. It may be volatile.
  ExprList new_row;
  // UPDATE: the positions of the columns that it sets. If absent, any may change.
  std::optional<std::vector<uint32_t>> assigned_columns;
  // INSERT and UPDATE: this node's names for the row that it writes, be that `new_row` or
  // the conflict's `updated_row`.
  ColumnList written_columns;
  // These read only `written_columns`.
  std::vector<BoundCheck> checks;
  ExprList generated;  // one for each generated column, whose value in the rows above is replaced
  std::vector<KeyWatch> key_watches;
  // UPDATE and DELETE with key watches: for each of the table's columns, its old value, or NULL if
  // no watch reads it.
  ExprList old_row;
  std::optional<OnConflict> on_conflict;
  // Evaluated for each row changed, over `written_columns` and, except for INSERT, the input's.
  std::vector<Assignment> returning;
};

}  // namespace asofdb
