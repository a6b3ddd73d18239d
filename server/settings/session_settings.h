#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "server/settings/session_values.h"

namespace asofdb {

using SessionValuesPtr = std::shared_ptr<const SessionValues>;

// One session's settings as they change within and between transactions. Each change makes a new
// immutable copy, so statements keep theirs and undoing is cheap. Thread-safe, since set_config
// runs on the workers.
class SessionSettings {
 public:
  // A state to roll back to.
  struct Mark {
    SessionValuesPtr current;
    SessionValuesPtr lasting;  // what a commit keeps: `current` without SET LOCAL
  };

  explicit SessionSettings(const SessionValuesPtr& initial)
      : initial_(initial), state_{initial, initial} {}

  // What RESET returns to.
  const SessionValues& initial() const { return *initial_; }
  SessionValuesPtr current() const;

  // Changes nothing if `edit` throws. It may be called twice.
  void change(bool is_local, const std::function<void(SessionValues&)>& edit);

  // Gives a new transaction the default mode. Returns the state to restore if it is rolled back.
  Mark begin_transaction();
  void commit();
  Mark mark() const;
  void restore(Mark mark);

 private:
  const SessionValuesPtr initial_;
  mutable std::mutex mutex_;
  Mark state_;
};

void assign_transaction_mode(SessionValues& values, TransactionMode mode);

}  // namespace asofdb
