#include "planner/binder/expression/gap_fill_arguments.h"

#include <algorithm>

namespace asofdb {
namespace {

bool reads_as_time(const ExprPtr& literal, Type time, const ResolveContext& context) {
  try {
    coerce(literal, time, Coercion::Implicit, context);
    return true;
  } catch (const SqlError& error) {
    return error.state() == SqlState::DatetimeFieldOverflow;
  }
}

// The third argument of time_bucket_gapfill is a zone or a start. If it is untyped, overloading
// would always take it for a zone, so this gives a start its type.
void type_grid_start(const Binding& binding, CallArguments& call) {
  ExprList& args = call.args;
  const size_t positional = args.size() - call.names.size();
  if (positional < 3 || args.size() > 4 || !args[1]->type.is_timestamptz() ||
      !args[2]->type.is(TypeId::Unknown) || std::ranges::count(call.names, "start") > 0) {
    return;
  }
  const Type time = args[1]->type.without_typmod();
  const bool is_start = args[2]->is(ExprKind::Parameter)
                            ? positional == 4
                            : reads_as_time(args[2], time, binding.resolve);
  if (is_start) args[2] = coerce(args[2], time, Coercion::Implicit, binding.resolve);
}

}  // namespace

bool is_gap_fill_function(std::string_view name) {
  return name == "time_bucket_gapfill" || name == "locf" || name == "interpolate";
}

CallArguments bind_gap_fill_arguments(QueryScope& scope, const pg::FuncCall& call,
                                      std::string_view name) {
  // The arguments are computed before the gaps are, whatever CASE surrounds the call.
  const Override unguarded(scope.guards, {});
  CallArguments arguments = bind_arguments(scope, call);
  if (name == "time_bucket_gapfill") type_grid_start(scope.binding, arguments);
  return arguments;
}

}  // namespace asofdb
