#include "server/session/plan_cache.h"

#include <algorithm>

#include "catalog/context/partitioned_rows.h"
#include "common/memory/memory_budget.h"
#include "planner/plan/incremental_view.h"
#include "planner/plan/plan_analysis.h"
#include "planner/simplify/expr_traits.h"
#include "server/session/session_memory.h"
#include "storage/table/table_snapshot.h"

namespace asofdb {
namespace {

// As in PostgreSQL.
constexpr int64_t trial_custom_plans = 5;
// Planning is a large part of a statement that is estimated to take no more nanoseconds than this,
// and a poor guess at its values cannot lose much.
constexpr double cheap_plan_cost = 500'000;

// Whether the row count has changed enough to plan again: PostgreSQL's threshold for auto-analyze.
bool has_changed_size(uint64_t before, uint64_t now) {
  return std::max(before, now) - std::min(before, now) > 50 + before / 10;
}

uint64_t row_count_of(const TableDefinition& table, const Snapshot& snapshot) {
  return table.is_partitioned() ? snapshot.partitioned_rows(table)->live_rows()
                                : snapshot.rows(table)->live_rows();
}

// Counting visits every partition, so a table with many is counted only at some executions.
int64_t executions_per_count(const TableDefinition& table, const Snapshot& snapshot) {
  constexpr int64_t leaves_per_execution = 16;
  if (!table.is_partitioned()) return 1;
  return 1 + std::ssize(PartitionTree::of(*snapshot.catalog(), table.oid)->leaves) /
                 leaves_per_execution;
}

bool are_same_settings(const SessionValues& a, const SessionValues& b) {
  return &a == &b || (a.texts == b.texts && a.session_user == b.session_user && a.role == b.role);
}

// The order, sides and strategy of joins are chosen by estimates, and so by values.
bool has_join(const Plan& plan) {
  return any_node(*plan.root, [](const PlanNode& node) {
    return node.kind == PlanKind::Join || node.kind == PlanKind::TimeJoin;
  });
}

// Arithmetic is on integers only if the binder knew the scales, which a parameter's value tells.
size_t unscaled_numeric_calls(const Expr& expr) {
  size_t count = expr.function && expr.type.is(TypeId::Numeric) && !expr.type.is_fixed_numeric();
  for (const ExprPtr& arg : expr.args) count += unscaled_numeric_calls(*arg);
  return count;
}

// Its nodes and the parts of their expressions, of which the slow ones count twice.
size_t plan_size(const Plan& plan) {
  size_t size = 0;
  for_each_node(*plan.root, [&](const PlanNode& node) {
    ++size;
    for_each_expr(node, [&](const ExprPtr& expr) {
      size += part_count(*expr) + unscaled_numeric_calls(*expr);
    });
  });
  return size;
}

size_t entry_bytes(const PlanCache::Entry& entry) {
  size_t bytes = sizeof(entry) + entry.uses.size() * sizeof(RelationUse) +
                 entry.tables.size() * sizeof(PlanCache::PlannedTable);
  if (!entry.generic) return bytes;
  for (const ExprPtr& argument : entry.generic->arguments) bytes += expr_bytes(*argument);
  return bytes + plan_bytes(entry.generic->plan);
}

}  // namespace

std::vector<PlanCache::PlannedTable> PlanCache::tables_of(const PlanNode& root,
                                                          const Snapshot& snapshot) {
  std::vector<PlannedTable> planned;
  for_each_scanned_table(root, [&](const TablePtr& table) {
    if (std::ranges::count(planned, table, &PlannedTable::table) > 0) return;
    planned.push_back({table, row_count_of(*table, snapshot), snapshot.has_reliable_keys(*table)});
  });
  return planned;
}

bool PlanCache::is_current(const Circumstances& now) const {
  if (catalog_.lock() != now.snapshot.catalog() || !are_same_settings(*settings_, *now.settings))
    return false;
  return std::ranges::all_of(entry_->tables, [&](const PlannedTable& planned) {
    const TableDefinition& table = *planned.table;
    return planned.has_reliable_keys == now.snapshot.has_reliable_keys(table) &&
           ((generic_plans_ + custom_plans_) % executions_per_count(table, now.snapshot) != 0 ||
            !has_changed_size(planned.rows, row_count_of(table, now.snapshot)));
  });
}

PlanCache::EntryPtr PlanCache::find(const Circumstances& now) {
  if (entry_ && !is_current(now)) discard();
  if (entry_) settings_ = now.settings;
  return entry_;
}

PlanCache::EntryPtr PlanCache::keep(Entry entry, const Circumstances& now) {
  const size_t bytes = entry_bytes(entry);
  auto made = std::make_shared<const Entry>(std::move(entry));
  if (memory_.used() + bytes > budget::kept_plans.of(memory_.limit())) return made;
  const auto charge = std::make_shared<MemoryCharge>(memory_);
  try {
    charge->add(bytes);
  } catch (const SqlError&) {
    return made;
  }
  catalog_ = now.snapshot.catalog();
  settings_ = now.settings;
  return entry_ = with_charge(std::move(made), charge);
}

bool PlanCache::considers_generic(PlanCacheMode mode) const {
  if (mode != PlanCacheMode::Auto) return mode == PlanCacheMode::ForceGeneric;
  return !tries_custom_plans_ || custom_plans_ >= trial_custom_plans;
}

bool PlanCache::is_cheap(const GenericPlan& generic) const {
  return generic.plan.root->estimated_cost <= cheap_plan_cost &&
         total_custom_cost_ <= cheap_plan_cost * static_cast<double>(custom_plans_);
}

bool PlanCache::accepts(const GenericPlan& generic, PlanCacheMode mode) const {
  return mode == PlanCacheMode::ForceGeneric || is_cheap(generic) || !has_join(generic.plan);
}

// A larger plan has work that the values would have spared: a filter that could not be pushed
// down, say, or arithmetic on numerics of any scale.
bool PlanCache::accepts(const GenericPlan& generic, const Plan& instance,
                        PlanCacheMode mode) const {
  return mode == PlanCacheMode::ForceGeneric || is_cheap(generic) || generic.arguments.empty() ||
         plan_size(instance) <= largest_custom_size_;
}

void PlanCache::count_custom(const Plan& plan) {
  ++custom_plans_;
  total_custom_cost_ += plan.root->estimated_cost;
  largest_custom_size_ = std::max(largest_custom_size_, plan_size(plan));
}

}  // namespace asofdb
