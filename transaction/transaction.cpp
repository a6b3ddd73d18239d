// The rules of a transaction as SQL sees them: when its mode may change, and how snapshots, locks
// and savepoints interact. TransactionState holds the data and builds the commit. A snapshot is
// *fixed* once a REPEATABLE READ or SERIALIZABLE transaction has run its first statement.

#include "transaction/transaction.h"

#include <algorithm>
#include <chrono>

#include "catalog/context/partitioned_rows.h"
#include "catalog/records/catalog_metadata.h"
#include "common/async/sleep.h"
#include "transaction/transaction_state.h"

namespace asofdb {
namespace {

// A client that has just disconnected may still be counted, so its session is given time to end.
constexpr std::chrono::milliseconds session_poll_interval{20};
constexpr int session_polls = 100;

// Names may repeat, and the newest hides the others.
auto find_savepoint(TransactionState& state, std::string_view name) {
  const auto found = std::find_if(state.savepoints.rbegin(), state.savepoints.rend(),
                                  [&](const auto& savepoint) { return savepoint.name == name; });
  if (found == state.savepoints.rend()) {
    throw SqlError(SqlState::InvalidSavepointSpecification, "savepoint \"{}\" does not exist",
                   name);
  }
  return std::prev(found.base());
}

}  // namespace

Transaction::Transaction(CatalogSession& session, IsolationLevel isolation)
    : state_(std::make_unique<TransactionState>(session, isolation)) {}

TransactionState& internals_of(Transaction& transaction) {
  return *transaction.state_;
}

Transaction::~Transaction() {
  rollback();
}

CatalogSession& Transaction::session() const {
  return state_->session;
}

uint64_t Transaction::id() const {
  return state_->id;
}

IsolationLevel Transaction::isolation() const {
  return state_->isolation;
}

bool Transaction::is_read_only() const {
  return state_->is_read_only;
}

void Transaction::set_isolation(IsolationLevel isolation) {
  if (isolation == state_->isolation) return;
  if (state_->has_run_statement) {
    throw SqlError(SqlState::ActiveSqlTransaction,
                   "SET TRANSACTION ISOLATION LEVEL must be called before any query");
  }
  if (!state_->savepoints.empty()) {
    throw SqlError(SqlState::ActiveSqlTransaction,
                   "SET TRANSACTION ISOLATION LEVEL must not be called in a subtransaction");
  }
  state_->isolation = isolation;
}

void Transaction::set_read_only(bool is_read_only) {
  if (state_->is_read_only && !is_read_only &&
      (state_->has_run_statement || !state_->savepoints.empty())) {
    throw SqlError(SqlState::ActiveSqlTransaction,
                   "transaction read-write mode must be set before any query");
  }
  state_->is_read_only = is_read_only;
  state_->context = nullptr;
}

void Transaction::require_writable(std::string_view command) const {
  if (state_->is_read_only) {
    throw SqlError(SqlState::ReadOnlySqlTransaction, "cannot execute {} in a read-only transaction",
                   command);
  }
}

void Transaction::begin_statement(const Settings& settings) {
  state_->adopt_scope(settings);
  state_->has_run_statement = true;
}

void Transaction::renew_snapshot() {
  state_->renew_snapshot();
}

void Transaction::release_rows() {
  const StoreState& held = *state_->snapshot;
  state_->snapshot = std::make_shared<StoreState>(StoreState{
      .counters = held.counters, .metadata = held.metadata, .last_commit = held.last_commit});
  // Keep the cached views of the tables that this transaction has changed: they are slow to
  // rebuild.
  std::erase_if(state_->views,
                [&](const auto& view) { return !state_->changes.tables.contains(view.first); });
}

void Transaction::renew_scope(const Settings& settings) {
  state_->adopt_scope(settings);
}

Task<void> Transaction::begin_writing(RelationName table, LockMode mode, const Settings& settings,
                                      LockWait wait) {
  // lock_relation takes the snapshot once it has the lock. Do not take another, in which the name
  // could mean a new table.
  co_await lock_relation(std::move(table), mode, settings, wait);
  state_->has_run_statement = true;
}

std::string Transaction::export_snapshot() {
  if (!state_->savepoints.empty()) {
    throw SqlError(SqlState::ActiveSqlTransaction,
                   "cannot export a snapshot from a subtransaction");
  }
  state_->has_exported = true;
  return state_->shared.exported_snapshots.add(
      {state_->snapshot, id(), session().database(), isolation() == IsolationLevel::Serializable});
}

void Transaction::import_snapshot(const std::string& name) {
  if (state_->has_run_statement || !state_->savepoints.empty() || !state_->changes.empty()) {
    throw SqlError(SqlState::ActiveSqlTransaction,
                   "SET TRANSACTION SNAPSHOT must be called before any query");
  }
  const auto require = [](bool holds, std::string_view problem) {
    if (!holds) throw SqlError(SqlState::FeatureNotSupported, "{}", problem);
  };
  require(isolation() != IsolationLevel::ReadCommitted,
          "a snapshot-importing transaction must have isolation level SERIALIZABLE or REPEATABLE "
          "READ");
  const ExportedSnapshot exported = state_->shared.exported_snapshots.find(name);
  require(
      isolation() != IsolationLevel::Serializable || exported.is_serializable,
      "a serializable transaction cannot import a snapshot from a non-serializable transaction");
  require(exported.database == session().database(),
          "cannot import a snapshot from a different database");
  state_->snapshot = exported.state;
  state_->has_run_statement = true;
  state_->rebuild_catalog();
  // Roles and privileges are always the latest, even in an imported snapshot.
  state_->renew_snapshot();
}

bool Transaction::is_stale() const {
  return state_->is_stale;
}

void Transaction::mark_stale() {
  state_->is_stale = true;
}

const std::shared_ptr<const Catalog>& Transaction::catalog() const {
  return state_->catalog;
}

const std::shared_ptr<CatalogContext>& Transaction::context() const {
  if (!state_->context) {
    const CatalogSession& owner = session();
    state_->context = std::make_shared<CatalogContext>(
        state_->catalog,
        NameScope{owner.database(), owner.role(), owner.temporary_schema(), state_->search_path},
        CatalogContext::without_rows(*state_->snapshot, state_->shared.store), owner.sequences(),
        state_->is_read_only);
  }
  return state_->context;
}

std::shared_ptr<const TableSnapshot> Transaction::rows(const TableDefinition& table) const {
  state_->note_read(table.storage_id);
  return state_->rows(table.storage_id);
}

std::shared_ptr<const PartitionedRows> Transaction::partitioned_rows(
    const TableDefinition& table) const {
  std::shared_ptr<const PartitionTree> tree = PartitionTree::of(*catalog(), table.oid);
  if (isolation() == IsolationLevel::Serializable) {
    state_->note_read(table.storage_id);
    for (const auto& [storage_id, leaf] : tree->leaf_by_storage_id) state_->note_read(storage_id);
  }
  PartitionedRows::LeafRows changed;
  for (const auto& [storage_id, pending] : state_->changes.tables) {
    const auto leaf = tree->leaf_by_storage_id.find(storage_id);
    if (leaf != tree->leaf_by_storage_id.end()) changed[leaf->second] = state_->rows(storage_id);
  }
  return std::make_shared<PartitionedRows>(std::move(tree), state_->snapshot, std::move(changed));
}

// A fixed snapshot can show one key twice: on a row that another transaction has since deleted, and
// on a new row to which this transaction has given the freed key.
bool Transaction::has_reliable_keys(const TableDefinition& table) const {
  if (isolation() == IsolationLevel::ReadCommitted) return true;
  return !holds_lock(table.oid, LockMode::Write) &&
         (!table.is_partitioned() || state_->changes.tables.empty());
}

std::shared_ptr<const TableSnapshot> Transaction::latest_rows(const TableDefinition& table) const {
  return state_->latest_rows(table.storage_id);
}

void Transaction::require_latest_rows(const TableDefinition& table) const {
  if (!state_->sees_latest_rows(table)) throw concurrent_update();
}

Task<RelationPtr> Transaction::lock_relation(RelationName name, LockMode mode,
                                             const Settings& settings, LockWait wait) {
  state_->adopt_scope(settings);
  const size_t earlier_grants = state_->lock_grants.size();
  // While this waits, the name may come to mean another relation.
  while (true) {
    RelationPtr relation = context()->find_relation(name);
    if (!relation || holds_lock(relation->oid, mode)) co_return relation;
    if (state_->lock_grants.size() > earlier_grants) {
      // The name has changed its meaning. Release the old relation's lock, which could deadlock.
      TransactionState::Savepoint before = state_->mark();
      before.lock_grants = earlier_grants;
      state_->release_since(before);
    }
    try {
      co_await lock(relation->oid, mode, wait);
    } catch (const SqlError& error) {
      if (!wait.no_wait || error.state() != SqlState::LockNotAvailable) throw;
      throw SqlError(error.state(), "could not obtain lock on relation \"{}\"", name.to_string());
    }
  }
}

// The last holder may have changed the object, so the snapshot is renewed once the lock is held.
Task<void> Transaction::lock(Oid object, LockMode mode, LockWait wait) {
  co_await state_->acquire(object, mode, wait);
  state_->renew_snapshot();
  if (!state_->is_snapshot_fixed()) co_return;
  if (catalog_of(*state_->snapshot)->find(object) != session().instance().catalog()->find(object)) {
    throw concurrent_update().with_detail("Its definition has changed since the snapshot.");
  }
}

Task<void> Transaction::lock_name(Oid parent, std::string name, LockWait wait) {
  if (parent != 0) co_await state_->acquire(parent, LockMode::Reference, wait);
  co_await state_->acquire(name_lock_tag(parent, name), LockMode::Exclusive, wait);
  state_->renew_snapshot();
}

bool Transaction::holds_lock(Oid object, LockMode mode) const {
  return state_->holds(object, mode);
}

Task<bool> Transaction::close_database(Oid database, Cancellation* cancellation) {
  Scheduler& scheduler = state_->shared.store.part_files().scheduler();
  for (int poll = 0; !state_->close_database(database); ++poll) {
    if (poll == session_polls) co_return false;
    co_await sleep_until(scheduler, scheduler.clock().now() + session_poll_interval, cancellation);
  }
  // The sessions that were in the database may have committed during the wait.
  state_->renew_snapshot();
  co_return true;
}

Oid Transaction::allocate_oid() {
  return state_->shared.store.allocate_id();
}

void Transaction::put(const ObjectPtr& object) {
  const ObjectPtr admitted = state_->shared.definitions.admit(object, *state_->catalog);
  if (!state_->catalog->find(object->oid)) state_->claim_new(object->oid);
  state_->change_object(object->oid, admitted);
}

void Transaction::drop(Oid object) {
  state_->change_object(object, nullptr);
}

void Transaction::savepoint(std::string name) {
  state_->savepoints.push_back(state_->mark());
  state_->savepoints.back().name = std::move(name);
  state_->key_journal.set_owner(0);
}

void Transaction::release_savepoint(std::string_view name) {
  state_->savepoints.erase(find_savepoint(*state_, name), state_->savepoints.end());
}

void Transaction::rollback_to_savepoint(std::string_view name) {
  const auto savepoint = find_savepoint(*state_, name);
  state_->savepoints.erase(savepoint + 1, state_->savepoints.end());
  state_->roll_back_to(*savepoint);
}

Task<void> Transaction::commit() {
  ASOFDB_CHECK(!state_->has_ended);
  try {
    state_->apply_on_commit_actions();
    // A serializable transaction that wrote nothing is ordered at its snapshot, and needs no check.
    const bool is_checked = isolation() == IsolationLevel::Serializable && !state_->changes.empty();
    if (is_checked) co_await state_->check_serial_order();
    co_await state_->commit_changes();
    if (is_checked) state_->record_serial_order();
    session().channels().commit();
  } catch (...) {
    state_->end();
    throw;
  }
  state_->end();
}

void Transaction::rollback() {
  state_->end();
}

}  // namespace asofdb
