#include "executor/operators/window/window.h"

#include <algorithm>

#include "common/vector/vector_builder.h"
#include "executor/operators/window/frame_aggregates.h"
#include "executor/operators/window/window_slabs.h"
#include "executor/pipeline/range_source.h"

namespace asofdb {
namespace {

// Any batch of a slab can be computed alone, so workers share a partition as they do many.
class WindowSource final : public RangeSource {
 public:
  WindowSource(std::shared_ptr<WindowSlabs> slabs, OperatorContext context)
      : RangeSource(context.query), slabs_(std::move(slabs)), context_(context) {}

  Task<void> prepare() override { slab_ = co_await slabs_->next(); }

 private:
  size_t size() const override { return slab_->end - slab_->begin; }

  Batch read(size_t begin, uint32_t count) const override {
    const WindowLayout& layout = slabs_->layout();
    const WindowRows& rows = slab_->rows;
    const PartitionPast& past = slab_->past;
    const PlaceContext places = rows.context_of(slab_->begin + begin, count);
    Batch batch = rows.sorted().read(layout.output, places.first, count);
    for (size_t i = 0; i < layout.calls.size(); ++i) {
      const PlacedWindowCall& call = layout.calls[i];
      if (!call.aggregate) {
        batch.columns.push_back(evaluate_window_function(call, rows, places, slab_->outer));
        continue;
      }
      const StateArray* dropped = past.states.empty() ? nullptr : past.states[i].get();
      const Vector values =
          aggregate_frames(call, *slab_->aggregators[i], rows, places, dropped, context_);
      batch.columns.push_back(call.is_total() ? with_outer_totals(values, i, places) : values);
    }
    return batch;
  }

  // Corrects the results of a call for the partitions that are not all in hand.
  Vector with_outer_totals(const Vector& values, size_t call, const PlaceContext& places) const {
    if (!slab_->outer.first && !slab_->outer.last) return values;
    VectorBuilder corrected(values.type(), places.count);
    corrected.copy(values, 0);
    for (uint32_t i = 0, end = 0; i < places.count; i = end) {
      end = std::min(places.partition_end[i] - places.first, places.count);
      const PartitionTotals* totals = slab_->outer.totals_at(slab_->rows, places, i);
      if (totals != nullptr) corrected.copy(Vector::constant(totals->results[call], end - i), i);
    }
    return corrected.finish();
  }

  std::shared_ptr<WindowSlabs> slabs_;
  const OperatorContext context_;
  std::unique_ptr<WindowSlab> slab_;
};

// A filter on a partition key drops whole partitions, which changes no other row's result.
OpenContext context_for_window_input(const Window& window, const OpenContext& context) {
  OpenContext input = context.for_input({});
  for (const ExprPtr& key : window.partition_keys) {
    if (key->is(ExprKind::Column))
      forward_filters(context.filters, key->column, *key, input.filters);
  }
  return input;
}

// Whether the conjunct passes no value of the column above 1.
bool caps_at_one(const Expr& conjunct, ColumnId column) {
  if (!conjunct.is(ExprKind::Compare)) return false;
  const Expr& left = *conjunct.args[0];
  const Expr& right = *conjunct.args[1];
  if (!left.is(ExprKind::Column) || left.column != column) return false;
  if (!right.is(ExprKind::Constant) || right.value.is_null()) return false;
  if (conjunct.op == CompareOp::Less) return right.value.as_integer() <= 2;
  return (conjunct.op == CompareOp::Equal || conjunct.op == CompareOp::LessEqual) &&
         right.value.as_integer() <= 1;
}

bool needs_only_first_rows(const Window& window, const ExprList& conjuncts) {
  const auto ranks = [](const WindowCall& call) {
    return call.function == WindowFunction::RowNumber || call.function == WindowFunction::Rank ||
           call.function == WindowFunction::DenseRank;
  };
  const auto is_capped = [&](const WindowCall& call) {
    return std::ranges::any_of(
        conjuncts, [&](const ExprPtr& conjunct) { return caps_at_one(*conjunct, call.column); });
  };
  return !window.order.empty() && std::ranges::all_of(window.calls, ranks) &&
         std::ranges::any_of(window.calls, is_capped);
}

}  // namespace

Task<Stream> open_window(const Window& window, OpenContext context) {
  co_return co_await open_filtered_window(window, {}, std::move(context));
}

Task<Stream> open_filtered_window(const Window& window, const ExprList& conjuncts,
                                  OpenContext context) {
  const OperatorContext work(context.query, window);
  InputColumns columns(context.query);
  ColumnSet passed_on = context.needed;
  for (const WindowCall& call : window.calls) passed_on.remove(call.column);
  Stream stream{{}, {passed_on.begin(), passed_on.end()}};

  WindowLayout layout;
  layout.output = columns.add_all(stream.columns);
  layout.partition_keys = columns.add_all_comparable(window.partition_keys);
  std::vector<SortBy> keys;
  for (const uint32_t position : layout.partition_keys) keys.push_back({position});
  Positions order_keys;
  for (const SortBy& key : add_sort_keys(columns, window.order)) {
    keys.push_back(key);
    order_keys.push_back(key.position);
  }
  for (const WindowCall& call : window.calls) {
    if (!context.needed.contains(call.column)) continue;
    layout.calls.emplace_back(call, window, columns, context.query.functions);
    if (layout.calls.back().needs_peer_groups()) layout.peer_keys = order_keys;
    stream.columns.push_back(call.column);
  }
  layout.types = columns.types();

  Stream input =
      co_await columns.open(window.input(), context_for_window_input(window, context), work.stats);
  SortSpec spec{layout.types, std::move(keys)};
  if (needs_only_first_rows(window, conjuncts)) spec.first_of_groups = window.partition_keys.size();
  auto sorted = co_await sort_stream(std::move(input), std::move(spec), work);
  const auto slabs = std::make_shared<WindowSlabs>(std::move(layout), std::move(sorted), work);
  co_await slabs->find_totals();
  for (size_t i = 0; i < slabs->count(); ++i) {
    stream.append_rows_of(
        Stream::from(std::make_shared<WindowSource>(slabs, work), {}, &work.stats));
  }
  co_return stream;
}

}  // namespace asofdb
