#include "planner/binder/query/locking.h"

#include <algorithm>
#include <map>

#include "planner/binder/query/policies.h"
#include "planner/plan/incremental_view.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"

namespace asofdb {
namespace {

struct LockClause {
  RowLockStrength strength;
  IfLocked if_locked;

  std::string_view name() const { return locking_clause_name(strength); }
};
using LockedRanges = std::map<const FromRange*, LockClause>;

// The grammar lists both in the same order.
LockClause lock_clause_of(const pg::LockingClause& clause) {
  return {static_cast<RowLockStrength>(clause.strength() - pg::LCS_FORKEYSHARE),
          static_cast<IfLocked>(clause.wait_policy() - pg::LockWaitBlock)};
}

SqlError not_allowed_with(LockClause clause, std::string_view construct) {
  return {SqlState::FeatureNotSupported, "{} is not allowed with {}", clause.name(), construct};
}

const FromRange& range_to_lock(const QueryScope& scope, const pg::RangeVar& name,
                               LockClause clause) {
  if (!name.schemaname().empty()) {
    throw SqlError(SqlState::SyntaxError, "{} must specify unqualified relation names",
                   clause.name())
        .at(name.location());
  }
  const auto found = std::ranges::find(scope.ranges, name.relname(), &FromRange::alias);
  if (found == scope.ranges.end()) {
    throw SqlError(SqlState::UndefinedTable,
                   "relation \"{}\" in {} clause not found in FROM clause", name.relname(),
                   clause.name())
        .at(name.location());
  }
  if (!found->relation && !found->is_subquery) {
    throw SqlError(SqlState::FeatureNotSupported,
                   "{} cannot be applied to a join, function or WITH query", clause.name())
        .at(name.location());
  }
  return *found;
}

// Of several clauses for one range, the strongest lock counts, and NOWAIT overrides SKIP LOCKED.
LockedRanges locked_ranges(const QueryScope& scope, const pg::SelectStmt& query) {
  LockedRanges locked;
  for (const pg::Node& node : query.locking_clause()) {
    const LockClause clause = lock_clause_of(node.locking_clause());
    const auto add = [&](const FromRange& range) {
      LockClause& known = locked.try_emplace(&range, clause).first->second;
      known = {std::max(known.strength, clause.strength),
               std::max(known.if_locked, clause.if_locked)};
    };
    const NodeList& names = node.locking_clause().locked_rels();
    for (const pg::Node& name : names) add(range_to_lock(scope, name.range_var(), clause));
    if (names.empty()) std::ranges::for_each(scope.ranges, add);
  }
  return locked;
}

// Finds the scans behind the locked ranges, through any views and subqueries, and carries their
// addresses up the plan.
class LockedScans {
 public:
  LockedScans(QueryScope& scope, LockedRanges ranges) : scope_(scope), ranges_(std::move(ranges)) {}

  std::vector<LockedTable> take() { return std::move(tables_); }
  const std::vector<const Scan*>& scans() const { return scans_; }

  void visit(PlanNode& node) {
    const size_t first = tables_.size();
    if (auto* scan = node.as<Scan>()) return add(*scan);
    if (const auto view = IncrementalView::read_by(node))
      lock_of(*node.as<FunctionScan>(), *view->table);
    if (auto* join = node.as<Join>()) return visit_join(*join);
    if (node.kind == PlanKind::WithCte) return visit(*node.right());
    for (const PlanPtr& input : node.inputs) visit(*input);
    if (tables_.size() == first) return;
    if (const std::string_view construct = obstacle(node); !construct.empty()) {
      throw not_allowed_with(last_clause(), construct);
    }
    auto* project = node.as<Project>();
    for (size_t i = first; project && i < tables_.size(); ++i) {
      pass_on(*project, {tables_[i].row_address}, scope_.binding.columns);
    }
  }

