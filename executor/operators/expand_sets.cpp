#include <algorithm>
#include <iterator>
#include <mutex>

#include "common/memory/heap.h"
#include "common/vector/vector_builder.h"
#include "executor/operators/basic_operators.h"
#include "executor/operators/input_columns.h"
#include "executor/pipeline/transform.h"
#include "functions/expr/evaluator.h"
#include "functions/expr/expr_analysis.h"
#include "functions/multi_row_cursor.h"
#include "planner/plan/plan_effects.h"

namespace asofdb {
namespace {

struct ExpandSpec {
  const ExpandSets& node;
  ColumnList input;
  Positions kept;
  const QueryContext& query;
};

// One call, on one input row after another, and the rows gathered for the next batch.
class CallExpander {
 public:
  CallExpander(const SetCall& call, const ExpandSpec& spec)
      : call_(call),
        query_(spec.query),
        evaluator_(call.args, spec.input, spec.query.functions),
        parts_(call.columns.size()) {}

  void set_input(const Batch& batch) { args_ = evaluator_.evaluate(batch); }
  void start(uint32_t row) { cursor_ = call_.function->open(args_, row, query_.functions); }

  MultiRowCursor* multi_row_cursor() const { return dynamic_cast<MultiRowCursor*>(cursor_.get()); }

  // Returns fewer than `wanted` only at the end of the set.
  uint32_t gather(uint32_t wanted) {
    uint32_t count = 0;
    while (cursor_ && count < wanted) {
      Batch rows = cursor_->next(wanted - count);
      count += rows.size;
      if (rows.size == 0) cursor_.reset();
      for (size_t i = 0; cursor_ && i < parts_.size(); ++i) {
        parts_[i].push_back(std::move(rows.columns[i]));
      }
    }
    return count;
  }

  void pad(uint32_t count) {
    for (size_t i = 0; count > 0 && i < parts_.size(); ++i) {
      parts_[i].push_back(Vector::constant(Value::null(type_of(i)), count));
    }
  }

  void move_gathered_to(Batch& batch) {
    for (size_t i = 0; i < parts_.size(); ++i) {
      batch.columns.push_back(concatenate(type_of(i), parts_[i]));
      parts_[i].clear();
    }
  }

 private:
  Type type_of(size_t column) const { return query_.columns[call_.columns[column]].type; }

  const SetCall& call_;
  const QueryContext& query_;
  Evaluator evaluator_;
  std::vector<Vector> args_;
  std::unique_ptr<SetCursor> cursor_;
  std::vector<std::vector<Vector>> parts_;
};

class ExpandState final : public OperatorState {
 public:
  explicit ExpandState(const ExpandSpec& spec) : spec_(spec), counts_(spec.node.calls.size()) {
    calls_.reserve(spec.node.calls.size());
    for (const SetCall& call : spec.node.calls) calls_.emplace_back(call, spec);
  }

  void push(Batch batch) override {
    for (CallExpander& call : calls_) call.set_input(batch);
    input_ = pick(batch, spec_.kept);
    row_ = 0;
    if (input_.size == 0) return;
    start_row();
    const bool is_alone = calls_.size() == 1 && !spec_.node.ordinality;
    all_rows_ = is_alone ? calls_[0].multi_row_cursor() : nullptr;
  }

  std::optional<Batch> next() override {
    if (row_ == input_.size) return std::nullopt;
    const uint32_t capacity = spec_.query.batch_rows();
    if (all_rows_ != nullptr) return next_of_all_rows(capacity);
    input_rows_.clear();
    VectorBuilder ordinals(TypeId::Int8, spec_.node.ordinality ? capacity : 0);
    while (row_ < input_.size && input_rows_.size() < capacity) {
      const uint32_t size = input_rows_.size();
      const uint32_t count = gather(capacity - size);
      if (!spec_.kept.empty()) input_rows_.resize(size + count, row_);
      input_rows_.resize(size + count);
      for (uint32_t i = 0; spec_.node.ordinality && i < count; ++i) {
        ordinals.set(size + i, rows_so_far_ + i + 1);
      }
      rows_so_far_ += count;
      if (size + count < capacity) {
        ++row_;
        rows_so_far_ = 0;
        if (row_ < input_.size) start_row();
      }
    }
    if (input_rows_.empty()) return Batch();
    Batch batch = input_.take({input_rows_.data(), input_rows_.size()});
    for (CallExpander& call : calls_) call.move_gathered_to(batch);
    if (spec_.node.ordinality) batch.columns.push_back(ordinals.finish(batch.size));
    return batch;
  }

 private:
  void start_row() {
    for (CallExpander& call : calls_) call.start(row_);
  }

