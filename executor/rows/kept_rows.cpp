#include "executor/rows/kept_rows.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "executor/rows/extent_source.h"
#include "executor/rows/spill_budget.h"

namespace asofdb {
namespace {

// An extent is read whole, so it should be no larger than is worth a read.
constexpr size_t kept_extent_bytes = size_t{512} << 10;

class KeepingSink final : public Sink {
 public:
  KeepingSink(KeptRows& kept, size_t least_rows, OperatorContext context)
      : context_(context), kept_(kept), least_rows_(least_rows) {}

  std::unique_ptr<SinkState> open() override { return std::make_unique<State>(*this); }

  Task<void> finish(std::vector<std::unique_ptr<SinkState>> states) override {
    kept_.rows = row_count_;
    BatchList rows(context_.memory());
    for (const auto& state : states) rows.merge(static_cast<State&>(*state).rows.take());
    if (!is_spilling_) {
      kept_.list = std::make_shared<BatchList>(std::move(rows));
      co_return;
    }
    co_await write(std::move(rows));
    // A morsel belongs to one worker, which wrote its parts in order.
    std::ranges::stable_sort(written_, {}, &Written::morsel);
    for (const Written& part : written_) kept_.extents.push_back(part.extent);
  }

 private:
  struct Written {
    MorselIndex morsel;
    SpillExtent extent;
  };

  struct State final : SinkState {
    explicit State(KeepingSink& owner) : sink(owner), rows(owner.context_.memory()) {}

    void consume(Batch batch, MorselIndex morsel) override {
      const size_t count = sink.row_count_ += batch.size;
      rows.add(std::move(batch), morsel);
      if (count > sink.least_rows_) sink.spill_if_full();
    }
    bool needs_pause() const override {
      return sink.is_spilling_ && rows.bytes() >= kept_extent_bytes;
    }
    Task<void> pause() override { return sink.write(rows.take()); }

    KeepingSink& sink;
    BatchList rows;
  };

  void spill_if_full() {
    if (is_spilling_ || context_.bytes_held() <= spill_budget(context_.query)) return;
    const std::lock_guard lock(mutex_);
    if (!kept_.file) kept_.file = std::make_shared<SpillFile>(context_.query, context_.stats);
    is_spilling_ = true;
  }

  Task<void> write(BatchList rows) {
    const std::vector<BatchList::Entry>& entries = rows.entries();
    for (size_t next = 0; next < entries.size();) {
      const MorselIndex morsel = entries[next].morsel;
      std::vector<Batch> batches;
      for (size_t bytes = 0;
           next < entries.size() && entries[next].morsel == morsel && bytes < kept_extent_bytes;) {
        bytes += batches.emplace_back(entries[next++].batch).byte_size();
      }
      const SpillExtent extent = co_await kept_.file->write(batches);
      const std::lock_guard lock(mutex_);
      written_.push_back({morsel, extent});
    }
  }

  const OperatorContext context_;
  KeptRows& kept_;
  const size_t least_rows_;
  std::atomic<size_t> row_count_ = 0;
  std::atomic<bool> is_spilling_ = false;
  std::mutex mutex_;
  std::vector<Written> written_;
};

Task<std::vector<Batch>> read_kept_columns(const SpillFile& file, SpillExtent extent,
                                           const Positions& positions) {
  std::vector<Batch> batches = co_await file.read(extent);
  for (Batch& batch : batches) batch = detached_from_extent(pick(batch, positions));
  co_return batches;
}

}  // namespace

std::shared_ptr<Source> KeptRows::open(Positions positions) const {
  if (list) return make_list_source(list, std::move(positions));
  return make_extent_source(extents,
                            [from = file, columns = std::move(positions)](SpillExtent extent) {
                              return read_kept_columns(*from, extent, columns);
                            });
}

Task<KeptRows> keep_rows(Stream stream, OperatorContext context, size_t least_rows) {
  KeptRows kept;
  KeepingSink sink(kept, least_rows, context);
  co_await drain(std::move(stream), sink, context.query, &context.stats);
  co_return kept;
}

std::unique_ptr<Sink> make_keeping_sink(KeptRows& kept, OperatorContext context) {
  return std::make_unique<KeepingSink>(kept, 0, context);
}

}  // namespace asofdb
