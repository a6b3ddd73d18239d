#include "executor/operators/basic_operators.h"
#include "executor/operators/input_columns.h"
#include "executor/ordered/key_ranges.h"
#include "functions/expr/expr_analysis.h"

namespace asofdb {

Task<Stream> open_project(const Project& project, OpenContext context) {
  InputColumns columns(context.query);
  ColumnList names;
  RuntimeFilters filters;
  bool has_effects = false;
  for (const auto& [column, expr] : project.assignments) {
    const bool has_effect = is_volatile(*expr);
    if (!has_effect && !context.needed.contains(column)) continue;
    has_effects = has_effects || has_effect;
    columns.append(expr);
    names.push_back(column);
    forward_filters(context.filters, column, *expr, filters);
    forward_ranges(context.filters, column, expr, context.query.functions, filters);
  }
  OpenContext input = context.for_input(columns.columns_read());
  if (!has_effects) input.filters = std::move(filters);
  Stream stream = co_await open_stream(project.input(), std::move(input));
  columns.apply_in_order(stream, std::move(names), &context.query.stats.of(project));
  co_return stream;
}

}  // namespace asofdb
