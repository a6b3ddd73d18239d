#include "executor/formats/folders/counted_feed.h"

#include <utility>

namespace asofdb {
namespace {

class CountedPart final : public FilePart {
 public:
  CountedPart(std::unique_ptr<FilePart> part, CopyProgress& progress)
      : part_(std::move(part)), progress_(progress) {}

  Task<void> load() override { return part_->load(); }
  std::optional<Batch> next_batch() override {
    std::optional<Batch> batch = part_->next_batch();
    if (batch) progress_.rows += batch->size;
    return batch;
  }

 private:
  std::unique_ptr<FilePart> part_;
  CopyProgress& progress_;
};

class CountedFeed final : public PartFeed {
 public:
  CountedFeed(std::unique_ptr<PartFeed> feed, uint64_t file_size, CopyProgress& progress)
      : feed_(std::move(feed)), file_size_(static_cast<double>(file_size)), progress_(progress) {}

  Task<std::unique_ptr<FilePart>> next() override {
    std::unique_ptr<FilePart> part = co_await feed_->next();
    const auto bytes = static_cast<int64_t>(file_size_ * (part ? feed_->progress() : 1));
    progress_.bytes += bytes - std::exchange(counted_bytes_, bytes);
    if (!part) co_return nullptr;
    co_return std::make_unique<CountedPart>(std::move(part), progress_);
  }
  double progress() const override { return feed_->progress(); }

 private:
  std::unique_ptr<PartFeed> feed_;
  double file_size_;
  CopyProgress& progress_;
  int64_t counted_bytes_ = 0;
};

}  // namespace

std::unique_ptr<PartFeed> counted(std::unique_ptr<PartFeed> feed, uint64_t file_size,
                                  CopyProgress& progress) {
  return std::make_unique<CountedFeed>(std::move(feed), file_size, progress);
}

}  // namespace asofdb
