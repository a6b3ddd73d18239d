#include "executor/operators/range/range_pairs.h"

#include <algorithm>
#include <atomic>

#include "common/vector/vector_builder.h"
#include "executor/operators/join/probes.h"
#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"

namespace asofdb {
namespace {

// Pairs are written this many at a time, whether or not the span has so many.
constexpr uint32_t pairs_per_step = 8;

ExprList with_fallible_conjuncts(const RangeJoin& join) {
  ExprList conjuncts = join.extra_conjuncts;
  conjuncts.insert(conjuncts.end(), join.range.fallible_conjuncts.begin(),
                   join.range.fallible_conjuncts.end());
  return conjuncts;
}

}  // namespace

RangePairing::RangePairing(const RangeJoin& join, const ColumnSet& needed,
                           const OperatorContext& work)
    : node(join), context(work), matched_right(&work.memory()) {
  const ColumnSet tested = columns_of(*make_and(with_fallible_conjuncts(join)));
  const auto choose = [&](const PlanNode& input, bool is_yielded, ColumnList& columns) {
    const ColumnSet own = output_set(input);
    const ColumnSet yielded = is_yielded ? needed.intersection(own) : ColumnSet();
    columns.assign(yielded.begin(), yielded.end());
    output.insert(output.end(), columns.begin(), columns.end());
    const size_t output_count = columns.size();
    for (const ColumnId column : tested.intersection(own)) {
      if (!yielded.contains(column)) columns.push_back(column);
    }
    return output_count;
  };
  left_output_count = choose(join.left(), true, left_columns);
  right_output_count = choose(join.right(), yields_pairs(), right_columns);
  if (join.type == JoinType::Mark) output.push_back(join.mark);
}

void RangePairing::set_matched(uint64_t right_row) const {
  const std::atomic_ref word(matched_right[right_row / 64]);
  const uint64_t bit = uint64_t{1} << right_row % 64;
  if ((word.load(std::memory_order_relaxed) & bit) == 0)
    word.fetch_or(bit, std::memory_order_relaxed);
}

PairJoiner::PairJoiner(std::shared_ptr<const RangePairing> pairing)
    : pairing_(std::move(pairing)),
      type_(pairing_->node.type),
      batch_rows_(pairing_->context.query.batch_rows()),
      spans_(pairing_->context.memory()),
      is_matched_(&pairing_->context.memory()),
      open_rows_(&pairing_->context.memory()),
      left_rows_(batch_rows_ + pairs_per_step),
      right_rows_(batch_rows_ + pairs_per_step) {
  const RangeJoin& node = pairing_->node;
  const auto make = [&](std::optional<PairFilter>& filter, const ExprList& conjuncts) {
    filter.emplace(conjuncts, pairing_->left_columns, pairing_->right_columns,
                   pairing_->context.query.functions);
  };
  if (!node.extra_conjuncts.empty()) make(filter_, node.extra_conjuncts);
  if (!node.range.fallible_conjuncts.empty()) {
    make(filter_after_failure_, with_fallible_conjuncts(node));
  }
}

// Null if every candidate is a match.
PairFilter* PairJoiner::filter() {
  if (filter_after_failure_ && *pairing_->context.query.functions.postponed_errors > 0) {
    return &*filter_after_failure_;
  }
  return filter_ ? &*filter_ : nullptr;
}

void PairJoiner::start(const LeftRun& run) {
  run_ = &run;
  is_matched_.clear();
  is_matched_.resize(run.size(), 0);
}

void PairJoiner::meet(const std::shared_ptr<const KeyHistory>& history, bool is_last) {
  history_ = history.get();
  const uint32_t size = run_->size();
  const bool yields_left_rows = type_ != JoinType::Inner && type_ != JoinType::Right;
  next_left_row_ = is_last && yields_left_rows ? 0 : size;
  spans_.find(*run_, *history_);
  const uint32_t* begins = spans_.begins().data();
  const uint32_t* ends = spans_.ends().data();
  open_rows_.resize(size);
  uint32_t* __restrict open = open_rows_.data();
  uint32_t count = 0;
  for (uint32_t row = 0; row < size; ++row) {
    open[count] = row;
    count += begins[row] < ends[row] ? 1 : 0;
  }
  open_rows_.resize(count);
  next_open_ = 0;
  quota_ = null_row;
  if (pairing_->yields_pairs()) return;
  if (filter() == nullptr) {
    for (const uint32_t row : open_rows_) is_matched_[row] = 1;
  }
  quota_ = 0;
  start_round();
}

void PairJoiner::start_round() {
  const auto is_settled = [&](uint32_t row) {
    return is_matched_[row] != 0 || spans_.begins()[row] == spans_.ends()[row];
  };
  open_rows_.resize(std::remove_if(open_rows_.begin(), open_rows_.end(), is_settled) -
                    open_rows_.begin());
  next_open_ = 0;
  quota_ = std::clamp(quota_ * 2, 1U, batch_rows_);
}

std::optional<Batch> PairJoiner::next() {
  if (next_open_ < open_rows_.size()) return next_pairs();
  if (next_left_row_ < run_->size()) return next_left_rows();
  return std::nullopt;
}

// The same as collect_candidates, for whole spans of points.
uint32_t PairJoiner::collect_points() {
  uint32_t* __restrict lefts = left_rows_.data();
  uint32_t* __restrict rights = right_rows_.data();
  uint32_t* begins = spans_.begins().data();
  const uint32_t* ends = spans_.ends().data();
  const uint32_t room = batch_rows_;
  const uint32_t* open = open_rows_.begin() + next_open_;
  uint32_t count = 0;
  for (const uint32_t* const open_end = open_rows_.end(); open != open_end; ++open) {
    const uint32_t row = *open;
    const uint32_t begin = begins[row];
    const uint32_t taken = std::min(ends[row] - begin, room - count);
    for (uint32_t done = 0; done < taken; done += pairs_per_step) {
      uint32_t* const step_lefts = lefts + count + done;
      uint32_t* const step_rights = rights + count + done;
      for (uint32_t i = 0; i < pairs_per_step; ++i) {
        step_lefts[i] = row;
        step_rights[i] = begin + done + i;
      }
    }
    count += taken;
    if (begin + taken < ends[row]) {
      begins[row] += taken;
      break;
    }
  }
  next_open_ = open - open_rows_.begin();
  return count;
}

// Fills left_rows_ and right_rows_ with up to a batch of pairs, and returns their number.
uint32_t PairJoiner::collect_candidates() {
  uint32_t count = 0;
  while (next_open_ < open_rows_.size() && count < batch_rows_) {
    const uint32_t row = open_rows_[next_open_];
    uint32_t& position = spans_.begins()[row];
    const uint32_t end = spans_.ends()[row];
    const uint32_t last_count = count + std::min(quota_, batch_rows_ - count);
    for (; position < end && count < last_count; ++count) {
      left_rows_[count] = row;
      right_rows_[count] = position++;
      if (!history_->has_ends()) continue;
      position = history_->ends().first_at_most(run_->end_limits[row], position, end);
    }
    if (position == end || !pairing_->yields_pairs()) ++next_open_;
  }
  return count;
}

uint32_t PairJoiner::keep_passing(uint32_t count) {
  PairFilter* test = filter();
  if (test == nullptr) return count;
  const Rows passed = test->passing(run_->payload, {left_rows_.data(), count}, history_->payload(),
                                    {right_rows_.data(), count});
  for (size_t i = 0; passed.size() < count && i < passed.size(); ++i) {
    left_rows_[i] = left_rows_[passed[i]];
    right_rows_[i] = right_rows_[passed[i]];
  }
  return static_cast<uint32_t>(passed.size());
}

void PairJoiner::note_matches(uint32_t count) {
  const Rows lefts(left_rows_.data(), count);
  if (type_ == JoinType::Single) {
    for (const uint32_t row : lefts) {
      if (std::exchange(is_matched_[row], 1) != 0) throw second_match_error();
    }
  } else if (type_ != JoinType::Inner) {
    uint8_t* is_matched = is_matched_.data();
    for (const uint32_t row : lefts) is_matched[row] = 1;
  }
  if (!pairing_->node.keeps_unmatched_right()) return;
  for (const uint32_t position : Rows(right_rows_.data(), count)) {
    pairing_->set_matched(history_->first_row() + position);
  }
}

Batch PairJoiner::next_pairs() {
  const bool yields_pairs = pairing_->yields_pairs();
  const uint32_t count =
      keep_passing(yields_pairs && !history_->has_ends() ? collect_points() : collect_candidates());
  note_matches(count);
  if (!yields_pairs && next_open_ == open_rows_.size()) start_round();
  if (!yields_pairs || count == 0) return {};
  Batch pairs = left_output({left_rows_.data(), count});
  for (size_t i = 0; i < pairing_->right_output_count; ++i) {
    pairs.columns.push_back(history_->payload().columns[i].take({right_rows_.data(), count}));
  }
  return pairs;
}

Batch PairJoiner::left_output(Rows rows) const {
  Batch batch{{}, static_cast<uint32_t>(rows.size())};
  for (size_t i = 0; i < pairing_->left_output_count; ++i) {
    batch.columns.push_back(run_->payload.columns[i].take(rows));
  }
  return batch;
}

Batch PairJoiner::next_left_rows() {
  const uint32_t first = next_left_row_;
  const uint8_t wanted = type_ == JoinType::Semi ? 1 : 0;
  const bool wants_all = type_ == JoinType::Mark;
  uint32_t count = 0;
  for (; next_left_row_ < run_->size() && count < batch_rows_; ++next_left_row_) {
    left_rows_[count] = next_left_row_;
    count += wants_all || is_matched_[next_left_row_] == wanted ? 1 : 0;
  }
  if (count == 0) return {};
  Batch batch = left_output({left_rows_.data(), count});
  for (size_t i = 0; i < pairing_->right_output_count; ++i) {
    const Type type = history_->payload().columns[i].type();
    batch.columns.push_back(Vector::constant(Value::null(type), count));
  }
  if (type_ == JoinType::Mark) {
    VectorBuilder marks(TypeId::Bool, count);
    std::copy_n(is_matched_.data() + first, count, marks.values<int8_t>());
    batch.columns.push_back(marks.finish());
  }
  return batch;
}

}  // namespace asofdb
