#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "executor/temporal/key_history.h"
#include "executor/temporal/range_shape.h"

// A join on a TimeRange takes its left rows a run at a time, and shows each run the histories that
// hold the right rows within its ranges. What it makes of them, pairs or aggregates, is a
// RunJoiner's business. operators/range/range_inputs.h is the way in.
namespace asofdb {

// What the parts of one such join share.
struct RangeSetup {
  RangeSetup(QueryContext& query, const PlanNode& node, std::vector<KeyColumn> key_columns,
             RangeShape range_shape)
      : keys(std::move(key_columns), query.stats.of(node).memory, query.cancellation),
        context(query, node, keys),
        shape(std::move(range_shape)) {}

  KeySpace keys;
  JoinContext context;
  RangeShape shape;
};

// One for each worker.
class RunJoiner {
 public:
  virtual ~RunJoiner() = default;
  // The run has rows, and stays as it is until `next` has returned nothing for its last history.
  // It is one batch of a stream, a slice of time, or neighbours by key and time.
  virtual void start(const LeftRun& run) = 0;
  // Called once or more for each run. Each right row within one of the run's ranges is in exactly
  // one of the histories, and a key's later rows are in later ones. There are several only if the
  // right side has spilled, or the ranges hold more rows than a few slices do.
  // The history may be empty. One that holds the whole right side is the same object for all runs
  // and workers. Any other is let go once `next` has returned nothing, and its memory with it.
  virtual void meet(const std::shared_ptr<const KeyHistory>& history, bool is_last) = 0;
  // Called after each `meet` until it returns nothing. As OperatorState::next, it does a bounded
  // amount of work and may return an empty batch.
  virtual std::optional<Batch> next() = 0;
};

// Thread-safe.
using MakeRunJoiner = std::function<std::unique_ptr<RunJoiner>()>;

// One worker's way into a RunSupply.
class RunReader {
 public:
  virtual ~RunReader() = default;
  // Replaces `run`, perhaps by no rows.
  virtual Task<void> read_run(size_t index, LeftRun& run) = 0;
  // The first, which every run has, and then the next for as long as there are more.
  virtual Task<std::shared_ptr<const KeyHistory>> next_history() = 0;
  virtual bool has_more_histories() const = 0;
};

// Runs whose histories have to be read for them.
class RunSupply {
 public:
  virtual ~RunSupply() = default;
  // Runs once, before the others.
  virtual Task<void> prepare() = 0;
  virtual size_t run_count() const = 0;
  // Thread-safe.
  virtual std::unique_ptr<RunReader> open() = 0;
};

// The numbers in the ranges from firsts[i] to lasts[i], ascending and each once. Rows of the run
// that can match nothing do not count.
std::vector<uint32_t> numbers_covered(const LeftRun& run, Rows firsts, Rows lasts);

std::shared_ptr<Source> make_run_source(std::shared_ptr<const RangeSetup> setup,
                                        std::shared_ptr<RunSupply> supply, MakeRunJoiner joiner);
// Takes gathered left rows, and shows each batch the one history.
std::shared_ptr<Operator> make_run_operator(std::shared_ptr<const RangeSetup> setup,
                                            std::shared_ptr<const KeyHistory> history,
                                            MakeRunJoiner joiner);

// For gathered left rows.
void fill_run_from(Batch gathered, const RangeShape& shape, LeftRun& run);

}  // namespace asofdb
