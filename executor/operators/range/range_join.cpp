#include "executor/operators/range/range_join.h"

#include <algorithm>

#include "executor/operators/range/range_inputs.h"
#include "executor/operators/range/range_pairs.h"
#include "executor/rows/extent_source.h"

namespace asofdb {
namespace {

ExprList references_to(const ColumnList& ids, const ColumnTable& columns) {
  ExprList exprs;
  for (const ColumnId id : ids) exprs.push_back(columns.ref(id));
  return exprs;
}

// A morsel is a page on disk, or as many rows of a history in memory.
Task<std::vector<Batch>> read_unmatched_right(const RangePairing& pairing,
                                              const StoredHistory& stored, MorselIndex morsel) {
  const QueryContext& query = pairing.context.query;
  const std::shared_ptr<const KeyHistory> page = co_await stored.read_page(morsel);
  const size_t step = pairing.context.task_rows();
  const size_t begin = stored.whole() ? morsel * step : 0;
  std::vector<uint32_t> rows;
  for (size_t row = begin; row < std::min<size_t>(begin + step, page->size()); ++row) {
    if (!bits::get(pairing.matched_right.data(), page->first_row() + row)) rows.push_back(row);
  }
  Batch unmatched{{}, static_cast<uint32_t>(rows.size())};
  for (size_t i = 0; i < pairing.left_output_count; ++i) {
    const Type type = query.columns[pairing.left_columns[i]].type;
    unmatched.columns.push_back(Vector::constant(Value::null(type), unmatched.size));
  }
  for (size_t i = 0; i < pairing.right_output_count; ++i) {
    unmatched.columns.push_back(page->payload().columns[i].take(rows));
  }
  std::vector<Batch> batches;
  append_slices(unmatched, query.batch_rows(), batches);
  co_return batches;
}

Stream unmatched_right_rows(const std::shared_ptr<const RangePairing>& pairing,
                            const std::shared_ptr<const StoredHistory>& stored) {
  const size_t count = stored->whole()
                           ? divide_up(stored->row_count(), pairing->context.task_rows())
                           : stored->page_count();
  const MorselReader read = [pairing, stored](MorselIndex morsel) {
    return read_unmatched_right(*pairing, *stored, morsel);
  };
  return Stream::from(make_morsel_source(count, read), pairing->output, &pairing->context.stats);
}

}  // namespace

Task<Stream> open_range_join(const RangeJoin& join, OpenContext context) {
  const ColumnTable& columns = context.query.columns;
  const auto pairing =
      std::make_shared<RangePairing>(join, context.needed, OperatorContext(context.query, join));
  RangeInputs inputs =
      co_await open_range_inputs(join, join.range, references_to(pairing->left_columns, columns),
                                 references_to(pairing->right_columns, columns), context);
  Stream stream =
      inputs.join([pairing] { return std::make_unique<PairJoiner>(pairing); }, pairing->output);
  if (join.keeps_unmatched_right()) {
    pairing->matched_right.resize(bits::word_count(inputs.history->row_count()), 0);
    stream.append_rows_of(unmatched_right_rows(pairing, inputs.history));
  }
  co_return stream;
}

}  // namespace asofdb
