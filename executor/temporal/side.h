#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "common/vector/vector_builder.h"
#include "executor/open_stream.h"
#include "executor/pipeline/operator_context.h"
#include "executor/scan/row_selector.h"
#include "executor/temporal/key_space.h"
#include "executor/temporal/time_slices.h"

namespace asofdb {

// What the parts of one time join share. It outlives them.
struct JoinContext : OperatorContext {
  JoinContext(QueryContext& query_context, const PlanNode& node, KeySpace& key_space)
      : OperatorContext(query_context, node), keys(key_space) {}

  // Enough to make a slice's fixed costs small, and few enough to stay in a core's cache.
  uint64_t slice_rows() const { return uint64_t{query.batch_rows()} * 48; }
  // Runs a task from `start` on each worker, or on fewer if there are fewer jobs to share.
  Task<void> run_workers(size_t job_count, const std::function<Task<void>()>& start) const;

  KeySpace& keys;
};

// What the join reads from one input.
struct SideColumns {
  bool is_left = false;
  ExprPtr time;
  ExprList keys;
  // May be null. A row for which it is not true is unmatched.
  ExprPtr guard;
  ExprList payload;

  // The time, the keys and the guard, in that order.
  ExprList match_exprs() const;
  std::vector<Type> payload_types() const;
  ColumnSet columns_read() const;
};

// The input as the side's match_exprs followed by its payload, in its order.
Task<Stream> open_side(const PlanNode& input, const SideColumns& columns, OpenContext context,
                       RuntimeFilters filters);

// One side's rows within a slice of time. Rows with equal times are in written order.
struct SliceRows {
  explicit SliceRows(MemoryPool& memory) : times(&memory), keys(&memory) {}

  uint32_t size() const { return static_cast<uint32_t>(times.size()); }
  void clear();
  // Closes the piece that holds the rows added since the last one, if there are any.
  bool end_piece();
  // Throws 54000 if there are too many rows to number.
  void check_size() const;
  // Gives row i the key of row order[i].
  void reorder_keys(Rows order, PodArray<KeyId>& spare);

  PodArray<Ordinal> times;
  // Empty on the right side of a join without keys.
  PodArray<KeyId> keys;
  // The payload stays where it is, in pieces that end at these rows, until it is asked for.
  std::vector<uint32_t> piece_ends;
  // If false, the times may still happen to ascend.
  bool is_known_sorted = true;
};

// Turns the values of SideColumns::match_exprs into ordinals and key ids. One for each worker.
class MatchEncoder {
 public:
  MatchEncoder(const SideColumns& columns, KeySpace& keys);

  // A row whose time is NULL matches nothing, and is placed at `null_time`.
  void encode(std::span<const Vector> match, Ordinal null_time, Ordinal* times, KeyId* keys);
  void append(std::span<const Vector> match, Ordinal null_time, SliceRows& rows);

 private:
  const SideColumns& columns_;
  KeyEncoder encoder_;
};

// One worker's way into a Side.
class SideReader {
 public:
  virtual ~SideReader() = default;
  // Replaces `rows`. On the right side no row has a NULL time.
  virtual Task<void> read(size_t slice, SliceRows& rows) = 0;
  // The payload of at most a batch of rows, numbered within one piece of the slice last read.
  virtual Batch payload(size_t piece, Selection rows) = 0;
  // The same, written to `out` from row `begin` on.
  virtual void copy_payload(size_t piece, Selection rows, std::span<VectorBuilder> out,
                            uint32_t begin);
};

// The order in which workers claim slices.
enum class SliceOrder : uint8_t { Ascending, Descending };

// An input of a time join that can be read a slice of time at a time.
class Side {
 public:
  virtual ~Side() = default;

  virtual void add_samples(std::vector<TimeSample>& samples) const = 0;
  // Holds every time that is not NULL.
  virtual OrdinalRange time_range() const = 0;
  // Whether slices have to be sorted.
  virtual bool needs_sort() const = 0;
  // Whether it is an ASOF join that is better joined in time order.
  virtual bool searches_backward() const { return false; }

  // Runs once, before `open`. The slices outlive the side.
  virtual Task<void> divide(const TimeSlices& slices, SliceOrder slice_order) = 0;
  // Thread-safe.
  virtual std::unique_ptr<SideReader> open() = 0;
};

}  // namespace asofdb
