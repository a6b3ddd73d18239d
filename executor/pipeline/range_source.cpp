#include "executor/pipeline/range_source.h"

#include <algorithm>

#include "executor/pipeline/operator_context.h"

namespace asofdb {

class RangeSource::Reader final : public SourceReader {
 public:
  explicit Reader(RangeSource& source) : source_(source) {}

  Task<std::optional<MorselIndex>> next_morsel() override {
    const MorselIndex morsel = source_.next_morsel_++;
    position_ = morsel * source_.morsel_rows();
    if (position_ >= source_.size()) co_return std::nullopt;
    end_ = std::min(source_.size(), position_ + source_.morsel_rows());
    co_return morsel;
  }

  std::optional<Batch> next_batch() override {
    if (position_ == end_) return std::nullopt;
    const size_t count = std::min<size_t>(source_.batch_rows_, end_ - position_);
    return source_.read(std::exchange(position_, position_ + count), count);
  }

 private:
  RangeSource& source_;
  size_t position_ = 0;
  size_t end_ = 0;
};

size_t RangeSource::max_workers() const {
  return divide_up(size(), morsel_rows());
}

std::unique_ptr<SourceReader> RangeSource::open() {
  return std::make_unique<Reader>(*this);
}

}  // namespace asofdb