  Batch next_of_all_rows(uint32_t capacity) {
    input_rows_.resize(capacity);
    Batch added = all_rows_->next_of_all({input_rows_.data(), capacity});
    if (added.size < capacity) row_ = input_.size;
    if (added.size == 0) return {};
    Batch batch = input_.take({input_rows_.data(), added.size});
    std::ranges::move(added.columns, std::back_inserter(batch.columns));
    return batch;
  }

  // Advances every call in lockstep.
  uint32_t gather(uint32_t wanted) {
    for (size_t i = 0; i < calls_.size(); ++i) counts_[i] = calls_[i].gather(wanted);
    const uint32_t longest = std::ranges::max(counts_);
    for (size_t i = 0; i < calls_.size(); ++i) calls_[i].pad(longest - counts_[i]);
    return longest;
  }

  const ExpandSpec& spec_;
  std::vector<CallExpander> calls_;
  std::vector<uint32_t> counts_;
  Batch input_;
  MultiRowCursor* all_rows_ = nullptr;  // the only call's cursor, if it is one
  uint32_t row_ = 0;
  int64_t rows_so_far_ = 0;
  PodArray<uint32_t> input_rows_;
};

// Functions in FROM. Workers take turns at the cursors, so that what follows runs in parallel.
class SetSource final : public Source {
 public:
  explicit SetSource(ExpandSpec spec) : spec_(std::move(spec)), expander_(spec_) {}

  Task<void> prepare() override {
    const HeapWatch watch;
    expander_.push({{}, 1});
    ahead_ = read_batches(2);
    co_return;
  }
  size_t max_workers() const override {
    return ahead_.size() < 2 ? 1 : spec_.query.scheduler.worker_count();
  }
  std::unique_ptr<SourceReader> open() override { return std::make_unique<Reader>(*this); }

 private:
  static constexpr size_t morsel_batches = 16;

  class Reader final : public SourceReader {
   public:
    explicit Reader(SetSource& source) : source_(source) {}

    Task<std::optional<MorselIndex>> next_morsel() override {
      next_ = 0;
      co_return source_.claim(batches_);
    }
    std::optional<Batch> next_batch() override {
      if (next_ == batches_.size()) return std::nullopt;
      return std::move(batches_[next_++]);
    }

   private:
    SetSource& source_;
    std::vector<Batch> batches_;
    size_t next_ = 0;
  };

  std::vector<Batch> read_batches(size_t limit) {
    std::vector<Batch> batches;
    // Stays set if a cursor throws, so that no other worker uses it.
    if (std::exchange(has_ended_, true)) return batches;
    while (batches.size() < limit) {
      std::optional<Batch> batch = expander_.next();
      if (!batch) return batches;
      batches.push_back(std::move(*batch));
    }
    has_ended_ = false;
    return batches;
  }

  std::optional<MorselIndex> claim(std::vector<Batch>& batches) {
    const HeapWatch watch;
    const std::lock_guard lock(mutex_);
    batches = next_morsel_ == 0 ? std::move(ahead_) : read_batches(morsel_batches);
    if (batches.empty()) return std::nullopt;
    return next_morsel_++;
  }

  const ExpandSpec spec_;
  std::mutex mutex_;
  ExpandState expander_;
  std::vector<Batch> ahead_;
  bool has_ended_ = false;
  MorselIndex next_morsel_ = 0;
};

bool is_one_empty_row(const PlanNode& node) {
  const auto* values = node.as<Values>();
  return values != nullptr && values->columns.empty() && values->rows.size() == 1;
}

}  // namespace

Task<Stream> open_expand_sets(const ExpandSets& expand, OpenContext context) {
  QueryContext& query = context.query;
  ColumnList added;
  for (const SetCall& call : expand.calls) std::ranges::copy(call.columns, back_inserter(added));
  if (expand.ordinality) added.push_back(*expand.ordinality);
  if (is_one_empty_row(expand.input())) {
    query.stats.of(expand.input()).rows += 1;
    co_return Stream::from(std::make_shared<SetSource>(ExpandSpec{expand, {}, {}, query}), added,
                           &query.stats.of(expand));
  }

  OpenContext input = context.for_input(context.needed);
  input.needed.remove_all(ColumnSet(added));
  input.filters = filters_on(context.filters, input.needed);
  for (const SetCall& call : expand.calls) {
    for (const ExprPtr& arg : call.args) add_columns_of(*arg, input.needed);
  }
  Stream stream = co_await open_stream(expand.input(), std::move(input));
  ColumnList output = columns_among(stream.columns, context.needed);
  ExpandSpec spec{expand, stream.columns, positions_of(output, stream.columns), query};
  std::ranges::copy(added, back_inserter(output));
  stream.append(make_operator<ExpandState>(std::move(spec), effects_of_node(expand)),
                std::move(output), &query.stats.of(expand));
  co_return stream;
}

}  // namespace asofdb
