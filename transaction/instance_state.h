#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "storage/store/store.h"
#include "transaction/definition_memory.h"
#include "transaction/exported_snapshots.h"
#include "transaction/keys/key_index.h"
#include "transaction/locks/lock_manager.h"
#include "transaction/locks/serial_order.h"
#include "transaction/notify/notification_hub.h"
#include "transaction/sequences.h"

namespace asofdb {

// Counts each database's sessions, and keeps new ones out of one that is being dropped or renamed.
// Thread-safe.
class DatabaseUsers {
 public:
  // False if the database is closed.
  bool enter(Oid database);
  void leave(Oid database);
  // False if it has a session.
  bool close(Oid database);
  void reopen(Oid database);

 private:
  static constexpr int closed = -1;

  std::mutex mutex_;
  std::map<Oid, int> counts_;
};

// What the transactions of an instance share.
struct InstanceState {
  InstanceState(const StoreOptions& options, const MetadataSeed& seed, Scheduler& scheduler,
                MemoryPool& memory)
      : definitions(memory),
        store(options, seed, scheduler, memory),
        locks(scheduler, memory),
        notifications(memory),
        sequences(store) {}

  DefinitionMemory definitions;
  Store store;
  LockManager locks;
  SerialOrder serial_order;
  ExportedSnapshots exported_snapshots;
  NotificationHub notifications;
  SequenceCounters sequences;
  UniqueIndexRegistry keys;
  DatabaseUsers users;
  std::atomic<TransactionId> next_transaction_id = 1;
};

}  // namespace asofdb
