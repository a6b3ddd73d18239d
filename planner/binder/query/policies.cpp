#include "planner/binder/query/policies.h"

#include <algorithm>

#include "catalog/access/row_security.h"
#include "catalog/context/catalog_context.h"
#include "functions/expr/expr_analysis.h"
#include "planner/binder/expression/deferred.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/modify.h"
#include "planner/plan/plan_edit.h"

namespace asofdb {
namespace {

// One of the conditions that a row must all pass.
struct PolicyTest {
  ExprPtr condition;
  std::string_view policy;  // empty for the union of the permissive ones
};

ExprPtr bind_policy(Binding& binding, const PolicyRow& row, const StoredExpression& condition) {
  const std::pair<const StoredExpression*, Oid> use{&condition, binding.role};
  if (std::ranges::count(binding.open_policies, use) != 0) {
    throw SqlError(SqlState::InvalidObjectDefinition,
                   "infinite recursion detected in policy for relation \"{}\"", row.table.name);
  }
  binding.open_policies.push_back(use);
  const Statement stored = parse_stored_expression(condition.sql);
  ExprPtr bound;
  bind_in_stored_text(binding, stored, [&] {
    QueryScope scope(binding, nullptr);
    scope.names = {{&add_row_range(scope, unowned(row.table), row.table.name, row.columns)}};
    scope.clause = clause::policy;
    bound = make_and(bind_conjuncts(scope, stored.tree(), "POLICY"));
  });
  binding.open_policies.pop_back();
  return bound;
}

// Without a permissive policy no row passes.
std::vector<PolicyTest> bind_policy_tests(Binding& binding, const PolicyRow& row,
                                          PolicyCommand command, bool prefers_check) {
  ExprList permissive;
  std::vector<PolicyTest> tests(1);
  for (const Policy* policy :
       policies_for(binding.catalog().catalog(), binding.role, row.table, command)) {
    const std::optional<StoredExpression>& condition = prefers_check && policy->check_condition
                                                           ? policy->check_condition
                                                           : policy->using_condition;
    if (!condition) continue;
    const ExprPtr bound = bind_policy(binding, row, *condition);
    policy->is_permissive ? permissive.push_back(bound) : tests.push_back({bound, policy->name});
  }
  if (permissive.empty()) return {{make_bool(false)}};
  tests[0].condition = make_or(std::move(permissive));
  return tests;
}

std::string violation_message(const TableDefinition& table, PolicyCheck check,
                              std::string_view policy) {
  const bool is_of_old_row = check == PolicyCheck::Conflicting || check == PolicyCheck::Merged;
  return fmt::format("{} row violates row-level security policy{}{} for table \"{}\"",
                     check == PolicyCheck::Merged ? "target" : "new",
                     policy.empty() ? "" : fmt::format(" \"{}\"", policy),
                     is_of_old_row ? " (USING expression)" : "", table.name);
}

}  // namespace

bool has_active_policies(const Binding& binding, const RelationDefinition& relation) {
  if (!binding.applies_policies ||
      !is_row_security_active(binding.catalog().catalog(), binding.role, relation)) {
    return false;
  }
  if (!binding.settings().texts.contains("row_security")) return true;  // its default is on
  throw SqlError(SqlState::InsufficientPrivilege,
                 "query would be affected by row-level security policy for table \"{}\"",
                 relation.name);
}

void guard_scan(Binding& binding, FromItem& item) {
  const FromRange& range = *item.range;
  if (!has_active_policies(binding, *range.relation)) return;
  // A ctid that was asked for later would not get past the barrier.
  std::optional<ColumnId>& row_id = range.scan->row_id;
  if (!row_id) row_id = binding.columns.add(TypeId::Int8, "ctid", range.alias);
  item.plan = make_barrier(std::move(item.plan), binding.columns);
  binding.scan_guards[*row_id] = {item.plan.get(), object_cast<TableDefinition>(range.relation),
                                  binding.role};
}

void hide_rows(Binding& binding, const Scan& scan, PolicyCommand command) {
  if (!scan.row_id || !binding.scan_guards.contains(*scan.row_id)) return;
  const ScanGuard guard = binding.scan_guards.at(*scan.row_id);
  const Override as_reader(binding.role, guard.role);
  PolicyRow row{*guard.table};
  for (const ScanColumn& column : scan.columns) row.columns.push_back(column.id);
  ExprList conditions;
  for (const PolicyTest& test : bind_policy_tests(binding, row, command, false)) {
    conditions.push_back(test.condition);
  }
  PlanPtr& rows = guard.barrier->input();
  rows = filter_with_deferred(binding, std::move(rows), conjuncts_of(make_and(conditions)));
}

PlanPtr check_policies(Binding& binding, PlanPtr rows, const PolicyRow& row, PolicyCommand command,
                       PolicyCheck check, const ExprPtr& when) {
  const auto is_not_true = [](const ExprPtr& condition) {
    return make_compare(CompareOp::Distinct, condition, make_bool(true));
  };
  ExprList branches;
  if (when) branches = {is_not_true(when), make_bool(true)};
  for (const PolicyTest& test :
       bind_policy_tests(binding, row, command, check == PolicyCheck::Written)) {
    const Value message = Value::text(violation_message(row.table, check, test.policy));
    branches.push_back(is_not_true(test.condition));
    branches.push_back(
        resolve_function(reject_row_function, {make_constant(message)}, binding.resolve));
  }
  branches.push_back(make_bool(true));
  return filter_with_deferred(binding, std::move(rows), {make_case(std::move(branches))});
}

}  // namespace asofdb
