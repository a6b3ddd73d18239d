#include "executor/pipeline/pipeline.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <iterator>

#include "common/memory/heap.h"
#include "common/vector/vector_builder.h"
#include "executor/pipeline/metering.h"
#include "executor/pipeline/operator_context.h"
#include "executor/pipeline/row_error.h"

namespace asofdb {
namespace {

// What the workers of one pipeline share.
struct PipelineRun {
  const Pipeline& pipeline;
  Sink& sink;
  OperatorStats* sink_stats;
  QueryContext& query;
  const Metering& metering;
  MorselIndex first_morsel;
  std::atomic<uint64_t> morsels_claimed = 0;
};

// Whether the sink, or an operator from `first_operator` on, has all that it wants.
bool wants_no_more(const Pipeline& pipeline, size_t first_operator, const Sink& sink) {
  return sink.is_satisfied() ||
         std::any_of(pipeline.operators.begin() + first_operator, pipeline.operators.end(),
                     [](const Stage<Operator>& stage) { return stage.part->is_satisfied(); });
}

Batch joined_batches(const std::vector<Batch>& parts) {
  Batch whole;
  for (const Batch& part : parts) whole.size += part.size;
  for (size_t column = 0; column < parts[0].columns.size(); ++column) {
    std::vector<Vector> pieces;
    for (const Batch& part : parts) pieces.push_back(part.columns[column]);
    whole.columns.push_back(concatenate(pieces[0].type(), pieces));
  }
  return whole;
}

class PipelineWorker {
 public:
  PipelineWorker(PipelineRun& run, SinkState& sink_state)
      : run_(run), sink_state_(sink_state), reader_(run.pipeline.source.part->open()) {
    for (size_t i = 0; i < run.pipeline.operators.size(); ++i) {
      operators_.push_back(run.metering.open_operator(i));
    }
  }

  // Keeps `current` at the morsel whose rows it is working on, if any.
  Task<void> run(std::optional<MorselIndex>& current) {
    while (!wants_no_more(run_.pipeline, 0, run_.sink)) {
      const std::optional<MorselIndex> claimed = co_await reader_->next_morsel();
      if (!claimed) break;
      begin_morsel(*claimed);
      for (bool has_more = true; has_more;) {
        run_.query.check_in();
        if (run_.query.needs_admission()) co_await run_.query.admission();
        if (run_.metering.has_side_effects() && run_.sink.rows_wanted() == 0) {
          co_await run_.sink.wait_for_demand();
        }
        current = morsel_;
        has_more = step();
        current.reset();
        if (run_.query.owes_sleep()) co_await sleep();
        if (!has_more) consume_gathered();
        if (!has_more) sink_state_.end_morsel(morsel_);
        if ((std::exchange(has_consumed_, false) || !has_more) && sink_state_.needs_pause()) {
          co_await sink_state_.pause();
        }
        co_await YieldPoint{run_.query.scheduler};
      }
    }
  }

 private:
  void begin_morsel(MorselIndex claimed) {
    ++run_.morsels_claimed;
    morsel_ = run_.first_morsel + claimed;
    for (const auto& state : operators_) state->begin_morsel(morsel_);
  }

  // Moves one batch one stage on. Returns false at the end of the morsel.
  bool step() {
    if (wants_no_more(run_.pipeline, depth_, run_.sink)) return false;
    std::optional<Batch> batch = delayed_ ? std::exchange(delayed_, std::nullopt) : pull();
    if (batch && run_.query.owes_sleep()) {
      delayed_ = std::move(batch);
      return true;
    }
    if (batch) {
      if (batch->size > 0) pass_on(std::move(*batch));
      return true;
    }
    if (depth_ == 0) return false;
    --depth_;
    return true;
  }

  // The time counts towards the stage that has just run.
  Task<void> sleep() {
    const Pipeline& pipeline = run_.pipeline;
    const NodeTimer timer(
        run_.query, depth_ == 0 ? pipeline.source.stats : pipeline.operators[depth_ - 1].stats);
    co_await run_.query.sleep();
  }

  std::optional<Batch> pull() {
    if (depth_ == 0) return measure(run_.pipeline.source, [&] { return reader_->next_batch(); });
    return measure(run_.pipeline.operators[depth_ - 1],
                   [&] { return operators_[depth_ - 1]->next(); });
  }

  template <typename Part, typename Next>
  std::optional<Batch> measure(const Stage<Part>& stage, Next next) const {
    const NodeTimer timer(run_.query, stage.stats);
    const HeapWatch watch;
    std::optional<Batch> batch = next();
    if (batch && stage.stats != nullptr && stage.yields_result) {
      stage.stats->rows.fetch_add(batch->size, std::memory_order_relaxed);
    }
    return batch;
  }

  void pass_on(Batch batch) {
    if (depth_ < operators_.size()) {
      const NodeTimer timer(run_.query, run_.pipeline.operators[depth_].stats);
      const HeapWatch watch;
      operators_[depth_++]->push(std::move(batch));
    } else if (run_.metering.regroups()) {
      gather(std::move(batch));
    } else {
      consume(std::move(batch));
    }
  }

