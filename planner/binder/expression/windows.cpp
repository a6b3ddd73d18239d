#include <algorithm>
#include <array>

#include "functions/expr/expr_analysis.h"
#include "functions/resolve/expr_collation.h"
#include "planner/binder/expression/expression.h"
#include "planner/plan/window_node.h"

namespace asofdb {
namespace {

// The bits of WindowDef::frame_options.
namespace frame_bit {
constexpr int non_default = 0x1;
constexpr int rows = 0x4;
constexpr int groups = 0x8;
// Each bit for the start of a frame is followed by the same for its end.
constexpr int unbounded_preceding = 0x20;
constexpr int unbounded_following = 0x80;
constexpr int offset_preceding = 0x800;
constexpr int offset_following = 0x2000;
constexpr int exclude_current_row = 0x8000;
constexpr int exclude_group = 0x10000;
constexpr int exclude_ties = 0x20000;
}  // namespace frame_bit

struct WindowFunctionInfo {
  std::string_view name;
  WindowFunction function;
  // Unknown for a function that returns its first argument.
  TypeId result;
  size_t min_args;
  size_t max_args;
};

constexpr auto window_functions = std::to_array<WindowFunctionInfo>({
    {"row_number", WindowFunction::RowNumber, TypeId::Int8, 0, 0},
    {"rank", WindowFunction::Rank, TypeId::Int8, 0, 0},
    {"dense_rank", WindowFunction::DenseRank, TypeId::Int8, 0, 0},
    {"percent_rank", WindowFunction::PercentRank, TypeId::Float8, 0, 0},
    {"cume_dist", WindowFunction::CumeDist, TypeId::Float8, 0, 0},
    {"ntile", WindowFunction::Ntile, TypeId::Int4, 1, 1},
    {"lag", WindowFunction::Lag, TypeId::Unknown, 1, 3},
    {"lead", WindowFunction::Lead, TypeId::Unknown, 1, 3},
    {"first_value", WindowFunction::FirstValue, TypeId::Unknown, 1, 1},
    {"last_value", WindowFunction::LastValue, TypeId::Unknown, 1, 1},
    {"nth_value", WindowFunction::NthValue, TypeId::Unknown, 2, 2},
});

const WindowFunctionInfo* find_window_function(std::string_view name) {
  const auto* found = std::ranges::find(window_functions, name, &WindowFunctionInfo::name);
  return found == window_functions.end() ? nullptr : found;
}

SqlError no_such_window_function(std::string_view name, const ExprList& args) {
  std::string types;
  for (const ExprPtr& arg : args) types += (types.empty() ? "" : ", ") + arg->type.sql_name();
  return SqlError(SqlState::UndefinedFunction, "function {}({}) does not exist", name, types)
      .with_hint(
          "No function matches the given name and argument types. You might need to add explicit "
          "type casts.");
}

// Casts the arguments as WindowFunction describes them, and returns the result's type.
Type resolve_window_function(Binding& binding, const WindowFunctionInfo& info, ExprList& args) {
  const ExprList written = args;
  const size_t count_index = info.function == WindowFunction::Ntile ? 0 : 1;
  if (args.size() < info.min_args || args.size() > info.max_args ||
      (args.size() > count_index &&
       !can_coerce(args[count_index]->type, TypeId::Int4, Coercion::Implicit))) {
    throw no_such_window_function(info.name, written);
  }
  if (args.size() > count_index) {
    args[count_index] =
        coerce(args[count_index], TypeId::Int4, Coercion::Implicit, binding.resolve);
  }
  if (info.result != TypeId::Unknown) return info.result;
  if (args.size() == 3) {
    ExprList values = {args[0], args[2]};
    if (!can_coerce(args[0]->type, args[2]->type, Coercion::Implicit) &&
        !can_coerce(args[2]->type, args[0]->type, Coercion::Implicit)) {
      throw no_such_window_function(info.name, written);
    }
    unify_types(binding, values, info.name);
    args = {values[0], args[1], values[1]};
  }
  if (args[0]->type.is(TypeId::Unknown)) {
    throw SqlError(SqlState::DatatypeMismatch,
                   "could not determine polymorphic type because input has type unknown");
  }
  const Type type = args[0]->type.without_typmod();
  if (info.max_args == 3) {
    if (args.size() < 2) args.push_back(make_constant(Value::int4(1)));
    if (args.size() < 3) args.push_back(make_constant(Value::null(type)));
    args[2] = coerce(args[2], type, Coercion::Implicit, binding.resolve);
  }
  args[0] = coerce(args[0], type, Coercion::Implicit, binding.resolve);
  return type;
}

const pg::WindowDef& named_window(const QueryScope& scope, const std::string& name,
                                  SourceOffset offset) {
  const auto found = std::ranges::find_if(
      scope.windows, [&](const pg::WindowDef* window) { return window->name() == name; });
  if (found == scope.windows.end()) {
    throw SqlError(SqlState::UndefinedObject, "window \"{}\" does not exist", name).at(offset);
  }
  return **found;
}

// The window that this one extends, if any.
const pg::WindowDef* base_window(const QueryScope& scope, const pg::WindowDef& window) {
  if (window.refname().empty()) return nullptr;
  const pg::WindowDef& base = named_window(scope, window.refname(), window.location());
  std::string_view problem;
  if ((base.frame_options() & frame_bit::non_default) != 0) {
    throw SqlError(SqlState::WindowingError,
                   "cannot copy window \"{}\" because it has a frame clause", base.name())
        .at(window.location());
  }
  if (!window.order_clause().empty() && !base.order_clause().empty()) problem = "ORDER BY";
  if (!window.partition_clause().empty()) problem = "PARTITION BY";
  if (!problem.empty()) {
    throw SqlError(SqlState::WindowingError, "cannot override {} clause of window \"{}\"", problem,
                   base.name())
        .at(window.location());
  }
  return &base;
}

void bind_window_keys(QueryScope& scope, const pg::WindowDef& definition, Window& window) {
  if (const pg::WindowDef* base = base_window(scope, definition)) {
    const DepthGuard guard(scope.binding);
    bind_window_keys(scope, *base, window);
  }
  const Override in_definition(scope.clause, clause::window_definition);
  for (const pg::Node& key : definition.partition_clause()) {
    window.partition_keys.push_back(
        require_equality(scope.binding, bind_expr(scope, key), start_of(key)));
  }
  if (!definition.order_clause().empty()) {
    window.order = collated_order(scope.binding, bind_sort_keys(scope, definition.order_clause()));
  }
}

ExprPtr range_offset(Binding& binding, ExprPtr offset, const std::vector<SortKey>& order) {
  if (order.size() != 1) {
    throw SqlError(SqlState::WindowingError,
                   "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column");
  }
  const Type key = order[0].expr->type;
  const char category = key.is_array ? 'A' : type_info(key.id).category;
  if (key.is(TypeId::TimeTz) || (!key.is_number() && category != 'D' && category != 'T')) {
    throw SqlError(SqlState::FeatureNotSupported,
                   "RANGE with offset PRECEDING/FOLLOWING is not supported for column type {}",
                   key.sql_name());
  }
  const bool has_nanoseconds = key.has_nanoseconds() || offset->type.has_nanoseconds();
  Type type = type_for_literal(*offset, has_nanoseconds ? TypeId::IntervalNs : TypeId::Interval);
  if (key.is_number()) type = key.is_float() ? TypeId::Float8 : TypeId::Numeric;
  if (key.is_integer()) type = TypeId::Int8;
  if (!can_coerce(offset->type, type, Coercion::Implicit)) {
    throw SqlError(SqlState::FeatureNotSupported,
                   "RANGE with offset PRECEDING/FOLLOWING is not supported for column type {} and "
                   "offset type {}",
                   key.sql_name(), offset->type.sql_name())
        .with_hint("Cast the offset value to an appropriate type.");
  }
  return coerce(std::move(offset), type, Coercion::Implicit, binding.resolve);
}

// `options` is shifted so that the bound's bits are where the start's would be.
FrameBound bind_frame_bound(QueryScope& scope, int options, const pg::Node& offset,
                            WindowFrame::Unit unit, const std::vector<SortKey>& order) {
  using enum FrameBound::Kind;
  if ((options & frame_bit::unbounded_preceding) != 0) return {UnboundedPreceding};
  if ((options & frame_bit::unbounded_following) != 0) return {UnboundedFollowing};
  if ((options & (frame_bit::offset_preceding | frame_bit::offset_following)) == 0) {
    return {CurrentRow};
  }
  const FrameBound::Kind kind =
      (options & frame_bit::offset_preceding) != 0 ? Preceding : Following;
  std::string_view construct = unit == WindowFrame::Unit::Rows ? "ROWS" : "GROUPS";
  if (unit == WindowFrame::Unit::Range) construct = "RANGE";
  ExprPtr distance =
      bind_without_columns(scope, clause::standalone("a window frame"), offset, construct);
  try {
    return {kind, unit == WindowFrame::Unit::Range
                      ? range_offset(scope.binding, std::move(distance), order)
                      : require_type(scope.binding, std::move(distance), TypeId::Int8, construct,
                                     no_offset)};
  } catch (const SqlError& error) {
    throw error.at(start_of(offset));
  }
}

WindowFrame bind_frame(QueryScope& scope, const pg::WindowDef& definition,
                       const std::vector<SortKey>& order) {
  const int options = definition.frame_options();
  WindowFrame frame;
  if ((options & frame_bit::rows) != 0) frame.unit = WindowFrame::Unit::Rows;
  if ((options & frame_bit::groups) != 0) frame.unit = WindowFrame::Unit::Groups;
  if (frame.unit == WindowFrame::Unit::Groups && order.empty()) {
    throw SqlError(SqlState::WindowingError, "GROUPS mode requires an ORDER BY clause")
        .at(definition.location());
  }
  frame.start = bind_frame_bound(scope, options, definition.start_offset(), frame.unit, order);
  frame.end = bind_frame_bound(scope, options >> 1, definition.end_offset(), frame.unit, order);
  using enum WindowFrame::Exclusion;
  if ((options & frame_bit::exclude_current_row) != 0) frame.exclusion = CurrentRow;
  if ((options & frame_bit::exclude_group) != 0) frame.exclusion = Group;
  if ((options & frame_bit::exclude_ties) != 0) frame.exclusion = Ties;
  return frame;
}

void check_window_syntax(const pg::FuncCall& call, std::string_view name, bool is_aggregate) {
  if (call.agg_within_group() && call.has_over()) {
    throw unsupported(fmt::format("{} with WITHIN GROUP and OVER", name));
  }
  if (!call.has_over()) {
    throw SqlError(SqlState::WrongObjectType, "window function {} requires an OVER clause", name);
  }
  if (call.agg_distinct() || !call.agg_order().empty()) {
    throw SqlError(SqlState::FeatureNotSupported, "{} is not implemented for window functions",
                   call.agg_distinct() ? "DISTINCT" : "aggregate ORDER BY");
  }
  if (call.has_agg_filter() && !is_aggregate) {
    throw SqlError(SqlState::FeatureNotSupported,
                   "FILTER is not implemented for non-aggregate window functions");
  }
}

ExprList bind_window_arguments(QueryScope& scope, const pg::FuncCall& call) {
  const size_t window_calls = scope.window_calls.count;
  const size_t set_calls = scope.set_calls.count;
  ExprList args = bind_exprs(scope, call.args());
  if (scope.window_calls.count != window_calls) {
    throw SqlError(SqlState::WindowingError, "window function calls cannot be nested")
        .at(scope.window_calls.last);
  }
  if (scope.set_calls.count != set_calls) {
    throw SqlError(SqlState::FeatureNotSupported,
                   "window function calls cannot contain set-returning function calls")
        .at(scope.set_calls.last);
  }
  return args;
}

bool ignores_nulls(const pg::FuncCall& call, std::string_view name,
                   const WindowFunctionInfo* info) {
  const int options = call.over().frame_options();
  const bool ignores = (options & ignore_nulls_option) != 0;
  const bool picks_a_value = info && info->result == TypeId::Unknown;
  if (!picks_a_value && (ignores || (options & respect_nulls_option) != 0)) {
    throw unsupported(fmt::format("{} NULLS for {}", ignores ? "IGNORE" : "RESPECT", name))
        .with_hint("Only lag, lead, first_value, last_value and nth_value take it.");
  }
  return ignores;
}

// Every order gives a frame of the whole partition the same rows, so an aggregate that sorts them
// by time can leave that to the window.
void order_whole_partition_by_time(WindowCall& call, std::vector<SortKey>& order) {
  if (!call.aggregate || !call.aggregate->for_rows_in_time_order()) return;
  using enum FrameBound::Kind;
  const WindowFrame& frame = call.frame;
  const bool is_whole =
      (order.empty() && frame.unit == WindowFrame::Unit::Range) ||
      (frame.start.kind == UnboundedPreceding && frame.end.kind == UnboundedFollowing);
  if (!is_whole || frame.exclusion != WindowFrame::Exclusion::None) return;
  call.frame = {.end = {UnboundedFollowing}};
  const bool is_by_time =
      !order.empty() && !order[0].descending && same_expr(*order[0].expr, *call.args[1]);
  if (!is_by_time) order.insert(order.begin(), {call.args[1]});
}

WindowCall bind_window_function(QueryScope& scope, const pg::FuncCall& call,
                                std::string_view name) {
  Binding& binding = scope.binding;
  const WindowFunctionInfo* info = find_window_function(name);
  check_window_syntax(call, name, info == nullptr);
  ExprPtr filter = bind_aggregate_filter(scope, call);
  const Override restored(scope.guards, scope.guards);
  if (filter) scope.guards.push_back({&filter, BranchGuard::Kind::IsTrue});
  WindowCall bound{.function = info ? info->function : WindowFunction::Aggregate,
                   .args = bind_window_arguments(scope, call)};
  bound.ignores_nulls = ignores_nulls(call, name, info);
  Type type;
  if (info) {
    type = resolve_window_function(binding, *info, bound.args);
  } else {
    ResolvedAggregate resolved = resolve_plain_aggregate(binding, call, name, bound.args);
    bound.aggregate = std::move(resolved.function);
    bound.args = std::move(resolved.args);
    bound.filter = filter;
    type = bound.aggregate->result_type();
  }
  bound.column = binding.columns.add(type, std::string(name));
  return bound;
}

}  // namespace

bool is_window_function(std::string_view name) {
  return find_window_function(name) != nullptr;
}

ExprPtr bind_window_call(QueryScope& scope, const pg::FuncCall& call, std::string_view name) {
  // The function sees every row, whatever CASE surrounds the call.
  const Override unguarded(scope.guards, {});
  WindowCall bound = bind_window_function(scope, call, name);
  if (!scope.clause.windows) {
    throw SqlError(SqlState::WindowingError, "window functions are not allowed in {}",
                   scope.clause.name);
  }
  const pg::WindowDef& over = call.over();
  const pg::WindowDef& definition =
      over.name().empty() ? over : named_window(scope, over.name(), over.location());
  auto window = make_node<Window>(PlanPtr());
  bind_window_keys(scope, definition, *window);
  bound.frame = bind_frame(scope, definition, window->order);
  order_whole_partition_by_time(bound, window->order);
  const ColumnId column = bound.column;
  const DerivedCollation collation = common_collation(bound.args);
  window->calls.push_back(std::move(bound));
  scope.binding.defer(std::move(window), {column});
  scope.window_calls.add(call.location());
  return with_collation(scope.binding.columns.ref(column), collation);
}

void declare_windows(QueryScope& scope, const NodeList& definitions) {
  for (const pg::Node& node : definitions) {
    const pg::WindowDef& definition = node.window_def();
    const auto has_name = [&](const pg::WindowDef* w) { return w->name() == definition.name(); };
    if (std::ranges::any_of(scope.windows, has_name)) {
      throw SqlError(SqlState::WindowingError, "window \"{}\" is already defined",
                     definition.name())
          .at(definition.location());
    }
    Window unused;
    bind_window_keys(scope, definition, unused);
    bind_frame(scope, definition, unused.order);
    scope.windows.push_back(&definition);
  }
}

}  // namespace asofdb
