#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "common/memory/memory_pool.h"
#include "functions/set_function.h"
#include "planner/plan/key_watch.h"

namespace asofdb {

class ChangedKeys;

struct PendingKeys {
  KeyWatch watch;
  std::shared_ptr<ChangedKeys> keys;
};

// A transaction's keys for which a foreign key is yet to be enforced. They are due at the end of
// the statement, or deferred to the end of the transaction. Not thread-safe.
class KeyQueue {
 public:
  // What a savepoint keeps. The keys are shared, and only grow: a check is of the rows as they then
  // are, so it passes for a key whose change has been rolled back.
  struct Deferred {
    std::map<std::pair<Oid, KeyEvent>, PendingKeys> keys;
    std::optional<bool> defers_all;
    std::map<Oid, bool> defers;
  };

  explicit KeyQueue(MemoryPool& memory) : memory_(memory) {}

  // Where a write is to record keys, which have these columns.
  std::shared_ptr<ChangedKeys> keys_for(const KeyWatch& watch, std::vector<NamedType> columns);
  bool has_due() const { return !due_.empty(); }
  // The oldest that are due.
  std::optional<PendingKeys> take_due();
  // For an attempt at a statement that is undone.
  size_t due_count() const { return due_.size(); }
  void drop_due_after(size_t count) { due_.resize(count); }
  // At the end of a statement, which may have recorded no key for a deferred check.
  void forget_empty();

  // SET CONSTRAINTS, for all if none is given. What is no longer deferred becomes due.
  void set_deferred(std::span<const Oid> constraints, bool is_deferred);
  // Whether changes to the table await a deferred check.
  bool has_deferred(Oid table) const;

  const Deferred& deferred() const { return deferred_; }
  void restore(Deferred deferred) {
    due_.clear();
    deferred_ = std::move(deferred);
  }

 private:
  bool defers(const KeyWatch& watch) const;

  MemoryPool memory_;
  std::deque<PendingKeys> due_;
  Deferred deferred_;
};

}  // namespace asofdb
