#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>

#include "common/type.h"

namespace asofdb {

// What pg_stat_database counts of one database, since the server started.
struct DatabaseCounters {
  std::atomic<uint64_t> sessions = 0;
  std::atomic<uint64_t> commits = 0;
  std::atomic<uint64_t> rollbacks = 0;
  std::atomic<uint64_t> deadlocks = 0;
  std::atomic<uint64_t> statement_micros = 0;
};

// Thread-safe.
class CountersByDatabase {
 public:
  // They last as long as this object, since an oid is not used again.
  DatabaseCounters& of(Oid database) {
    const std::lock_guard lock(mutex_);
    return counters_[database];
  }

 private:
  std::mutex mutex_;
  std::map<Oid, DatabaseCounters> counters_;
};

}  // namespace asofdb
