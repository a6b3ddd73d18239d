#include "executor/operators/aggregate/set_aggregation.h"

#include <algorithm>

#include "executor/operators/sort/spilled_runs.h"
#include "executor/rows/batch_step.h"
#include "executor/rows/spill_budget.h"

namespace asofdb {
namespace {

using AddWriters = std::function<void(std::vector<HashGrouping::Writer>&)>;

class GroupingSink final : public Sink {
 public:
  GroupingSink(AddWriters add_writers, Sink* other)
      : add_writers_(std::move(add_writers)), other_(other) {}

  std::unique_ptr<SinkState> open() override { return std::make_unique<State>(*this); }
  Task<void> finish(std::vector<std::unique_ptr<SinkState>> states) override {
    for (auto& base : states) {
      auto& state = static_cast<State&>(*base);
      for (HashGrouping::Writer& writer : state.writers) co_await writer.flush();
      base = std::exchange(state.other, nullptr);
    }
    if (other_ != nullptr) co_await other_->finish(std::move(states));
  }

 private:
  struct State final : SinkState {
    explicit State(GroupingSink& sink) {
      sink.add_writers_(writers);
      for (HashGrouping::Writer& writer : writers) writer.set_writer_count(writers.size());
      if (sink.other_ != nullptr) other = sink.other_->open();
    }
    void consume(Batch batch, MorselIndex morsel) override {
      for (HashGrouping::Writer& writer : writers) writer.add(batch);
      if (other) other->consume(std::move(batch), morsel);
    }
    bool needs_pause() const override {
      return std::ranges::any_of(writers, &HashGrouping::Writer::needs_pause) ||
             (other && other->needs_pause());
    }
    Task<void> pause() override {
      for (HashGrouping::Writer& writer : writers) {
        if (writer.needs_pause()) co_await writer.pause();
      }
      if (other && other->needs_pause()) co_await other->pause();
    }

    std::vector<HashGrouping::Writer> writers;
    std::unique_ptr<SinkState> other;
  };

