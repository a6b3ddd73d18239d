#include "executor/operators/aggregate/set_aggregation.h"

#include <algorithm>

namespace asofdb {
namespace {

using AddWriters = std::function<void(std::vector<HashGrouping::Writer>&)>;

class GroupingSink final : public Sink {
 public:
  GroupingSink(AddWriters add_writers, bool keeps_rows, MemoryPool& pool)
      : add_writers_(std::move(add_writers)), keeps_rows_(keeps_rows), pool_(pool), rows_(pool) {}

  std::unique_ptr<SinkState> open() override { return std::make_unique<State>(*this); }
  Task<void> finish(std::vector<std::unique_ptr<SinkState>> states) override {
    for (const auto& base : states) {
      auto& state = static_cast<State&>(*base);
      for (HashGrouping::Writer& writer : state.writers) co_await writer.flush();
      rows_.merge(state.rows.take());
    }
  }
  BatchList take_rows() { return rows_.take(); }

 private:
  struct State final : SinkState {
    explicit State(GroupingSink& sink) : keeps_rows(sink.keeps_rows_), rows(sink.pool_) {
      sink.add_writers_(writers);
      for (HashGrouping::Writer& writer : writers) writer.set_writer_count(writers.size());
    }
    void consume(Batch batch, MorselIndex morsel) override {
      for (HashGrouping::Writer& writer : writers) writer.add(batch);
      if (keeps_rows) rows.add(std::move(batch), morsel);
    }
    bool needs_pause() const override {
      return std::ranges::any_of(writers, &HashGrouping::Writer::needs_pause);
    }
    Task<void> pause() override {
      for (HashGrouping::Writer& writer : writers) {
        if (writer.needs_pause()) co_await writer.pause();
      }
    }

    bool keeps_rows;
    BatchList rows;
    std::vector<HashGrouping::Writer> writers;
  };

  AddWriters add_writers_;
  bool keeps_rows_;
  MemoryPool& pool_;
  BatchList rows_;
};

GroupFeed::Call feed_call(uint32_t index, const PlacedCall& call) {
  GroupFeed::Call fed{index, {}, call.filter};
  for (const ComparedColumn& arg : call.args) fed.args.push_back(arg.value);
  return fed;
}

GroupShape shape_of(const GroupFeed& feed) {
  return {pick(feed.types, feed.keys), pick(feed.types, feed.carried), {}};
}

void add_position(Positions& positions, uint32_t position) {
  if (std::ranges::find(positions, position) == positions.end()) positions.push_back(position);
}

// The columns of the input that a feed reads.
Positions positions_read_by(const GroupFeed& feed) {
  Positions read = feed.keys;
  for (const uint32_t position : feed.carried) add_position(read, position);
  for (const GroupFeed::Call& call : feed.calls) {
    for (const uint32_t position : call.args) add_position(read, position);
    if (call.filter) add_position(read, *call.filter);
  }
  return read;
}

}  // namespace

Task<BatchList> drain_into_groups(Stream stream, AddWriters add_writers, bool keeps_rows,
                                  OperatorContext context) {
  GroupingSink sink(std::move(add_writers), keeps_rows, context.memory());
  co_await drain(std::move(stream), sink, context.query, &context.stats);
  co_return sink.take_rows();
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
    for (SortBy& key : order) key.position = positions_of({&key.position, 1}, columns)[0];
    rows.order = std::move(order);
  }
  distinct_.push_back(std::move(rows));
}

void SetAggregation::add_writers(std::vector<HashGrouping::Writer>& writers) {
  if (inlet_ != nullptr) writers.emplace_back(*grouping_, *inlet_);
  for (const DistinctRows& rows : distinct_) writers.emplace_back(*rows.grouping, *rows.inlet);
}

Task<void> SetAggregation::add_in_order(uint32_t call, const Batch& input, Rows order) {
  GroupFeed feed = feed_;
  feed.calls.push_back(feed_call(call, calls_[call]));
  return feed_in_order(std::move(feed), input, order);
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
  const size_t batch_rows = context_.query.batch_rows();
  for (size_t done = 0; done < stretch; done += step) {
    co_await context_.for_each(tables.size(), [&](size_t i) {
      const size_t end = std::min(order.size(), i * stretch + std::min(stretch, done + step));
      for (size_t begin = i * stretch + done; begin < end; begin += batch_rows) {
        const Rows rows = order.subspan(begin, std::min(batch_rows, end - begin));
        Batch batch{std::vector<Vector>(input.columns.size()), static_cast<uint32_t>(rows.size())};
        for (const uint32_t column : read) batch.columns[column] = input.columns[column].take(rows);
        tables[i]->add(batch, feed);
      }
    });
  }
}

Task<void> SetAggregation::feed_distinct(DistinctRows rows) {
  Stream stream = Stream::from(co_await rows.grouping->open_groups(), {}, nullptr);
  rows.grouping.reset();  // so that it is freed with the stream
  if (!rows.order) {
    HashGrouping::Inlet& inlet = grouping_->add_inlet(std::move(rows.result_feed));
    co_await drain_into_groups(
        std::move(stream), [&](auto& writers) { writers.emplace_back(*grouping_, inlet); }, false,
        context_);
    co_return;
  }
  BatchList list = co_await collect(std::move(stream), context_);
  const SortedBatch sorted =
      co_await sort_rows(std::move(list), rows.result_feed.types, *rows.order, context_);
  co_await feed_in_order(rows.result_feed, sorted.stored.batch, sorted.rows(0, sorted.size()));
}

Task<std::shared_ptr<Source>> SetAggregation::finish() {
  for (DistinctRows& rows : distinct_) co_await feed_distinct(std::move(rows));
  co_return co_await grouping_->open_groups();
}

}  // namespace asofdb
