// The general way to unnest. The domain is the set of values that the outer columns take. It is
// joined to the subquery's leaves, and every operator above is made to keep the rows of different
// values apart. The outer rows then find their results by value.

#include <algorithm>
#include <map>
#include <optional>

#include "functions/check_cancellation.h"
#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_effects.h"
#include "planner/plan/time_join_node.h"
#include "planner/plan/window_node.h"
#include "planner/properties/row_order.h"
#include "planner/properties/sharing.h"
#include "planner/rules/subqueries/unnesting.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

// Each level of nesting may copy the domains of those within it.
constexpr size_t max_subquery_nodes = 5000;

struct Domain {
  const PlanNode& source;  // the outer rows, cheap to read again
  ExprList guards;
  ColumnList columns;
  // If set, the first column numbers the outer rows, and it alone tells them apart.
  bool is_by_row = false;
  // Whether the subquery has side effects, which must follow the order of the outer rows.
  bool is_in_order = false;
};

// Each `push` takes a subtree that reads the domain's columns as constants, and leaves one that
// yields its rows for all values of the domain. It returns the columns that hold that value.
class DomainPusher {
 public:
  DomainPusher(const Domain& domain, RuleContext& context)
      : domain_(domain), outer_(domain.columns), context_(context), columns_(context.columns) {}

  ColumnList push(PlanPtr& node) {
    if (!depends(*node)) return cross_with_domain(node);
    switch (node->kind) {
      case PlanKind::Scan:
        if (columns_read(*node).intersects(outer_)) throw unsupported("a correlated TABLESAMPLE");
        return cross_with_domain(node);
      case PlanKind::Values: return into_values(node);
      case PlanKind::Aggregate: return into_aggregate(node);
      case PlanKind::Join: return into_join(node);
      case PlanKind::TimeJoin: return into_time_join(*node->as<TimeJoin>());
      case PlanKind::UnionAll: return into_union(*node->as<UnionAll>());
      case PlanKind::RecursiveUnion: return into_recursion(*node->as<RecursiveUnion>());
      case PlanKind::WithCte: return into_with(*node->as<WithCte>());
      case PlanKind::CteScan: return into_cte_scan(*node->as<CteScan>());
      case PlanKind::FunctionScan:
      case PlanKind::Filter:
      case PlanKind::Project:
      case PlanKind::ExpandSets:
      case PlanKind::AssignUniqueId:
      case PlanKind::Window:
      case PlanKind::Sort:
      case PlanKind::LockRows:
      case PlanKind::Limit:
      case PlanKind::DistinctOn:
      case PlanKind::JoinGraph:
      case PlanKind::Modify: return into_unary(node);
    }
    ASOFDB_UNREACHABLE();
  }

  // The conjuncts that pair rows of the same value.
  ExprList same_value(const ColumnList& a, const ColumnList& b) const {
    const CompareOp op = domain_.is_by_row ? CompareOp::Equal : CompareOp::NotDistinct;
    const ExprList left = keys(a);
    const ExprList right = keys(b);
    ExprList conjuncts;
    for (size_t i = 0; i < left.size(); ++i)
      conjuncts.push_back(make_compare(op, left[i], right[i]));
    return conjuncts;
  }

 private:
  bool depends(const PlanNode& subtree) const {
    return any_node(subtree, [&](const PlanNode& node) {
      const auto* scan = node.as<CteScan>();
      return scan ? widened_ctes_.contains(scan->cte)
                  : is_volatile_node(node) || columns_read(node).intersects(outer_);
    });
  }

  ExprList keys(const ColumnList& value) const {
    ExprList exprs;
    for (const ColumnId id : value) exprs.push_back(columns_.ref(id));
    if (domain_.is_by_row) exprs.resize(1);
    return exprs;
  }

  ColumnList fresh_value() const {
    ColumnList value;
    for (const ColumnId id : domain_.columns) value.push_back(add_column_like(id, columns_));
    return value;
  }

  // Makes the node read `value` where it reads the outer columns.
  void bind(PlanNode& node, const ColumnList& value) const { rename_in_node(node, naming(value)); }

  ColumnMap naming(const ColumnList& value) const {
    ColumnMap renamed;
    for (size_t i = 0; i < value.size(); ++i) renamed[domain_.columns[i]] = value[i];
    return renamed;
  }

  PlanPtr read_domain(ColumnList& value) const {
    ColumnMap renamed;
    PlanPtr rows = clone_plan(domain_.source, columns_, renamed);
    ExprList guards;
    for (const ExprPtr& guard : domain_.guards) guards.push_back(rename_columns(guard, renamed));
    rows = make_filter(std::move(rows), std::move(guards));
    for (const ColumnId id : domain_.columns) value.push_back(renamed.at(id));
    if (domain_.is_by_row) return make_project(std::move(rows), pass_through(value, columns_));
    auto distinct = make_node<Aggregate>(std::move(rows));
    distinct->keys = pass_through(value, columns_);
    return distinct;
  }

