#include "executor/operators/basic_operators.h"
#include "executor/operators/input_columns.h"
#include "planner/plan/plan_effects.h"

namespace asofdb {
namespace {

Task<Stream> open_branch(const UnionAll& union_all, size_t branch, OpenContext context) {
  const ColumnList columns = columns_among(union_all.columns, context.needed);
  ColumnList sources;
  RuntimeFilters filters;
  for (const uint32_t position : positions_of(columns, union_all.columns)) {
    sources.push_back(union_all.input_columns[branch][position]);
    forward_filters(context.filters, union_all.columns[position],
                    *context.query.columns.ref(sources.back()), filters);
  }
  OpenContext input = context.for_input(ColumnSet(sources));
  input.filters = std::move(filters);
  Stream part = co_await open_stream(*union_all.inputs[branch], std::move(input));
  select_columns(part, positions_of(sources, part.columns), columns,
                 &context.query.stats.of(union_all));
  co_return part;
}

}  // namespace

Task<Stream> open_union_all(const UnionAll& union_all, OpenContext context) {
  Stream stream = co_await open_branch(union_all, 0, context);
  for (size_t i = 1; i < union_all.inputs.size(); ++i) {
    // Opening a branch may run much of it, which must not show before the earlier ones are read.
    const PlanNode& branch = *union_all.inputs[i];
    if (plan_may_raise(branch) || !effects_of_plan(branch).empty()) {
      const auto open = [&union_all, i, context] { return open_branch(union_all, i, context); };
      stream.append_rows_of(Stream::opened_later(open, stream.columns));
    } else {
      stream.append_rows_of(co_await open_branch(union_all, i, context));
    }
  }
  co_return stream;
}

}  // namespace asofdb
