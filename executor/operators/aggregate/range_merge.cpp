#include "executor/operators/aggregate/range_merge.h"

#include <algorithm>
#include <atomic>
#include <vector>

namespace asofdb {
namespace {

// A morsel is a range of keys, of which no table has more than a batch.
class RangeMergeSource final : public Source {
 public:
  RangeMergeSource(const GroupShape& shape, std::span<const std::unique_ptr<GroupTable>> tables,
                   std::shared_ptr<const void> owner, OperatorContext context)
      : shape_(shape), tables_(tables), owner_(std::move(owner)), context_(context) {
    for (const auto& table : tables) {
      const std::span<const int64_t> keys = keys_of(*table);
      for (size_t i = 0; i < keys.size(); i += context.query.batch_rows()) {
        first_keys_.push_back(keys[i]);
      }
    }
    std::ranges::sort(first_keys_);
  }

  size_t max_workers() const override { return first_keys_.size(); }
  std::unique_ptr<SourceReader> open() override { return std::make_unique<Reader>(*this); }

 private:
  struct Stretch {
    const GroupTable* table = nullptr;
    uint32_t begin = 0;
    uint32_t end = 0;
  };

  class Reader final : public SourceReader {
   public:
    explicit Reader(RangeMergeSource& source) : source_(source) {}

    Task<std::optional<MorselIndex>> next_morsel() override {
      const uint32_t range = source_.next_range_++;
      if (range >= source_.first_keys_.size()) co_return std::nullopt;
      const NodeTimer timer(source_.context_.query, &source_.context_.stats);
      const std::vector<Stretch> stretches = source_.stretches_of(range);
      unread_ = stretches.size() == 1 ? stretches[0] : merge(stretches);
      co_return range;
    }

    std::optional<Batch> next_batch() override {
      const uint32_t count =
          std::min(source_.context_.query.batch_rows(), unread_.end - unread_.begin);
      if (count == 0) return std::nullopt;
      return unread_.table->read(std::exchange(unread_.begin, unread_.begin + count), count);
    }

   private:
    Stretch merge(const std::vector<Stretch>& stretches) {
      merged_ = std::make_unique<GroupTable>(source_.shape_, source_.context_);
      for (const auto& [table, begin, end] : stretches) merged_->merge(*table, begin, end - begin);
      return {merged_.get(), 0, merged_->size()};
    }

    RangeMergeSource& source_;
    std::unique_ptr<GroupTable> merged_;
    Stretch unread_;
  };

  static std::span<const int64_t> keys_of(const GroupTable& table) {
    const std::optional<AscendingKeys>& keys = table.ascending_keys();
    ASOFDB_CHECK(keys.has_value());
    return keys->values();
  }

  std::vector<Stretch> stretches_of(size_t range) const {
    std::vector<Stretch> stretches;
    for (const auto& table : tables_) {
      const std::span<const int64_t> keys = keys_of(*table);
      const auto start_of = [&](size_t index) -> uint32_t {
        if (index == first_keys_.size()) return keys.size();
        return std::ranges::lower_bound(keys, first_keys_[index]) - keys.begin();
      };
      const Stretch stretch{table.get(), start_of(range), start_of(range + 1)};
      if (stretch.begin < stretch.end) stretches.push_back(stretch);
    }
    return stretches;
  }

  const GroupShape& shape_;
  std::span<const std::unique_ptr<GroupTable>> tables_;
  std::shared_ptr<const void> owner_;
  OperatorContext context_;
  std::vector<int64_t> first_keys_;
  std::atomic<uint32_t> next_range_ = 0;
};

}  // namespace

std::shared_ptr<Source> merge_by_range(const GroupShape& shape,
                                       std::span<const std::unique_ptr<GroupTable>> tables,
                                       std::shared_ptr<const void> owner, OperatorContext context) {
  return std::make_shared<RangeMergeSource>(shape, tables, std::move(owner), context);
}

}  // namespace asofdb
