#include "transaction/locks/serial_order.h"

namespace asofdb {

std::map<LockTag, LockMode> TableUse::commit_locks() const {
  std::map<LockTag, LockMode> locks;
  for (const Oid table : read) locks[{LockTag::Kind::Serialization, table}] = LockMode::Share;
  for (const Oid table : written) {
    locks[{LockTag::Kind::Serialization, table}] =
        read.contains(table) ? LockMode::Exclusive : LockMode::Write;
  }
  return locks;
}

void SerialOrder::check(const TableUse& use, uint64_t snapshot) const {
  const std::lock_guard lock(mutex_);
  for (const Oid table : use.read) {
    const auto found = last_writes_.find(table);
    if (found == last_writes_.end() || found->second <= snapshot) continue;
    throw SqlError(SqlState::SerializationFailure,
                   "could not serialize access due to read/write dependencies among transactions")
        .with_detail("Another serializable transaction has changed a table that this one read.")
        .with_hint("The transaction might succeed if retried.");
  }
}

void SerialOrder::record(const TableUse& use, uint64_t commit) {
  const std::lock_guard lock(mutex_);
  for (const Oid table : use.written) last_writes_[table] = std::max(last_writes_[table], commit);
}

}  // namespace asofdb
