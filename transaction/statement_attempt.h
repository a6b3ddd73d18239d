#pragma once

#include <memory>

#include "transaction/transaction.h"

namespace asofdb {

// One run of a statement that locks rows. Under READ COMMITTED it goes stale if it finds that
// another transaction has changed one of them since its snapshot. It then goes on only to take its
// other locks, is undone, and runs again. Since it keeps the locks, no row makes it stale twice.
class StatementAttempt {
 public:
  explicit StatementAttempt(Transaction& transaction);
  ~StatementAttempt();

  // Undoes all that has happened since this object was made, except for locks on rows and tables
  // and for sequences, and renews the snapshot.
  void undo();

 private:
  struct Start;

  TransactionState& transaction_;
  std::unique_ptr<Start> start_;
};

}  // namespace asofdb
