#include "transaction/write/table_writer.h"

#include <algorithm>
#include <iterator>
#include <numeric>

#include "storage/merge/table_appender.h"
#include "storage/table/row_lookup.h"
#include "transaction/transaction_state.h"
#include "transaction/write/inserted_keys.h"
#include "transaction/write/row_locks.h"

namespace asofdb {
namespace {

BoundIndexes indexes_where(const BoundIndexes& all, const auto& test) {
  BoundIndexes chosen;
  std::ranges::copy_if(all, std::back_inserter(chosen), test);
  return chosen;
}

}  // namespace

struct TableWriter::State {
  State(Transaction& writing, TablePtr definition, const Settings& session_settings,
        LockWait lock_wait, MemoryPool& statement_memory)
      : owner(writing),
        transaction(internals_of(writing)),
        table(std::move(definition)),

        errors(owner.context(), table, session_settings),
        wait(lock_wait),
        memory(statement_memory),
        indexes(bound_indexes(*transaction.catalog, table)),
        unique_indexes(indexes_where(indexes, &BoundIndex::is_unique)),
        own(transaction.appended_to(table->storage_id)),
        appender(own, as_specs(indexes), files(), memory, transaction.shared.store.memory(),
                 wait.cancellation) {}

  PartFiles& files() const { return transaction.shared.store.part_files(); }

  // The table must have a unique index.
  UniqueKeys& keys() {
    if (unique_keys) return *unique_keys;
    return unique_keys.emplace(transaction, table, unique_indexes,
                               IndexBuild{own.columns(), own.is_temporary(), wait.cancellation},
                               errors, wait, memory);
  }

  InsertedKeys& keys_to_check_later() {
    if (inserted_keys) return *inserted_keys;
    appender.on_inserted_part = [this](PartPtr part) {
      return inserted_keys->note_part(std::move(part));
    };
    return inserted_keys.emplace(keys(), files().limits());
  }

  // A statement that only inserts defers its key checks. This runs them, and ends the deferral.
  Task<void> check_inserted_keys() {
    has_only_inserted = false;
    if (!inserted_keys) co_return;
    co_await appender.end_inserted_part();
    co_await inserted_keys->finish();
    appender.on_inserted_part = nullptr;
    inserted_keys.reset();
  }

  // A row whose key cannot be computed is refused now, since builds of the index come later.
  void require_keys(const Batch& rows) const {
    for (const BoundIndexPtr& index : indexes) {
      if (index->can_fail()) index->keys_of_rows(rows, wait.cancellation);
    }
  }

  // The versions that hold the parts of the addresses that may be given now.
  Task<std::span<const TableVersion>> seen_versions() {
    if (!seen.empty()) co_return seen;
    for (const auto& rows : {holders_table, transaction.rows(table->storage_id)}) {
      if (rows) std::ranges::copy(co_await rows->versions(), std::back_inserter(seen));
    }
    co_return seen;
  }

  // Throws unless the committed rows among these are the same, and live, in `other`.
  Task<void> require_rows_in(std::shared_ptr<const TableVersion> other, MarkedParts rows) const {
    for (const auto& [id, part] : own.parts()) rows.erase(id);
    const RelocatedMarks there = co_await relocate(std::move(rows), *other);
    if (!there.is_whole) throw concurrent_update();
    TableVersion trial = *other;
    for (const auto& [id, part] : there.marks) {
      if (trial.delete_rows(id, part.marks) != part.marks.count()) throw concurrent_update();
    }
  }

  // Keys are sought in the last commit, which a fixed snapshot may lack.
  Task<void> require_visible(std::vector<RowAddress> holders) {
    if (!transaction.is_snapshot_fixed()) co_return;
    const auto latest = transaction.shared.store.state()->share_table(table->storage_id);
    if (latest == transaction.snapshot->share_table(table->storage_id)) co_return;
    std::erase_if(holders, [](RowAddress row) { return row >= touched_by_statement; });
    std::ranges::sort(holders);
    holders.erase(std::unique(holders.begin(), holders.end()), holders.end());
    MarkedParts marked;
    mark_rows(co_await seen_versions(), std::move(holders), marked);
    co_await require_rows_in(transaction.snapshot->share_table(table->storage_id), marked);
  }

