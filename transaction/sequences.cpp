#include "transaction/sequences.h"

#include "catalog/records/catalog_metadata.h"

namespace asofdb {

std::shared_ptr<const SequenceDefinition> SequenceCounters::latest_definition(Oid sequence) const {
  return catalog_of(*store_.state())->find<SequenceDefinition>(sequence);
}

Counter& SequenceCounters::counter_of(const SequenceDefinition& sequence) {
  if (const auto found = counters_.find(sequence.storage_id); found != counters_.end()) {
    return found->second;
  }
  const auto state = store_.state();
  // After a concurrent ALTER SEQUENCE RESTART, recreating the old counter would repeat its values.
  const auto latest = catalog_of(*state)->find<SequenceDefinition>(sequence.oid);
  if (latest && latest->storage_id > sequence.storage_id) {
    throw SqlError(SqlState::SerializationFailure, "sequence \"{}\" was restarted concurrently",
                   sequence.name);
  }
  const Counter* stored = state->counters.find(sequence.storage_id);
  return counters_[sequence.storage_id] =
             stored ? *stored : Counter{0, sequence.first_value, false, sequence.is_temporary};
}

void SequenceCounters::move(const SequenceDefinition& sequence, Counter& counter,
                            SequencePosition position) {
  ++counter.version;
  counter.value = position.last_value;
  counter.is_called = position.is_called;
  if (!sequence.is_temporary) moved_.insert(sequence.storage_id);
}

int64_t SequenceCounters::next(const SequenceDefinition& sequence) {
  const std::lock_guard lock(mutex_);
  Counter& counter = counter_of(sequence);
  Int128 value = Int128{counter.value} + (counter.is_called ? sequence.increment : 0);
  if (value < sequence.min || value > sequence.max) {
    const bool ascends = sequence.increment > 0;
    if (!sequence.cycles) {
      throw SqlError(SqlState::SequenceGeneratorLimitExceeded,
                     "nextval: reached {} value of sequence \"{}\" ({})",
                     ascends ? "maximum" : "minimum", sequence.name,
                     ascends ? sequence.max : sequence.min);
    }
    value = ascends ? sequence.min : sequence.max;
  }
  move(sequence, counter, {static_cast<int64_t>(value), true});
  return counter.value;
}

void SequenceCounters::set(const SequenceDefinition& sequence, SequencePosition position) {
  if (position.last_value < sequence.min || position.last_value > sequence.max) {
    throw SqlError(SqlState::NumericValueOutOfRange,
                   "setval: value {} is out of bounds for sequence \"{}\" ({}..{})",
                   position.last_value, sequence.name, sequence.min, sequence.max);
  }
  const std::lock_guard lock(mutex_);
  move(sequence, counter_of(sequence), position);
}

Counter SequenceCounters::current(const SequenceDefinition& sequence) {
  const std::lock_guard lock(mutex_);
  return counter_of(sequence);
}

SequencePosition SequenceCounters::position(const SequenceDefinition& sequence) {
  const Counter counter = current(sequence);
  return {counter.value, counter.is_called};
}

std::vector<CounterChange> SequenceCounters::unsaved() {
  const std::lock_guard lock(mutex_);
  std::vector<CounterChange> changes;
  if (moved_.empty()) return changes;
  const auto state = store_.state();
  // A counter that is not stored yet is saved by the transaction that creates it.
  std::erase_if(moved_, [&](Oid id) {
    const Counter* stored = state->counters.find(id);
    return !stored || stored->version >= counters_[id].version;
  });
  for (const Oid id : moved_) changes.push_back({id, false, counters_[id]});
  return changes;
}

void SequenceCounters::forget(Oid storage_id) {
  const std::lock_guard lock(mutex_);
  counters_.erase(storage_id);
  moved_.erase(storage_id);
}

int64_t SessionSequences::next(const SequenceDefinition& sequence) {
  const std::lock_guard lock(mutex_);
  const int64_t value = counters_.next(sequence);
  has_moved_ = true;
  last_values_[sequence.oid] = value;
  last_sequence_ = sequence.oid;
  return value;
}

void SessionSequences::set(const SequenceDefinition& sequence, SequencePosition position) {
  const std::lock_guard lock(mutex_);
  counters_.set(sequence, position);
  has_moved_ = true;
  if (position.is_called) last_values_[sequence.oid] = position.last_value;
}

std::optional<int64_t> SessionSequences::last_value_of(Oid sequence) const {
  const std::lock_guard lock(mutex_);
  const auto found = last_values_.find(sequence);
  return found == last_values_.end() ? std::nullopt : std::optional(found->second);
}

Oid SessionSequences::last_sequence() const {
  const std::lock_guard lock(mutex_);
  return last_sequence_;
}

void SessionSequences::discard() {
  const std::lock_guard lock(mutex_);
  last_values_.clear();
  last_sequence_ = 0;
}

}  // namespace asofdb
