#include "executor/write/returned_rows.h"

#include <algorithm>

#include "functions/expr/expr_analysis.h"

namespace asofdb {

ColumnList returned_input_columns(const Modify& node) {
  ColumnSet read;
  for (const Assignment& assignment : node.returning) add_columns_of(*assignment.expr, read);
  read.remove_all(ColumnSet(node.written_columns));
  return {read.begin(), read.end()};
}

ReturnedRows::ReturnedRows(const Modify& node, QueryContext& query)
    : node_(node), context_(query, node) {
  if (node.returning.empty()) return;
  ColumnList names = node.written_columns;
  std::ranges::copy(returned_input_columns(node), std::back_inserter(names));
  ExprList values;
  for (const Assignment& assignment : node.returning) values.push_back(assignment.expr);
  returning_.emplace(values, names, query.functions);
  sink_ = make_keeping_sink(kept_, context_);
  sink_states_.push_back(sink_->open());
}

Task<void> ReturnedRows::add(Batch changed) {
  if (!returning_ || changed.size == 0) co_return count(changed.size);
  SinkState& state = *sink_states_[0];
  state.consume({returning_->evaluate(changed), changed.size}, 0);
  if (state.needs_pause()) co_await state.pause();
}

Task<Stream> ReturnedRows::finish() {
  constexpr uint64_t max_counted_rows = uint64_t{1} << 30;
  if (returning_) {
    co_await sink_->finish(std::move(sink_states_));
  } else {
    kept_.list = std::make_shared<BatchList>(context_.memory());
  }
  while (counted_rows_ > 0) {
    const auto rows = static_cast<uint32_t>(std::min(counted_rows_, max_counted_rows));
    kept_.list->add({{}, rows});
    counted_rows_ -= rows;
  }
  ColumnList columns = output_columns(node_);
  std::shared_ptr<Source> source = kept_.open(first_positions(columns.size()));
  co_return Stream::from(std::move(source), std::move(columns), &context_.stats);
}

}  // namespace asofdb
