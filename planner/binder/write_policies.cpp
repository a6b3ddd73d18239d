#include "planner/binder/write_policies.h"

#include "planner/binder/expression/deferred.h"
#include "planner/binder/modify.h"
#include "planner/binder/query/policies.h"
#include "planner/plan/plan_edit.h"

namespace asofdb {
namespace {

// Computes the values in `rows` and makes them read the results, so that what is checked is what
// is written, even if it is volatile.
PolicyRow compute_row(Binding& binding, PlanPtr& rows, const TableDefinition& table,
                      ExprList& values) {
  PolicyRow row{table, add_row_columns(binding, table, table.name)};
  rows = attach_deferred(binding, std::move(rows), values);
  std::vector<Assignment> assignments;
  for (size_t i = 0; i < values.size(); ++i) {
    assignments.push_back({row.columns[i], values[i]});
    if (!values[i]->is(ExprKind::Column)) values[i] = binding.columns.ref(row.columns[i]);
  }
  rows = extend_with(std::move(rows), std::move(assignments), binding.columns);
  return row;
}

PlanPtr check_new_row(Binding& binding, PlanPtr rows, const PolicyRow& row, PolicyCommand command,
                      bool is_read, const ExprPtr& when = nullptr) {
  rows = check_policies(binding, std::move(rows), row, command, PolicyCheck::Written, when);
  if (!is_read) return rows;
  return check_policies(binding, std::move(rows), row, PolicyCommand::Select, PolicyCheck::Readable,
                        when);
}

// MERGE fails at a row that it sees and may not change, where UPDATE and DELETE pass over it.
void check_merged_rows(Binding& binding, Modify& modify, const FromRange& target) {
  const auto does = [&](ModifyAction action) {
    return make_compare(CompareOp::Equal, modify.row_action,
                        make_constant(Value::int4(static_cast<int>(action))));
  };
  PolicyRow old_row{*modify.table};
  for (const ScanColumn& column : target.scan->columns) old_row.columns.push_back(column.id);
  PlanPtr& rows = modify.input();
  rows = check_policies(binding, std::move(rows), old_row, PolicyCommand::Update,
                        PolicyCheck::Merged, does(ModifyAction::Update));
  rows = check_policies(binding, std::move(rows), old_row, PolicyCommand::Delete,
                        PolicyCheck::Merged, does(ModifyAction::Delete));
  const PolicyRow new_row = compute_row(binding, rows, *modify.table, modify.new_row);
  rows = check_new_row(binding, std::move(rows), new_row, PolicyCommand::Update, target.is_read,
                       does(ModifyAction::Update));
  rows = check_new_row(binding, std::move(rows), new_row, PolicyCommand::Insert, false,
                       does(ModifyAction::Insert));
}

}  // namespace

void apply_write_policies(Binding& binding, Modify& modify, const FromRange& target) {
  if (target.scan && target.is_read) hide_rows(binding, *target.scan, PolicyCommand::Select);
  if (modify.action == ModifyAction::Merge) return check_merged_rows(binding, modify, target);
  const PolicyCommand command = modify.action == ModifyAction::Insert   ? PolicyCommand::Insert
                                : modify.action == ModifyAction::Update ? PolicyCommand::Update
                                                                        : PolicyCommand::Delete;
  if (target.scan) hide_rows(binding, *target.scan, command);
  if (command == PolicyCommand::Delete) return;
  PlanPtr& rows = modify.input();
  const PolicyRow new_row = compute_row(binding, rows, *modify.table, modify.new_row);
  rows = check_new_row(binding, std::move(rows), new_row, command, target.is_read);
}

PlanPtr check_conflict_policies(Binding& binding, PlanPtr pairs, Modify& modify) {
  OnConflict& conflict = *modify.on_conflict;
  const PolicyRow existing{*modify.table, conflict.existing_columns};
  for (const PolicyCommand command : {PolicyCommand::Update, PolicyCommand::Select}) {
    pairs = check_policies(binding, std::move(pairs), existing, command, PolicyCheck::Conflicting);
  }
  pairs = make_barrier(std::move(pairs), binding.columns);
  const PolicyRow updated = compute_row(binding, pairs, *modify.table, conflict.updated_row);
  return check_new_row(binding, std::move(pairs), updated, PolicyCommand::Update, true);
}

}  // namespace asofdb
