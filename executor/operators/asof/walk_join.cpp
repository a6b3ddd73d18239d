#include "executor/operators/asof/walk_join.h"

#include <algorithm>

#include "common/types/comparable.h"
#include "common/vector/vector_builder.h"
#include "executor/operators/asof/match_chooser.h"
#include "executor/temporal/key_history.h"
#include "functions/expr/expr_analysis.h"

namespace asofdb {
namespace {

ColumnSet columns_tested(const AsofJoin& node, ColumnSet also = {}) {
  for (const ExprPtr& conjunct : node.extra_conjuncts) add_columns_of(*conjunct, also);
  return also;
}

class WalkingJoin final : public Operator {
 public:
  WalkingJoin(const AsofJoin& node, const OpenContext& open)
      : shape(node, columns_tested(node, open.needed), open.query),
        keys(hashed_key_columns(node), open.query.stats.of(node).memory, open.query.cancellation),
        context(open.query, node, keys),
        history(context),
        conjuncts(node.extra_conjuncts),
        tested(columns_tested(node)) {}

  Task<void> read_right(Stream stream) {
    GatheredRows rows(context);
    co_await rows.read(std::move(stream), shape.right);
    keys.freeze();
    if (!has_ordinals(shape.right.time->type)) {
      ranks.emplace(rows.wide_times(), context.memory(), context.query.cancellation);
      co_await rows.assign_ranks(*ranks);
    }
    co_await history.build(rows, shape.right, shape.searches.back().is_forward);
  }

  std::unique_ptr<OperatorState> open() override;

  JoinShape shape;
  KeySpace keys;
  JoinContext context;
  KeyHistory history;
  std::optional<TimeRanks> ranks;
  ExprList conjuncts;
  ColumnSet tested;
};

class Walker final : public OperatorState {
 public:
  explicit Walker(WalkingJoin& join)
      : join_(join),
        encoder_(join.shape.left, join.keys),
        chooser_(join.shape, join.context.query.functions),
        test_(join.conjuncts, choose_tested_columns(), join.context.query.functions),
        rows_(join.context.memory()) {}

  void push(Batch batch) override {
    const auto payload = batch.columns.end() - join_.shape.left.payload.size();
    rows_.clear();
    encoder_.append({batch.columns.begin(), payload}, 0, rows_);
    if (join_.ranks) join_.ranks->to_ordinals(to_comparable(batch.columns[0]), rows_.times.data());
    batch.columns.erase(batch.columns.begin(), payload);
    left_ = std::move(batch);
    start_search(0);
  }

  std::optional<Batch> next() override {
    if (!left_) return std::nullopt;
    if (!walks_.empty()) {
      test_next_candidates();
    } else if (search_ + 1 < join_.shape.searches.size()) {
      start_search(search_ + 1);
    } else {
      return chooser_.join(*std::exchange(left_, std::nullopt), join_.history.payload(),
                           matches_[0].data(), matches_[1].data());
    }
    return Batch{};
  }

 private:
  struct Walk {
    uint32_t left_row;
    KeyHistory::Candidates candidates;
  };

  ColumnList choose_tested_columns() {
    ColumnList ids;
    for (const SideColumns* side : {&join_.shape.left, &join_.shape.right}) {
      const size_t yielded = side->payload.size() - (join_.shape.tests_times() ? 1 : 0);
      for (size_t index = 0; index < yielded; ++index) {
        if (!join_.tested.contains(side->payload[index]->column)) continue;
        ids.push_back(side->payload[index]->column);
        (side->is_left ? tested_left_ : tested_right_).push_back(index);
      }
    }
    return ids;
  }

  void start_search(size_t search) {
    search_ = search;
    stride_ = 1;
    matches_[search].assign(rows_.size(), null_row);
    for (uint32_t row = 0; row < rows_.size(); ++row) {
      const auto candidates = join_.history.candidates(
          rows_.keys[row], rows_.times[row], join_.shape.searches[search], join_.shape.reach);
      if (candidates.count > 0) walks_.push_back({row, candidates});
    }
  }

  // Tests one batch of pairs. As rows find their matches, the rest try more candidates at a time.
  void test_next_candidates() {
    const auto room = static_cast<uint32_t>(join_.context.query.batch_rows() / walks_.size());
    stride_ = std::clamp<uint32_t>(room, 1, stride_ * 2);
    pair_left_.clear();
    pair_right_.clear();
    for (Walk& walk : walks_) {
      for (uint32_t i = std::min(stride_, walk.candidates.count); i > 0; --i) {
        pair_left_.push_back(walk.left_row);
        pair_right_.push_back(join_.history.take(walk.candidates, join_.shape.searches[search_]));
      }
    }
    Batch pairs{{}, static_cast<uint32_t>(pair_left_.size())};
    for (const size_t index : tested_left_)
      pairs.columns.push_back(left_->columns[index].take(pair_left_));
    for (const size_t index : tested_right_) {
      pairs.columns.push_back(join_.history.payload().columns[index].take(pair_right_));
    }
    passed_.resize(pairs.size);
    std::vector<uint32_t>& matches = matches_[search_];
    // Backwards, so that each left row ends up with the closest pair that passed.
    for (uint32_t i = test_.select(pairs, passed_.data()); i-- > 0;) {
      matches[pair_left_[passed_[i]]] = pair_right_[passed_[i]];
    }
    std::erase_if(walks_, [&](const Walk& walk) {
      return walk.candidates.count == 0 || matches[walk.left_row] != null_row;
    });
  }

  WalkingJoin& join_;
  MatchEncoder encoder_;
  MatchChooser chooser_;
  // Positions in the payloads.
  std::vector<size_t> tested_left_;
  std::vector<size_t> tested_right_;
  Evaluator test_;

  std::optional<Batch> left_;
  SliceRows rows_;
  size_t search_ = 0;
  uint32_t stride_ = 1;
  std::vector<Walk> walks_;
  std::vector<uint32_t> matches_[2];
  std::vector<uint32_t> pair_left_;
  std::vector<uint32_t> pair_right_;
  std::vector<uint32_t> passed_;
};

std::unique_ptr<OperatorState> WalkingJoin::open() {
  return std::make_unique<Walker>(*this);
}

}  // namespace

Task<Stream> open_walking_join(const AsofJoin& node, OpenContext context) {
  const auto join = std::make_shared<WalkingJoin>(node, context);
  join->context.stats.strategy = "walk";
  co_await join->read_right(co_await open_side(node.right(), join->shape.right, context, {}));
  Stream stream = co_await open_side(node.left(), join->shape.left, context,
                                     filters_for_left(node, context.filters));
  stream.append(join, join->shape.output, &join->context.stats);
  co_return stream;
}

}  // namespace asofdb
