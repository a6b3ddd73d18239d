#include "executor/rows/extent_source.h"

#include <algorithm>
#include <atomic>

namespace asofdb {
namespace {

class MorselSource final : public Source {
 public:
  MorselSource(size_t count, MorselReader read) : count_(count), read_(std::move(read)) {}

  size_t max_workers() const override { return count_; }
  std::unique_ptr<SourceReader> open() override { return std::make_unique<Reader>(*this); }

 private:
  class Reader final : public SourceReader {
   public:
    explicit Reader(MorselSource& source) : source_(source) {}

    Task<std::optional<MorselIndex>> next_morsel() override {
      const MorselIndex morsel = source_.next_morsel_++;
      if (morsel >= source_.count_) co_return std::nullopt;
      batches_ = co_await source_.read_(morsel);
      next_ = 0;
      co_return morsel;
    }
    std::optional<Batch> next_batch() override {
      if (next_ == batches_.size()) return std::nullopt;
      return std::move(batches_[next_++]);
    }

   private:
    MorselSource& source_;
    std::vector<Batch> batches_;
    size_t next_ = 0;
  };

  size_t count_;
  MorselReader read_;
  std::atomic<MorselIndex> next_morsel_ = 0;
};

}  // namespace

std::shared_ptr<Source> make_morsel_source(size_t count, MorselReader read) {
  return std::make_shared<MorselSource>(count, std::move(read));
}

void append_slices(const Batch& rows, uint32_t batch_rows, std::vector<Batch>& batches) {
  for (uint32_t begin = 0; begin < rows.size; begin += batch_rows) {
    batches.push_back(rows.slice(begin, std::min(batch_rows, rows.size - begin)));
  }
}

Batch detached_from_extent(Batch batch) {
  for (Vector& column : batch.columns) {
    if (column.layout() != Layout::String) column = column.compacted();
  }
  return batch;
}

std::shared_ptr<Source> make_extent_source(std::vector<SpillExtent> extents, ExtentReader read) {
  const size_t count = extents.size();
  return make_morsel_source(count, [all = std::move(extents), read_one = std::move(read)](
                                       MorselIndex morsel) { return read_one(all[morsel]); });
}

}  // namespace asofdb
