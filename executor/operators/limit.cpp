#include <algorithm>
#include <atomic>
#include <functional>
#include <map>
#include <mutex>

#include "common/async/wait_list.h"
#include "executor/operators/basic_operators.h"
#include "executor/operators/input_columns.h"
#include "executor/pipeline/transform.h"
#include "executor/rows/batch_list.h"
#include "executor/rows/key_changes.h"
#include "functions/expr/evaluator.h"
#include "planner/plan/plan_effects.h"

namespace asofdb {
namespace {

constexpr uint64_t unlimited_rows = std::numeric_limits<int64_t>::max();

uint64_t evaluate_row_count(const ExprPtr& expr, uint64_t if_none, SqlState if_negative,
                            std::string_view clause, const FunctionContext& functions) {
  const Value value = expr ? evaluate_constant(expr, functions) : Value();
  if (value.is_null()) return if_none;
  if (value.as_integer() < 0) throw SqlError(if_negative, "{} must not be negative", clause);
  return value.as_integer();
}

class LimitOperator final : public Operator {
 public:
  LimitOperator(uint64_t offset, uint64_t count, std::optional<Positions> tie_keys)
      : to_skip_(offset), to_pass_(count), has_count_(count != unlimited_rows) {
    if (tie_keys) ties_.emplace(std::move(*tie_keys));
  }

  std::unique_ptr<OperatorState> open() override { return std::make_unique<State>(*this); }
  bool is_serial() const override { return true; }
  bool is_satisfied() const override { return to_pass_ == 0 && !ties_; }
  uint64_t rows_wanted(uint64_t output_rows) const override {
    if (output_rows == all_rows && !has_count_) return all_rows;
    return to_skip_ + std::min(std::max<uint64_t>(to_pass_, 1), output_rows);
  }

 private:
  struct State final : TransformState {
    explicit State(LimitOperator& owner) : shared(owner) {}
    Batch transform(Batch batch) override { return shared.trim(batch); }
    LimitOperator& shared;
  };

  Batch trim(const Batch& batch) {
    const uint32_t begin = std::min<uint64_t>(to_skip_, batch.size);
    uint32_t end = begin + std::min<uint64_t>(to_pass_, batch.size - begin);
    to_skip_ -= begin;
    to_pass_ -= end - begin;
    if (ties_ && to_pass_ == 0) {
      const Rows starts = ties_->starts_in(batch);
      const auto next_run = std::ranges::lower_bound(starts, end);
      end = next_run == starts.end() ? batch.size : *next_run;
      if (end < batch.size) ties_.reset();
    }
    return batch.slice(begin, end - begin);
  }

  uint64_t to_skip_;
  uint64_t to_pass_;
  bool has_count_;
  std::optional<RunFinder> ties_;  // until a row differs from the last that was counted
};

// Collects in parallel until the stream's first `wanted` rows are among those held.
class PrefixSink final : public Sink {
 public:
  PrefixSink(uint64_t wanted, OperatorContext work)
      : wanted_(wanted),
        cancellation_(work.query.cancellation),
        pool_(work.memory()),
        rows_(pool_),
        progressed_(work.query.scheduler) {}

  std::unique_ptr<SinkState> open() override { return std::make_unique<State>(*this); }
  bool is_satisfied() const override { return is_satisfied_.load(std::memory_order_relaxed); }
  // Any row may turn out to be the last that is needed.
  uint64_t rows_wanted() const override { return 1; }
  Task<bool> reaches(MorselIndex morsel) override {
    const std::function<bool()> is_known = [this, morsel] {
      const std::lock_guard lock(mutex_);
      return is_satisfied_ || first_open_ >= morsel;
    };
    co_await progressed_.wait_until(is_known, &cancellation_);
    co_return !is_satisfied_;
  }
  Task<void> finish(std::vector<std::unique_ptr<SinkState>> states) override {
    for (const auto& state : states) rows_.merge(static_cast<State&>(*state).rows.take());
    co_return;
  }
  BatchList take() { return rows_.take(); }

 private:
  struct Progress {
    uint64_t rows = 0;
    bool has_ended = false;
  };

  struct State final : SinkState {
    explicit State(PrefixSink& owner) : sink(owner), rows(owner.pool_) {}
    void consume(Batch batch, MorselIndex morsel) override {
      const uint32_t size = batch.size;
      // A worker's own earlier rows precede these.
      if (rows.rows() < sink.wanted_) rows.add(std::move(batch), morsel);
      sink.record(morsel, {size, false});
    }
    void end_morsel(MorselIndex morsel) override {
      sink.record(morsel, {0, true});
      sink.progressed_.notify_all();
    }

    PrefixSink& sink;
    BatchList rows;
  };

  void record(MorselIndex morsel, Progress progress) {
    const std::lock_guard lock(mutex_);
    Progress& known = morsels_[morsel];
    known = {known.rows + progress.rows, progress.has_ended};
    while (morsels_[first_open_].has_ended) {
      settled_rows_ += morsels_.extract(first_open_++).mapped().rows;
    }
    if (settled_rows_ + morsels_[first_open_].rows >= wanted_) is_satisfied_ = true;
  }

  const uint64_t wanted_;
  Cancellation& cancellation_;
  MemoryPool& pool_;
  BatchList rows_;
  WaitList progressed_;
  std::mutex mutex_;
  std::map<MorselIndex, Progress> morsels_;
  MorselIndex first_open_ = 0;
  uint64_t settled_rows_ = 0;
  std::atomic<bool> is_satisfied_ = false;
};

// Whether the input may have to look through many rows for each that it yields, which is worth
// doing in parallel. Otherwise a second worker would only compute rows that are thrown away.
bool may_search(const PlanNode& node) {
  if (node.kind == PlanKind::Project) return may_search(node.input());
  if (const auto* scan = node.as<Scan>()) return !scan->filters.empty();
  return node.kind == PlanKind::Filter || node.kind == PlanKind::Join;
}

}  // namespace

Task<Stream> open_limit(const Limit& limit, OpenContext context) {
  const OperatorContext work(context.query, limit);
  const uint64_t offset =
      evaluate_row_count(limit.offset, 0, SqlState::InvalidRowCountInResultOffsetClause, "OFFSET",
                         context.query.functions);
  const uint64_t count =
      evaluate_row_count(limit.count, unlimited_rows, SqlState::InvalidRowCountInLimitClause,
                         "LIMIT", context.query.functions);
  const ColumnList needed(context.needed.begin(), context.needed.end());
  if (count == 0) co_return Stream{{}, needed};

  InputColumns columns(context.query);
  columns.add_all(needed);
  std::optional<Positions> tie_keys;
  if (!limit.tie_keys.empty()) tie_keys = columns.add_all_comparable(limit.tie_keys);
  Stream stream = co_await columns.open(limit.input(), context.for_input({}), work.stats);
  const ColumnList output = stream.columns;
  if (!tie_keys && offset + count <= work.task_rows() && may_search(limit.input()) &&
      !effects_of_plan(limit.input()).changes_state()) {
    PrefixSink prefix(offset + count, work);
    co_await drain(std::move(stream), prefix, context.query, &work.stats);
    stream = Stream::from(make_list_source(std::make_shared<BatchList>(prefix.take()),
                                           first_positions(output.size())),
                          output, nullptr);
  }
  stream.append(std::make_shared<LimitOperator>(offset, count, std::move(tie_keys)), output,
                &work.stats);
  co_return stream;
}

}  // namespace asofdb