  ColumnList cross_with_domain(PlanPtr& node) const {
    ColumnList value;
    PlanPtr domain = read_domain(value);
    if (is_one_row(*node)) {
      node = std::move(domain);
      return value;
    }
    std::vector<SortKey> order;
    if (row_order(*node).shows_order_by) order = {{number_rows(node, "position", columns_)}};
    if (domain_.is_in_order) order.insert(order.begin(), {keys(value).front()});
    node = make_sort(make_join(JoinType::Inner, std::move(node), std::move(domain), {}), order);
    return value;
  }

  // The first rows for each value of the domain, by an ASOF join if that can find them.
  std::optional<ColumnList> into_first_rows(PlanPtr& node) {
    const auto reads_widened_cte = [&](const PlanNode& part) {
      return part.kind == PlanKind::CteScan && widened_ctes_.contains(part.as<CteScan>()->cte);
    };
    if (node->kind != PlanKind::Limit || domain_.is_in_order ||
        any_node(*node, reads_widened_cte) ||
        !is_rule_enabled("join_closest_rows", context_.settings())) {
      return std::nullopt;
    }
    ColumnList value;
    PlanPtr domain = read_domain(value);
    domain->estimated_rows = domain_.source.estimated_rows;
    PlanPtr join = make_join(JoinType::Inner, std::move(domain), copy_plan(*node), {});
    rename_columns(*join->right(), naming(value));
    if (!join_to_first_rows(join, context_)) return std::nullopt;
    node = std::move(join);
    return value;
  }

  ColumnList into_unary(PlanPtr& node) {
    if (std::optional<ColumnList> value = into_first_rows(node)) return *std::move(value);
    ColumnList value = push(node->input());
    if (const auto* window = node->as<Window>()) refuse_correlated_frames(*window);
    bind(*node, value);
    if (auto* project = node->as<Project>()) pass_on(*project, value, columns_);
    if (auto* window = node->as<Window>()) {
      for (ExprPtr& key : keys(value)) window->partition_keys.push_back(std::move(key));
    } else if (node->kind == PlanKind::Limit) {
      limit_each_group(node, keys(value), context_);
    } else if (node->kind == PlanKind::DistinctOn) {
      distinct_in_each_group(node, keys(value), columns_);
    }
    return value;
  }

  void refuse_correlated_frames(const Window& window) const {
    for (const WindowCall& call : window.calls) {
      for (const ExprPtr& offset : {call.frame.start.offset, call.frame.end.offset}) {
        if (offset && columns_of(*offset).intersects(outer_)) {
          throw unsupported("a window frame offset that reads an outer query");
        }
      }
    }
  }

  // The rows become numbers, and each column a CASE over the number.
  ColumnList into_values(PlanPtr& node) {
    const Values& values = *node->as<Values>();
    auto numbers = make_node<Values>();
    numbers->columns = {columns_.add(TypeId::Int8, "row")};
    for (size_t row = 0; row < values.rows.size(); ++row) {
      numbers->rows.push_back({make_constant(Value::int8(row))});
    }
    const ExprPtr number = columns_.ref(numbers->columns[0]);
    std::vector<Assignment> assignments;
    for (size_t i = 0; i < values.columns.size(); ++i) {
      ExprList branches;
      for (size_t row = 0; row + 1 < values.rows.size(); ++row) {
        branches.push_back(make_compare(CompareOp::Equal, number, numbers->rows[row][0]));
        branches.push_back(values.rows[row][i]);
      }
      branches.push_back(values.rows.back()[i]);
      assignments.push_back(
          {values.columns[i], branches.size() == 1 ? branches[0] : make_case(branches)});
    }
    node = make_project(std::move(numbers), std::move(assignments));
    return into_unary(node);
  }

  ColumnList into_aggregate(PlanPtr& node) {
    Aggregate& aggregate = *node->as<Aggregate>();
    const bool is_scalar = is_scalar_aggregate(aggregate);
    const bool has_empty_set =
        std::ranges::any_of(aggregate.grouping_sets, &std::vector<uint32_t>::empty);
    ColumnList input_value = push(aggregate.input());
    bind(aggregate, input_value);
    ExprPtr is_wanted = has_empty_set ? pad_empty_groups(aggregate, input_value) : nullptr;
    ColumnList value = fresh_value();
    for (size_t i = 0; i < value.size(); ++i) {
      for (auto& set : aggregate.grouping_sets) set.push_back(aggregate.keys.size());
      aggregate.keys.push_back({value[i], columns_.ref(input_value[i])});
    }
    if (is_wanted) node = make_filter(std::move(node), {std::move(is_wanted)});
    if (!is_scalar) return value;
    std::vector<Assignment> restored = restore_empty_results(aggregate, context_);
    value = pad_with_domain(node, value);
    node = extend_with(std::move(node), std::move(restored), columns_);
    return value;
  }