  Task<std::vector<RowAddress>> find_holders(const Batch& rows, std::span<const uint32_t> arbiters,
                                             bool will_lock) {
    UniqueKeys::Holders found = co_await keys().add_unless_taken(rows, arbiters, will_lock);
    if (std::exchange(holders_table, found.table) != found.table) seen.clear();
    co_await require_visible(found.rows);
    if (std::ranges::count(found.rows, no_row_address) < rows.size)
      transaction.note_read(table->storage_id);
    co_return std::move(found.rows);
  }

  Task<LockedRows> lock(std::span<const RowAddress> rows, RowLockStrength strength) {
    co_return co_await lock_rows(owner, *table, co_await seen_versions(), rows, {strength, wait});
  }

  // A holder that changes before it is locked may no longer have its key. Then all are sought
  // again, so that their addresses are of one version of the table.
  Task<void> lock_holders(const Batch& rows, std::span<const uint32_t> arbiters,
                          std::vector<RowAddress>& holders) {
    while (true) {
      std::vector<uint32_t> positions;
      std::vector<RowAddress> addresses;
      for (uint32_t row = 0; row < rows.size; ++row) {
        if (holders[row] >= touched_by_statement) continue;
        positions.push_back(row);
        addresses.push_back(holders[row]);
      }
      if (addresses.empty()) co_return;
      if ((co_await lock(addresses, upsert_strength)).are_current()) co_return;
      addresses = co_await find_holders(rows.take(positions), arbiters, true);
      for (size_t i = 0; i < positions.size(); ++i) holders[positions[i]] = addresses[i];
    }
  }

  // An update that changes a unique key must also wait for those who rely on the key.
  Task<RowLockStrength> strength_to_update(std::span<const RowAddress> old_rows,
                                           const Batch& rows) {
    std::vector<uint32_t> columns = referable_columns(*table);
    std::erase_if(columns, [&](uint32_t column) {
      return changed_columns && std::ranges::count(*changed_columns, column) == 0;
    });
    if (columns.empty()) co_return RowLockStrength::NoKeyUpdate;
    Batch new_keys{{}, rows.size};
    for (const uint32_t column : columns) new_keys.columns.push_back(rows.columns[column]);
    const Batch old_keys = co_await fetch_rows(co_await seen_versions(), old_rows, columns);
    co_return differing_rows(old_keys, new_keys).empty() ? RowLockStrength::NoKeyUpdate
                                                         : RowLockStrength::Update;
  }

  // Returns the rows' ids.
  Task<Vector> lock_to_change(std::span<const RowAddress> rows, RowLockStrength strength) {
    LockedRows locked = co_await lock(rows, strength);
    if (!locked.are_current()) owner.mark_stale();
    co_return std::move(locked.ids);
  }

  Task<void> mark_deleted(std::span<const RowAddress> rows) {
    co_await check_inserted_keys();
    MarkedParts marked;
    mark_rows(co_await seen_versions(), {rows.begin(), rows.end()}, marked);
    for (const auto& [id, part] : marked) add_marks(deleted, part);
  }

  Transaction& owner;
  TransactionState& transaction;
  TablePtr table;

