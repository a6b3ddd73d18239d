#include "planner/binder/query/gap_filling.h"

#include <algorithm>

#include "functions/datetime/filled_buckets.h"
#include "functions/expr/expr_analysis.h"
#include "planner/binder/expression/deferred.h"
#include "planner/binder/query/grid_bounds.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"

namespace asofdb {
namespace {

bool is_call_named(const Expr& expr, std::string_view name) {
  return expr.is(ExprKind::Call) && expr.function->name == name;
}

bool is_gapfill_bucket(const Expr& expr) {
  return is_call_named(expr, "time_bucket_gapfill");
}

bool is_omitted(const ExprPtr& argument) {
  return argument->is(ExprKind::Constant) && argument->value.is_null();
}

struct GapfillArguments {
  explicit GapfillArguments(const ExprList& args)
      : width(args[0]),
        time(args[1]),
        zone(args.size() == 5 ? args[2] : nullptr),
        start(args[args.size() - 2]),
        finish(args.back()) {}

  ExprPtr width;
  ExprPtr time;
  ExprPtr zone;  // null if there is none
  ExprPtr start;
  ExprPtr finish;
};

void refuse_fills_in_aggregates(const Aggregate& aggregate) {
  if (!any_expr(aggregate, [](const Expr& expr) { return any_part(expr, is_fill_call); })) return;
  throw SqlError(SqlState::GroupingError,
                 "locf and interpolate are not allowed in an aggregate or in GROUP BY")
      .with_hint("Gaps are filled after grouping. Write locf(avg(x)), not avg(locf(x)).");
}

void refuse_volatile_grid(const ExprPtr& argument, std::string_view name) {
  if (!is_volatile(*argument)) return;
  throw SqlError(SqlState::InvalidParameterValue,
                 "the {} of time_bucket_gapfill cannot be volatile", name)
      .at(argument->offset);
}

// The rows and the grid must get the same value, and a subquery has only one place in a plan.
void require_plain_grid_argument(const Binding& binding, const ExprPtr& argument,
                                 std::string_view name) {
  refuse_volatile_grid(argument, name);
  if (needed_deferred(binding, {argument}).empty()) return;
  throw unsupported(fmt::format("a subquery in the {} of time_bucket_gapfill", name))
      .with_hint("Join the subquery to the rows, and add its column to GROUP BY.");
}

ExprPtr null_of(Type type) {
  return make_constant(Value::null(type));
}

// A null condition always holds.
ExprPtr null_unless(const ExprPtr& condition, const ExprPtr& value) {
  return condition ? make_case({condition, value, null_of(value->type)}) : value;
}

// One series with no keys has its grid even if it has no rows, so it gets a row of NULLs then.
ColumnId pad_empty_input(PlanPtr& groups, ColumnTable& columns) {
  const ColumnId presence = columns.add(TypeId::Bool, "present");
  groups = extend_with(std::move(groups), {{presence, make_bool(true)}}, columns);
  groups = make_join(JoinType::Left, make_one_row(), std::move(groups), {});
  return presence;
}

}  // namespace

std::optional<uint32_t> find_filled_key(const ExprList& keys) {
  std::optional<uint32_t> found;
  for (uint32_t i = 0; i < keys.size(); ++i) {
    const auto has_call = [](const ExprPtr& arg) { return any_part(*arg, is_gapfill_bucket); };
    if (std::ranges::any_of(keys[i]->args, has_call)) {
      throw unsupported("time_bucket_gapfill inside a GROUP BY expression")
          .with_hint("Group by the call itself. The select list can compute anything from it.");
    }
    if (!is_gapfill_bucket(*keys[i])) continue;
    if (found) throw unsupported("more than one time_bucket_gapfill in GROUP BY");
    found = i;
  }
  return found;
}

ExprPtr plain_bucket_of(const Binding& binding, const Expr& key) {
  const GapfillArguments given(key.args);
  require_plain_grid_argument(binding, given.width, "bucket width");
  ExprList args = {given.width, given.time};
  if (given.zone) {
    require_plain_grid_argument(binding, given.zone, "time zone");
    args.push_back(given.zone);
  }
  return resolve_function("time_bucket", std::move(args), binding.resolve);
}

bool is_fill_call(const Expr& expr) {
  return is_call_named(expr, "locf") || is_call_named(expr, "interpolate");
}

GapFilling::GapFilling(Binding& binding, PlanPtr& groups, Grouping grouping)
    : binding_(binding), grouping_(std::move(grouping)) {
  const Aggregate& aggregate = grouping_.aggregate;
  if (!aggregate.grouping_sets.empty()) throw unsupported("time_bucket_gapfill in grouping sets");
  refuse_fills_in_aggregates(aggregate);
  ColumnTable& columns = binding.columns;
  if (aggregate.keys.size() == 1) is_present_ = columns.ref(pad_empty_input(groups, columns));
  const ColumnId group_bucket = aggregate.keys[grouping_.filled_key].column;
  group_bucket_ = columns.ref(group_bucket);
  bucket_ = columns.ref(add_column_like(group_bucket, columns));

  auto operands = make_node<Project>(std::move(groups));
  operands->assignments = pass_through(output_columns(*operands->input()), columns);
  operands_ = operands.get();
  auto series = make_node<Window>(std::move(operands));
  for (const Assignment& key : aggregate.keys) {
    if (key.column != group_bucket) series->partition_keys.push_back(columns.ref(key.column));
  }
  series->order = {{group_bucket_}};
  series_ = series.get();
  next_bucket_ = in_next_group(group_bucket_);
  auto expansion = make_node<ExpandSets>(std::move(series));
  expansion_ = expansion.get();
  groups = std::move(expansion);
}

void GapFilling::set_grid(const ExprList& where) {
  const GapfillArguments given(grouping_.call->args);
  const GridBounds implied =
      bounds_set_by(where, given.time, output_set(grouping_.aggregate.input()), binding_.resolve);
  ExprList args(FilledGroup::ArgumentCount);
  args[FilledGroup::Width] = for_each_group(operand(given.width, given.width->type));
  args[FilledGroup::Zone] =
      given.zone ? for_each_group(operand(given.zone, given.zone->type)) : null_of(TypeId::Bool);
  args[FilledGroup::Start] = for_each_group(grid_bound(given.start, implied.start, "start"));
  args[FilledGroup::Finish] = for_each_group(grid_bound(given.finish, implied.finish, "finish"));
  args[FilledGroup::Bucket] = group_bucket_;
  args[FilledGroup::NextBucket] = next_bucket_;
  args[FilledGroup::Number] =
      add_window_call({.function = WindowFunction::RowNumber}, TypeId::Int8, "row_number");
  args[FilledGroup::IsPresent] = is_present_ ? is_present_ : make_bool(true);
  expansion_->calls.push_back({filled_buckets(bucket_->type), std::move(args), {bucket_->column}});
}

ExprPtr GapFilling::grid_bound(const ExprPtr& given, ExprPtr implied, std::string_view name) {
  if (is_omitted(given)) {
    if (implied) return implied;
    throw SqlError(SqlState::InvalidParameterValue,
                   "time_bucket_gapfill has no {}, and WHERE does not imply one", name)
        .with_hint(fmt::format(
            "Compare the time with a constant or a parameter in WHERE, or pass {} => ....", name));
  }
  refuse_volatile_grid(given, name);
  ExprPtr bound = operand(given, grid_bound_type(given->type));
  return implied && !given->is(ExprKind::Constant) ? make_coalesce({bound, std::move(implied)})
                                                   : bound;
}

ExprPtr GapFilling::value_of_call(const ExprPtr& call) {
  if (is_in_operand_) {
    throw unsupported("locf or interpolate inside another")
        .with_hint(
            "To carry the last value after the last point: coalesce(interpolate(x), locf(x)).");
  }
  for (const auto& [known, value] : known_calls_) {
    if (same_expr(*known, *call)) return value;
  }
  ExprPtr value = is_call_named(*call, "locf") ? carried_value(*call) : interpolated_value(*call);
  value = with_collation(std::move(value), collation_of(*call));
  known_calls_.emplace_back(call, value);
  return value;
}

ExprPtr GapFilling::value_of_column(ColumnId column) const {
  ExprPtr own = binding_.columns.ref(column);
  if (is_in_operand_) return own;
  if (column == group_bucket_->column) return bucket_;
  if (std::ranges::count(grouping_.aggregate.calls, column, &AggregateCall::column) == 0)
    return own;
  return with_collation(null_unless(is_bucket(CompareOp::Equal), own),
                        binding_.columns[column].collation);
}

void GapFilling::add_series_value(ColumnId column) {
  pass_on(*operands_, {column}, binding_.columns);
}

ExprPtr GapFilling::carried_value(const Expr& call) {
  const ExprPtr& skips_nulls = call.args[2];
  if (!columns_of(*skips_nulls).empty() || is_volatile(*skips_nulls)) {
    throw SqlError(SqlState::InvalidParameterValue,
                   "treat_null_as_missing must be a constant or a parameter")
        .at(skips_nulls->offset);
  }
  ExprPtr value = for_each_group(null_unless(is_present_, operand(call.args[0], call.type)));
  const ExprPtr seed = for_each_group(operand(call.args[1], call.type));
  if (!skips_nulls->is(ExprKind::Constant) || skips_nulls->value.is_true()) {
    ExprPtr last_known = add_window_call({.function = WindowFunction::LastValue,
                                          .args = {value},
                                          .frame = {.unit = WindowFrame::Unit::Rows},
                                          .ignores_nulls = true},
                                         call.type, "last_value");
    value = make_case({skips_nulls, make_coalesce({std::move(last_known), seed}), value});
  }
  return make_case({is_bucket(CompareOp::GreaterEqual), std::move(value), seed});
}

ExprPtr GapFilling::interpolated_value(const Expr& call) {
  const auto widened = [&](const ExprPtr& time) {
    return coerce(time, grid_bound_type(time->type), Coercion::Explicit, binding_.resolve);
  };
  const auto choose = [](const ExprPtr& condition, const Point& a, const Point& b) {
    return Point{make_case({condition, a.time, b.time}), make_case({condition, a.value, b.value})};
  };
  const Point own{widened(group_bucket_),
                  for_each_group(null_unless(is_present_, operand(call.args[0], call.type)))};
  const Point before = bind_point(call.args[1], call.type, "prev");
  const Point after =
      choose(make_is_not_null(next_bucket_), {widened(next_bucket_), in_next_group(own.value)},
             bind_point(call.args[2], call.type, "next"));
  const Point from = choose(is_bucket(CompareOp::Greater), own, before);
  const Point to = choose(is_bucket(CompareOp::Less), own, after);
  ExprPtr in_gap = make_call(value_between(call.type), call.type,
                             {widened(bucket_), from.time, from.value, to.time, to.value});
  return make_case({is_bucket(CompareOp::Equal), own.value, std::move(in_gap)});
}

GapFilling::Point GapFilling::bind_point(const ExprPtr& record, Type value, std::string_view name) {
  const Type time = grid_bound_type(bucket_->type);
  if (is_omitted(record)) return {null_of(time), null_of(value)};
  const RecordShape* shape = binding_.shape_of(*record);
  const auto suits = [&](size_t field, Type type) {
    const Type given = (*shape)[field].type;
    return given.is_text_like() || given.is(TypeId::Unknown) ||
           can_coerce(given, type, Coercion::Assignment);
  };
  if (!shape || shape->size() != 2 || !suits(0, time) || !suits(1, value)) {
    throw SqlError(SqlState::DatatypeMismatch, "the {} of interpolate must be a record of ({}, {})",
                   name, time.sql_name(), value.sql_name())
        .with_hint("Give the time and the value, as in (SELECT (ts, x) FROM ...).");
  }
  const ExprPtr time_field = make_record_field(record, 0, (*shape)[0].type);
  const ExprPtr value_field = make_record_field(record, 1, (*shape)[1].type);
  return {for_each_group(operand(time_field, time)), for_each_group(operand(value_field, value))};
}

ExprPtr GapFilling::operand(const ExprPtr& expr, Type type) {
  const Override in_operand(is_in_operand_, true);
  ExprPtr grouped = grouping_.regroup(expr);
  for (const DeferredNode* deferred : needed_deferred(binding_, {grouped})) {
    const PlanKind kind = deferred->node->kind;
    if (kind != PlanKind::Window && kind != PlanKind::ExpandSets) continue;
    throw unsupported(fmt::format("a {} function in an argument of gap filling",
                                  kind == PlanKind::Window ? "window" : "set-returning"))
        .with_hint("These run after gaps are filled. Put locf or interpolate in their arguments.");
  }
  operands_->input() = attach_deferred(binding_, std::move(operands_->input()), {grouped});
  return coerce(std::move(grouped), type, Coercion::Explicit, binding_.resolve);
}

ExprPtr GapFilling::for_each_group(const ExprPtr& expr) {
  if (columns_of(*expr).empty() && !is_volatile(*expr)) return expr;
  const ColumnId column = binding_.add_column_for(expr, "operand");
  operands_->assignments.push_back({column, expr});
  return binding_.columns.ref(column);
}

ExprPtr GapFilling::add_window_call(WindowCall call, Type type, std::string name) {
  call.column = binding_.columns.add(type, std::move(name));
  return binding_.columns.ref(series_->calls.emplace_back(std::move(call)).column);
}

ExprPtr GapFilling::in_next_group(const ExprPtr& value) {
  return add_window_call({.function = WindowFunction::Lead,
                          .args = {value, make_constant(Value::int4(1)), null_of(value->type)}},
                         value->type, "lead");
}

ExprPtr GapFilling::is_bucket(CompareOp op) const {
  return make_compare(op, bucket_, group_bucket_);
}

}  // namespace asofdb
