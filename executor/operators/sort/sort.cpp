#include "executor/operators/sort/sort.h"

#include "executor/operators/sort/sorter.h"
#include "executor/operators/sort/stepped_input.h"
#include "executor/operators/sort/top_rows.h"

namespace asofdb {
namespace {

// Beyond this many, keeping the best rows saves little, and a full sort can spill.
constexpr uint64_t max_top_rows = 100'000;

}  // namespace

Task<Stream> open_sort_for_first_rows(const Sort& sort, size_t group_keys, OpenContext context) {
  const OperatorContext work(context.query, sort);
  Stream stream{{}, {context.needed.begin(), context.needed.end()}};
  if (sort.top == 0U) co_return stream;

  InputColumns columns(context.query);
  const Positions output = columns.add_all(stream.columns);
  std::vector<SortBy> keys = add_sort_keys(columns, sort.keys);
  const uint32_t first_key = sort.reads_in_steps ? columns.add(sort.keys[0].expr) : 0;
  SortSpec spec{columns.types(), std::move(keys), group_keys};
  OpenContext input_context = context.for_input({});
  if (!sort.top) input_context.filters = context.filters;
  Stream input = co_await (sort.reads_in_steps
                               ? open_in_steps(sort, columns, first_key, std::move(input_context))
                               : columns.open(sort.input(), std::move(input_context), work.stats));
  const auto slabs = co_await (sort.top && *sort.top <= max_top_rows
                                   ? top_rows(std::move(input), std::move(spec), *sort.top, work)
                                   : sort_stream(std::move(input), std::move(spec), work));
  stream.append_rows_of(read_slabs(slabs, output, context.query, &work.stats));
  co_return stream;
}

Task<Stream> open_sort(const Sort& sort, OpenContext context) {
  return open_sort_for_first_rows(sort, 0, std::move(context));
}

}  // namespace asofdb
