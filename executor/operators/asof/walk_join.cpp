#include "executor/operators/asof/walk_join.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <numeric>

#include "common/vector/vector_builder.h"
#include "executor/operators/asof/match_chooser.h"
#include "executor/operators/asof/strategy.h"
#include "executor/operators/asof/walker.h"

namespace asofdb {
namespace {

// Without a bound the left times mean nothing to the right side, so each has slices of its own.
TimeSlices walking_slices(const AsofJoin& node, const SlicedJoin& join, const Side& side) {
  std::vector<TimeSample> samples;
  if (node.bounds_time) {
    join.add_samples(samples);
  } else {
    side.add_samples(samples);
  }
  // A few left rows should read little around each of them.
  return {std::move(samples), join.rows_per_slice() / (join.has_few_left_rows ? 8 : 1)};
}

// A morsel is a slice of the left side, or a part of one if each row takes many matches.
class WalkSource final : public Source {
 public:
  WalkSource(const AsofJoin& node, std::unique_ptr<SlicedJoin> join)
      : node_(node),
        left_slices_(walking_slices(node, *join, *join->left)),
        right_slices_(walking_slices(node, *join, *join->right)),
        join_(std::move(join)),
        parts_per_slice_(std::min<size_t>(divide_up(node.limit, 4), 1024)) {
    while (histories_.size() < join_->shape.searches.size()) {
      histories_.emplace_back(right_slices_.count(), join_->context);
    }
  }

  Task<void> prepare() override {
    co_await join_->await_memory(left_slices_);
    co_await join_->left->divide(left_slices_, SliceOrder::Ascending);
    co_await join_->right->divide(right_slices_, SliceOrder::Ascending);
  }
  size_t max_workers() const override { return left_slices_.count() * parts_per_slice_; }
  std::unique_ptr<SourceReader> open() override;

 private:
  class Reader;

  const AsofJoin& node_;
  TimeSlices left_slices_;
  TimeSlices right_slices_;
  std::unique_ptr<SlicedJoin> join_;
  size_t parts_per_slice_;
  std::deque<HistoryCache> histories_;  // for each search
  std::atomic<size_t> next_morsel_ = 0;
};

class WalkSource::Reader final : public SourceReader {
 public:
  explicit Reader(WalkSource& source)
      : source_(source),
        context_(source.join_->context),
        shape_(source.join_->shape),
        reader_(source.join_->left->open()),
        rows_(context_.memory()),
        chooser_(shape_, context_.query.functions),
        found_(context_.memory()),
        left_rows_(&context_.memory()) {
    for (size_t i = 0; i < shape_.searches.size(); ++i) {
      walkers_.emplace_back(source.node_, *source.join_, shape_.searches[i], source.right_slices_,
                            source.histories_[i]);
      matches_.emplace_back(&context_.memory());
    }
  }

  Task<std::optional<MorselIndex>> next_morsel() override {
    const size_t morsel = source_.next_morsel_++;
    if (morsel >= source_.max_workers()) co_return std::nullopt;
    const NodeTimer timer(context_.query, &context_.stats);
    next_row_ = 0;
    matches_[0].clear();
    right_ = {};
    found_.take();
    co_await read_left(morsel / source_.parts_per_slice_, morsel % source_.parts_per_slice_);
    if (left_.keys.empty()) co_return morsel;
    for (size_t i = 0; i < walkers_.size(); ++i) {
      place(co_await walkers_[i].run(left_, found_), matches_[i]);
    }
    join_found_rows();
    co_return morsel;
  }

  std::optional<Batch> next_batch() override {
    while (next_row_ < matches_[0].size()) {
      const uint32_t first = next_row_;
      const auto count = static_cast<uint32_t>(
          std::min<size_t>(context_.query.batch_rows(), matches_[0].size() - first));
      next_row_ += count;
      Batch left = left_rows_.empty() ? left_.payload.slice(first, count)
                                      : left_.payload.take({left_rows_.data() + first, count});
      Batch joined = chooser_.join(std::move(left), right_, matches_.front().data() + first,
                                   matches_.back().data() + first);
      if (joined.size > 0) return joined;
    }
    return std::nullopt;
  }

 private:
  Task<void> read_left(size_t slice, size_t part) {
    if (slice != slice_read_) {
      payload_ = left_.payload = {};
      co_await reader_->read(slice, rows_);
      SlicePayload payload(shape_.left.payload_types(), context_);
      payload.decode_all(*reader_, rows_, 0);
      payload_ = payload.finish();
      slice_read_ = slice;
    }
    const auto begin = static_cast<uint32_t>(rows_.size() * part / source_.parts_per_slice_);
    const auto end = static_cast<uint32_t>(rows_.size() * (part + 1) / source_.parts_per_slice_);
    left_ = {slice,
             {rows_.times.data() + begin, end - begin},
             {rows_.keys.data() + begin, end - begin},
             payload_.slice(begin, end - begin)};
  }

  // Gives each left row, in turn, an output row for each of its matches or else one of null_row.
  void place(std::span<const Walker::Match> matches, PodArray<uint32_t>& output) {
    const auto size = static_cast<uint32_t>(left_.keys.size());
    output.clear();
    if (source_.node_.limit == 1) {
      output.resize(size, null_row);
      for (const auto& [left_row, right_row] : matches) output[left_row] = right_row;
      return;
    }
    PodArray<uint32_t> next(&context_.memory());
    next.resize(size, 0);
    for (const Walker::Match& match : matches) ++next[match.left_row];
    left_rows_.clear();
    for (uint32_t row = 0; row < size; ++row) {
      const uint32_t count = std::exchange(next[row], static_cast<uint32_t>(left_rows_.size()));
      left_rows_.resize(left_rows_.size() + std::max(count, 1U), row);
    }
    output.resize(left_rows_.size(), null_row);
    for (const auto& [left_row, right_row] : matches) output[next[left_row]++] = right_row;
  }

  void join_found_rows() {
    right_.size = static_cast<uint32_t>(found_.rows());
    for (const Type type : shape_.right.payload_types()) {
      VectorBuilder column(type, right_.size, &context_.memory());
      uint32_t row = 0;
      for (const BatchList::Entry& entry : found_.entries()) {
        column.copy(entry.batch.columns[right_.columns.size()], row);
        row += entry.batch.size;
      }
      right_.columns.push_back(column.finish());
    }
  }

  WalkSource& source_;
  const JoinContext& context_;
  const JoinShape& shape_;
  std::unique_ptr<SideReader> reader_;
  std::optional<size_t> slice_read_;
  SliceRows rows_;
  Batch payload_;
  WalkingRows left_;
  std::deque<Walker> walkers_;
  MatchChooser chooser_;

  BatchList found_;
  Batch right_;
  // By output row. No left rows are listed if each has one.
  PodArray<uint32_t> left_rows_;
  std::vector<PodArray<uint32_t>> matches_;  // for each search
  uint32_t next_row_ = 0;
};

std::unique_ptr<SourceReader> WalkSource::open() {
  return std::make_unique<Reader>(*this);
}

}  // namespace

Task<Stream> open_walking_join(const AsofJoin& node, OpenContext context) {
  std::unique_ptr<SlicedJoin> join = co_await prepare_asof_join(node, context);
  ColumnList output = join->shape.output;
  co_return Stream::from(std::make_shared<WalkSource>(node, std::move(join)), std::move(output),
                         &context.query.stats.of(node));
}

}  // namespace asofdb
