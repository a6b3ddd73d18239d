#include <algorithm>
#include <iterator>

#include "functions/expr/expr_analysis.h"
#include "functions/registry/function_registry.h"
#include "functions/resolve/collation_keys.h"
#include "functions/resolve/expr_collation.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/expression/hypothetical_sets.h"

namespace asofdb {
namespace {

constexpr int max_grouping_arguments = 31;

// An aggregate belongs to the innermost query whose columns its arguments read. This watches the
// scopes while the arguments are bound.
class AggregateArguments {
 public:
  explicit AggregateArguments(QueryScope& scope)
      : scope_(scope),
        unguarded_(scope.guards, {}),
        window_calls_(scope.window_calls.count),
        set_calls_(scope.set_calls.count) {
    for (QueryScope* level = &scope; level; level = level->parent) {
      levels_.push_back({level, level->column_references, level->aggregate_calls.count});
    }
  }

  // `calls` is "aggregate functions" or "grouping operations".
  QueryScope& checked_owner(std::string_view calls, SourceOffset offset) const {
    const auto is_read = [](const Level& l) { return l.scope->column_references != l.references; };
    const auto found = std::ranges::find_if(levels_, is_read);
    const Level& owner = found == levels_.end() ? levels_[0] : *found;
    check_nested_calls(owner);
    if (!owner.scope->clause.aggregates) {
      throw SqlError(SqlState::GroupingError, "{} are not allowed in {}", calls,
                     owner.scope->clause.name);
    }
    owner.scope->aggregate_calls.add(offset);
    return *owner.scope;
  }

 private:
  struct Level {
    QueryScope* scope;
    size_t references;
    size_t aggregate_calls;
  };

  void check_nested_calls(const Level& owner) const {
    if (owner.scope->aggregate_calls.count != owner.aggregate_calls) {
      throw SqlError(SqlState::GroupingError, "aggregate function calls cannot be nested")
          .at(owner.scope->aggregate_calls.last);
    }
    if (scope_.window_calls.count != window_calls_) {
      throw SqlError(SqlState::GroupingError,
                     "aggregate function calls cannot contain window function calls")
          .at(scope_.window_calls.last);
    }
    if (scope_.set_calls.count != set_calls_) {
      throw SqlError(SqlState::FeatureNotSupported,
                     "aggregate function calls cannot contain set-returning function calls")
          .with_hint(
              "You might be able to move the set-returning function into a LATERAL FROM item.")
          .at(scope_.set_calls.last);
    }
  }