  void gather(Batch batch) {
    constexpr size_t max_gathered_bytes = size_t{1} << 20;
    if (gathered_rows_ + batch.size > run_.query.batch_rows() ||
        gathered_bytes_ > max_gathered_bytes) {
      consume_gathered();
    }
    gathered_rows_ += batch.size;
    gathered_bytes_ += batch.byte_size();
    gathered_.push_back(std::move(batch));
  }

  void consume_gathered() {
    if (gathered_.empty()) return;
    consume(joined_batches(std::exchange(gathered_, {})));
    gathered_rows_ = 0;
    gathered_bytes_ = 0;
  }

  void consume(Batch batch) {
    const NodeTimer timer(run_.query, run_.sink_stats);
    sink_state_.consume(std::move(batch), morsel_);
    has_consumed_ = true;
  }

  PipelineRun& run_;
  SinkState& sink_state_;
  std::unique_ptr<SourceReader> reader_;
  std::vector<std::unique_ptr<OperatorState>> operators_;
  // How many operators, from the first, hold input that they have not finished.
  size_t depth_ = 0;
  // The output of a stage that called pg_sleep, until the sleep is over.
  std::optional<Batch> delayed_;
  MorselIndex morsel_ = 0;
  bool has_consumed_ = false;
  std::vector<Batch> gathered_;
  uint32_t gathered_rows_ = 0;
  size_t gathered_bytes_ = 0;
};

Task<void> run_worker(PipelineRun& run, SinkState& sink_state) {
  std::optional<MorselIndex> morsel;
  std::exception_ptr failure;
  try {
    PipelineWorker worker(run, sink_state);
    co_await worker.run(morsel);
    co_return;
  } catch (...) {
    failure = std::current_exception();
  }
  const SqlError error = to_sql_error(failure);
  // This worker may have run ahead of all that will be read.
  if (morsel && is_row_error(error, run.query.functions)) {
    if (run.query.owes_sleep()) co_await run.query.sleep();
    if (!co_await run.sink.reaches(*morsel)) co_return;
  }
  run.query.cancellation.cancel(error);
  std::rethrow_exception(failure);
}

Task<std::vector<Pipeline>> open_pipelines_of(const Pipeline& postponed) {
  Stream stream = co_await postponed.open_later();
  for (Pipeline& pipeline : stream.pipelines) {
    std::ranges::copy(postponed.operators, std::back_inserter(pipeline.operators));
  }
  co_return std::move(stream.pipelines);
}

}  // namespace

size_t Pipeline::max_workers() const {
  const bool is_serial = std::ranges::any_of(
      operators, [](const Stage<Operator>& stage) { return stage.part->is_serial(); });
  return is_serial ? 1 : std::max<size_t>(source.part->max_workers(), 1);
}

Stream Stream::from(std::shared_ptr<Source> source, ColumnList columns, OperatorStats* stats) {
  Stream stream{{}, std::move(columns)};
  stream.pipelines.push_back({{std::move(source), stats}, {}});
  return stream;
}

Stream Stream::opened_later(std::function<Task<Stream>()> open, ColumnList columns) {
  Stream stream{{}, std::move(columns)};
  stream.pipelines.push_back({.open_later = std::move(open)});
  return stream;
}

void Stream::append(const std::shared_ptr<Operator>& op, ColumnList output, OperatorStats* stats,
                    bool yields_result) {
  for (Pipeline& pipeline : pipelines) pipeline.operators.push_back({op, stats, yields_result});
  columns = std::move(output);
}

void Stream::append_rows_of(Stream other) {
  std::ranges::move(other.pipelines, std::back_inserter(pipelines));
}

Task<void> drain(Stream stream, Sink& sink, QueryContext& query, OperatorStats* sink_stats) {
  std::vector<std::unique_ptr<SinkState>> states;
  MorselIndex first_morsel = 0;
  std::vector<Pipeline> pending = std::move(stream.pipelines);  // the next one last
  std::ranges::reverse(pending);
  while (!pending.empty()) {
    // Moved out, so that what a pipeline holds is freed before the next one is prepared.
    const Pipeline pipeline = std::move(pending.back());
    pending.pop_back();
    query.cancellation.check();
    if (wants_no_more(pipeline, 0, sink)) continue;
    if (pipeline.open_later) {
      if (sink.rows_wanted() == 0) co_await sink.wait_for_demand();
      std::vector<Pipeline> opened = co_await open_pipelines_of(pipeline);
      std::move(opened.rbegin(), opened.rend(), std::back_inserter(pending));
      continue;
    }
    co_await pipeline.source.part->prepare();
    const Metering metering(pipeline, sink, query.functions);
    const size_t worker_count =
        metering.is_row_by_row() ? 1
                                 : std::min(pipeline.max_workers(), query.scheduler.worker_count());
    while (states.size() < worker_count) states.push_back(sink.open());
    PipelineRun run{pipeline, sink, sink_stats, query, metering, first_morsel};
    std::vector<Task<void>> workers;
    for (size_t i = 0; i < worker_count; ++i) workers.push_back(run_worker(run, *states[i]));
    co_await when_all(query.scheduler, std::move(workers));
    first_morsel += run.morsels_claimed;
  }
  co_await sink.finish(std::move(states));
  if (query.owes_sleep()) co_await query.sleep();
}

}  // namespace asofdb