 private:
  // If rows cannot be locked through this node, the construct to name in the error. Otherwise
  // empty.
  static std::string_view obstacle(const PlanNode& node) {
    using enum PlanKind;
    if (node.kind == Aggregate) return "GROUP BY, DISTINCT or aggregate functions";
    if (node.kind == DistinctOn) return "DISTINCT clause";
    if (node.kind == Window) return "window functions";
    if (node.kind == UnionAll || node.kind == RecursiveUnion) return "UNION/INTERSECT/EXCEPT";
    return node.kind == TimeJoin ? "ASOF joins" : "";
  }

  LockClause last_clause() const { return {tables_.back().strength, tables_.back().if_locked}; }

  void visit_join(Join& join) {
    const bool is_full = join.type == JoinType::Full;
    visit_side(*join.left(), is_full || join.type == JoinType::Right);
    // The right side of any other join is a subquery in an expression.
    if (join.type > JoinType::Full) return;
    visit_side(*join.right(), is_full || join.type == JoinType::Left);
  }

  void visit_side(PlanNode& side, bool is_nullable) {
    const size_t first = tables_.size();
    visit(side);
    if (!is_nullable || tables_.size() == first) return;
    throw SqlError(SqlState::FeatureNotSupported,
                   "{} cannot be applied to the nullable side of an outer join",
                   last_clause().name());
  }

  // The end of `ranges_` if no clause names the range that the scan belongs to.
  template <typename AnyScan>
  LockedRanges::const_iterator lock_of(const AnyScan& scan, const TableDefinition& table) const {
    const auto owns = [&](const FromRange& range) {
      return scan.columns.empty() ? range.alias == scan.alias
                                  : scan.columns[0].id < range.next_column;
    };
    const auto range = std::ranges::find_if(scope_.ranges, owns);
    const auto locked = range == scope_.ranges.end() ? ranges_.end() : ranges_.find(&*range);
    if (locked == ranges_.end() || !table.materialized) return locked;
    throw SqlError(SqlState::WrongObjectType, "cannot lock rows in materialized view \"{}\"",
                   table.name);
  }

  void add(Scan& scan) {
    const auto locked = lock_of(scan, *scan.table);
    if (locked == ranges_.end()) return;
    Binding& binding = scope_.binding;
    if (!scan.row_address) {
      scan.row_address = binding.columns.add(TypeId::Int8, "row_address", scan.alias);
    }
    binding.use_for_locking(scan.table->oid);
    scans_.push_back(&scan);
    tables_.push_back({scan.table, scan.alias, *scan.row_address, locked->second.strength,
                       locked->second.if_locked});
  }

  QueryScope& scope_;
  const LockedRanges ranges_;
  std::vector<LockedTable> tables_;
  std::vector<const Scan*> scans_;
};

}  // namespace

void refuse_locking(const pg::SelectStmt& query, std::string_view construct) {
  if (query.locking_clause().empty()) return;
  throw not_allowed_with(lock_clause_of(query.locking_clause(0).locking_clause()), construct);
}

std::vector<LockedTable> bind_locking(QueryScope& scope, const pg::SelectStmt& query,
                                      PlanNode& from, SelectList& list) {
  if (query.locking_clause().empty()) return {};
  if (!query.distinct_clause().empty()) refuse_locking(query, "DISTINCT clause");
  if (!query.group_clause().empty()) refuse_locking(query, "GROUP BY clause");
  if (query.has_having_clause()) refuse_locking(query, "HAVING clause");
  if (scope.aggregate_calls.count > 0) refuse_locking(query, "aggregate functions");
  if (scope.window_calls.count > 0) refuse_locking(query, "window functions");
  if (scope.set_calls.count > 0) {
    refuse_locking(query, "set-returning functions in the target list");
  }
  LockedScans scans(scope, locked_ranges(scope, query));
  scans.visit(from);
  for (const Scan* scan : scans.scans()) hide_rows(scope.binding, *scan, PolicyCommand::Update);
  std::vector<LockedTable> tables = scans.take();
  for (const LockedTable& table : tables) {
    list.targets().push_back({scope.binding.columns.ref(table.row_address), "row_address"});
  }
  return tables;
}

}  // namespace asofdb
