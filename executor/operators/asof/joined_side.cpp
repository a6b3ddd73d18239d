#include "executor/operators/asof/joined_side.h"

namespace asofdb {

class JoinedSide::Reader final : public SideReader {
 public:
  explicit Reader(JoinedSide& side)
      : side_(side),
        joiner_(*side.inner_),
        filter_(side.conjuncts_, side.inner_->shape.output, side.join_.query.functions),
        match_(side.columns_.match_exprs(), side.inner_->shape.output, side.join_.query.functions),
        payload_(side.columns_.payload, side.inner_->shape.output, side.join_.query.functions),
        encoder_(side.columns_, side.join_.keys),
        charge_(side.join_.memory()) {}

  Task<void> read(size_t slice, SliceRows& rows) override {
    rows.clear();
    rows.is_known_sorted = false;
    pieces_.clear();
    charge_.resize(0);
    co_await joiner_.start(slice);
    while (std::optional<Batch> batch = joiner_.next()) {
      side_.inner_->context.stats.rows += batch->size;
      apply_conjuncts(*batch);
      if (batch->size == 0) continue;
      encoder_.append(match_.evaluate(*batch), side_.slices_->range(slice).first, rows);
      rows.end_piece();
      pieces_.push_back({payload_.evaluate(*batch), batch->size});
      charge_.add(pieces_.back().byte_size());
    }
    for (OperatorStats* stats : side_.stats_above_) stats->rows += rows.size();
  }

  Batch payload(size_t piece, Selection rows) override {
    if (rows.rows == nullptr) return pieces_[piece].slice(rows.begin, rows.count);
    return pieces_[piece].take({rows.rows, rows.count});
  }

 private:
  void apply_conjuncts(Batch& batch) {
    if (side_.conjuncts_.empty()) return;
    passed_.resize(batch.size);
    const uint32_t count = filter_.select(batch, passed_.data());
    if (count < batch.size) batch = batch.take({passed_.data(), count});
  }

  JoinedSide& side_;
  SliceJoiner joiner_;
  Evaluator filter_;
  Evaluator match_;
  Evaluator payload_;
  MatchEncoder encoder_;
  std::vector<Batch> pieces_;
  MemoryCharge charge_;
  std::vector<uint32_t> passed_;
};

JoinedSide::JoinedSide(std::unique_ptr<SlicedJoin> inner, const InputChain& input,
                       SideColumns columns, const JoinContext& join)
    : inner_(std::move(inner)),
      conjuncts_(input.conjuncts()),
      columns_(std::move(columns)),
      join_(join),
      stats_above_(input.stats_above_base(join.query)) {}

Task<void> JoinedSide::divide(const TimeSlices& slices, SliceOrder slice_order) {
  slices_ = &slices;
  return inner_->divide(slices, slice_order);
}

std::unique_ptr<SideReader> JoinedSide::open() {
  return std::make_unique<Reader>(*this);
}

}  // namespace asofdb
