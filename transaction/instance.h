#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/schema/catalog.h"
#include "catalog/schema/virtual_table.h"
#include "common/async/scheduler.h"
#include "common/memory/memory_pool.h"
#include "storage/store/store_options.h"

namespace asofdb {

class AdvisoryLocks;
class Channels;
class LockManager;
class SessionSequences;
class ViewUpkeep;
struct InstanceState;

// An open data directory with all its databases. Thread-safe. The scheduler and the pool must
// outlive it, and it must outlive its sessions and whatever they returned.
class Instance {
 public:
  // Creates the directory or recovers it, blocking meanwhile. Throws SqlError if it is in use,
  // damaged or of a newer format. The block cache, tails and key indexes are charged to `memory`,
  // and the cache becomes its reclaimer.
  Instance(const StoreOptions& options, Scheduler& scheduler, MemoryPool& memory,
           const VirtualTableRegistry& virtual_tables = {},
           std::shared_ptr<IndexBinder> index_binder = nullptr);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  // Writes a last checkpoint, blocking meanwhile. Not on a worker.
  ~Instance();

  // Whether the directory was new.
  bool was_created() const;
  // As of the last commit: for logging in.
  std::shared_ptr<const Catalog> catalog() const;
  StoreMetrics metrics() const;
  const LockManager& locks() const;

  // As in Store.
  void start_view_upkeep(ViewUpkeep& upkeep);
  void stop_jobs();
  Task<void> checkpoint(Cancellation* cancellation = nullptr);
  Task<void> vacuum(std::vector<TablePtr> tables, Cancellation* cancellation = nullptr);
  // The caller has the table's Exclusive lock.
  Task<std::vector<SqlError>> drop_damaged_rows(TablePtr table,
                                                Cancellation* cancellation = nullptr);
  // Writes a data directory that holds every commit so far. The target must be empty or absent.
  Task<void> backup(std::string directory, Cancellation* cancellation = nullptr);

 private:
  friend class CatalogSession;
  friend struct TransactionState;

  InstanceState& state() const { return *state_; }

  std::unique_ptr<InstanceState> state_;
};

// What outlasts a session's transactions: its database and role, its temporary tables, the
// values that currval returns, its advisory locks and its channels. Not thread-safe.
class CatalogSession {
 public:
  // Throws 3D000 or 28000 if the database or the role does not exist. Checks no privilege.
  CatalogSession(Instance& instance, std::string_view database, std::string_view role);
  CatalogSession(const CatalogSession&) = delete;
  CatalogSession& operator=(const CatalogSession&) = delete;
  // Drops its temporary tables, without waiting. Its transaction must have ended.
  ~CatalogSession();

  Instance& instance() const { return instance_; }
  Oid database() const { return database_; }
  Oid login_role() const { return login_role_; }
  // current_user. A change takes effect at the next statement.
  Oid role() const { return role_; }
  void set_role(Oid role) { role_ = role; }
  // Zero until `reserve_temporary_schema` has been called.
  Oid temporary_schema() const { return temporary_schema_; }
  Oid reserve_temporary_schema();

  const std::shared_ptr<SessionSequences>& sequences() const { return sequences_; }
  // DISCARD SEQUENCES.
  void discard_sequences();

  // These three are thread-safe.
  uint64_t lock_owner() const { return lock_owner_; }
  AdvisoryLocks& advisory_locks() const { return *advisory_locks_; }
  Channels& channels() const { return *channels_; }

 private:
  Instance& instance_;
  Oid database_ = 0;
  Oid login_role_ = 0;
  Oid role_ = 0;
  Oid temporary_schema_ = 0;
  std::shared_ptr<SessionSequences> sequences_;
  const uint64_t lock_owner_;
  std::unique_ptr<AdvisoryLocks> advisory_locks_;
  std::unique_ptr<Channels> channels_;
};

// For `asofdb check`: reads and verifies every file of a directory that no server has open, and
// changes nothing.
CheckReport check_data_directory(const StoreOptions& options);

}  // namespace asofdb
