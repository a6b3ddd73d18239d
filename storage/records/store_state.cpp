#include "storage/records/store_state.h"

#include "storage/part/chunk.h"
#include "storage/part/stored_part.h"
#include "storage/records/journal_upkeep.h"

namespace asofdb {
namespace {

SqlError conflicting_commit(Oid table) {
  return concurrent_update().with_detail(
      fmt::format("Stored table {} is not as the transaction saw it.", table));
}

void add_to_sketches(const Batch& rows, const TableVersion& table) {
  const StoredColumns& columns = *table.columns();
  for (size_t i = 0; i < columns.size() - hidden_column_count; ++i) {
    table.sketches().add(columns[i].id, rows.columns[i]);
  }
}

void append_written_rows(const TableChange& change, TableVersion& table, MemoryPool* tail_memory) {
  const uint64_t shift = table.take_row_ids(change.row_id_count) - first_uncommitted_row_id;
  for (const auto& [part, deleted] : change.edit.added) {
    if (const StoredPart* stored = part->stored()) {
      table.add({stored->committed(shift), deleted});
      continue;
    }
    Batch rows = part->chunk()->rows(*table.columns());
    Vector& ids = rows.columns[rows.columns.size() - hidden_column_count];
    ids = committed_ids(ids, shift);
    table.append_to_tail(part->run(), rows, tail_memory);
    add_to_sketches(rows, table);
  }
}

void apply_to_table(const TableChange& change, TableVersion& table, MemoryPool* tail_memory) {
  if (change.changes_columns) table.set_columns(change.columns);
  if (change.is_new || change.changes_columns) table.set_partitioning(change.partitioning);
  if (!are_same_columns(table.columns(), change.columns)) throw conflicting_commit(change.id);
  if (change.view_state) table.set_view_state(change.view_state);
  for (const auto& [column, sketch] : change.sketches) table.sketches().merge(column, sketch);
  if (change.kind == ChangeKind::Write) {
    table.apply({.removed = change.edit.removed,
                 .deleted = change.edit.deleted,
                 .expired_before = change.edit.expired_before});
    return append_written_rows(change, table, tail_memory);
  }
  table.apply(change.edit);
  if (change.kind != ChangeKind::Restore) return;
  if (change.journals) table.set_journals(change.journals);
  table.take_row_ids(change.row_id_count);
  table.set_next_chunk_id(change.next_chunk_id);
  for (const auto& [part, deleted] : change.edit.added) {
    if (part->chunk()) add_to_sketches(part->chunk()->rows(*table.columns()), table);
  }
}

void apply_to_counter(const CounterChange& change, PersistentMap<Oid, Counter>& counters) {
  const Counter* known = counters.find(change.id);
  if (known ? known->version < change.counter.version : change.is_new) {
    counters.put(change.id, change.counter);
  }
}

uint64_t unsealed_bytes_of(const TableVersion* table) {
  return table ? table->total(&RunTotals::unsealed_bytes) : 0;
}

// Rows that a transaction added and deleted again are neither logged nor kept.
PartPtr without_deleted_rows(const MarkedPart& entry) {
  const Chunk& chunk = *entry.part->chunk();
  const Batch rows = chunk.rows(*chunk.columns());
  return Chunk::create(0, chunk.run(), chunk.columns(),
                       rows.take(entry.marks.of(0).other_rows(rows.size)), nullptr);
}

}  // namespace

TableChange TableChange::of_transaction(Oid id, const TableVersion& own,
                                        const MarkedParts& deleted) {
  TableChange change{.id = id,
                     .is_temporary = own.is_temporary(),
                     .columns = own.columns(),
                     .partitioning = own.partitioning(),
                     .row_id_count = own.next_row_id() - first_uncommitted_row_id};
  for (const auto& [part, rows] : deleted) change.edit.deleted.emplace_back(part, rows.marks);
  for (const Run run : {Run::Main, Run::Side}) {
    for (const auto& [key, part] : own.tree(run)) {
      const MarkedPart& entry = *own.parts().find(part->id());
      const bool is_thinned = part->chunk() && !entry.marks.empty();
      change.edit.added.push_back(is_thinned ? MarkedPart{without_deleted_rows(entry)} : entry);
    }
  }
  if (own.total(&RunTotals::file_bytes) > 0) change.sketches = own.sketches().all();
  return change;
}

const TableVersion* StoreState::find_table(Oid id) const {
  const StoredTable* table = tables.find(id);
  return table ? table->version.get() : nullptr;
}

std::shared_ptr<const TableVersion> StoreState::share_table(Oid id) const {
  const StoredTable* table = tables.find(id);
  return table ? table->version : nullptr;
}

void StoreState::apply(const StoreCommit& commit, CommitStamp stamp, MemoryPool* tail_memory) {
  last_commit = stamp;
  if (!commit.records.empty()) metadata = metadata->changed(commit.records);
  for (const TableChange& change : commit.tables) {
    const StoredTable* current = tables.find(change.id);
    if (change.is_new == (current != nullptr)) throw conflicting_commit(change.id);
    auto table = current ? std::make_shared<TableVersion>(*current->version)
                         : std::make_shared<TableVersion>(change.columns, 0, change.is_temporary);
    unsealed_bytes -= unsealed_bytes_of(table.get());
    apply_to_table(change, *table, tail_memory);
    unsealed_bytes += unsealed_bytes_of(table.get());
    if (table->journals() && current)
      journal_change(change, *current->version, stamp.number, *table);
    if (change.view_state) views.put(change.id, {});
    const bool is_by_job = change.kind == ChangeKind::Merge || change.kind == ChangeKind::Expire;
    tables.put(change.id,
               {std::move(table), current && is_by_job ? current->last_write : stamp.number});
  }
  for (const CounterChange& change : commit.counters) apply_to_counter(change, counters);
  update_journal_readers(commit, *this);
  for (const Oid id : commit.dropped) {
    unsealed_bytes -= unsealed_bytes_of(find_table(id));
    tables.erase(id);
    views.erase(id);
    counters.erase(id);
  }
}

}  // namespace asofdb
