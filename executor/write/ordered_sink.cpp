#include "executor/write/ordered_sink.h"

#include <algorithm>

#include "common/memory/memory_budget.h"

namespace asofdb {
namespace {

constexpr size_t waiting_bytes_per_worker = size_t{16} << 20;

size_t max_waiting_bytes(const QueryContext& query) {
  return std::min(waiting_bytes_per_worker * query.scheduler.worker_count(),
                  budget::rows_awaiting_order.of(query.memory_share()));
}

// Rows wait here and then for their block, and must not keep the columns that they came from.
void detach_from_source(Batch& batch) {
  for (Vector& column : batch.columns) {
    const bool has_few_entries = column.is_dictionary() && column.entries()->size() <= batch.size;
    if (!column.is_constant() && !has_few_entries) column = column.compacted();
  }
}

}  // namespace

class OrderedSink::Worker final : public SinkState {
 public:
  explicit Worker(OrderedSink& sink) : sink_(sink) {}

  void consume(Batch batch, MorselIndex morsel) override {
    morsel_ = morsel;
    sink_.add(std::move(batch), morsel);
  }
  void end_morsel(MorselIndex morsel) override {
    morsel_ = morsel;
    sink_.end_morsel(morsel);
  }
  bool needs_pause() const override { return true; }
  Task<void> pause() override {
    co_await sink_.deliver();
    co_await sink_.wait_for_room(morsel_);
  }

 private:
  OrderedSink& sink_;
  MorselIndex morsel_ = 0;
};

OrderedSink::OrderedSink(Consumer consumer, SideEffects effects, OperatorContext work)
    : consumer_(std::move(consumer)),
      effects_(std::move(effects)),
      query_(work.query),
      stats_(work.stats),
      progressed_(query_.scheduler),
      waiting_bytes_(query_.memory) {}

std::unique_ptr<SinkState> OrderedSink::open() {
  return std::make_unique<Worker>(*this);
}

void OrderedSink::add(Batch batch, MorselIndex morsel) {
  // Charged before it is copied, since any number of values may be sharing one string.
  const size_t bytes = batch.byte_size();
  std::unique_lock lock(mutex_);
  waiting_bytes_.add(bytes);
  lock.unlock();
  detach_from_source(batch);
  lock.lock();
  morsels_[morsel].batches.push_back({std::move(batch), bytes});
}

void OrderedSink::end_morsel(MorselIndex morsel) {
  const std::lock_guard lock(mutex_);
  morsels_[morsel].has_ended = true;
}

Task<void> OrderedSink::deliver() {
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(is_delivering_, true)) co_return;
  }
  while (std::optional<Batch> batch = take_next()) {
    query_.cancellation.check();
    const SerialTimer timer(query_, &stats_);
    co_await consumer_(std::move(*batch));
    progressed_.notify_all();
  }
  progressed_.notify_all();
}

std::optional<Batch> OrderedSink::take_next() {
  const std::lock_guard lock(mutex_);
  while (!morsels_.empty() && morsels_.begin()->first == next_morsel_) {
    Morsel& morsel = morsels_.begin()->second;
    if (!morsel.batches.empty()) {
      Waiting next = std::move(morsel.batches.front());
      morsel.batches.pop_front();
      waiting_bytes_.resize(waiting_bytes_.bytes() - next.bytes);
      return std::move(next.batch);
    }
    if (!morsel.has_ended) break;
    morsels_.erase(morsels_.begin());
    ++next_morsel_;
  }
  is_delivering_ = false;
  return std::nullopt;
}

Task<void> OrderedSink::wait_for_room(MorselIndex morsel) {
  return progressed_.wait_until(
      [this, morsel] {
        const std::lock_guard lock(mutex_);
        // The worker with the next morsel in order never waits for room, since only it can make
        // any.
        const bool is_awaited = morsel == next_morsel_ && !is_delivering_;
        return is_awaited || waiting_bytes_.bytes() <= max_waiting_bytes(query_);
      },
      &query_.cancellation);
}

Task<void> OrderedSink::finish(std::vector<std::unique_ptr<SinkState>>) {
  co_await deliver();
  ASOFDB_CHECK(morsels_.empty());
}

}  // namespace asofdb
