#include "executor/operators/basic_operators.h"
#include "executor/operators/input_columns.h"

namespace asofdb {

Task<Stream> open_union_all(const UnionAll& union_all, OpenContext context) {
  const ColumnTable& table = context.query.columns;
  Stream stream{{}, columns_among(union_all.columns, context.needed)};
  const Positions used = positions_of(stream.columns, union_all.columns);
  for (size_t i = 0; i < union_all.inputs.size(); ++i) {
    ColumnList sources;
    RuntimeFilters filters;
    for (const uint32_t position : used) {
      sources.push_back(union_all.input_columns[i][position]);
      forward_filters(context.filters, union_all.columns[position], *table.ref(sources.back()),
                      filters);
    }
    OpenContext input = context.for_streamed_input(ColumnSet(sources));
    input.filters = std::move(filters);
    Stream part = co_await open_stream(*union_all.inputs[i], std::move(input));
    select_columns(part, positions_of(sources, part.columns), stream.columns,
                   &context.query.stats.of(union_all));
    stream.append_rows_of(std::move(part));
  }
  co_return stream;
}

}  // namespace asofdb
