#include "executor/operators/join/build_side.h"

#include <atomic>
#include <mutex>

#include "executor/rows/spill_budget.h"

namespace asofdb {
namespace {

constexpr size_t rows_too_few_to_force = 4;

size_t bytes_to_index(size_t bytes, size_t rows) {
  constexpr size_t index_bytes_per_row = 32;
  return bytes + rows * index_bytes_per_row;
}

class BuildSink final : public Sink {
 public:
  BuildSink(const JoinLayout& layout, OperatorContext context)
      : layout_(layout), context_(context), side_{BatchList(context.memory()), nullptr} {}

  std::unique_ptr<SinkState> open() override { return std::make_unique<State>(*this); }
  Task<void> finish(std::vector<std::unique_ptr<SinkState>> states) override {
    for (const auto& state : states) {
      if (is_spilling_) co_await state->pause();
      side_.rows.merge(static_cast<State&>(*state).rows.take());
    }
  }
  BuildSide take() { return std::move(side_); }

 private:
  struct State final : SinkState {
    explicit State(BuildSink& owner) : sink(owner), rows(owner.context_.memory()) {}

    void consume(Batch batch, MorselIndex morsel) override {
      const size_t bytes_before = rows.bytes();
      const uint32_t size = batch.size;
      rows.add(std::move(batch), morsel);
      sink.count(rows.bytes() - bytes_before, size);
    }
    bool needs_pause() const override {
      return sink.is_spilling_ && rows.bytes() >= sink.side_.spill->write_bytes();
    }
    Task<void> pause() override { return sink.side_.spill->write(rows.take()); }

    BuildSink& sink;
    BatchList rows;
  };

  void count(size_t bytes, size_t rows) {
    const size_t total_rows = rows_ += rows;
    const size_t budget = spill_budget(context_.query);
    const size_t total_bytes = bytes_ += bytes;
    if (bytes_to_index(total_bytes, total_rows) <= budget) return;
    // With no key, spilling only serves to take the rows in chunks, and one row cannot be divided.
    const Positions& keys = layout_.matches[0].build_keys;
    if (keys.empty() && total_rows <= (budget == 0 ? rows_too_few_to_force : 1)) return;
    const std::lock_guard lock(mutex_);
    if (is_spilling_) return;
    side_.spill = std::make_shared<PartitionedSpill>(layout_.build.types(), keys, context_);
    is_spilling_ = true;
  }

  const JoinLayout& layout_;
  const OperatorContext context_;
  BuildSide side_;
  std::atomic<size_t> bytes_ = 0;
  std::atomic<size_t> rows_ = 0;
  std::mutex mutex_;
  std::atomic<bool> is_spilling_ = false;
};

}  // namespace

// Spilled rows count twice: once as read from disk, and once as stored in the table.
size_t bytes_to_index_spilled(size_t bytes, size_t rows) {
  return bytes_to_index(2 * bytes, rows);
}

Task<BuildSide> read_build_side(Stream stream, const JoinLayout& layout, OperatorContext context) {
  BuildSink sink(layout, context);
  co_await drain(std::move(stream), sink, context.query, &context.stats);
  co_return sink.take();
}

}  // namespace asofdb
