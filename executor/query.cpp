#include "executor/query.h"

#include <atomic>

#include "common/memory/heap.h"
#include "executor/locking/attempts.h"
#include "executor/open_stream.h"
#include "executor/pipeline/cancel_relay.h"
#include "executor/references/enforce.h"
#include "executor/references/key_queue.h"
#include "executor/result_channel.h"
#include "executor/rows/positions.h"
#include "executor/write/open_writing_plan.h"

namespace asofdb {
namespace {

class ResultSink final : public Sink {
 public:
  ResultSink(ResultChannel& channel, const RowEncoder* encoder, Positions columns,
             QueryContext& query)
      : channel_(channel), encoder_(encoder), columns_(std::move(columns)), query_(query) {}

  std::unique_ptr<SinkState> open() override { return std::make_unique<State>(*this); }
  uint64_t rows_wanted() const override { return channel_.rows_wanted(); }
  Task<void> wait_for_demand() override { return channel_.wait_for_demand(query_.cancellation); }
  // A morsel's error is raised only after all earlier morsels, so the reader gets their rows first.
  Task<bool> reaches(MorselIndex morsel) override {
    co_await channel_.wait_for_earlier(morsel, query_.cancellation);
    co_return true;
  }
  Task<void> finish(std::vector<std::unique_ptr<SinkState>> /*states*/) override { co_return; }

 private:
  class State final : public SinkState {
   public:
    explicit State(ResultSink& sink) : sink_(sink) {}

    void consume(Batch batch, MorselIndex morsel) override {
      morsel_ = morsel;
      sink_.channel_.send(sink_.make_chunk(pick(batch, sink_.columns_)), morsel);
    }
    void end_morsel(MorselIndex morsel) override {
      morsel_.reset();
      sink_.channel_.end_morsel(morsel);
    }
    bool needs_pause() const override { return morsel_ && sink_.channel_.is_full_for(*morsel_); }
    Task<void> pause() override {
      return sink_.channel_.wait_for_room(*morsel_, sink_.query_.cancellation);
    }

   private:
    ResultSink& sink_;
    std::optional<MorselIndex> morsel_;
  };

  ResultChunk make_chunk(Batch batch) const {
    const HeapWatch watch;
    ResultChunk chunk;
    chunk.rows = batch.size;
    if (encoder_ != nullptr) {
      encoder_->encode(batch, chunk);
    } else {
      for (Vector& column : batch.columns) column = column.compacted();
      chunk.batch = std::move(batch);
    }
    return chunk;
  }

  ResultChannel& channel_;
  const RowEncoder* encoder_;
  Positions columns_;
  QueryContext& query_;
};

class CountingSink final : public Sink {
 public:
  std::unique_ptr<SinkState> open() override { return std::make_unique<State>(); }
  Task<void> finish(std::vector<std::unique_ptr<SinkState>> states) override {
    for (const auto& state : states) rows_ += static_cast<State&>(*state).rows;
    co_return;
  }
  uint64_t rows() const { return rows_; }

 private:
  struct State final : SinkState {
    void consume(Batch batch, MorselIndex /*morsel*/) override { rows += batch.size; }
    uint64_t rows = 0;
  };

  uint64_t rows_ = 0;
};

}  // namespace

struct Query::State {
  State(std::shared_ptr<const Plan> query_plan, const FunctionContext& caller,
        const QueryEnvironment& environment, std::shared_ptr<const RowEncoder> row_encoder)
      : plan(std::move(query_plan)),
        encoder(std::move(row_encoder)),
        settings(caller.settings),
        sleep(environment.scheduler),
        functions{settings,      caller.transaction_start, caller.statement_start,
                  &cancellation, caller.catalog,           caller.session,
                  caller.ctype},
        queue(environment.queue),
        process_id(environment.process_id),
        registry(environment.registry),
        memory(environment.memory),
        stats(memory),
        context{environment.scheduler,
                cancellation,
                functions,
                plan->columns,
                memory,
                stats,
                environment.spill_space,
                environment.transaction,
                environment.is_timed} {
    settings.transaction_start = caller.transaction_start;
    functions.clock = &environment.scheduler.clock();
    functions.sleep = &sleep;
    context.registry = registry;
  }

  ColumnList result_columns() const {
    ColumnList columns;
    for (const ResultColumn& result : plan->result) columns.push_back(result.column);
    return columns;
  }

