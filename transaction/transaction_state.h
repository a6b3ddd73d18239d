#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "storage/table/table_snapshot.h"
#include "transaction/instance.h"
#include "transaction/instance_state.h"
#include "transaction/keys/key_journal.h"
#include "transaction/locks/advisory_locks.h"
#include "transaction/notify/channels.h"
#include "transaction/transaction.h"

namespace asofdb {

// Zero for an object that has no storage, or for null.
Oid storage_id_of(const CatalogObject* object);

TransactionState& internals_of(Transaction& transaction);

// What a transaction has done to one stored table.
struct PendingTable : OwnChanges {
  explicit PendingTable(TableVersion own_rows, bool is_new_table = false)
      : appended(std::move(own_rows)), is_new(is_new_table) {}

  // Its own rows, under the table's columns as it sees them.
  TableVersion appended;
  bool is_new;
  bool changes_columns = false;
};

// Cheap to copy, which is what a savepoint does.
struct PendingChanges {
  bool empty() const { return objects.empty() && tables.empty(); }

  std::map<Oid, ObjectPtr> objects;    // null for one that is dropped
  std::map<Oid, PendingTable> tables;  // by storage id
};

// The state behind a Transaction: its snapshot, uncommitted changes, locks and savepoints.
struct TransactionState {
  struct Savepoint {
    std::string name;
    PendingChanges changes;
    size_t key_changes = 0;
    size_t lock_grants = 0;
    bool is_read_only = false;
    size_t row_grants = 0;
    size_t advisory_locks = 0;
    Channels::Mark channels;
  };
  // A table as the transaction sees it, kept from one statement to the next.
  struct TableView {
    std::shared_ptr<const TableVersion> base;
    // With the transaction's columns, and without the rows in `placed`.
    std::optional<TableVersion> changed_base;
    // The committed rows that the transaction has deleted: `placed` in parts that `base` has, and
    // `moved` in parts that a job has replaced.
    MarkedParts placed;
    MarkedParts moved;
    std::shared_ptr<const TableSnapshot> snapshot;
  };
  struct TableViews {
    TableView of_snapshot;
    TableView of_last_commit;
  };

  TransactionState(CatalogSession& catalog_session, IsolationLevel level);

  bool is_snapshot_fixed() const {
    return has_run_statement && isolation != IsolationLevel::ReadCommitted;
  }
  // Of a fixed snapshot, it renews only the roles and privileges.
  void renew_snapshot();
  // Also notes the search path and the role.
  void adopt_scope(const Settings& settings);
  void rebuild_catalog();
  Task<void> acquire(LockTag tag, LockMode mode, LockWait wait);
  // An exclusive lock on something that nobody else can know of yet.
  void claim_new(LockTag tag);
  bool holds(LockTag tag, LockMode mode) const;
  // Gives the key journal an owner, unless it has one.
  void begin_claiming_keys();
  // Returns where to note the row locks that it gets, or null if no savepoint needs that.
  RowGrants* begin_locking_rows();
  // A nameless savepoint that is not in the list.
  Savepoint mark() const;
  void roll_back_to(const Savepoint& savepoint);
  // Undoes the keys and lets go of the locks taken since. `catalog` must be as it was then.
  void release_since(const Savepoint& savepoint);

  std::shared_ptr<const TableSnapshot> rows(Oid storage_id);
  // The same over the last commit, whatever the snapshot.
  std::shared_ptr<const TableSnapshot> latest_rows(Oid storage_id);
  // Whether the snapshot has every commit to the table.
  bool sees_latest_rows(const TableDefinition& table) const;

  // The transaction's own rows so far.
  TableVersion appended_to(Oid storage_id) const;
  // Takes in a statement's work: `appended` holds all the transaction's rows, and `deleted` are
  // committed ones.
  void record_write(Oid storage_id, TableVersion appended, const MarkedParts& deleted);
  // For a change to anything but its rows.
  PendingTable& pending_to_edit(Oid storage_id);
  void change_object(Oid oid, const ObjectPtr& object);

  // Keeps sessions out of a database until the transaction ends. False if it has one.
  bool close_database(Oid database);

  // These three are for a serializable transaction. The second throws 40001, and the last comes
  // once the commit has succeeded.
  void note_read(Oid storage_id);
  Task<void> check_serial_order();
  void record_serial_order();

  void apply_on_commit_actions();
  Task<void> commit_changes();
  StoreCommit make_commit();
  void end();

  CatalogSession& session;
  InstanceState& shared;
  TransactionId id;
  IsolationLevel isolation;
  bool is_read_only = false;
  bool has_run_statement = false;
  bool has_ended = false;
  bool has_locked_rows = false;
  bool has_exported = false;
  bool is_stale = false;
  std::vector<std::string> search_path;

  std::shared_ptr<const StoreState> snapshot;
  std::shared_ptr<const Metadata> rights_source;  // of a fixed snapshot, once they are renewed
  std::shared_ptr<const Catalog> catalog;
  std::shared_ptr<CatalogContext> context;  // made when it is asked for
  std::map<Oid, TableViews> views;

  PendingChanges changes;
  UniqueKeyJournal key_journal;
  std::vector<Savepoint> savepoints;
  std::map<LockTag, LockModes> locks;
  std::vector<std::pair<LockTag, LockMode>> lock_grants;  // in order
  std::vector<RowGrants> row_grants;  // since the first savepoint; each begins a new one
  TableUse table_use;
  // Every storage id that DDL has touched, with its object: at the end each may be obsolete.
  std::map<Oid, Oid> touched_storage;
  std::vector<Oid> closed_databases;
  // The stored tables of the views for which it has started journals.
  std::vector<Oid> subscribed;
};

}  // namespace asofdb