  KeyErrors errors;
  LockWait wait;
  MemoryPool& memory;
  BoundIndexes indexes;
  BoundIndexes unique_indexes;
  // As it was before the statement.
  TableVersion own;
  TableAppender appender;
  std::optional<UniqueKeys> unique_keys;
  std::optional<InsertedKeys> inserted_keys;
  bool has_only_inserted = true;
  // Absent if updates may change any.
  std::optional<std::vector<uint32_t>> changed_columns;
  std::vector<TableVersion> seen;
  std::shared_ptr<const TableSnapshot> holders_table;
  MarkedParts deleted;
};

TableWriter::TableWriter(Transaction& transaction, TablePtr table, const Settings& settings,
                         LockWait wait, MemoryPool& memory) {
  ASOFDB_CHECK(transaction.holds_lock(table->oid, LockMode::Write));
  state_ = std::make_unique<State>(transaction, std::move(table), settings, wait, memory);
}

TableWriter::~TableWriter() = default;

Task<void> TableWriter::insert(Batch rows) {
  state_->require_keys(rows);
  if (!state_->unique_indexes.empty()) {
    co_await (state_->has_only_inserted ? state_->keys_to_check_later().note_rows(rows)
                                        : state_->keys().add(rows));
  }
  co_await state_->appender.insert(std::move(rows));
}

Task<std::vector<RowAddress>> TableWriter::insert_unless_taken(Batch rows,
                                                               std::span<const uint32_t> arbiters,
                                                               bool locks_holders) {
  std::vector<RowAddress> holders(rows.size, no_row_address);
  co_await state_->check_inserted_keys();
  if (!arbiters.empty()) holders = co_await state_->find_holders(rows, arbiters, locks_holders);
  if (locks_holders) co_await state_->lock_holders(rows, arbiters, holders);
  std::vector<uint32_t> inserted;
  for (uint32_t row = 0; row < rows.size; ++row) {
    if (holders[row] == no_row_address) inserted.push_back(row);
  }
  if (inserted.empty()) co_return holders;
  if (inserted.size() < rows.size) rows = rows.take(inserted);
  state_->require_keys(rows);
  co_await state_->appender.insert(std::move(rows));
  co_return holders;
}

bool TableWriter::has_touched(RowAddress row) const {
  const MarkedPart* part = state_->deleted.find(part_at(row));
  return row == touched_by_statement ||
         (part && part->marks.of(block_at(row)).contains(row_at(row)));
}

Task<void> TableWriter::recognize_upserted(std::span<RowAddress> rows) {
  if (!state_->holders_table || rows.empty()) co_return;
  const Batch ids =
      co_await fetch_rows(co_await state_->seen_versions(), rows, {&row_id_column, 1});
  for (uint32_t i = 0; i < ids.size; ++i) {
    if (state_->keys().has_updated(ids.columns[0].at<RowId>(i))) rows[i] = touched_by_statement;
  }
}

Task<Batch> TableWriter::fetch(std::span<const RowAddress> rows) {
  std::vector<uint32_t> columns(state_->table->columns.size());
  std::iota(columns.begin(), columns.end(), 0);
  co_return co_await fetch_rows(co_await state_->seen_versions(), rows, columns);
}

Task<void> TableWriter::update(std::span<const RowAddress> old_rows, Batch rows) {
  const RowLockStrength strength = co_await state_->strength_to_update(old_rows, rows);
  const Vector ids = co_await state_->lock_to_change(old_rows, strength);
  if (state_->owner.is_stale()) co_return;
  co_await state_->mark_deleted(old_rows);
  state_->require_keys(rows);
  if (!state_->unique_indexes.empty())
    co_await state_->keys().replace(rows, ids, state_->changed_columns);
  // This exceeds the version that it replaces, which is committed by now and has a number no
  // greater than that of its commit.
  const uint64_t version = state_->transaction.shared.store.state()->last_commit.number + 1;
  co_await state_->appender.update(std::move(rows), ids, version);
}

Task<void> TableWriter::remove(std::span<const RowAddress> rows) {
  const Vector ids = co_await state_->lock_to_change(rows, RowLockStrength::Update);
  if (state_->owner.is_stale()) co_return;
  co_await state_->mark_deleted(rows);
  if (!state_->unique_indexes.empty()) state_->keys().remove(ids);
}

void TableWriter::limit_updates_to(std::vector<uint32_t> columns) {
  state_->changed_columns = std::move(columns);
}

Task<void> TableWriter::flush() {
  return state_->appender.flush();
}

Task<void> TableWriter::finish() {
  if (state_->owner.is_stale()) throw concurrent_update();
  MarkedParts committed;
  for (const auto& [id, rows] : state_->deleted) {
    if (state_->own.parts().contains(id)) {
      state_->appender.delete_rows(id, rows.marks);
    } else {
      committed.put(id, rows);
    }
  }
  TableVersion appended = co_await state_->appender.finish();
  if (state_->inserted_keys) co_await state_->inserted_keys->finish();
  const Oid storage_id = state_->table->storage_id;
  state_->transaction.record_write(storage_id, std::move(appended), committed);
  if (!committed.empty() && !state_->unique_indexes.empty()) {
    state_->keys().publish_deleted(state_->transaction.changes.tables.at(storage_id).deleted);
  }
}

Task<void> TableWriter::abandon() {
  return state_->appender.abandon();
}

}  // namespace asofdb
