#include "executor/operators/aggregate/aggregate.h"

#include <algorithm>
#include <functional>
#include <variant>

#include "executor/operators/aggregate/group_slices.h"
#include "executor/operators/aggregate/set_aggregation.h"
#include "executor/ordered/count_rows.h"
#include "executor/ordered/key_ranges.h"
#include "executor/pipeline/transform.h"

namespace asofdb {
namespace {

// For each column of the result, a position in the groups or a constant.
using ResultLayout = std::vector<std::variant<uint32_t, Value>>;

class ResultLayoutState final : public TransformState {
 public:
  explicit ResultLayoutState(const ResultLayout& layout) : layout_(layout) {}

 private:
  Batch transform(Batch groups) override {
    Batch result{{}, groups.size};
    for (const auto& origin : layout_) {
      const auto* position = std::get_if<uint32_t>(&origin);
      result.columns.push_back(position != nullptr
                                   ? groups.columns[*position]
                                   : Vector::constant(std::get<Value>(origin), groups.size));
    }
    return result;
  }

  const ResultLayout& layout_;
};

PlacedCall place_call(const AggregateCall& call, InputColumns& columns) {
  PlacedCall placed{call.function, {}, call.distinct};
  if (call.filter) placed.filter = columns.add(call.filter);
  for (const ExprPtr& unguarded : call.args) {
    const ExprPtr arg = only_where(call.filter, unguarded);
    const uint32_t value = columns.add(arg);
    placed.args.push_back({value, call.distinct ? columns.add_comparable(arg) : value});
  }
  std::vector<SortKey> order = call.order;
  for (SortKey& key : order) key.expr = only_where(call.filter, key.expr);
  placed.order = add_sort_keys(columns, order);
  return placed;
}

class AggregateRun {
 public:
  AggregateRun(const Aggregate& node, const OpenContext& context)
      : node_(node),
        work_(context.query, node),
        columns_(context.query),
        sets_(node.grouping_sets) {
    if (sets_.empty()) sets_.push_back(first_positions(node.keys.size()));
    for (const auto& [column, expr] : node.keys) {
      const uint32_t comparable = columns_.add_comparable(expr);
      const bool is_needed = context.needed.contains(column);
      keys_.push_back({is_needed ? columns_.add(expr) : comparable, comparable});
      if (is_needed) output_.push_back(column);
    }
    if (node.grouping_set) output_.push_back(*node.grouping_set);
    for (const AggregateCall& call : node.calls) {
      if (!context.needed.contains(call.column)) continue;
      calls_.push_back(place_call(call, columns_));
      output_.push_back(call.column);
    }
  }

  Task<Stream> run(const OpenContext& context) {
    std::vector<SetAggregation> sets = start_sets();
    co_await read_input(sets, context);
    Stream result{{}, output_};
    for (size_t i = 0; i < sets.size(); ++i) {
      Stream groups = Stream::from(co_await sets[i].finish(), {}, &work_.stats);
      groups.append(make_operator<ResultLayoutState>(layout_of(sets[i], i, context.needed)), {},
                    nullptr);
      result.append_rows_of(std::move(groups));
    }
    for (const RuntimeFilter& filter : cut_groups_) {
      append_range_test(result, positions_of({&filter.column, 1}, output_)[0], filter.range_or_list,
                        nullptr);
    }
    co_return result;
  }

  // Each slice has a run of its own. This one only tells where their columns are.
  Stream run_in_slices(GroupSlices slices, const OpenContext& context) {
    const std::vector<SetAggregation> sets = start_sets();
    const uint32_t key_position = sets[0].position_of_key(slices.key);
    const auto group = std::bind_front(group_slice, std::cref(node_));
    work_.stats.set_strategy("slices");
    Stream groups =
        Stream::from(open_group_slices(node_, std::move(slices), key_position, group, context), {},
                     &work_.stats);
    groups.append(make_operator<ResultLayoutState>(layout_of(sets[0], 0, context.needed)), output_,
                  nullptr);
    return groups;
  }

 private:
  static Task<std::shared_ptr<Source>> group_slice(const Aggregate& node, OpenContext context) {
    AggregateRun run(node, context);
    std::vector<SetAggregation> sets = run.start_sets();
    co_await run.read_input(sets, context);
    co_return co_await sets[0].finish();
  }

  std::vector<SetAggregation> start_sets() const {
    std::vector<SetAggregation> sets;
    sets.reserve(sets_.size());
    for (const auto& set : sets_) {
      std::vector<ComparedColumn> keys;
      for (const uint32_t key : set) keys.push_back(keys_[key]);
      sets.emplace_back(keys, calls_, columns_.types(), work_);
    }
    return sets;
  }

