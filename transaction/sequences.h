#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "catalog/context/sequence_access.h"
#include "storage/store/store.h"

namespace asofdb {

// Where every sequence stands, apart from any transaction. Each commit logs all the positions that
// have moved, so a value that is stored or acknowledged is never given out again. Thread-safe.
class SequenceCounters {
 public:
  explicit SequenceCounters(Store& store) : store_(store) {}

  // As last committed, or null if there is no such sequence now.
  std::shared_ptr<const SequenceDefinition> latest_definition(Oid sequence) const;

  // Throws 2200H at the end of a sequence that does not cycle.
  int64_t next(const SequenceDefinition& sequence);
  void set(const SequenceDefinition& sequence, SequencePosition position);
  SequencePosition position(const SequenceDefinition& sequence);

  // For the commit that creates the sequence's counter.
  Counter current(const SequenceDefinition& sequence);
  // The positions that are not yet durable.
  std::vector<CounterChange> unsaved();
  void forget(Oid storage_id);

 private:
  Counter& counter_of(const SequenceDefinition& sequence);
  void move(const SequenceDefinition& sequence, Counter& counter, SequencePosition position);

  Store& store_;
  std::mutex mutex_;
  std::map<Oid, Counter> counters_;
  std::set<Oid> moved_;
};

// One session's use of sequences. Thread-safe, as a statement's workers share it.
class SessionSequences final : public SequenceAccess {
 public:
  explicit SessionSequences(SequenceCounters& counters) : counters_(counters) {}

  std::shared_ptr<const SequenceDefinition> latest_definition(Oid sequence) const override {
    return counters_.latest_definition(sequence);
  }
  SequencePosition position(const SequenceDefinition& sequence) const override {
    return counters_.position(sequence);
  }
  int64_t next(const SequenceDefinition& sequence) override;
  void set(const SequenceDefinition& sequence, SequencePosition position) override;
  std::optional<int64_t> last_value_of(Oid sequence) const override;
  Oid last_sequence() const override;

  void discard();

  // Whether a sequence has been moved since the last call, so that a commit must be logged.
  bool take_has_moved() { return has_moved_.exchange(false); }

 private:
  SequenceCounters& counters_;
  std::atomic<bool> has_moved_ = false;
  mutable std::mutex mutex_;
  std::map<Oid, int64_t> last_values_;
  Oid last_sequence_ = 0;
};

}  // namespace asofdb
