#include "storage/records/store_state.h"

namespace asofdb {
namespace {

SqlError conflicting_commit(Oid table) {
  return SqlError(SqlState::SerializationFailure,
                  "could not serialize access due to concurrent update")
      .with_detail(fmt::format("Stored table {} is not as the transaction saw it.", table));
}

void append_changed_rows(const TableChange& change, TableVersion& table, MemoryPool* tail_memory) {
  const uint64_t offset = table.next_row_id() - change.first_row_id;
  const StoredColumns& columns = *table.columns();
  bool has_blocks = false;
  for (const TableSegmentPtr& segment : change.appended.segments()) {
    if (!segment->tail()) {
      table.append_block(segment->with_ids_shifted(offset));
      has_blocks = true;
      continue;
    }
    const Batch rows = segment->tail_batch();
    table.skip_to_row_id(segment->ids().first() + offset);
    table.append_rows(rows, tail_memory);
    table.delete_rows(segment->deleted_ids().shifted(offset));
    for (size_t i = 0; i < columns.size(); ++i)
      table.sketches().add(columns[i].id, rows.columns[i]);
  }
  table.skip_to_row_id(change.appended.next_row_id() + offset);
  if (!has_blocks) return;
  for (const auto& [column, sketch] : change.appended.sketches().all()) {
    table.sketches().merge(column, sketch);
  }
}

void apply_to_counters(const StoreCommit& commit, std::map<Oid, Counter>& counters) {
  for (const CounterChange& change : commit.counters) {
    if (change.is_new) counters.emplace(change.id, change.counter);
    const auto found = counters.find(change.id);
    if (found != counters.end() && found->second.version < change.counter.version) {
      found->second = change.counter;
    }
  }
  for (const Oid id : commit.dropped) counters.erase(id);
}

}  // namespace

const TableVersion* StoreState::find_table(Oid id) const {
  const auto found = tables.find(id);
  return found == tables.end() ? nullptr : found->second.version.get();
}

const Counter* StoreState::find_counter(Oid id) const {
  const auto found = counters->find(id);
  return found == counters->end() ? nullptr : &found->second;
}

std::vector<StoredBlockPtr> StoreState::blocks() const {
  std::vector<StoredBlockPtr> all;
  for (const auto& [id, table] : tables) collect_blocks(*table.version, all);
  return all;
}

std::vector<RowId> StoreState::apply(const StoreCommit& commit, MemoryPool* tail_memory) {
  if (!commit.records.empty()) metadata = metadata->changed(commit.records);
  std::vector<RowId> first_row_ids;
  for (const TableChange& change : commit.tables) {
    const TableVersion* current = find_table(change.id);
    if (change.is_new == (current != nullptr)) throw conflicting_commit(change.id);
    const StoredColumnsPtr& columns = change.appended.columns();
    auto table = current
                     ? std::make_shared<TableVersion>(*current)
                     : std::make_shared<TableVersion>(columns, 0, change.appended.is_temporary());
    if (change.changes_columns) table->set_columns(columns);
    const bool has_same_columns = table->columns() == columns || *table->columns() == *columns;
    if (!has_same_columns || table->delete_rows(change.deleted) != change.deleted.size()) {
      throw conflicting_commit(change.id);
    }
    first_row_ids.push_back(table->next_row_id());
    append_changed_rows(change, *table, tail_memory);
    StoredTable& stored = tables[change.id];
    stored = {std::move(table), stored.change_count + 1};
  }
  for (const Oid id : commit.dropped) tables.erase(id);
  if (!commit.counters.empty() || !commit.dropped.empty()) {
    auto changed = std::make_shared<std::map<Oid, Counter>>(*counters);
    apply_to_counters(commit, *changed);
    counters = std::move(changed);
  }
  return first_row_ids;
}

StoreCommit StoreState::as_commit() const {
  StoreCommit commit;
  for (const auto& [id, table] : tables) {
    commit.tables.push_back(
        {.id = id, .is_new = true, .appended = *table.version, .first_row_id = 0});
  }
  for (const auto& [id, counter] : *counters) commit.counters.push_back({id, true, counter});
  commit.records = metadata->records();
  return commit;
}

void collect_blocks(const TableVersion& table, std::vector<StoredBlockPtr>& blocks) {
  if (table.is_temporary()) return;
  for (const TableSegmentPtr& segment : table.segments()) {
    if (StoredBlockPtr block = segment->block()) blocks.push_back(std::move(block));
  }
}

}  // namespace asofdb
