#include "planner/binder/query/grouping.h"

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/binder/expression/deferred.h"
#include "planner/plan/plan_analysis.h"

namespace asofdb {
namespace {

constexpr size_t max_grouping_sets = 4096;
constexpr int max_cube_items = 12;

void check_set_count(size_t count) {
  if (count > max_grouping_sets) {
    throw SqlError(SqlState::StatementTooComplex, "too many grouping sets present (maximum {})",
                   max_grouping_sets);
  }
}

std::vector<uint32_t> united(std::vector<uint32_t> a, const std::vector<uint32_t>& b) {
  for (const uint32_t key : b) {
    const auto place = std::ranges::lower_bound(a, key);
    if (place == a.end() || *place != key) a.insert(place, key);
  }
  return a;
}

bool is_literal(const Expr& expr) {
  return expr.is(ExprKind::Constant) || expr.is(ExprKind::Parameter);
}

}  // namespace

QueryGrouping::QueryGrouping(QueryScope& scope, const pg::SelectStmt& query,
                             SelectList& select_list)
    : scope_(scope), sets_(1) {
  has_grouping_sets_ = std::ranges::any_of(query.group_clause(), &pg::Node::has_grouping_set);
  for (const pg::Node& item : query.group_clause()) {
    const GroupingSets factor = bind_sets(item, select_list);
    check_set_count(sets_.size() * factor.size());
    GroupingSets product;
    for (const GroupingSet& earlier : sets_) {
      for (const GroupingSet& added : factor) product.push_back(united(earlier, added));
    }
    sets_ = std::move(product);
  }
  if (query.group_distinct()) {
    std::ranges::sort(sets_);
    sets_.erase(std::unique(sets_.begin(), sets_.end()), sets_.end());
  }
}

// An expression, or a list of them in parentheses.
QueryGrouping::GroupingSet QueryGrouping::bind_keys(const pg::Node& item, SelectList& select_list) {
  if (item.row_expr().row_format() == pg::COERCE_IMPLICIT_CAST) {
    GroupingSet keys;
    for (const pg::Node& inner : item.row_expr().args()) {
      keys = united(std::move(keys), bind_keys(inner, select_list));
    }
    return keys;
  }
  const GroupingKey key = select_list.grouping_key(item);
  const uint32_t index = place_key(key);
  if (key.target) key_of_target_[*key.target] = index;
  return {index};
}

// Two targets with equal expressions are two keys if their values can differ: one set may have the
// first and lack the second.
uint32_t QueryGrouping::place_key(const GroupingKey& key) {
  if (key.target && key_of_target_.contains(*key.target)) return key_of_target_.at(*key.target);
  const bool stands_alone = key.target && (has_grouping_sets_ || is_volatile(*key.expr));
  if (const std::optional<uint32_t> equal = find_key(*key.expr); equal && !stands_alone) {
    return *equal;
  }
  if (keys_.size() == max_list_columns) {
    throw SqlError(SqlState::TooManyColumns, "GROUP BY can have at most {} keys", max_list_columns);
  }
  keys_.push_back(key.expr);
  return keys_.size() - 1;
}

QueryGrouping::GroupingSets QueryGrouping::bind_sets(const pg::Node& item,
                                                     SelectList& select_list) {
  if (!item.has_grouping_set()) return {bind_keys(item, select_list)};
  const pg::GroupingSet& group = item.grouping_set();
  if (group.kind() == pg::GROUPING_SET_CUBE && group.content_size() > max_cube_items) {
    throw SqlError(SqlState::TooManyColumns, "CUBE is limited to {} elements", max_cube_items)
        .at(group.location());
  }
  GroupingSets sets(group.kind() == pg::GROUPING_SET_SETS ? 0 : 1);
  for (const pg::Node& element : group.content()) {
    const GroupingSets inner = bind_sets(element, select_list);
    if (group.kind() == pg::GROUPING_SET_SETS) {
      sets.insert(sets.end(), inner.begin(), inner.end());
    } else if (group.kind() == pg::GROUPING_SET_ROLLUP) {
      sets.insert(sets.begin(), united(sets[0], inner[0]));
    } else {
      const GroupingSets without = sets;
      for (GroupingSet& set : sets) set = united(set, inner[0]);
      sets.insert(sets.end(), without.begin(), without.end());
    }
    check_set_count(sets.size());
  }
  return sets;
}

std::optional<uint32_t> QueryGrouping::find_key(const Expr& expr) const {
  for (uint32_t i = 0; i < keys_.size(); ++i) {
    if (same_expr(*keys_[i], expr)) return i;
  }
  return std::nullopt;
}

std::optional<uint32_t> QueryGrouping::find_selected_key(const Expr& expr) const {
  for (const auto& [target, key] : key_of_target_) {
    if (same_expr(*keys_[key], expr)) return key;
  }
  return find_key(expr);
}

ExprPtr QueryGrouping::add_key_column(const ExprPtr& key) {
  Binding& binding = scope_.binding;
  ColumnId column = key->column;
  if (!key->is(ExprKind::Column)) {
    column = binding.add_column_for(key, "key");
  } else if (sets_.size() > 1 || !input_columns_.contains(column) ||
             std::ranges::count(node_->keys, column, &Assignment::column) > 0) {
    column =
        binding.add_column_for(key, binding.columns[column].name, binding.columns[column].relation);
  }
  node_->keys.push_back({column, key});
  return binding.columns.ref(column);
}

PlanPtr QueryGrouping::aggregate(PlanPtr input) {
  Aggregate operands;
  operands.calls = std::move(scope_.aggregates);
  ExprList grouped_by = keys_;
  filled_key_ = find_filled_key(keys_);
  if (filled_key_) grouped_by[*filled_key_] = plain_bucket_of(scope_.binding, *keys_[*filled_key_]);
  ExprList needed = grouped_by;
  for_each_expr(operands, [&](const ExprPtr& operand) { needed.push_back(operand); });
  auto node = make_node<Aggregate>(attach_deferred(scope_.binding, std::move(input), needed));
  node_ = node.get();
  node->calls = std::move(operands.calls);
  input_columns_ = output_set(*node->input());
  for (const ExprPtr& key : grouped_by) add_key_column(key);
  if (sets_.size() > 1) node->grouping_sets = sets_;
  for (const ExprPtr& argument : scope_.direct_arguments) {
    const auto is_deferred = [&](const Expr& part) {
      return part.is(ExprKind::Column) && scope_.binding.deferred.contains(part.column);
    };
    if (!any_part(*argument, is_deferred)) regrouped(argument);
  }
  return node;
}

PlanPtr QueryGrouping::fill_gaps(PlanPtr groups, const ExprList& where) {
  if (!filled_key_) return groups;
  const auto regroup = [this](const ExprPtr& expr) { return regrouped(expr); };
  filling_.emplace(scope_.binding, groups,
                   GapFilling::Grouping{*node_, *filled_key_, keys_[*filled_key_], regroup});
  filling_->set_grid(where);
  return groups;
}

ExprPtr QueryGrouping::regrouped(const ExprPtr& expr) {
  return replace_parts(expr, [&](const ExprPtr& part) { return regrouped_part(part, false); });
}

ExprPtr QueryGrouping::regrouped_target(size_t target, const ExprPtr& expr) {
  const auto key = key_of_target_.find(target);
  if (key == key_of_target_.end()) return regrouped(expr);
  return group_value(node_->keys[key->second].column);
}

ExprPtr QueryGrouping::regrouped_part(const ExprPtr& part, bool in_subquery) {
  // A literal is a key only where it is the very target that GROUP BY named.
  if (is_literal(*part)) return part;
  if (const std::optional<uint32_t> key = find_selected_key(*part);
      key && (!in_subquery || columns_of(*part).intersects(input_columns_))) {
    return group_value(node_->keys[*key].column);
  }
  if (fills(*part, in_subquery)) return filling_->value_of_call(part);
  if (!part->is(ExprKind::Column)) return nullptr;
  if (input_columns_.contains(part->column)) return dependent_column(part, in_subquery);
  if (filling_ && std::ranges::count(node_->calls, part->column, &AggregateCall::column) > 0) {
    return group_value(part->column);
  }
  const auto call = std::ranges::find(scope_.grouping_calls, part->column, &GroupingCall::column);
  if (call != scope_.grouping_calls.end()) return grouping_value(*call);
  const auto entry = scope_.binding.deferred.find(part->column);
  if (entry != scope_.binding.deferred.end() && entry->second->node &&
      regrouped_nodes_.insert(entry->second.get()).second) {
    regroup_node(*entry->second->node, false);
  }
  return part;
}

ExprPtr QueryGrouping::group_value(ColumnId column) const {
  return filling_ ? filling_->value_of_column(column) : scope_.binding.columns.ref(column);
}

// A call in a subquery belongs to this query if it reads nothing but this query's groups.
bool QueryGrouping::fills(const Expr& part, bool in_subquery) const {
  if (!filling_ || !is_fill_call(part)) return false;
  const ColumnSet read = columns_of(part);
  return !in_subquery || (!read.empty() && output_set(*node_).contains_all(read));
}

void QueryGrouping::regroup_node(PlanNode& node, bool in_subquery) {
  rewrite_exprs(node, [&](ExprPtr& expr) {
    expr =
        replace_parts(expr, [&](const ExprPtr& part) { return regrouped_part(part, in_subquery); });
  });
  for (const PlanPtr& input : node.inputs) {
    if (input) regroup_node(*input, true);
  }
}

// A bit for each argument, the first being the highest, that is set if the row's set lacks it.
ExprPtr QueryGrouping::grouping_value(const GroupingCall& call) {
  std::vector<int32_t> masks(sets_.size());
  for (const ExprPtr& arg : call.args) {
    const std::optional<uint32_t> key = find_key(*arg);
    if (!key) {
      throw SqlError(SqlState::GroupingError,
                     "arguments to GROUPING must be grouping expressions of the associated query "
                     "level")
          .at(arg->offset == no_offset ? call.offset : arg->offset);
    }
    for (size_t i = 0; i < sets_.size(); ++i) {
      masks[i] = masks[i] << 1 | (std::ranges::binary_search(sets_[i], *key) ? 0 : 1);
    }
  }
  if (sets_.size() == 1) return make_constant(Value::int4(0));
  ColumnTable& columns = scope_.binding.columns;
  if (!node_->grouping_set) node_->grouping_set = columns.add(TypeId::Int4, "grouping_set");
  ExprList branches;
  for (size_t i = 0; i < sets_.size(); ++i) {
    if (masks[i] == 0) continue;
    branches.push_back(make_compare(CompareOp::Equal, columns.ref(*node_->grouping_set),
                                    make_constant(Value::int4(static_cast<int32_t>(i)))));
    branches.push_back(make_constant(Value::int4(masks[i])));
  }
  branches.push_back(make_constant(Value::int4(0)));
  return branches.size() == 1 ? branches[0] : make_case(std::move(branches));
}

bool QueryGrouping::is_primary_key_grouped(const FromRange& range) const {
  const auto* table = range.relation ? range.relation->as<TableDefinition>() : nullptr;
  const IndexDefinition* primary_key = table ? table->primary_key() : nullptr;
  return primary_key && std::ranges::all_of(primary_key->keys, [&](const IndexKey& part) {
           const auto key = find_key(*range.columns[table->position_of(part.column)].expr);
           return key && std::ranges::all_of(sets_, [&](const GroupingSet& set) {
                    return std::ranges::binary_search(set, *key);
                  });
         });
}

// A column that a grouped primary key determines becomes one more key, which changes no group.
ExprPtr QueryGrouping::dependent_column(const ExprPtr& column, bool in_subquery) {
  std::string name = scope_.binding.columns[column->column].name;
  for (const FromRange& range : scope_.ranges) {
    const auto found = std::ranges::find_if(range.columns, [&](const RangeColumn& candidate) {
      return candidate.owner == &range && same_expr(*candidate.expr, *column);
    });
    if (found == range.columns.end()) continue;
    name = fmt::format("{}.{}", range.alias, found->name);
    if (!is_primary_key_grouped(range)) break;
    for (GroupingSet& set : node_->grouping_sets) set.push_back(keys_.size());
    keys_.push_back(column);
    ExprPtr key = add_key_column(column);
    if (filling_) filling_->add_series_value(key->column);
    return key;
  }
  if (in_subquery) {
    throw SqlError(SqlState::GroupingError,
                   "subquery uses ungrouped column \"{}\" from outer query", name)
        .at(column->offset);
  }
  throw SqlError(SqlState::GroupingError,
                 "column \"{}\" must appear in the GROUP BY clause or be used in an aggregate "
                 "function",
                 name)
      .at(column->offset);
}

}  // namespace asofdb
