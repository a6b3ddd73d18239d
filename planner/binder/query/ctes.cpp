#include <algorithm>
#include <ranges>

#include "planner/binder/query/from.h"
#include "planner/binder/query/query.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"

namespace asofdb {
namespace {

using CteState = CommonTable::State;

void apply_column_names(const pg::CommonTableExpr& definition, std::vector<QueryColumn>& columns) {
  const NodeList& names = definition.aliascolnames();
  if (static_cast<size_t>(names.size()) > columns.size()) {
    throw SqlError(SqlState::InvalidColumnReference,
                   "WITH query \"{}\" has {} columns available but {} columns specified",
                   definition.ctename(), columns.size(), names.size())
        .at(definition.location());
  }
  for (int i = 0; i < names.size(); ++i) columns[i].name = string_of(names[i]);
}

bool is_write(const CommonTable& cte) {
  return !cte.definition->ctequery().has_select_stmt();
}

BoundQuery bind_writing_cte(QueryScope& scope, const pg::CommonTableExpr& definition) {
  if (definition.ctequery().has_merge_stmt()) {
    throw unsupported("MERGE in a WITH query").at(definition.location());
  }
  if (scope.parent) {
    throw SqlError(SqlState::FeatureNotSupported,
                   "WITH clause containing a data-modifying statement must be at the top level")
        .at(definition.location());
  }
  if (scope.binding.notes && !scope.binding.routine) {
    throw SqlError(SqlState::FeatureNotSupported,
                   "views must not contain data-modifying statements in WITH");
  }
  return bind_write(scope.binding, &scope, definition.ctequery());
}

void bind_cte(QueryScope& scope, CommonTable& cte, bool is_recursive) {
  const pg::CommonTableExpr& definition = *cte.definition;
  if (definition.has_search_clause() || definition.has_cycle_clause()) {
    throw unsupported("SEARCH or CYCLE in a recursive query").at(definition.location());
  }
  const Override open(scope.open_cte, &cte);
  cte.state = CteState::FirstTerm;
  cte.query = is_write(cte) ? bind_writing_cte(scope, definition)
                            : bind_query(scope.binding, &scope, definition.ctequery().select_stmt(),
                                         {.recursive = is_recursive ? &cte : nullptr});
  apply_column_names(definition, cte.query.columns);
  cte.state = CteState::Bound;
  cte.id = scope.binding.cte_count++;
  cte.scans = 0;
  scope.bound_ctes.push_back(&cte);
}

SqlError misplaced_recursion(const CommonTable& cte, std::string_view place) {
  return {SqlState::InvalidRecursion, "recursive reference to query \"{}\" must not appear {}",
          cte.definition->ctename(), place};
}

// For a reference to a CTE whose own body is being bound.
void check_self_reference(QueryScope& reader, const QueryScope& scope, const CommonTable& cte) {
  if (scope.open_cte != &cte) {
    throw unsupported("mutual recursion between WITH items");
  }
  if (cte.state == CteState::RecursiveTerm) {
    if (cte.scans > 0) throw misplaced_recursion(cte, "more than once");
    for (const QueryScope* level = &reader; level != &scope; level = level->parent) {
      if (level->recursion_barrier.empty()) continue;
      throw misplaced_recursion(cte, fmt::format("within {}", level->recursion_barrier));
    }
    reader.reads_working_table = true;
    return;
  }
  if (cte.definition->ctequery().select_stmt().op() == pg::SETOP_UNION) {
    throw misplaced_recursion(cte, "within its non-recursive term");
  }
  throw SqlError(SqlState::InvalidRecursion,
                 "recursive query \"{}\" does not have the form non-recursive-term UNION [ALL] "
                 "recursive-term",
                 cte.definition->ctename())
      .at(cte.definition->location());
}

BoundQuery copy_of_cte(Binding& binding, const CommonTable& cte) {
  ColumnMap renamed;
  BoundQuery copy{binding.clone(*cte.query.plan, renamed), cte.query.columns};
  for (QueryColumn& column : copy.columns) {
    const ColumnId id = renamed.at(column.id);
    binding.describe_like(id, *binding.columns.ref(column.id));
    column.id = id;
  }
  return copy;
}

BoundQuery read_cte(Binding& binding, CommonTable& cte) {
  if (is_write(cte) && cte.query.columns.empty()) {
    throw SqlError(SqlState::FeatureNotSupported,
                   "WITH query \"{}\" does not have a RETURNING clause", cte.definition->ctename());
  }
  if (cte.state == CteState::Bound &&
      cte.definition->ctematerialized() == pg::CTEMaterializeNever &&
      !is_volatile_plan(*cte.query.plan)) {
    return copy_of_cte(binding, cte);
  }
  ++cte.scans;
  auto scan = make_node<CteScan>();
  scan->cte = cte.id;
  scan->name = cte.definition->ctename();
  BoundQuery query;
  for (const QueryColumn& stored : cte.query.columns) {
    const ColumnId id =
        binding.add_column_for(binding.columns.ref(stored.id), stored.name, scan->name);
    scan->columns.push_back({id, static_cast<uint32_t>(scan->columns.size())});
    query.columns.push_back({id, stored.name});
  }
  query.plan = std::move(scan);
  return query;
}

// Whether the node reads the working table. Throws if it does so where that is not allowed.
bool reads_working_table(const CommonTable& cte, const PlanNode& node) {
  if (const auto* scan = node.as<CteScan>()) return scan->cte == cte.id;
  const auto input = std::ranges::find_if(
      node.inputs, [&](const PlanPtr& below) { return reads_working_table(cte, *below); });
  if (input == node.inputs.end()) return false;
  const bool is_right = input != node.inputs.begin();
  if (const auto* join = node.as<Join>()) {
    if (join->type == JoinType::Full ||
        join->type == (is_right ? JoinType::Left : JoinType::Right)) {
      throw misplaced_recursion(cte, "within an outer join");
    }
  }
  if (is_right && node.kind == PlanKind::TimeJoin) {
    throw misplaced_recursion(cte, "on the right side of an ASOF join");
  }
  return true;
}

}  // namespace

void bind_ctes(QueryScope& scope, const pg::WithClause& with) {
  if (with.ctes_size() > max_plan_depth) throw plan_too_deep_error();
  for (const pg::Node& node : with.ctes()) {
    const pg::CommonTableExpr& definition = node.common_table_expr();
    scope.binding.count_relations(1);
    for (const CommonTable& earlier : scope.ctes) {
      if (earlier.definition->ctename() != definition.ctename()) continue;
      throw SqlError(SqlState::DuplicateAlias, "WITH query name \"{}\" specified more than once",
                     definition.ctename())
          .at(definition.location());
    }
    scope.ctes.push_back({.definition = &definition, .is_in_sight = with.recursive()});
  }
  for (CommonTable& cte : scope.ctes) {
    if (cte.state == CteState::Unbound) bind_cte(scope, cte, with.recursive());
    cte.is_in_sight = true;
  }
}

PlanPtr with_ctes(QueryScope& scope, PlanPtr plan) {
  for (CommonTable* cte : scope.bound_ctes | std::views::reverse) {
    if (cte->scans == 0 && !is_write(*cte)) continue;
    auto with = make_node<WithCte>(std::move(cte->query.plan), std::move(plan));
    with->cte = cte->id;
    with->name = cte->definition->ctename();
    with->is_materialized =
        is_write(*cte) || cte->definition->ctematerialized() == pg::CTEMaterializeAlways;
    for (const QueryColumn& column : cte->query.columns) with->stored_columns.push_back(column.id);
    plan = std::move(with);
  }
  return plan;
}

std::optional<BoundQuery> scan_cte(QueryScope& start, const std::string& name) {
  for (QueryScope* scope = &start; scope; scope = scope->parent) {
    for (CommonTable& cte : scope->ctes) {
      if (!cte.is_in_sight || cte.definition->ctename() != name) continue;
      if (cte.state == CteState::Unbound) bind_cte(*scope, cte, true);
      if (cte.state != CteState::Bound) check_self_reference(start, *scope, cte);
      return read_cte(start.binding, cte);
    }
  }
  return std::nullopt;
}

void begin_recursive_term(Binding& binding, CommonTable& cte, const BoundQuery& first_term) {
  cte.state = CteState::RecursiveTerm;
  cte.id = binding.cte_count++;
  for (const QueryColumn& column : first_term.columns) {
    // Later rounds may need more digits, or another scale, than the first term's values.
    const Type first = binding.columns[column.id].type;
    const Type type = first.redeclared(first.typmod);
    const DerivedCollation collation = binding.columns[column.id].collation;
    cte.query.columns.push_back(
        {binding.columns.add(type, column.name, {}, collation), column.name});
  }
  apply_column_names(*cte.definition, cte.query.columns);
}

void check_recursive_term(const CommonTable& cte, const PlanNode& term) {
  if (!reads_working_table(cte, term)) {
    throw misplaced_recursion(cte, "within a WITH item outside its recursive term");
  }
}

}  // namespace asofdb
