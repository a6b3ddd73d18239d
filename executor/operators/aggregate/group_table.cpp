#include "executor/operators/aggregate/group_table.h"

#include <algorithm>
#include <numeric>

#include "common/vector/integer_runs.h"
#include "functions/expr/truth.h"
#include "storage/encoding/integer_kernels.h"

namespace asofdb {

Positions GroupFeed::call_inputs() const {
  Positions read;
  for (const Call& call : calls) {
    for (const uint32_t position : call.args) add_position(read, position);
    if (call.filter) add_position(read, *call.filter);
  }
  return read;
}

GroupTable::GroupTable(const GroupShape& shape, OperatorContext context)
    : shape_(shape),
      context_(context),
      offsets_{0},
      memory_(context.memory()),
      keys_(shape.keys, memory_),
      cache_(memory_),
      carried_(shape.carried, &memory_),
      states_(&memory_),
      arena_(&memory_),
      ids_(&memory_),
      selected_(&memory_) {
  for (const auto& function : shape.functions) {
    offsets_.push_back(offsets_.back() + function->state_size());
  }
  add_missing_states();
}

void GroupTable::add_missing_states() {
  states_.resize(size() * offsets_.back(), std::byte{0});
}

void GroupTable::expect_ascending_keys() {
  if (AscendingKeys::suits(shape_.keys) && shape_.carried.empty()) {
    ascending_.emplace(shape_.keys[0], memory_);
  }
}

// The keys are distinct, so each keeps its number.
Task<void> GroupTable::hash_keys() {
  if (!ascending_) co_return;
  const AscendingKeys& ascending = *ascending_;
  const uint32_t step = context_.query.batch_rows();
  keys_.reserve(std::min(size(), context_.task_rows()));
  while (keys_.capacity() < size()) co_await keys_.grow(context_);
  ids_.resize(step);
  co_await context_.in_steps(size(), step, [&](size_t begin, size_t end) {
    const Vector keys = ascending.read(begin, end - begin);
    keys_.add({&keys, 1}, keys.size(), ids_.data());
  });
  ascending_.reset();
}

Task<void> GroupTable::grow() {
  co_await (ascending_ ? ascending_->grow(context_) : keys_.grow(context_));
  co_await carried_.reserve(capacity(), context_);
  co_await reserve_in_steps(states_, capacity() * offsets_.back(), &memory_, context_);
}

void GroupTable::prefetch_states(Rows ids) const {
  constexpr size_t cached_bytes = size_t{1} << 20;
  if (states_.size() <= cached_bytes) return;
  const size_t stride = offsets_.back();
  for (const uint32_t id : ids) __builtin_prefetch(&states_[id * stride], 0, 2);
}

void GroupTable::add(const Batch& batch, const GroupFeed& feed) {
  if (batch.size > step_rows_) {
    for (uint32_t begin = 0; begin < batch.size; begin += step_rows_) {
      add(batch.slice(begin, std::min(step_rows_, batch.size - begin)), feed);
    }
    return;
  }
  if (!feed.filter) return add_rows(batch, feed);
  const Rows rows = select_true(batch.columns[*feed.filter]);
  if (!rows.empty()) add_rows(batch.take(rows), feed);
}

// Functions take the rows of one group several times as fast as mixed ones, in SIMD registers.
void GroupTable::add_rows(const Batch& batch, const GroupFeed& feed) {
  if (shape_.keys.empty()) return add_to_group(0, batch, feed);
  const auto is_constant = [&](uint32_t key) { return batch.columns[key].is_constant(); };
  if (std::ranges::all_of(feed.keys, is_constant)) {
    find_groups(batch.slice(0, 1), feed);
    return add_to_group(ids_[0], batch, feed);
  }
  find_groups(batch, feed);
  if (feed.calls.empty() || try_add_runs(batch, feed) || try_add_by_group(batch, feed)) return;
  for (const GroupFeed::Call& call : feed.calls) update(call, batch);
}

// For rows that arrive in long runs of one group.
bool GroupTable::try_add_runs(const Batch& batch, const GroupFeed& feed) {
  const uint32_t* ids = ids_.data();
  uint32_t runs = 1;
  for (size_t row = 1; row < batch.size; ++row) runs += ids[row] != ids[row - 1] ? 1 : 0;
  if (runs * rows_worth_a_call() > batch.size) return false;
  for (uint32_t begin = 0, end = 0; begin < batch.size; begin = end) {
    end = begin + equal_prefix({ids + begin, ids + batch.size});
    add_to_group(ids[begin], batch.slice(begin, end - begin), feed);
  }
  return true;
}

// For a few groups and several calls, which then share the cost of picking out each group's rows.
bool GroupTable::try_add_by_group(const Batch& batch, const GroupFeed& feed) {
  constexpr uint32_t max_groups = 8;
  constexpr size_t least_calls = 3;
  if (size() > max_groups || feed.calls.size() < least_calls ||
      size() * rows_worth_a_call() > batch.size) {
    return false;
  }
  const Positions read = feed.call_inputs();
  PodArray<uint32_t> rows(nullptr, batch.size);
  std::vector<uint64_t> members;
  for (uint32_t group = 0; group < size(); ++group) {
    members.assign(bits::word_count(batch.size), 0);
    encoding::mark_within({ids_.data(), sizeof(uint32_t)}, batch.size, group, 0, members.data());
    const uint32_t count = bits::to_indexes(members.data(), batch.size, 0, rows.data());
    if (count == 0) continue;
    Batch part{std::vector<Vector>(batch.columns.size()), count};
    for (const uint32_t column : read) {
      part.columns[column] = batch.columns[column].take({rows.data(), count});
    }
    add_to_group(group, part, feed);
  }
  return true;
}

void GroupTable::add_to_group(uint32_t group, const Batch& batch, const GroupFeed& feed) {
  AggregateContext context{arena_, context_.query.functions};
  for (const GroupFeed::Call& call : feed.calls) {
    Batch args = pick(batch, call.args);
    if (call.filter) args = args.take(select_true(batch.columns[*call.filter]));
    if (args.size == 0) continue;
    function(call.function)
        .update_one(&states_of(call.function).at<std::byte>(group), args.size, args.columns,
                    context);
  }
}

std::span<uint32_t> GroupTable::select_true(const Vector& condition) {
  selected_.resize(condition.size());
  return {selected_.data(), true_rows(condition, selected_.data())};
}

Rows GroupTable::find(const Batch& batch, const GroupFeed& feed) {
  if (shape_.keys.empty()) {
    ids_.clear();
    ids_.resize(batch.size, 0);
  } else {
    find_groups(batch, feed);
  }
  return {ids_.data(), batch.size};
}

void GroupTable::find_groups(const Batch& batch, const GroupFeed& feed) {
  const uint32_t old_size = size();
  ids_.resize(batch.size);
  if (ascending_) {
    ascending_->add(batch.columns[feed.keys[0]], ids_.data());
    return add_missing_states();
  }
  cache_.find(pick(batch, feed.keys).columns, batch.size, ids_.data(),
              [&](auto keys, uint32_t count, uint32_t* ids) { keys_.add(keys, count, ids); });
  add_missing_states();
  prefetch_states({ids_.data(), batch.size});
  if (shape_.carried.empty() || size() == old_size) return;
  const Rows missed = cache_.missed_rows();
  selected_.clear();
  for (const uint32_t row : keys_.new_rows()) {
    selected_.push_back(missed.empty() ? row : missed[row]);
  }
  const Batch firsts = pick(batch, feed.carried).take({selected_.data(), selected_.size()});
  carried_.append(firsts.columns, firsts.size);
  carried_.copy_strings(old_size, arena_);
}

void GroupTable::update(const GroupFeed::Call& call, const Batch& batch) {
  Batch args = pick(batch, call.args);
  Rows ids(ids_.data(), ids_.size());
  if (call.filter) {
    const std::span<uint32_t> rows = select_true(batch.columns[*call.filter]);
    if (rows.empty()) return;
    args = args.take(rows);
    for (uint32_t& row : rows) row = ids_[row];
    ids = rows;
  }
  AggregateContext context{arena_, context_.query.functions};
  function(call.function).update(states_of(call.function), ids, args.columns, context);
}

Task<void> GroupTable::partition(uint32_t bits) {
  if (shape_.keys.empty()) co_return;
  co_await hash_keys();
  partitions_ = co_await keys_.partition(bits, context_);
}

void GroupTable::merge(std::span<const std::unique_ptr<GroupTable>> tables, uint32_t partition) {
  if (shape_.keys.empty()) {
    ids_.resize(1, 0);
    for (const auto& table : tables) combine(*table, {ids_.data(), 1});
    return;
  }
  std::vector<KeyPartitions::Members> members;
  size_t total = 0;
  for (const auto& table : tables) {
    total += members.emplace_back(table->partitions_->members_of(partition)).ids.size();
  }
  keys_.reserve(total);
  states_.reserve(total * offsets_.back());
  constexpr size_t step = 512;
  for (size_t i = 0; i < tables.size(); ++i) {
    const auto& [ids, hashes] = members[i];
    for (size_t begin = 0; begin < ids.size(); begin += step) {
      merge_groups(*tables[i], {&ids[begin], std::min(step, ids.size() - begin)}, &hashes[begin]);
    }
  }
}

void GroupTable::merge(const GroupTable& source, uint32_t begin, uint32_t count) {
  ids_.resize(count);
  keys_.add(source.read_keys(begin, count), count, ids_.data());
  add_missing_states();
  selected_.resize(count);
  std::iota(selected_.begin(), selected_.end(), begin);
  combine(source, {selected_.data(), count});
}

void GroupTable::merge_groups(const GroupTable& source, Rows source_ids, const uint32_t* hashes) {
  source.prefetch_states(source_ids);
  ids_.resize(source_ids.size());
  keys_.add(source.keys_, source_ids, hashes, ids_.data());
  add_missing_states();
  if (!shape_.carried.empty()) {
    selected_.clear();
    for (const uint32_t row : keys_.new_rows()) selected_.push_back(source_ids[row]);
    carried_.append(source.carried_, {selected_.data(), selected_.size()});
  }
  combine(source, source_ids);
}

void GroupTable::combine(const GroupTable& source, Rows source_ids) {
  AggregateContext context{arena_, context_.query.functions};
  for (size_t i = 0; i < shape_.functions.size(); ++i) {
    if (const auto external = external_.find(i); external != external_.end()) {
      for (size_t j = 0; j < source_ids.size(); ++j) {
        external->second.states.push_back(
            {&source.states_of(i).at<std::byte>(source_ids[j]), ids_[j]});
      }
      continue;
    }
    shape_.functions[i]->combine(states_of(i), {ids_.data(), ids_.size()}, source.states_of(i),
                                 source_ids, context);
  }
}

std::vector<Vector> GroupTable::read_keys(uint32_t begin, uint32_t count) const {
  if (ascending_) return {ascending_->read(begin, count)};
  return keys_.read(begin, count);
}

Batch GroupTable::read(uint32_t begin, uint32_t count) const {
  Batch batch{read_keys(begin, count), count};
  std::ranges::move(carried_.unpack(begin, count), std::back_inserter(batch.columns));
  Arena scratch(&memory_);
  AggregateContext context{scratch, context_.query.functions};
  for (size_t i = 0; i < shape_.functions.size(); ++i) {
    const auto given = external_.find(i);
    batch.columns.push_back(given != external_.end()
                                ? given->second.results.slice(begin, count)
                                : function(i).finalize(states_of(i), begin, count, context));
  }
  return batch;
}

}  // namespace asofdb
