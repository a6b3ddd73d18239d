#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "common/async/task.h"
#include "common/vector/vector.h"
#include "executor/all_rows.h"
#include "executor/pipeline/query_context.h"
#include "functions/expr/side_effects.h"

// A pipeline pushes batches from a source through operators into a sink. Workers share those three
// objects, and each opens its own state from them. No batch is empty.
namespace asofdb {

// A morsel's place in the order of its source. Morsels are numbered from 0 with no gaps, and
// claimed in that order.
using MorselIndex = uint64_t;

class SourceReader {
 public:
  virtual ~SourceReader() = default;
  // Claims the next morsel and loads what it needs, or returns nothing when all are claimed.
  virtual Task<std::optional<MorselIndex>> next_morsel() = 0;
  // The next rows of that morsel, which may have none, or nothing at its end.
  virtual std::optional<Batch> next_batch() = 0;
};

class Source {
 public:
  virtual ~Source() = default;
  // Runs once, before `open`, and after the stream's earlier pipelines have ended.
  virtual Task<void> prepare() { co_return; }
  // How many workers could be kept busy.
  virtual size_t max_workers() const = 0;
  // Thread-safe.
  virtual std::unique_ptr<SourceReader> open() = 0;
};

class OperatorState {
 public:
  virtual ~OperatorState() = default;
  // The input that follows belongs to this morsel, numbered as for a sink.
  virtual void begin_morsel(MorselIndex /*morsel*/) {}
  // Called only after `next` has returned nothing.
  virtual void push(Batch batch) = 0;
  // The next output for the last input, in order. It does a bounded amount of work, so that the
  // worker can yield: when it has more to do but no rows yet, it returns an empty batch, which the
  // driver drops.
  virtual std::optional<Batch> next() = 0;
};

class Operator {
 public:
  virtual ~Operator() = default;
  // Thread-safe.
  virtual std::unique_ptr<OperatorState> open() = 0;
  // Whether it must see every row in order, which leaves its pipelines one worker each.
  virtual bool is_serial() const { return false; }
  // True once a serial operator wants no more input, which stops the source.
  virtual bool is_satisfied() const { return false; }
  // How many more input rows it is sure to need, if this many more of its own are to be read.
  virtual uint64_t rows_wanted(uint64_t output_rows) const {
    return output_rows == all_rows ? all_rows : 1;
  }
  virtual SideEffects effects() const { return {}; }
  // Whether a new state may be given the input on which another has failed.
  virtual bool is_repeatable() const { return false; }
};

class SinkState {
 public:
  virtual ~SinkState() = default;
  // A worker's morsels ascend, and are numbered across all the pipelines of the stream.
  virtual void consume(Batch batch, MorselIndex morsel) = 0;
  // Also called for a morsel that gave no rows.
  virtual void end_morsel(MorselIndex /*morsel*/) {}
  // Asked after each of the calls above. If true the worker awaits `pause`, in which the sink may
  // wait for its reader, write to disk or spill.
  virtual bool needs_pause() const { return false; }
  virtual Task<void> pause() { co_return; }
};

class Sink {
 public:
  virtual ~Sink() = default;
  // Thread-safe.
  virtual std::unique_ptr<SinkState> open() = 0;
  // Thread-safe. True once the sink needs no more rows, which stops the workers.
  virtual bool is_satisfied() const { return false; }
  // Thread-safe. How many more rows it is sure to take. At zero, a pipeline with side effects
  // awaits `wait_for_demand`.
  virtual uint64_t rows_wanted() const { return all_rows; }
  virtual Task<void> wait_for_demand() { co_return; }
  // For a worker that has failed on a row of this morsel: whether the sink needs that row. It may
  // wait for earlier morsels to find out.
  virtual Task<bool> reaches(MorselIndex /*morsel*/) { co_return true; }
  // Those of what it does with each row, which it has done by the end of the next pause.
  virtual SideEffects effects() const { return {}; }
  // Runs once, after the last batch, unless the query failed. May merge in parallel.
  virtual Task<void> finish(std::vector<std::unique_ptr<SinkState>> states) = 0;
};

// A source or operator, and the plan node whose rows and time it counts towards, if any.
template <typename Part>
struct Stage {
  std::shared_ptr<Part> part;
  OperatorStats* stats = nullptr;
  // False for a stage that prepares the node's input, and so counts only towards its time.
  bool yields_result = true;
};

struct Stream;

struct Pipeline {
  Stage<Source> source;
  std::vector<Stage<Operator>> operators;
  // Instead of a source: rows that are opened only when their turn comes.
  std::function<Task<Stream>()> open_later;

  // At least 1.
  size_t max_workers() const;
};

// The rows of a plan node, not yet read: those of each pipeline, one pipeline after another.
// An empty stream may have none. Most have one; UNION ALL has one for each input, and an outer join
// adds one for unmatched rows.
struct Stream {
  std::vector<Pipeline> pipelines;
  // What the batches hold, in this order.
  ColumnList columns;

  static Stream from(std::shared_ptr<Source> source, ColumnList columns, OperatorStats* stats);
  static Stream opened_later(std::function<Task<Stream>()> open, ColumnList columns);
  // Adds the operator to every pipeline.
  void append(const std::shared_ptr<Operator>& op, ColumnList output, OperatorStats* stats,
              bool yields_result = true);
  // Adds the pipelines of a stream whose batches are laid out as this one's.
  void append_rows_of(Stream other);
};

// Runs the stream into the sink on the pool's workers, and finishes the sink. A failure cancels the
// query. Each worker keeps one sink state for the whole stream. The sink's time counts towards
// `sink_stats`, if given.
Task<void> drain(Stream stream, Sink& sink, QueryContext& query,
                 OperatorStats* sink_stats = nullptr);

}  // namespace asofdb
