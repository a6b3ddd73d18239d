#include "planner/plan/validate.h"

#include <fmt/core.h>

#include <map>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/join_nodes.h"
#include "planner/plan/modify_node.h"
#include "planner/plan/plan_analysis.h"

namespace asofdb {
namespace {

// Modifiers and digit counts may differ, since they do not change how a value is read.
bool is_stored_alike(Type a, Type b) {
  return a.id == b.id && a.is_array == b.is_array && a.scale == b.scale && a.layout() == b.layout();
}

class Validator {
 public:
  explicit Validator(const ColumnTable& columns) : columns_(columns), is_defined_(columns.size()) {}

  // Returns the node's outputs.
  ColumnSet check(const PlanNode& node, const ColumnSet& outer) {
    ColumnSet available = outer;
    const auto* join = node.as<Join>();
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (i == 1) note_cte(node);
      const ColumnSet outputs =
          check(*node.inputs[i], join && join->is_dependent ? available : outer);
      check_union_input(node, i, outputs, outer);
      available.add_all(outputs);
    }
    const bool reads_own = node.kind == PlanKind::Scan || node.kind == PlanKind::Modify ||
                           node.kind == PlanKind::JoinGraph;
    for (const ColumnId id : columns_defined(node)) {
      if (is_defined_[id]) report("is defined twice", id);
      is_defined_[id] = true;
      if (reads_own) available.add(id);
    }
    for (const ColumnId id : columns_read(node)) {
      if (!available.contains(id)) report("is read where it is not available", id);
    }
    check_types(node);
    return output_set(node);
  }

  void report(std::string_view what, ColumnId id) {
    if (fault_.empty()) fault_ = fmt::format("column {} ({}) {}", id, columns_[id].name, what);
  }
  const std::string& fault() const { return fault_; }

 private:
  void note_cte(const PlanNode& node) {
    if (const auto* with = node.as<WithCte>()) ctes_[with->cte] = &with->stored_columns;
    if (const auto* recursion = node.as<RecursiveUnion>()) {
      ctes_[recursion->cte] = &recursion->columns;
    }
    if (const auto* modify = node.as<Modify>()) ctes_[modify->on_conflict->pairs_cte] = nullptr;
  }

  void check_type(ColumnId id, Type type) {
    if (!is_stored_alike(columns_[id].type, type)) report("meets a value of another type", id);
  }

  void check_union_input(const PlanNode& node, size_t index, const ColumnSet& outputs,
                         const ColumnSet& outer) {
    const auto* all = node.as<UnionAll>();
    if (!all) return;
    ASOFDB_CHECK(all->input_columns[index].size() == all->columns.size());
    for (size_t i = 0; i < all->columns.size(); ++i) {
      const ColumnId id = all->input_columns[index][i];
      if (!outputs.contains(id) && !outer.contains(id)) report("is not in its union's input", id);
      check_type(id, columns_[all->columns[i]].type);
    }
  }

  void check_types(const PlanNode& node) {
    for_each_expr(node, [&](const ExprPtr& expr) {
      any_part(*expr, [&](const Expr& part) {
        if (part.is(ExprKind::Column)) check_type(part.column, part.type);
        return false;
      });
    });
    if (const auto* project = node.as<Project>()) {
      for (const auto& [id, expr] : project->assignments) check_type(id, expr->type);
    }
    if (const auto* scan = node.as<CteScan>()) {
      const auto found = ctes_.find(scan->cte);
      ASOFDB_CHECK(found != ctes_.end());
      if (!found->second) return;
      for (const auto& [id, index] : scan->columns) {
        ASOFDB_CHECK(index < found->second->size());
        check_type(id, columns_[(*found->second)[index]].type);
      }
    }
  }

  const ColumnTable& columns_;
  std::vector<bool> is_defined_;
  std::map<CteId, const ColumnList*> ctes_;  // null where no node lists the columns
  std::string fault_;
};

}  // namespace

std::string find_plan_fault(const Plan& plan) {
  Validator validator(plan.columns);
  const ColumnSet outputs = validator.check(*plan.root, {});
  for (const ResultColumn& result : plan.result) {
    if (!outputs.contains(result.column)) validator.report("is not in the result", result.column);
  }
  return validator.fault();
}

}  // namespace asofdb
