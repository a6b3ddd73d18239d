#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>

#include "transaction/locks/lock_mode.h"

namespace asofdb {

// The stored tables that a serializable transaction has read and written.
struct TableUse {
  std::set<Oid> read;
  std::set<Oid> written;

  // To be taken in this order, and held from SerialOrder::check until `record`. They keep commits
  // whose order matters from overlapping.
  std::map<LockTag, LockMode> commit_locks() const;
};

// Makes the order of commits a serial order of the serializable transactions. One that writes may
// commit only if no other has written a table that it read since its snapshot, so it might as well
// have run at its commit. One that only reads might as well have run at its snapshot. Thread-safe.
class SerialOrder {
 public:
  // Throws 40001. `snapshot` is the number of the last commit that the transaction sees.
  void check(const TableUse& use, uint64_t snapshot) const;
  // `commit` is the number of the transaction's commit, or of a later one.
  void record(const TableUse& use, uint64_t commit);

 private:
  mutable std::mutex mutex_;
  std::map<Oid, uint64_t> last_writes_;
};

}  // namespace asofdb
