#include "planner/binder/expression/hypothetical_sets.h"

#include "functions/expr/expr_analysis.h"

namespace asofdb {

bool is_hypothetical_set(std::string_view name) {
  return name == "rank" || name == "dense_rank" || name == "percent_rank" || name == "cume_dist";
}

HypotheticalRow::HypotheticalRow(QueryScope& scope, const pg::FuncCall& call, std::string_view name)
    : binding_(scope.binding),
      name_(name),
      filter_(bind_aggregate_filter(scope, call)),
      written_(bind_exprs(scope, call.args())),
      keys_(bind_sort_keys(scope, call.agg_order())) {
  if (written_.size() != keys_.size()) {
    throw SqlError(SqlState::UndefinedFunction,
                   "function {} takes one argument for each sort key of WITHIN GROUP", name);
  }
  for (size_t i = 0; i < keys_.size(); ++i) {
    if (is_volatile(*written_[i])) {
      throw unsupported(fmt::format("a volatile argument of {} WITHIN GROUP", name));
    }
    ExprList pair{keys_[i].expr, written_[i]};
    unify_types(binding_, pair, "WITHIN GROUP");
    keys_[i].expr = pair[0];
    values_.push_back(pair[1]);
  }
}

// Built from the last key to the first.
ExprPtr HypotheticalRow::precedes(bool or_ties) const {
  ExprPtr rest = make_bool(or_ties);
  for (size_t i = keys_.size(); i-- > 0;) {
    const ExprPtr& key = keys_[i].expr;
    const ExprPtr& value = values_[i];
    const auto compare = [&](CompareOp op) {
      return resolve_comparison(op, key, value, binding_.resolve);
    };
    const CompareOp earlier = keys_[i].descending ? CompareOp::Greater : CompareOp::Less;
    const ExprPtr ties = make_coalesce(
        {compare(CompareOp::Equal), make_and({make_is_null(key), make_is_null(value)})});
    const ExprPtr is_null_in_order = make_is_null(keys_[i].nulls_first ? key : value);
    rest = make_case({ties, rest, make_coalesce({compare(earlier), is_null_in_order})});
  }
  return rest;
}

// `condition` may be null. FILTER guards it.
AggregateCall HypotheticalRow::count_where(ExprPtr condition) const {
  if (filter_) condition = condition ? make_case({filter_, condition, make_bool(false)}) : filter_;
  return {.function = resolve_aggregate("count", {}, binding_.resolve).function,
          .filter = std::move(condition)};
}

ExprPtr HypotheticalRow::result(const AddCount& add_count) const {
  const ResolveContext& context = binding_.resolve;
  const ExprPtr one = make_constant(Value::int8(1));
  const auto plus_one = [&](ExprPtr count) {
    return resolve_operator("+", {std::move(count), one}, context);
  };
  AggregateCall before = count_where(precedes(name_ == "cume_dist"));
  if (name_ == "dense_rank") {
    // As a record, so that NULL keys count too.
    ExprList keys;
    for (const SortKey& key : keys_) keys.push_back(key.expr);
    std::vector<std::string> names(keys.size(), "key");
    before.args = {make_record(std::move(keys), std::move(names))};
    before.distinct = true;
  }
  const ExprPtr earlier = add_count(std::move(before));
  if (name_ == "rank" || name_ == "dense_rank") return plus_one(earlier);
  const ExprPtr all = add_count(count_where(nullptr));
  const auto share = [&](ExprPtr part, ExprPtr whole) {
    part = coerce(std::move(part), TypeId::Float8, Coercion::Implicit, context);
    return resolve_operator("/", {std::move(part), std::move(whole)}, context);
  };
  if (name_ == "cume_dist") return share(plus_one(earlier), plus_one(all));
  return share(earlier, resolve_greatest_or_least(true, {all, one}, context));
}

}  // namespace asofdb