  Task<Stream> open() {
    OpenContext whole{context, ColumnSet(result_columns()), {}, {}};
    return context.transaction.writer == nullptr ? open_stream(*plan->root, std::move(whole))
                                                 : open_writing(std::move(whole));
  }

  Task<Stream> open_writing(OpenContext whole) {
    const PlanNode& root = *plan->root;
    Stream stream = co_await (may_run_again(root) ? attempts.open(root, std::move(whole))
                                                  : open_writing_plan(root, std::move(whole)));
    KeyQueue* const keys = context.transaction.key_queue;
    if (keys == nullptr || !context.transaction.enforces_keys) co_return stream;
    if (keys->has_due()) {
      // Its plans run within this query's memory, and so under its place in the memory queue.
      co_await enforce_foreign_keys({.scheduler = context.scheduler,
                                     .memory = memory,
                                     .spill_space = context.spill_space,
                                     .transaction = context.transaction,
                                     .registry = registry},
                                    functions);
    }
    keys->forget_empty();
    co_return stream;
  }

  // The query has its place in the memory queue for as long as the result lives.
  std::unique_ptr<MemoryQueue::Ticket> take_ticket() {
    if (queue == nullptr) return nullptr;
    auto ticket =
        std::make_unique<MemoryQueue::Ticket>(*queue, memory, context.scheduler, process_id);
    context.ticket = ticket.get();
    return ticket;
  }

  Task<void> produce() {
    const auto ticket = take_ticket();
    Stream stream = co_await open();
    ResultSink sink(*channel, encoder.get(), positions_of(result_columns(), stream.columns),
                    context);
    co_await drain(std::move(stream), sink, context);
  }

  void stop() { cancellation.cancel(SqlError(SqlState::QueryCanceled, "query was closed")); }

  std::shared_ptr<const Plan> plan;
  std::shared_ptr<const RowEncoder> encoder;
  Settings settings;
  Cancellation cancellation;
  PendingSleep sleep;
  FunctionContext functions;
  MemoryQueue* const queue;
  const int32_t process_id;
  const FunctionRegistry* const registry;
  MemoryPool memory;
  PlanStats stats;
  QueryContext context;
  Attempts attempts;
  // Null unless workers have been started and the reader has yet to see them end.
  std::shared_ptr<ResultChannel> channel;
  bool has_started = false;
};

Query::Query(std::shared_ptr<const Plan> plan, const FunctionContext& functions,
             const QueryEnvironment& environment, std::shared_ptr<const RowEncoder> encoder)
    : state_(std::make_shared<State>(std::move(plan), functions, environment, std::move(encoder))) {
}

Query::~Query() {
  if (!state_->channel) return;
  state_->stop();
  state_->channel->hold_until_end(state_);
}

Task<std::optional<ResultChunk>> Query::next(Cancellation* statement, uint64_t wanted) {
  State& state = *state_;
  if (statement != nullptr && statement->is_cancelled()) {
    co_await close();
    statement->check();
  }
  const CancelRelay relay(statement, state.cancellation);
  if (!std::exchange(state.has_started, true)) {
    state.channel = std::make_shared<ResultChannel>(
        state.context.scheduler,
        state.queue != nullptr ? state.queue->result_memory() : state.memory);
    state.channel->request(wanted);
    start_detached(state.produce(), [channel = state.channel](std::exception_ptr failure) {
      channel->end(std::move(failure));
    });
  }
  if (!state.channel) co_return std::nullopt;
  state.channel->request(wanted);
  std::optional<ResultChunk> chunk = co_await state.channel->receive();
  if (!chunk) state.channel.reset();
  co_return chunk;
}

Task<uint64_t> Query::run(Cancellation* statement) {
  ASOFDB_CHECK(!std::exchange(state_->has_started, true));
  const CancelRelay relay(statement, state_->cancellation);
  const auto ticket = state_->take_ticket();
  Stream stream = co_await state_->open();
  CountingSink sink;
  co_await drain(std::move(stream), sink, state_->context);
  co_return sink.rows();
}

Task<void> Query::close() {
  state_->has_started = true;
  if (!state_->channel) co_return;
  state_->stop();
  co_await state_->channel->discard();
  state_->channel.reset();
}

const Plan& Query::plan() const {
  return *state_->plan;
}

const PlanStats& Query::stats() const {
  return state_->stats;
}

const MemoryPool& Query::memory() const {
  return state_->memory;
}

}  // namespace asofdb
