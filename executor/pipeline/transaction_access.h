#pragma once

#include "planner/plan/scanned_rows.h"

namespace asofdb {

class KeyQueue;
class Transaction;

// What a query has of its transaction.
struct TransactionAccess {
  // A query that only reads needs no more, so a cursor may outlive the transaction.
  ScannedRows rows;
  // Null for a plan that writes nothing.
  Transaction* writer = nullptr;
  KeyQueue* key_queue = nullptr;
  // False for the plans that enforce foreign keys, which leave the queue to whoever runs them.
  bool enforces_keys = true;
};

}  // namespace asofdb