  // Adds a row of NULLs for each value that has no row.
  ColumnList pad_with_domain(PlanPtr& node, const ColumnList& value) const {
    ColumnList all;
    PlanPtr domain = read_domain(all);
    node = make_join(JoinType::Left, std::move(domain), std::move(node), same_value(all, value));
    return all;
  }

  // The empty grouping set has a row even for a value with no input, so such a value gets a row
  // that no call sees. Returns the test that drops the groups which it makes in the other sets.
  ExprPtr pad_empty_groups(Aggregate& aggregate, ColumnList& value) {
    const ExprPtr is_real = add_presence_marker(aggregate.input(), columns_);
    value = pad_with_domain(aggregate.input(), value);
    const auto if_real = [&](const ExprPtr& expr) {
      return make_case({is_real, expr, make_constant(Value::null(expr->type))});
    };
    for (Assignment& key : aggregate.keys) key.expr = if_real(key.expr);
    for (AggregateCall& call : aggregate.calls) {
      call.filter = call.filter ? if_real(call.filter) : is_real;
    }
    const ColumnId real_rows = columns_.add(TypeId::Int8, "count");
    ResolvedAggregate count = resolve_aggregate("count", {is_real}, context_.resolve);
    aggregate.calls.push_back({real_rows, std::move(count.function), std::move(count.args)});
    if (!aggregate.grouping_set)
      aggregate.grouping_set = columns_.add(TypeId::Int4, "grouping_set");
    ExprList empty_sets;
    for (size_t i = 0; i < aggregate.grouping_sets.size(); ++i) {
      if (aggregate.grouping_sets[i].empty()) empty_sets.push_back(make_constant(Value::int4(i)));
    }
    return make_or(
        {make_in(columns_.ref(*aggregate.grouping_set), std::move(empty_sets)),
         make_compare(CompareOp::Greater, columns_.ref(real_rows), make_constant(Value::int8(0)))});
  }

  // A side whose unmatched rows are kept needs every value. Another needs them only if it depends.
  ColumnList into_join(PlanPtr& node) {
    Join& join = *node->as<Join>();
    const bool into_right = join.type == JoinType::Full || depends(*join.right());
    const bool into_left = join.type != JoinType::Inner || join.keeps_left_order || !into_right ||
                           depends(*join.left());
    const ColumnList left = into_left ? push(join.left()) : ColumnList{};
    const ColumnList right = into_right ? push(join.right()) : ColumnList{};
    bind(join, into_left ? left : right);
    if (!into_left || !into_right) return into_left ? left : right;
    const ExprList pairing = same_value(left, right);
    join.conjuncts.insert(join.conjuncts.begin(), pairing.begin(), pairing.end());
    if (join.type != JoinType::Full) return left;
    ColumnList value = fresh_value();
    std::vector<Assignment> merged;
    for (size_t i = 0; i < value.size(); ++i) {
      merged.push_back({value[i], make_coalesce({columns_.ref(left[i]), columns_.ref(right[i])})});
    }
    node = extend_with(std::move(node), std::move(merged), columns_);
    return value;
  }

  // A window join reads no outer column itself, but its inputs may scan a CTE that does.
  ColumnList into_time_join(TimeJoin& join) {
    std::vector<ExprPtr*> right_operands;
    if (auto* asof = join.as<AsofJoin>()) right_operands.push_back(&asof->right_time);
    for (TimeJoinKey& key : join.keys) right_operands.push_back(&key.right);
    const auto is_correlated = [&](ExprPtr* expr) { return columns_of(**expr).intersects(outer_); };
    ColumnList left = push(join.left());
    if (depends(*join.right()) || std::ranges::any_of(right_operands, is_correlated)) {
      const ColumnList right = push(join.right());
      for (ExprPtr* expr : right_operands) *expr = rename_columns(*expr, naming(right));
      for (const ExprPtr& pairing : same_value(left, right)) {
        join.keys.push_back({pairing->args[0], pairing->args[1], true});
      }
    }
    bind(join, left);
    return left;
  }

  void into_branch(PlanPtr& branch, ColumnList& branch_columns) {
    const ColumnList value = push(branch);
    const ColumnMap renamed = naming(value);
    for (ColumnId& id : branch_columns) id = renamed.contains(id) ? renamed.at(id) : id;
    branch_columns.insert(branch_columns.end(), value.begin(), value.end());
  }