  AddWriters add_writers_;
  Sink* other_;
};

GroupFeed::Call feed_call(uint32_t index, const PlacedCall& call) {
  GroupFeed::Call fed{index, {}, call.filter};
  for (const ComparedColumn& arg : call.args) fed.args.push_back(arg.value);
  return fed;
}

GroupShape shape_of(const GroupFeed& feed) {
  return {pick(feed.types, feed.keys), pick(feed.types, feed.carried), {}};
}

// The columns of the input that a feed reads.
Positions positions_read_by(const GroupFeed& feed) {
  Positions read = feed.keys;
  for (const uint32_t position : feed.carried) add_position(read, position);
  for (const uint32_t position : feed.call_inputs()) add_position(read, position);
  return read;
}

uint32_t position_among(uint32_t position, const Positions& columns) {
  return positions_of({&position, 1}, columns)[0];
}

// The same feed, for batches that have only these columns of the input.
GroupFeed narrowed_to(const Positions& columns, GroupFeed feed) {
  feed.types = pick(feed.types, columns);
  feed.keys = positions_of(feed.keys, columns);
  feed.carried = positions_of(feed.carried, columns);
  for (GroupFeed::Call& call : feed.calls) {
    call.args = positions_of(call.args, columns);
    if (call.filter) call.filter = position_among(*call.filter, columns);
  }
  return feed;
}

}  // namespace

Task<void> drain_into_groups(Stream stream, AddWriters add_writers, Sink* other,
                             OperatorContext context) {
  GroupingSink sink(std::move(add_writers), other);
  co_await drain(std::move(stream), sink, context.query, &context.stats);
}

// The estimate is for the worst case, so it may take three operators' budgets.
bool can_feed_from_memory(const KeptRows& rows, size_t states, const QueryContext& query) {
  if (!rows.list) return false;
  constexpr size_t bytes_per_group = 64;
  const size_t state_bytes = 3 * rows.list->bytes() + bytes_per_group * rows.rows;
  return (bytes_to_sort(*rows.list) + states * state_bytes) / 3 <= spill_budget(query);
}

SetAggregation::SetAggregation(const std::vector<ComparedColumn>& keys,
                               std::vector<PlacedCall> calls, const std::vector<Type>& input_types,
                               OperatorContext context)
    : context_(context), calls_(std::move(calls)), feed_{input_types} {
  for (const ComparedColumn& key : keys) {
    const bool is_carried = key.value != key.comparable;
    key_positions_.push_back(is_carried ? keys.size() + feed_.carried.size() : feed_.keys.size());
    feed_.keys.push_back(key.comparable);
    if (is_carried) feed_.carried.push_back(key.value);
  }
  GroupShape shape = shape_of(feed_);
  GroupFeed plain = feed_;
  bool do_others_make_groups = false;
  for (uint32_t i = 0; i < calls_.size(); ++i) {
    const PlacedCall& call = calls_[i];
    shape.functions.push_back(call.function);
    if (call.distinct) add_distinct_call(i);
    if (call.distinct || call.needs_order()) {
      do_others_make_groups = do_others_make_groups || !call.distinct || !call.filter;
    } else {
      plain.calls.push_back(feed_call(i, call));
    }
  }
  grouping_ = std::make_shared<HashGrouping>(std::move(shape), context);
  if (!plain.calls.empty() || !do_others_make_groups) {
    inlet_ = &grouping_->add_inlet(std::move(plain));
  }
}

void SetAggregation::add_distinct_call(uint32_t index) {
  const PlacedCall& call = calls_[index];
  for (DistinctRows& known : distinct_) {
    const PlacedCall& first = calls_[known.first_call];
    if (known.order || call.needs_order()) continue;
    if (first.args != call.args || first.filter != call.filter) continue;
    known.result_feed.calls.push_back({index, known.result_feed.calls[0].args, {}});
    return;
  }
  GroupFeed feed = feed_;
  feed.filter = call.filter;
  std::vector<SortBy> order = call.order;
  for (const ComparedColumn& arg : call.args) {
    order.push_back({arg.comparable});
    if (arg.value != arg.comparable) add_position(feed.carried, arg.value);
  }
  for (const SortBy& key : order) add_position(feed.keys, key.position);

  // The groups of `feed` are read as these columns of the input.
  Positions columns = feed.keys;
  std::ranges::copy(feed.carried, std::back_inserter(columns));
  const GroupFeed::Call result_call{index, positions_of(feed_call(index, call).args, columns), {}};
  DistinctRows rows{std::make_shared<HashGrouping>(shape_of(feed), context_),
                    nullptr,
                    {pick(feed.types, columns), positions_of(feed_.keys, columns),
                     positions_of(feed_.carried, columns), std::vector{result_call}},
                    std::nullopt,
                    index};
  rows.inlet = &rows.grouping->add_inlet(std::move(feed));
  if (call.needs_order()) {
    for (SortBy& key : order) key.position = position_among(key.position, columns);
    rows.order = std::move(order);
  }
  distinct_.push_back(std::move(rows));
}

void SetAggregation::add_writers(std::vector<HashGrouping::Writer>& writers) {
  if (inlet_ != nullptr) writers.emplace_back(*grouping_, *inlet_);
  for (const DistinctRows& rows : distinct_) writers.emplace_back(*rows.grouping, *rows.inlet);
}

GroupFeed SetAggregation::feed_of(uint32_t call) const {
  GroupFeed feed = feed_;
  feed.calls.push_back(feed_call(call, calls_[call]));
  return feed;
}

Task<void> SetAggregation::add_in_order(uint32_t call, const Batch& input, Rows order) {
  return feed_in_order(feed_of(call), input, order);
}

Task<void> SetAggregation::add_in_order(uint32_t call, const KeptRows& input) {
  return feed_in_order(feed_of(call), input, calls_[call].order);
}

// One writer takes all the rows, which keeps their order even if the groups spill.
Task<void> SetAggregation::feed_in_order(GroupFeed feed, const KeptRows& input,
                                         std::vector<SortBy> order) {
  const Positions fed = positions_read_by(feed);
  Positions read = fed;
  for (SortBy& key : order) {
    add_position(read, key.position);
    key.position = position_among(key.position, read);
  }
  Stream stream = Stream::from(input.open(read), {}, nullptr);
  if (!order.empty()) {
    SortSpec spec{pick(feed.types, read), std::move(order)};
    stream = read_slabs(co_await sort_stream(std::move(stream), std::move(spec), context_),
                        first_positions(fed.size()), context_.query, nullptr);
  }
  append_step(stream, [](Batch batch) { return batch; }, true);
  co_await drain_into_inlet(std::move(stream), narrowed_to(fed, std::move(feed)));
}

Task<void> SetAggregation::drain_into_inlet(Stream stream, GroupFeed feed) {
  HashGrouping::Inlet& inlet = grouping_->add_inlet(std::move(feed));
  co_await drain_into_groups(
      std::move(stream), [&](auto& writers) { writers.emplace_back(*grouping_, inlet); }, nullptr,
      context_);
}

// Consecutive stretches of the order go to consecutive tables, so merging keeps the order.
Task<void> SetAggregation::feed_in_order(GroupFeed feed, const Batch& input, Rows order) {
  const size_t step = context_.task_rows();
  std::vector<GroupTable*> tables(
      std::min(divide_up(order.size(), step), context_.query.scheduler.worker_count()));
  if (tables.empty()) co_return;
  for (GroupTable*& table : tables) table = &grouping_->add_table();
  const size_t stretch = divide_up(order.size(), tables.size());
  const Positions read = positions_read_by(feed);
  const Batch fed = pick(input, read);
  feed = narrowed_to(read, std::move(feed));
  const size_t batch_rows = context_.query.batch_rows();
  for (size_t done = 0; done < stretch; done += step) {
    co_await context_.for_each(tables.size(), [&](size_t i) {
      const size_t end = std::min(order.size(), i * stretch + std::min(stretch, done + step));
      for (size_t begin = i * stretch + done; begin < end; begin += batch_rows) {
        const Rows rows = order.subspan(begin, std::min(batch_rows, end - begin));
        tables[i]->add(fed.take(rows), feed);
      }
    });
  }
}

Task<void> SetAggregation::feed_distinct(DistinctRows rows) {
  Stream stream = Stream::from(co_await rows.grouping->open_groups(), {}, nullptr);
  rows.grouping.reset();  // so that it is freed with the stream
  if (!rows.order) co_return co_await drain_into_inlet(std::move(stream), rows.result_feed);
  const KeptRows kept = co_await keep_rows(std::move(stream), context_);
  if (!can_feed_from_memory(kept, 1, context_.query)) {
    co_return co_await feed_in_order(rows.result_feed, kept, *rows.order);
  }
  const SortedBatch sorted =
      co_await sort_rows(kept.list->take(), rows.result_feed.types, *rows.order, context_);
  co_await feed_in_order(rows.result_feed, sorted.stored.batch, sorted.rows(0, sorted.size()));
}

Task<std::shared_ptr<Source>> SetAggregation::finish() {
  for (DistinctRows& rows : distinct_) co_await feed_distinct(std::move(rows));
  co_return co_await grouping_->open_groups();
}

}  // namespace asofdb
