#include "executor/rows/extent_source.h"

#include <atomic>

namespace asofdb {
namespace {

class ExtentSource final : public Source {
 public:
  ExtentSource(std::vector<SpillExtent> extents, ExtentReader read)
      : extents_(std::move(extents)), read_(std::move(read)) {}

  size_t max_workers() const override { return extents_.size(); }
  std::unique_ptr<SourceReader> open() override { return std::make_unique<Reader>(*this); }

 private:
  class Reader final : public SourceReader {
   public:
    explicit Reader(ExtentSource& source) : source_(source) {}

    Task<std::optional<MorselIndex>> next_morsel() override {
      const MorselIndex morsel = source_.next_morsel_++;
      if (morsel >= source_.extents_.size()) co_return std::nullopt;
      batches_ = co_await source_.read_(source_.extents_[morsel]);
      next_ = 0;
      co_return morsel;
    }
    std::optional<Batch> next_batch() override {
      if (next_ == batches_.size()) return std::nullopt;
      return std::move(batches_[next_++]);
    }

   private:
    ExtentSource& source_;
    std::vector<Batch> batches_;
    size_t next_ = 0;
  };

  std::vector<SpillExtent> extents_;
  ExtentReader read_;
  std::atomic<MorselIndex> next_morsel_ = 0;
};

}  // namespace

std::shared_ptr<Source> make_extent_source(std::vector<SpillExtent> extents, ExtentReader read) {
  return std::make_shared<ExtentSource>(std::move(extents), std::move(read));
}

}  // namespace asofdb
