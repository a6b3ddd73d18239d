#include "functions/aggregates/constant_results.h"

#include <vector>

namespace asofdb {
namespace {

Value result_for_copies(const AggregateFunction& function, std::span<const Value> row,
                        uint32_t count, const FunctionContext& context) {
  std::vector<uint64_t> state(function.state_size() / sizeof(uint64_t) + 1);
  Arena arena;
  AggregateContext aggregate{arena, context};
  const AggregateStates states{reinterpret_cast<std::byte*>(state.data()), function.state_size()};
  std::vector<Vector> args;
  for (const Value& value : row) args.push_back(Vector::constant(value, count));
  if (count > 0) function.update_one(states.base, count, args, aggregate);
  return function.finalize(states, 0, 1, aggregate).value_at(0);
}

}  // namespace

Value result_for_no_rows(const AggregateFunction& function, const FunctionContext& context) {
  return result_for_copies(function, {}, 0, context);
}

Value result_for_one_row(const AggregateFunction& function, std::span<const Value> args,
                         const FunctionContext& context) {
  return result_for_copies(function, args, 1, context);
}

}  // namespace asofdb