  QueryScope& scope_;
  // Arguments are evaluated for every row, whatever CASE surrounds the call.
  Override<std::vector<BranchGuard>> unguarded_;
  size_t window_calls_;
  size_t set_calls_;
  std::vector<Level> levels_;
};

bool is_ordered_set(const Binding& binding, std::string_view name) {
  return binding.context.functions.ordered_set_aggregates().contains(name);
}

ResolvedAggregate bind_ordered_set(QueryScope& scope, const pg::FuncCall& call,
                                   std::string_view name, ExprList direct) {
  if (!is_ordered_set(scope.binding, name)) {
    throw SqlError(SqlState::WrongObjectType,
                   "{} is not an ordered-set aggregate, so it cannot have WITHIN GROUP", name);
  }
  const std::vector<SortKey> order = bind_sort_keys(scope, call.agg_order());
  if (order.size() != 1) {
    throw SqlError(SqlState::UndefinedFunction, "function {} takes one sort key", name);
  }
  return resolve_ordered_set_aggregate(name, std::move(direct), order[0].expr, order[0].descending,
                                       scope.binding.resolve);
}

void check_distinct_aggregate(Binding& binding, const pg::FuncCall& call, const ExprList& written,
                              const AggregateCall& aggregate) {
  for (size_t i = 0; i < aggregate.args.size(); ++i) {
    require_equality(binding, aggregate.args[i], call.location());
  }
  for (size_t i = 0; i < aggregate.order.size(); ++i) {
    const auto is_key = [&](const ExprPtr& arg) {
      return same_expr(*arg, *aggregate.order[i].expr);
    };
    if (std::ranges::none_of(written, is_key)) {
      throw SqlError(SqlState::InvalidColumnReference,
                     "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument "
                     "list")
          .at(start_of(call.agg_order(static_cast<int>(i)).sort_by().node()));
    }
  }
}

AggregateCall bind_aggregate_parts(QueryScope& scope, const pg::FuncCall& call,
                                   std::string_view name, const ExprList& written) {
  AggregateCall aggregate{.distinct = call.agg_distinct()};
  ResolvedAggregate resolved = call.agg_within_group()
                                   ? bind_ordered_set(scope, call, name, written)
                                   : resolve_plain_aggregate(scope.binding, call, name, written);
  aggregate.function = std::move(resolved.function);
  aggregate.args = std::move(resolved.args);
  if (!call.agg_within_group()) aggregate.order = bind_sort_keys(scope, call.agg_order());
  if (aggregate.distinct) check_distinct_aggregate(scope.binding, call, written, aggregate);
  return aggregate;
}

// With DISTINCT, PostgreSQL feeds the rows in the order of the arguments.
void collate_input_order(const Binding& binding, AggregateCall& aggregate) {
  aggregate.order = collated_order(binding, std::move(aggregate.order));
  if (!aggregate.distinct || !aggregate.function->is_order_sensitive()) return;
  ExprList keys;
  for (const ExprPtr& arg : aggregate.args) keys.push_back(as_collated(arg, binding.resolve));
  if (keys == aggregate.args) return;
  for (ExprPtr& key : keys) aggregate.order.push_back({std::move(key)});
}

// An ordered-set aggregate picks among the values that it orders. This makes it pick among their
// collation keys, if they need any, and returns whether it did.
bool pick_among_keys(QueryScope& scope, const pg::FuncCall& call, std::string_view name,
                     AggregateCall& aggregate) {
  const ExprPtr ordered = aggregate.args.back();
  const ExprPtr key = as_collated(ordered, scope.binding.resolve);
  if (key == ordered) return false;
  if (!is_collatable(ordered->type)) {
    throw unsupported(fmt::format("{} of records whose order depends on a locale", name));
  }
  aggregate.args.pop_back();
  const bool descending = make_sort_key(scope.binding, key, call.agg_order(0).sort_by()).descending;
  ResolvedAggregate resolved = resolve_ordered_set_aggregate(name, std::move(aggregate.args), key,
                                                             descending, scope.binding.resolve);
  aggregate.function = std::move(resolved.function);
  aggregate.args = std::move(resolved.args);
  return true;
}

bool computes_the_same(const AggregateCall& a, const AggregateCall& b) {
  const auto same = [](const ExprPtr& x, const ExprPtr& y) {
    return x && y ? same_expr(*x, *y) && !is_volatile(*x) : x == y;
  };
  const auto same_key = [&](const SortKey& x, const SortKey& y) {
    return same(x.expr, y.expr) && x.descending == y.descending && x.nulls_first == y.nulls_first;
  };
  return a.function->name() == b.function->name() && a.distinct == b.distinct &&
         std::ranges::equal(a.args, b.args, same) && same(a.filter, b.filter) &&
         std::ranges::equal(a.order, b.order, same_key);
}

// Returns the call's result, or that of an earlier one that computes the same.
ExprPtr add_aggregate(QueryScope& owner, AggregateCall aggregate, std::string_view name) {
  ColumnTable& columns = owner.binding.columns;
  // An ordered-set call's sort direction is hidden in its function, so two cannot be compared.
  const bool may_be_shared = !is_ordered_set(owner.binding, name);
  for (const AggregateCall& earlier : owner.aggregates) {
    if (may_be_shared && computes_the_same(earlier, aggregate)) return columns.ref(earlier.column);
  }
  aggregate.column = columns.add(aggregate.function->result_type(), std::string(name));
  owner.aggregates.push_back(std::move(aggregate));
  return columns.ref(owner.aggregates.back().column);
}

}  // namespace

ResolvedAggregate resolve_plain_aggregate(Binding& binding, const pg::FuncCall& call,
                                          std::string_view name, ExprList args) {
  if (is_ordered_set(binding, name)) {
    throw SqlError(SqlState::WrongObjectType,
                   "WITHIN GROUP is required for ordered-set aggregate {}", name);
  }
  ResolvedAggregate resolved = resolve_aggregate(name, std::move(args), binding.resolve);
  if (call.args().empty() && !call.agg_star()) {
    throw SqlError(SqlState::WrongObjectType,
                   "{}(*) must be used to call a parameterless aggregate function", name);
  }
  return resolved;
}

ExprPtr bind_aggregate_filter(QueryScope& scope, const pg::FuncCall& call) {
  if (!call.has_agg_filter()) return nullptr;
  const Override in_filter(scope.clause, clause::filter);
  return bind_condition(scope, call.agg_filter(), "FILTER");
}

ExprPtr bind_aggregate(QueryScope& scope, const pg::FuncCall& call, std::string_view name) {
  const AggregateArguments arguments(scope);
  ExprPtr filter = bind_aggregate_filter(scope, call);
  // FILTER guards the arguments, but for the direct ones of an ordered set, which no row feeds.
  if (filter && !call.agg_within_group()) {
    scope.guards.push_back({&filter, BranchGuard::Kind::IsTrue});
  }
  const ExprList written = bind_exprs(scope, call.args());
  AggregateCall aggregate = bind_aggregate_parts(scope, call, name, written);
  aggregate.filter = filter;
  QueryScope& owner = arguments.checked_owner("aggregate functions", call.location());
  if (call.agg_within_group()) {
    owner.direct_arguments.insert(owner.direct_arguments.end(), written.begin(), written.end());
  }
  if (aggregate.function->is_quantile() && written.size() > 1) {
    owner.direct_arguments.push_back(written[1]);
  }
  const DerivedCollation collation = common_collation(aggregate.args);
  Type type = aggregate.function->result_type();
  // Keep the length of a char(n), so that the cast from the collation key's text pads it again.
  if (type.id == TypeId::Bpchar) type = type.redeclared(aggregate.args.back()->type.typmod);
  const bool picks_keys = call.agg_within_group() && pick_among_keys(scope, call, name, aggregate);
  collate_input_order(scope.binding, aggregate);
  ExprPtr result = add_aggregate(owner, std::move(aggregate), name);
  if (picks_keys) {
    result = coerce(text_of_collation_keys(std::move(result)), type, Coercion::Assignment,
                    scope.binding.resolve);
  }
  return with_collation(std::move(result), collation);
}

bool is_hypothetical_set_call(const pg::FuncCall& call, std::string_view name) {
  return call.agg_within_group() && !call.has_over() && is_hypothetical_set(name);
}

ExprPtr bind_hypothetical_set(QueryScope& scope, const pg::FuncCall& call, std::string_view name) {
  const AggregateArguments arguments(scope);
  const HypotheticalRow row(scope, call, name);
  QueryScope& owner = arguments.checked_owner("aggregate functions", call.location());
  std::ranges::copy(row.written_values(), std::back_inserter(owner.direct_arguments));
  return row.result(
      [&](AggregateCall count) { return add_aggregate(owner, std::move(count), name); });
}

ExprPtr bind_grouping(QueryScope& scope, const pg::GroupingFunc& call) {
  if (call.args_size() > max_grouping_arguments) {
    throw SqlError(SqlState::TooManyArguments, "GROUPING must have fewer than {} arguments",
                   max_grouping_arguments + 1);
  }
  const AggregateArguments arguments(scope);
  ExprList args = bind_exprs(scope, call.args());
  QueryScope& owner = arguments.checked_owner("grouping operations", call.location());
  ColumnTable& columns = scope.binding.columns;
  const auto same = [](const ExprPtr& x, const ExprPtr& y) { return same_expr(*x, *y); };
  for (const GroupingCall& earlier : owner.grouping_calls) {
    if (std::ranges::equal(earlier.args, args, same)) return columns.ref(earlier.column);
  }
  const ColumnId column = columns.add(TypeId::Int4, "grouping");
  owner.grouping_calls.push_back({column, std::move(args), start_of(call.args(0))});
  return columns.ref(column);
}

}  // namespace asofdb
