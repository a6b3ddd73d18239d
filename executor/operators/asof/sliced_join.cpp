#include "executor/operators/asof/sliced_join.h"

#include <algorithm>

#include "common/memory/memory_budget.h"

namespace asofdb {
namespace {

Task<void> run_first_pass(SlicedJoin& join, size_t search, std::atomic<size_t>& next_slice) {
  SliceJoiner joiner(join);
  Scheduler& scheduler = join.context.query.scheduler;
  for (size_t slice = next_slice++; slice < join.slice_count; slice = next_slice++) {
    join.context.query.cancellation.check();
    co_await joiner.offer_to_carry(slice, search);
    co_await YieldPoint{scheduler};
  }
}

}  // namespace

SlicedJoin::SlicedJoin(const AsofJoin& node, std::vector<KeyColumn> key_columns,
                       const OpenContext& open)
    : keys(std::move(key_columns), open.query.stats.of(node).memory, open.query.cancellation),
      context(open.query, node, keys),
      shape(node, open.needed, open.query) {}

void SlicedJoin::add_samples(std::vector<TimeSample>& samples) const {
  left->add_samples(samples);
  right->add_samples(samples);
}

bool SlicedJoin::searches_backward() const {
  return !shape.searches[0].is_forward || left->searches_backward();
}

uint64_t SlicedJoin::rows_per_slice() const {
  constexpr size_t bytes_per_row = 64;
  const QueryContext& query = context.query;
  const size_t affordable =
      budget::asof_slices.of(query.memory.limit()) / bytes_per_row / query.scheduler.worker_count();
  return std::clamp<uint64_t>(affordable, context.slice_rows() / 8, context.slice_rows());
}

Task<void> SlicedJoin::await_memory(const TimeSlices& slices) const {
  constexpr size_t bytes_per_row = 32;
  const QueryContext& query = context.query;
  size_t held_slices = count_of(slices) - 1;  // the last may be nearly empty
  if (!left->needs_sort() && !right->needs_sort()) {
    held_slices = std::min(held_slices, query.scheduler.worker_count());
  }
  if (query.needs_admission(held_slices * rows_per_slice() * bytes_per_row)) {
    co_await query.admission();
  }
}

Task<void> SlicedJoin::divide(const TimeSlices& slices, SliceOrder order) {
  slice_count = count_of(slices);
  slice_order = order;
  co_await left->divide(slices, slice_order);
  co_await right->divide(slices, slice_order);
  while (stripes.size() >> keys.stripe_bits() == 0) stripes.emplace_back(context.query);
  for (size_t search = 0; search < shape.searches.size(); ++search) {
    for (Stripe& stripe : stripes) {
      stripe.carries.emplace_back(shape.right.payload_types(), context.memory());
    }
    if (!needs_first_pass(shape.searches[search]) || slice_count == 1) continue;
    std::atomic<size_t> next_slice = 0;
    co_await context.run_workers(slice_count,
                                 [&] { return run_first_pass(*this, search, next_slice); });
    for (Stripe& stripe : stripes) stripe.carries[search].link(keys_per_stripe());
  }
}

SliceJoiner::Candidates::Candidates(MemoryPool& memory)
    : matches(&memory), missing(memory), outer(memory) {}

SliceJoiner::SliceJoiner(SlicedJoin& join)
    : join_(join),
      left_reader_(join.left->open()),
      right_reader_(join.right->open()),
      left_(join.context.memory()),
      right_(join.context.memory()),
      left_order_(join.context.memory()),
      right_order_(join.context.memory()),
      sweep_(join.context.memory()),
      key_runs_(join.context.memory()),
      ties_(join.shape, join.context),
      scratch_(&join.context.memory()),
      payload_builder_(join.shape.right.payload_types(), join.context),
      chooser_(join.shape, join.context.query.functions) {
  for (size_t i = 0; i < join.shape.searches.size(); ++i)
    candidates_.emplace_back(join.context.memory());
}

Task<void> SliceJoiner::start(size_t slice) {
  payload_ = {};
  piece_ = next_row_ = 0;
  // Rows of one time share a slice, however many they are.
  Cancellation& cancellation = join_.context.query.cancellation;
  co_await left_reader_->read(slice, left_);
  cancellation.check();
  co_await right_reader_->read(slice, right_);
  cancellation.check();
  order_rows();
  const size_t turn = join_.slice_of_turn(slice);
  for (size_t search = 0; search < join_.shape.searches.size(); ++search) {
    cancellation.check();
    match(search);
    if (join_.needs_first_pass(join_.shape.searches[search]) || turn + 1 == join_.slice_count) {
      candidates_[search].outer.keys.clear();
      candidates_[search].outer.rows.clear();
    }
  }
  decode_payload();

  co_await exchange_with_carries(turn);
  payload_ = payload_builder_.finish();
}

Task<void> SliceJoiner::offer_to_carry(size_t slice, size_t search) {
  co_await right_reader_->read(slice, right_);
  order_rows();
  match(search);
  Candidates& found = candidates_[search];
  const std::span<uint32_t> references[] = {found.outer.rows};
  payload_builder_.decode(*right_reader_, right_, references, 0);
  const Batch payload = payload_builder_.finish();
  found.outer.divide(join_.keys.stripe_bits());
  for (size_t stripe = 0; stripe < join_.stripes.size(); ++stripe) {
    join_.stripes[stripe].carries[search].offer(join_.slice_of_turn(slice),
                                                found.outer.keys_in(stripe), payload,
                                                found.outer.rows_in(stripe));
  }
}

void SliceJoiner::order_rows() {
  has_key_runs_ = key_runs_.find(right_, join_.keys.size());
  if (!has_key_runs_) {
    left_order_.sort(left_);
    right_order_.sort(right_);
  }
  ties_.pick(*right_reader_, right_, has_key_runs_ ? nullptr : right_order_.order(),
             join_.keys.size());
}

void SliceJoiner::match(size_t search) {
  sweep(search);
  renumber_rows(candidates_[search].matches, ties_.winners());
  renumber_rows(candidates_[search].outer.rows, ties_.winners());
}

// Leaves every row number in input order.
void SliceJoiner::sweep(size_t search) {
  Candidates& found = candidates_[search];
  if (has_key_runs_) {
    key_runs_.match(left_, right_, join_.shape.searches[search], found.matches, found.outer.keys,
                    found.outer.rows);
    return list_missing(found);
  }
  sweep_.run(left_, right_, join_.shape.searches[search], join_.keys.size(), found.matches,
             found.outer.keys, found.outer.rows);
  list_missing(found);
  renumber_rows(found.matches, right_order_.order());
  renumber_rows(found.outer.rows, right_order_.order());
  const uint32_t* order = left_order_.order();
  if (order == nullptr) return;
  renumber_rows(found.missing.rows, order);
  scratch_.resize(left_.size());
  for (uint32_t i = 0; i < left_.size(); ++i) scratch_[order[i]] = found.matches[i];
  std::swap(scratch_, found.matches);
}

void SliceJoiner::list_missing(Candidates& found) const {
  const uint32_t size = left_.size();
  found.missing.rows.resize(size);
  uint32_t* __restrict rows = found.missing.rows.data();
  const uint32_t* matches = found.matches.data();
  constexpr uint32_t group = 16;
  // The last group is read whole, from the buffer's padding if need be.
  static_assert(group * sizeof(uint32_t) <= buffer_padding);
  std::fill_n(found.matches.end(), (group - size % group) % group, 0);
  uint32_t count = 0;
  for (uint32_t first = 0; first < size; first += group) {
    // Row numbers are far below null_row, so only it sets every bit.
    uint32_t any = 0;
    for (uint32_t i = 0; i < group; ++i) any |= matches[first + i];
    for (uint32_t row = first; any == null_row && row < std::min(size, first + group); ++row) {
      rows[count] = row;
      count += matches[row] == null_row ? 1 : 0;
    }
  }
  found.missing.rows.resize(count);
  found.missing.keys.resize(count);
  KeyId* __restrict keys = found.missing.keys.data();
  const KeyId* left_keys = left_.keys.data();
  for (uint32_t i = 0; i < count; ++i) keys[i] = left_keys[rows[i]];
}

void SliceJoiner::decode_payload() {
  std::vector<std::span<uint32_t>> references;
  size_t missing = 0;
  for (Candidates& found : candidates_) {
    references.emplace_back(found.matches);
    references.emplace_back(found.outer.rows);
    missing += found.missing.rows.size();
  }
  payload_builder_.decode(*right_reader_, right_, references, static_cast<uint32_t>(missing));
}

Task<void> SliceJoiner::exchange_with_carries(size_t turn) {
  const Batch decoded = payload_builder_.view();
  for (Candidates& found : candidates_) {
    found.missing.divide(join_.keys.stripe_bits());
    found.outer.divide(join_.keys.stripe_bits());
  }
  for (size_t stripe = 0; stripe < join_.stripes.size(); ++stripe) {
    auto& [turns, carries] = join_.stripes[stripe];
    co_await turns.wait_for(turn);
    // The stripes take equally long, and their turns overlap.
    const SerialTimer timer(join_.context.query, stripe == 0 ? &join_.context.stats : nullptr);
    for (size_t search = 0; search < candidates_.size(); ++search) {
      Candidates& found = candidates_[search];
      carries[search].pass(turn);
      borrow(carries[search], stripe, found);
      carries[search].replace(found.outer.keys_in(stripe), decoded, found.outer.rows_in(stripe),
                              join_.keys_per_stripe());
    }
    turns.pass();
  }
}

// Appends to the slice's payload the carried row for each left row that has no match yet.
void SliceJoiner::borrow(const Carry& carry, size_t stripe, Candidates& found) {
  scratch_.resize(found.missing.keys_in(stripe).size());
  uint32_t* __restrict entries = scratch_.data();
  uint32_t* __restrict matches = found.matches.data();
  const uint32_t* rows = found.missing.rows_in(stripe).data();
  carry.find(found.missing.keys_in(stripe), entries);
  const uint32_t begin = payload_builder_.size();
  uint32_t count = 0;
  for (size_t i = 0, size = scratch_.size(); i < size; ++i) {
    const uint32_t entry = entries[i];
    entries[count] = entry;
    const uint32_t is_found = entry != null_row ? 1 : 0;
    matches[rows[i]] = (begin + count) | (is_found - 1);
    count += is_found;
  }
  carry.store().read({entries, count}, payload_builder_.builders(), begin);
  payload_builder_.grow(count);
}

std::optional<Batch> SliceJoiner::next() {
  while (next_row_ < left_.size()) {
    if (next_row_ == left_.piece_ends[piece_]) ++piece_;
    const uint32_t piece_begin = piece_ == 0 ? 0 : left_.piece_ends[piece_ - 1];
    const uint32_t first = next_row_;
    const uint32_t count =
        std::min(join_.context.query.batch_rows(), left_.piece_ends[piece_] - first);
    next_row_ += count;
    Batch joined = chooser_.join(left_reader_->payload(piece_, {first - piece_begin, count}),
                                 payload_, candidates_.front().matches.data() + first,
                                 candidates_.back().matches.data() + first);
    if (joined.size > 0) return joined;
  }
  return std::nullopt;
}

}  // namespace asofdb