  ColumnList into_union(UnionAll& all) {
    for (size_t i = 0; i < all.inputs.size(); ++i) into_branch(all.inputs[i], all.input_columns[i]);
    return append_value(all.columns);
  }

  ColumnList into_recursion(RecursiveUnion& recursion) {
    widened_ctes_[recursion.cte] = recursion.columns.size();
    for (size_t i = 0; i < 2; ++i) into_branch(recursion.inputs[i], recursion.input_columns[i]);
    widened_ctes_.erase(recursion.cte);
    return append_value(recursion.columns);
  }

  ColumnList append_value(ColumnList& columns) const {
    ColumnList value = fresh_value();
    columns.insert(columns.end(), value.begin(), value.end());
    return value;
  }

  ColumnList into_with(WithCte& with) {
    if (depends(*with.left())) {
      const size_t first_added = with.stored_columns.size();
      into_branch(with.left(), with.stored_columns);
      widened_ctes_[with.cte] = first_added;
    }
    ColumnList value = push(with.right());
    widened_ctes_.erase(with.cte);
    return value;
  }

  ColumnList into_cte_scan(CteScan& scan) const {
    ColumnList value = fresh_value();
    uint32_t index = widened_ctes_.at(scan.cte);
    for (const ColumnId id : value) scan.columns.push_back({id, index++});
    return value;
  }

  const Domain& domain_;
  ColumnSet outer_;
  RuleContext& context_;
  ColumnTable& columns_;
  std::map<CteId, uint32_t> widened_ctes_;  // where the value starts among each one's columns
};

void check_size(const PlanNode& subquery, const FunctionContext& context) {
  check_cancellation(context);
  size_t nodes = 0;
  for_each_node(subquery, [&](const PlanNode&) { ++nodes; });
  if (nodes <= max_subquery_nodes) return;
  throw SqlError(SqlState::StatementTooComplex, "correlated subquery is too complex")
      .with_hint("Rewrite some of the subqueries within it as joins or CTEs.");
}

}  // namespace

std::unique_ptr<WithCte> store_rows(PlanPtr& rows, ColumnTable& columns) {
  ColumnSet own = output_set(*rows);
  own.remove_all(free_columns(*rows));
  auto with = make_node<WithCte>(std::move(rows));
  // A fresh column id serves as a unique CTE id, offset past the binder's, which count from 0.
  constexpr CteId first_own_id = CteId{1} << 31;
  with->cte = first_own_id + columns.add(TypeId::Void, "");
  with->name = "outer_rows";
  auto scan = make_node<CteScan>();
  scan->cte = with->cte;
  scan->name = with->name;
  ColumnMap renamed;
  for (const ColumnId id : own) {
    scan->columns.push_back({id, static_cast<uint32_t>(with->stored_columns.size())});
    with->stored_columns.push_back(renamed[id] = add_column_like(id, columns));
  }
  rename_columns(*with->left(), renamed);
  rows = std::move(scan);
  return with;
}

PlanPtr complete_with(std::unique_ptr<WithCte> with, PlanPtr body) {
  if (!with) return body;
  with->inputs.push_back(std::move(body));
  return with;
}

void join_with_domain(PlanPtr& node, const ColumnSet& outer, RuleContext& context) {
  Join& join = *node->as<Join>();
  check_size(*join.right(), context.resolve.function_context);
  const ColumnList outputs = output_columns(join);
  ColumnList columns(outer.begin(), outer.end());
  // Outer rows may share a result only if the subquery could not tell them apart.
  const bool is_by_row =
      is_volatile_plan(*join.right()) || !std::ranges::all_of(columns, [&](ColumnId id) {
        return equal_means_identical(context.columns[id].type);
      });
  if (is_by_row) {
    columns.insert(columns.begin(), number_rows(join.left(), "outer_row", context.columns)->column);
  }
  std::unique_ptr<WithCte> with;
  if (!is_cheap_to_repeat(*join.left())) with = store_rows(join.left(), context.columns);

  const bool has_effects = effects_of_plan(*join.right()).changes_state();
  const Domain domain{*join.left(), guards_of(join), columns, is_by_row, has_effects};
  DomainPusher pusher(domain, context);
  for (ExprPtr& conjunct : pusher.same_value(columns, pusher.push(join.right()))) {
    join.conjuncts.push_back(std::move(conjunct));
  }
  // Such a subquery may run after its query's own sort, whose order a join that spills would lose.
  if (has_effects && join.keeps_left_order) {
    node = make_sort(std::move(node), {{context.columns.ref(columns.front())}});
  }
  node = make_project(std::move(node), pass_through(outputs, context.columns));
  node = complete_with(std::move(with), std::move(node));
}

}  // namespace asofdb
