#include "transaction/transaction_state.h"

#include <algorithm>

#include "catalog/access/current_rights.h"
#include "catalog/records/catalog_metadata.h"
#include "catalog/records/object_codec.h"
#include "catalog/schema/bound_index.h"
#include "catalog/schema/time_declaration.h"
#include "storage/journal/table_journal.h"
#include "storage/journal/view_state.h"
#include "storage/merge/table_appender.h"
#include "storage/table/row_lookup.h"

namespace asofdb {
namespace {

StoredColumnsPtr stored_columns_of(const TableDefinition& table) {
  StoredColumns columns;
  for (const ColumnDefinition& column : table.columns) {
    columns.push_back({static_cast<uint32_t>(column.number), column.type, column.missing_value});
  }
  return with_hidden_columns(std::move(columns));
}

const PendingTable* find_pending(const PendingChanges& changes, Oid storage_id) {
  const auto found = changes.tables.find(storage_id);
  return found == changes.tables.end() ? nullptr : &found->second;
}

SqlError table_is_gone() {
  return {SqlState::UndefinedTable, "the table has been dropped or truncated"};
}

using TableView = TransactionState::TableView;

void delete_from_view(TableView& view, const MarkedParts& deleted) {
  for (const auto& [id, rows] : deleted) {
    const bool is_in_place = has_part_of(*view.base, rows);
    add_marks(is_in_place ? view.placed : view.moved, rows);
    if (is_in_place && view.changed_base->parts().contains(id)) {
      view.changed_base->delete_rows(id, rows.marks);
    }
  }
}

// Drops the view's snapshot, but keeps the new addresses that it found for deleted rows which a
// merge had moved. Otherwise each later statement would have to look them all up again.
void retire_snapshot(TableView& view) {
  const std::shared_ptr<const TableSnapshot> snapshot = std::exchange(view.snapshot, nullptr);
  const std::optional<MarkedParts> places = snapshot ? snapshot->places_of_moved() : std::nullopt;
  if (!places) return;
  view.moved = {};
  delete_from_view(view, *places);
}

std::shared_ptr<const TableSnapshot> rows_over(std::shared_ptr<const TableVersion> base,
                                               const PendingTable* pending, TableView& view) {
  if (!base && !(pending && pending->is_new)) throw table_is_gone();
  TableView earlier;
  if (base != view.base) earlier = std::exchange(view, {std::move(base)});
  if (view.snapshot) return view.snapshot;
  if (view.base && pending && !view.changed_base) {
    view.changed_base = *view.base;
    view.changed_base->set_columns(pending->appended.columns());
    view.changed_base->set_partitioning(pending->appended.partitioning());
    retire_snapshot(earlier);
    delete_from_view(view, earlier.changed_base ? earlier.placed : pending->deleted);
    delete_from_view(view, earlier.moved);
  }
  std::vector<TableVersion> versions;
  if (view.base) versions.push_back(view.changed_base.value_or(*view.base));
  if (pending) versions.push_back(pending->appended);
  return view.snapshot = std::make_shared<TableSnapshot>(
             std::move(versions), view.moved,
             pending ? OwnChanges(static_cast<const OwnChanges&>(*pending)) : OwnChanges());
}

// Moves the delete marks to the rows' current addresses, where a job has replaced their parts. The
// rows are locked, so nobody else has changed them.
Task<void> follow_moved_rows(PendingChanges& changes, std::shared_ptr<const StoreState> latest) {
  for (auto& [storage_id, pending] : changes.tables) {
    const TableVersion* table = latest->find_table(storage_id);
    if (!table || !have_moved(pending.deleted, *table)) continue;
    RelocatedMarks relocated = co_await relocate(pending.deleted, *table);
    if (!relocated.is_whole) throw concurrent_update();
    pending.deleted = std::move(relocated.marks);
  }
}

// Tells the table's journals exactly which rows are removed. That only saves incremental views
// work, so a row that cannot be read does not fail the commit.
Task<void> describe_removed_rows(const PendingTable& pending,
                                 std::shared_ptr<const TableVersion> latest, TableChange& change) {
  if (!latest || !latest->journals()) co_return;
  for (const auto& [subject, journal] : *latest->journals()) {
    try {
      RowChanges removed = co_await read_removed_rows(pending.deleted, pending.appended, subject,
                                                      pending.expired_before);
      change.removed_rows.emplace(subject, std::move(removed));
    } catch (const SqlError&) {
      continue;
    }
  }
}

// Frees the keys and the counter that DDL has left behind for an object that is now as given.
void forget_if_obsolete(InstanceState& shared, Oid storage_id, const ObjectPtr& object) {
  if (storage_id_of(object.get()) != storage_id) {
    shared.keys.forget(storage_id);
    shared.sequences.forget(storage_id);
  } else if (const auto* table = object->as<TableDefinition>()) {
    shared.keys.keep_only_indexes_of(*table);
  }
}

}  // namespace

Oid storage_id_of(const CatalogObject* object) {
  if (!object) return 0;
  if (const auto* table = object->as<TableDefinition>()) return table->storage_id;
  const auto* sequence = object->as<SequenceDefinition>();
  return sequence ? sequence->storage_id : 0;
}

TransactionState::TransactionState(CatalogSession& catalog_session, IsolationLevel level)
    : session(catalog_session),
      shared(session.instance().state()),
      id(shared.next_transaction_id++),
      isolation(level),
      snapshot(shared.store.state()),
      catalog(catalog_of(*snapshot)),
      key_journal(shared.store.memory()) {}

void TransactionState::renew_snapshot() {
  std::shared_ptr<const StoreState> latest = shared.store.state();
  if (latest == snapshot) return;
  const bool has_same_catalog = latest->metadata == snapshot->metadata;
  if (is_snapshot_fixed()) {
    if (has_same_catalog || latest->metadata == rights_source) return;
    rights_source = latest->metadata;
    latest =
        with_catalog(*snapshot, with_current_rights(*catalog_of(*snapshot), *catalog_of(*latest)));
  }
  snapshot = std::move(latest);
  context = nullptr;
  if (!has_same_catalog) rebuild_catalog();
}

void TransactionState::adopt_scope(const Settings& settings) {
  renew_snapshot();
  if (context && context->role() == session.role() && search_path == settings.search_path) return;
  search_path = settings.search_path;
  context = nullptr;
}

void TransactionState::rebuild_catalog() {
  context = nullptr;
  catalog = catalog_of(*snapshot);
  if (changes.objects.empty()) return;
  auto own = std::make_shared<Catalog>(*catalog);
  for (const auto& [oid, object] : changes.objects) object ? own->put(object) : own->erase(oid);
  catalog = std::move(own);
}

Task<void> TransactionState::acquire(LockTag tag, LockMode mode, LockWait wait) {
  ASOFDB_CHECK(!has_ended);
  if (holds(tag, mode)) co_return;
  LockModes& held = locks[tag];
  co_await shared.locks.acquire(session.lock_owner(), tag, mode, wait);
  held |= mode_bit(mode);
  lock_grants.emplace_back(tag, mode);
}

void TransactionState::claim_new(LockTag tag) {
  if (holds(tag, LockMode::Exclusive)) return;
  locks[tag] |= mode_bit(LockMode::Exclusive);
  lock_grants.emplace_back(tag, LockMode::Exclusive);
  shared.locks.claim_new(session.lock_owner(), tag);
}

bool TransactionState::holds(LockTag tag, LockMode mode) const {
  const auto found = locks.find(tag);
  return found != locks.end() && covers(found->second, mode);
}

void TransactionState::begin_claiming_keys() {
  if (key_journal.owner() != 0) return;
  const uint64_t owner = shared.next_transaction_id++;
  claim_new(key_owner_lock_tag(owner));
  key_journal.set_owner(owner);
}

RowGrants* TransactionState::begin_locking_rows() {
  has_locked_rows = true;
  if (savepoints.empty()) return nullptr;
  if (row_grants.size() == savepoints.back().row_grants) row_grants.emplace_back();
  return &row_grants.back();
}

TransactionState::Savepoint TransactionState::mark() const {
  return {.changes = changes,
          .key_changes = key_journal.size(),
          .lock_grants = lock_grants.size(),
          .is_read_only = is_read_only,
          .row_grants = row_grants.size(),
          .advisory_locks = session.advisory_locks().mark(),
          .channels = session.channels().mark()};
}

void TransactionState::roll_back_to(const Savepoint& savepoint) {
  changes = savepoint.changes;
  is_read_only = savepoint.is_read_only;
  views.clear();
  rebuild_catalog();
  session.channels().undo_since(savepoint.channels);
  // Publish the remaining deletions before releasing locks, so that woken waiters see them.
  for (auto& [storage_id, own] : key_journal.tables()) {
    const PendingTable* pending = find_pending(changes, storage_id);
    own.restore_deleted(pending ? pending->deleted : MarkedParts(), savepoint.key_changes);
  }
  release_since(savepoint);
  for (; row_grants.size() > savepoint.row_grants; row_grants.pop_back()) {
    shared.locks.release_rows(session.lock_owner(), row_grants.back());
  }
  session.advisory_locks().release_since(savepoint.advisory_locks);
}

void TransactionState::release_since(const Savepoint& savepoint) {
  key_journal.undo_to(savepoint.key_changes);
  key_journal.set_owner(0);
  std::map<LockTag, LockModes> released;
  for (; lock_grants.size() > savepoint.lock_grants; lock_grants.pop_back()) {
    const auto [tag, mode] = lock_grants.back();
    released[tag] |= mode_bit(mode);
    locks[tag] &= ~mode_bit(mode);
    if (locks[tag] == 0) locks.erase(tag);
  }
  // Clean up before unlocking: afterwards an object's state in memory may be another transaction's.
  std::erase_if(touched_storage, [&](const auto& touched) {
    const auto [storage_id, oid] = touched;
    if (!released.contains(oid) || holds(oid, LockMode::Exclusive)) return false;
    forget_if_obsolete(shared, storage_id, catalog->find(oid));
    return true;
  });
  shared.locks.release(session.lock_owner(), released);
}

std::shared_ptr<const TableSnapshot> TransactionState::rows(Oid storage_id) {
  return rows_over(snapshot->share_table(storage_id), find_pending(changes, storage_id),
                   views[storage_id].of_snapshot);
}

std::shared_ptr<const TableSnapshot> TransactionState::latest_rows(Oid storage_id) {
  std::shared_ptr<const TableVersion> latest = shared.store.state()->share_table(storage_id);
  if (latest == snapshot->share_table(storage_id)) return rows(storage_id);
  return rows_over(std::move(latest), find_pending(changes, storage_id),
                   views[storage_id].of_last_commit);
}

bool TransactionState::sees_latest_rows(const TableDefinition& table) const {
  const auto last_write = [&](const StoreState& state) {
    const StoredTable* stored = state.tables.find(table.storage_id);
    return stored ? stored->last_write : 0;
  };
  return last_write(*snapshot) == last_write(*shared.store.state());
}

TableVersion TransactionState::appended_to(Oid storage_id) const {
  if (const PendingTable* pending = find_pending(changes, storage_id)) return pending->appended;
  const TableVersion* base = snapshot->find_table(storage_id);
  if (!base) throw table_is_gone();
  TableVersion own(base->columns(), first_uncommitted_row_id, base->is_temporary());
  own.set_partitioning(base->partitioning());
  return own;
}

void TransactionState::record_write(Oid storage_id, TableVersion appended,
                                    const MarkedParts& deleted) {
  if (deleted.empty() && appended.next_row_id() == first_uncommitted_row_id &&
      !changes.tables.contains(storage_id)) {
    return;
  }
  TableViews both = std::exchange(views[storage_id], {});
  PendingTable& pending = changes.tables.try_emplace(storage_id, appended).first->second;
  pending.appended = std::move(appended);
  for (const auto& [part, rows] : deleted) add_marks(pending.deleted, rows);
  for (TableView* view : {&both.of_snapshot, &both.of_last_commit}) {
    retire_snapshot(*view);
    if (view->changed_base) delete_from_view(*view, deleted);
  }
  views[storage_id] = std::move(both);
}

PendingTable& TransactionState::pending_to_edit(Oid storage_id) {
  views.erase(storage_id);
  return changes.tables.try_emplace(storage_id, appended_to(storage_id)).first->second;
}

void TransactionState::change_object(Oid oid, const ObjectPtr& object) {
  ASOFDB_CHECK(!has_ended);
  const Oid old_storage = storage_id_of(catalog->find(oid).get());
  const Oid new_storage = storage_id_of(object.get());
  for (const Oid storage_id : {old_storage, new_storage}) {
    if (storage_id != 0) touched_storage[storage_id] = oid;
    views.erase(storage_id);
  }
  if (old_storage != new_storage) changes.tables.erase(old_storage);
  if (const TablePtr table = object_cast<TableDefinition>(object)) {
    const StoredColumnsPtr columns = stored_columns_of(*table);
    const std::optional<Partitioning> partitioning = partitioning_of(*table);
    if (old_storage != new_storage) {
      TableVersion empty(columns, first_uncommitted_row_id, table->is_temporary);
      empty.set_partitioning(partitioning);
      PendingTable& pending =
          changes.tables.try_emplace(new_storage, std::move(empty), true).first->second;
      if (table->is_incremental_view()) pending.view_state = std::make_shared<ViewState>();
    } else if (TableVersion appended = appended_to(new_storage);
               *appended.columns() != *columns || appended.partitioning() != partitioning) {
      PendingTable& pending = changes.tables.try_emplace(new_storage, appended).first->second;
      pending.appended.set_columns(columns);
      pending.appended.set_partitioning(partitioning);
      pending.changes_columns = true;
    }
  }
  changes.objects[oid] = object;
  auto own = std::make_shared<Catalog>(*catalog);
  object ? own->put(object) : own->erase(oid);
  catalog = std::move(own);
  context = nullptr;
}

bool TransactionState::close_database(Oid database) {
  if (!shared.users.close(database)) return false;
  closed_databases.push_back(database);
  return true;
}

void TransactionState::note_read(Oid storage_id) {
  if (isolation == IsolationLevel::Serializable) table_use.read.insert(storage_id);
}

Task<void> TransactionState::check_serial_order() {
  const auto note_write = [&](Oid storage_id) {
    const TableVersion* table = snapshot->find_table(storage_id);
    if (table && !table->is_temporary()) table_use.written.insert(storage_id);
  };
  for (const auto& [storage_id, pending] : changes.tables) note_write(storage_id);
  for (const auto& [storage_id, oid] : touched_storage) note_write(storage_id);
  // Whoever holds these is committing, so the wait is short.
  for (const auto& [tag, mode] : table_use.commit_locks()) co_await acquire(tag, mode, {});
  shared.serial_order.check(table_use, snapshot->last_commit.number);
}

void TransactionState::record_serial_order() {
  shared.serial_order.record(table_use, shared.store.state()->last_commit.number);
}

void TransactionState::apply_on_commit_actions() {
  if (session.temporary_schema() == 0 || changes.empty()) return;
  std::vector<ObjectPtr> temporaries = catalog->children(session.temporary_schema());
  for (const ObjectPtr& object : temporaries) {
    const auto* table = object->as<TableDefinition>();
    if (!table || table->on_commit == OnCommit::PreserveRows) continue;
    const PendingTable* pending = find_pending(changes, table->storage_id);
    if (table->on_commit == OnCommit::Drop) {
      change_object(table->oid, nullptr);
    } else if (pending && pending->appended.live_rows() > 0) {
      auto emptied = std::make_shared<TableDefinition>(*table);
      emptied->storage_id = shared.store.allocate_id();
      change_object(table->oid, emptied);
    }
  }
  const auto is_dropped = [&](Dependency used) {
    const auto found = changes.objects.find(used.object);
    return found != changes.objects.end() && !found->second;
  };
  for (size_t dropped = 1; dropped > 0;) {
    dropped = std::erase_if(temporaries, [&](const ObjectPtr& object) {
      if (object->kind == ObjectKind::Table) return false;
      if (std::ranges::none_of(dependencies_of(*object), is_dropped)) return false;
      change_object(object->oid, nullptr);
      return true;
    });
  }
}

// Retries if a background job replaces a part after its rows were located and before the commit.
Task<void> TransactionState::commit_changes() {
  TailAllowance tails(shared.store.memory());
  for (auto& [storage_id, pending] : changes.tables) {
    if (tails.take_for(pending.appended)) continue;
    const TablePtr table = catalog->find_table_stored_as(storage_id);
    co_await seal_in_place(pending.appended, as_specs(bound_indexes(*catalog, table)),
                           shared.store.part_files(), shared.store.job_memory());
  }
  while (true) {
    if (!changes.tables.empty()) co_await follow_moved_rows(changes, shared.store.state());
    StoreCommit commit = make_commit();
    for (TableChange& change : commit.tables) {
      if (change.edit.deleted.empty()) continue;
      co_await describe_removed_rows(changes.tables.at(change.id),
                                     shared.store.state()->share_table(change.id), change);
    }
    try {
      if (!commit.empty()) co_await shared.store.commit(std::move(commit));
      co_return;
    } catch (const PartsHaveMoved&) {
      continue;
    }
  }
}

StoreCommit TransactionState::make_commit() {
  StoreCommit commit;
  for (const auto& [storage_id, pending] : changes.tables) {
    TableChange change = TableChange::of_transaction(storage_id, pending.appended, pending.deleted);
    change.is_new = pending.is_new;
    change.changes_columns = pending.changes_columns;
    change.edit.expired_before = pending.expired_before;
    change.view_state = pending.view_state;
    commit.tables.push_back(std::move(change));
  }
  for (const auto& [oid, object] : changes.objects) {
    const ObjectPtr before = catalog_of(*snapshot)->find(oid);
    if (object) commit.records.push_back(encode_object(*object));
    if (!object && before) commit.records.push_back({oid, std::nullopt, before->is_temporary});
    const Oid old_storage = storage_id_of(before.get());
    if (old_storage == storage_id_of(object.get())) continue;
    if (old_storage != 0) commit.dropped.push_back(old_storage);
    if (const auto sequence = object_cast<SequenceDefinition>(object)) {
      commit.counters.push_back({sequence->storage_id, true, shared.sequences.current(*sequence)});
    }
  }
  if (session.sequences()->take_has_moved() || !commit.empty()) {
    std::ranges::copy(shared.sequences.unsaved(), std::back_inserter(commit.counters));
  }
  return commit;
}

// Whoever gets one of the locks next must find the keys settled.
void TransactionState::end() {
  if (std::exchange(has_ended, true)) return;
  key_journal.undo_to(0);
  changes = {};
  savepoints.clear();
  views.clear();
  snapshot = shared.store.state();
  rebuild_catalog();
  for (const auto& [storage_id, oid] : touched_storage) {
    forget_if_obsolete(shared, storage_id, catalog->find(oid));
  }
  std::erase_if(subscribed, [&](Oid reader) { return snapshot->tables.contains(reader); });
  if (!subscribed.empty()) shared.store.submit({.unsubscribed = std::move(subscribed)});
  for (const Oid database : closed_databases) shared.users.reopen(database);
  shared.locks.release(session.lock_owner(), std::exchange(locks, {}));
  if (has_locked_rows) shared.locks.release_all_rows(session.lock_owner());
  session.advisory_locks().release_since(0);
  session.channels().undo_since({});
  if (has_exported) shared.exported_snapshots.withdraw(id);
}

}  // namespace asofdb
