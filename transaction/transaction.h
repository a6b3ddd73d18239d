#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "catalog/context/snapshot.h"
#include "common/async/cancellation.h"
#include "common/async/task.h"
#include "common/settings.h"
#include "transaction/locks/lock_mode.h"

namespace asofdb {

class CatalogSession;
struct TransactionState;

// READ UNCOMMITTED is READ COMMITTED. A serializable transaction runs as a repeatable-read one, and
// is checked at its commit: see SerialOrder.
enum class IsolationLevel : uint8_t { ReadCommitted, RepeatableRead, Serializable };

// One transaction of a session, which must outlive it. Not thread-safe, but what it returns is.
//
// The binder cannot wait, so a statement starts with `begin_statement`, or if it writes a table
// with `begin_writing`, whose snapshot is from after the table's lock. It then binds, plans and
// runs. A statement that fails may leave some of its changes: roll back, or roll back to a
// savepoint.
class Transaction final : public Snapshot {
 public:
  explicit Transaction(CatalogSession& session,
                       IsolationLevel isolation = IsolationLevel::ReadCommitted);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  // Rolls back, unless it has ended.
  ~Transaction() override;

  CatalogSession& session() const;
  uint64_t id() const;
  IsolationLevel isolation() const;
  bool is_read_only() const;
  // These throw 25001 where PostgreSQL does, after the first begin_statement.
  void set_isolation(IsolationLevel isolation);
  void set_read_only(bool is_read_only);
  // Throws 25006 in a read-only transaction, naming the command. Temporary tables' rows are exempt,
  // so their writers do not ask.
  void require_writable(std::string_view command) const;

  // Takes the statement's snapshot, which above READ COMMITTED stays the first statement's, and
  // notes the search path and the session's role. Do not call it for SET, SHOW, LOCK and
  // transaction control, which in PostgreSQL fix no snapshot.
  void begin_statement(const Settings& settings);
  // For statements that fix no snapshot. Both bring it up to date, or only its roles and privileges
  // if it is fixed already, and the second also notes the search path and the role.
  void renew_snapshot();
  void renew_scope(const Settings& settings);
  // Lets go of the snapshot's rows, so that their files can be removed while the transaction waits.
  // Only a new statement may read rows after it, and none at all if the snapshot is fixed.
  void release_rows();
  // `begin_statement` after `lock_relation`. In the statement's snapshot the name means what was
  // locked, or nothing.
  Task<void> begin_writing(RelationName table, LockMode mode, const Settings& settings,
                           LockWait wait);

  // pg_export_snapshot, which a worker of the running statement may call, and SET TRANSACTION
  // SNAPSHOT. The name holds until the transaction ends.
  std::string export_snapshot();
  void import_snapshot(const std::string& name);
  // Whether the running statement must be undone and run again: see StatementAttempt.
  bool is_stale() const;
  void mark_stale();

  // The snapshot, with this transaction's changes so far. What these return may outlive the
  // transaction, but not the Instance.
  const std::shared_ptr<const Catalog>& catalog() const override;
  const std::shared_ptr<CatalogContext>& context() const override;
  std::shared_ptr<const TableSnapshot> rows(const TableDefinition& table) const override;
  std::shared_ptr<const PartitionedRows> partitioned_rows(
      const TableDefinition& table) const override;
  bool has_reliable_keys(const TableDefinition& table) const override;

  // The same over the last commit, whatever the snapshot.
  std::shared_ptr<const TableSnapshot> latest_rows(const TableDefinition& table) const;

  // For DDL that checks or rewrites rows. Throws 40001 if the snapshot lacks a commit to the table.
  void require_latest_rows(const TableDefinition& table) const;

  // Locks are held until the transaction ends, or rolls back past them. Taking one renews the
  // snapshot, or the privileges of a fixed one, so definitions must be looked up afterwards. If it
  // is fixed, and the object has been altered since, that is 40001.
  //
  // Returns what the name means once that is locked, or null if it means nothing.
  Task<RelationPtr> lock_relation(RelationName name, LockMode mode, const Settings& settings,
                                  LockWait wait);
  Task<void> lock(Oid object, LockMode mode, LockWait wait);
  // Keeps others from creating an object of this name under `parent`, which is zero for roles and
  // databases, and from dropping `parent`.
  Task<void> lock_name(Oid parent, std::string name, LockWait wait);
  bool holds_lock(Oid object, LockMode mode) const;
  // Keeps sessions out of a database until the transaction ends. False if it still has one after a
  // short wait.
  Task<bool> close_database(Oid database, Cancellation* cancellation);

  Oid allocate_oid();
  // Adds or replaces an object, which the caller has locked (or whose name it has). Storage
  // follows the `storage_id` and columns of a table, and the `storage_id` of a sequence.
  void put(const ObjectPtr& object);
  // Drops that object only. Commit fails if anything that needs it is left.
  void drop(Oid object);

  // The last two throw 3B001 for an unknown name. A rollback frees the locks taken since.
  void savepoint(std::string name);
  void release_savepoint(std::string_view name);
  void rollback_to_savepoint(std::string_view name);

  // Returns once the changes are durable and visible, without suspending if there are none. If it
  // throws, the transaction has been rolled back.
  Task<void> commit();
  void rollback();

 private:
  friend TransactionState& internals_of(Transaction& transaction);

  std::unique_ptr<TransactionState> state_;
};

}  // namespace asofdb