  static bool is_fed_in_order(const PlacedCall& call) {
    return call.needs_order() && !call.distinct;
  }

  Task<void> read_input(std::vector<SetAggregation>& sets, const OpenContext& context) {
    const size_t ordered_calls = std::ranges::count_if(calls_, is_fed_in_order);
    OpenContext input = context.for_input({});
    for (size_t i = 0; node_.grouping_sets.empty() && i < node_.keys.size(); ++i) {
      const auto& [column, expr] = node_.keys[i];
      forward_filters(context.filters, column, *expr, input.filters);
      if (!context.needed.contains(column)) continue;
      std::ranges::move(
          forward_ranges(context.filters, column, expr, work_.query.functions, input.filters),
          std::back_inserter(cut_groups_));
    }
    Stream stream = co_await columns_.open(node_.input(), std::move(input), work_.stats);
    const auto add_writers = [&](std::vector<HashGrouping::Writer>& writers) {
      for (SetAggregation& set : sets) set.add_writers(writers);
    };
    KeptRows rows;
    const std::unique_ptr<Sink> keeper =
        ordered_calls > 0 ? make_keeping_sink(rows, work_) : nullptr;
    co_await drain_into_groups(std::move(stream), add_writers, keeper.get(), work_);
    if (ordered_calls == 0) co_return;
    if (can_feed_from_memory(rows, ordered_calls * sets.size(), work_.query)) {
      co_return co_await feed_from_memory(sets, rows.list->take());
    }
    for (uint32_t i = 0; i < calls_.size(); ++i) {
      if (!is_fed_in_order(calls_[i])) continue;
      for (SetAggregation& set : sets) co_await set.add_in_order(i, rows);
    }
  }

  Task<void> feed_from_memory(std::vector<SetAggregation>& sets, BatchList rows) {
    const StoredRows stored = co_await store_rows(std::move(rows), columns_.types(), work_);
    for (uint32_t i = 0; i < calls_.size(); ++i) {
      if (!is_fed_in_order(calls_[i])) continue;
      const PodArray<uint32_t> order = co_await order_of(stored.batch, calls_[i].order, work_);
      for (SetAggregation& set : sets) {
        co_await set.add_in_order(i, stored.batch, {order.data(), order.size()});
      }
    }
  }

  ResultLayout layout_of(const SetAggregation& aggregation, size_t index,
                         const ColumnSet& needed) const {
    const std::vector<uint32_t>& set = sets_[index];
    ResultLayout layout;
    for (uint32_t key = 0; key < node_.keys.size(); ++key) {
      if (!needed.contains(node_.keys[key].column)) continue;
      const auto found = std::ranges::find(set, key);
      if (found == set.end()) {
        layout.emplace_back(Value::null(node_.keys[key].expr->type));
      } else {
        layout.emplace_back(aggregation.position_of_key(found - set.begin()));
      }
    }
    if (node_.grouping_set) layout.emplace_back(Value::int4(static_cast<int32_t>(index)));
    for (size_t call = 0; call < calls_.size(); ++call) {
      layout.emplace_back(aggregation.position_of_call(call));
    }
    return layout;
  }

  const Aggregate& node_;
  const OperatorContext work_;
  InputColumns columns_;
  std::vector<std::vector<uint32_t>> sets_;
  std::vector<ComparedColumn> keys_;
  std::vector<PlacedCall> calls_;
  ColumnList output_;
  // Groups that fail these may have lost some of their rows, so nothing is computed from them.
  RuntimeFilters cut_groups_;
};

Stream counts_of(const Aggregate& aggregate, uint64_t rows, QueryContext& query) {
  const OperatorContext work(query, aggregate);
  const size_t calls = aggregate.calls.size();
  auto row = std::make_shared<BatchList>(work.memory());
  row->add({{Vector::constant(Value::int8(static_cast<int64_t>(rows)), 1)}, 1});
  return Stream::from(make_list_source(std::move(row), Positions(calls, 0)),
                      output_columns(aggregate), &work.stats);
}

}  // namespace

Task<Stream> open_aggregate(const Aggregate& aggregate, OpenContext context) {
  const auto* counted = aggregate.counts_whole_blocks ? aggregate.input().as<Scan>() : nullptr;
  if (counted != nullptr) {
    if (const std::optional<uint64_t> rows = co_await try_count_rows(*counted, context.query)) {
      co_return counts_of(aggregate, *rows, context.query);
    }
  }
  std::optional<GroupSlices> slices = co_await plan_group_slices(aggregate, context);
  if (slices) context.needed.add(aggregate.keys[slices->key].column);
  AggregateRun run(aggregate, context);
  if (slices) co_return run.run_in_slices(*std::move(slices), context);
  co_return co_await run.run(context);
}

}  // namespace asofdb
