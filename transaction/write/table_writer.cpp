#include "transaction/write/table_writer.h"

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "storage/merge/table_appender.h"
#include "storage/table/row_lookup.h"
#include "transaction/transaction_state.h"
#include "transaction/write/unique_keys.h"

namespace asofdb {
namespace {

// Stands for a row that the statement wrote or changed, which may not lie anywhere yet.
constexpr RowAddress touched_by_statement = no_row_address - 1;

}  // namespace

struct TableWriter::State {
  State(TransactionState& owner, TablePtr definition, UniqueKeys unique_keys, LockWait lock_wait,
        MemoryPool& memory)
      : transaction(owner),
        table(std::move(definition)),
        keys(std::move(unique_keys)),
        wait(lock_wait),
        own(transaction.appended_to(table->storage_id)),
        appender(own, transaction.shared.store.part_files(), memory,
                 transaction.shared.store.memory()) {}

  // The versions that hold the parts of all addresses so far.
  Task<std::span<const TableVersion>> seen_versions() {
    if (seen.empty()) {
      const auto rows = transaction.rows(table->storage_id);
      std::ranges::copy(co_await rows->versions(), std::back_inserter(seen));
    }
    co_return seen;
  }

  Task<std::vector<RowAddress>> locate(std::span<const RowId> holders) {
    std::vector<RowId> ids;
    std::ranges::copy_if(holders, std::back_inserter(ids), [&](RowId id) {
      return id < own.next_row_id() && !changed_ids.contains(id);
    });
    std::ranges::sort(ids);
    ids.erase(std::ranges::unique(ids).begin(), ids.end());
    std::vector<RowAddress> found;
    if (!ids.empty()) found = co_await find_holders(ids);
    std::vector<RowAddress> addresses;
    for (const RowId id : holders) {
      const auto at = std::ranges::lower_bound(ids, id);
      const bool is_found = at != ids.end() && *at == id;
      addresses.push_back(is_found          ? found[at - ids.begin()]
                          : id == no_row_id ? no_row_address
                                            : touched_by_statement);
    }
    co_return addresses;
  }

  Task<std::vector<RowAddress>> find_holders(std::span<const RowId> ids) {
    const auto is_whole = [](const std::vector<RowAddress>& found) {
      return std::ranges::count(found, no_row_address) == 0;
    };
    co_await seen_versions();
    std::vector<RowAddress> found = co_await find_rows(std::span(seen).first(view_size()), ids);
    if (is_whole(found)) co_return found;
    if (transaction.is_snapshot_fixed()) throw concurrent_update();
    const auto rows = transaction.latest_rows(table->storage_id);
    const std::span<const TableVersion> latest = co_await rows->versions();
    seen.insert(seen.begin(), latest.begin(), latest.end());
    found = co_await find_rows(latest, ids);
    if (!is_whole(found)) throw concurrent_update();
    co_return found;
  }

  size_t view_size() const { return std::min<size_t>(seen.size(), own.parts().empty() ? 1 : 2); }

  // A fixed snapshot may show a row that another transaction has changed since.
  Task<void> require_current(MarkedParts rows) {
    const auto latest = transaction.shared.store.state()->share_table(table->storage_id);
    if (!latest || latest == transaction.snapshot->share_table(table->storage_id)) co_return;
    for (const auto& [id, part] : own.parts()) rows.erase(id);
    const RelocatedMarks now = co_await relocate(std::move(rows), *latest);
    if (!now.is_whole) throw concurrent_update();
    TableVersion trial = *latest;
    for (const auto& [id, part] : now.marks) {
      if (trial.delete_rows(id, part.marks) != part.marks.count()) throw concurrent_update();
    }
  }

  // Returns the rows' keys, and last their ids if those are needed.
  Task<Batch> mark_deleted(std::span<const RowAddress> rows, bool needs_ids) {
    const std::span<const TableVersion> versions = co_await seen_versions();
    MarkedParts marked;
    mark_rows(versions, {rows.begin(), rows.end()}, marked);
    if (transaction.is_snapshot_fixed()) co_await require_current(marked);
    for (const auto& [id, part] : marked) add_marks(deleted, part);
    std::vector<uint32_t> columns = keys.key_columns();
    if (needs_ids) columns.push_back(row_id_column);
    if (columns.empty()) co_return Batch();
    co_return co_await fetch_rows(versions, rows, columns);
  }

  TransactionState& transaction;
  TablePtr table;
  UniqueKeys keys;
  LockWait wait;
  // As it was before the statement.
  TableVersion own;
  TableAppender appender;
  // The newest first.
  std::vector<TableVersion> seen;
  MarkedParts deleted;
  // Of an upsert, whose holders may be found in several versions of the table.
  bool is_upsert = false;
  std::unordered_set<RowId> changed_ids;
};

TableWriter::TableWriter(std::unique_ptr<State> state) : state_(std::move(state)) {}

TableWriter::~TableWriter() = default;

Task<std::unique_ptr<TableWriter>> TableWriter::open(Transaction& transaction, TablePtr table,
                                                     const Settings& settings, LockWait wait,
                                                     MemoryPool& memory) {
  ASOFDB_CHECK(transaction.holds_lock(table->oid, LockMode::Insert));
  UniqueKeys keys = co_await UniqueKeys::open(transaction, table, settings, wait);
  co_return std::unique_ptr<TableWriter>(new TableWriter(std::make_unique<State>(
      *transaction.state_, std::move(table), std::move(keys), wait, memory)));
}

Task<void> TableWriter::insert(Batch rows) {
  if (!state_->keys.empty()) co_await state_->keys.add(rows, state_->appender.next_row_id(), {});
  co_await state_->appender.insert(std::move(rows));
}

Task<std::vector<RowAddress>> TableWriter::insert_unless_taken(Batch rows,
                                                               std::span<const uint32_t> arbiters) {
  std::vector<RowId> holders(rows.size, no_row_id);
  if (!state_->keys.empty()) {
    holders = co_await state_->keys.add(rows, state_->appender.next_row_id(), arbiters);
  }
  state_->is_upsert = true;
  std::vector<uint32_t> inserted;
  for (uint32_t row = 0; row < rows.size; ++row) {
    if (holders[row] == no_row_id) inserted.push_back(row);
  }
  if (!inserted.empty()) co_await state_->appender.insert(rows.take(inserted));
  co_return co_await state_->locate(holders);
}

bool TableWriter::has_touched(RowAddress row) const {
  const MarkedPart* part = state_->deleted.find(part_at(row));
  return row == touched_by_statement ||
         (part && part->marks.of(block_at(row)).contains(row_at(row)));
}

Task<Batch> TableWriter::fetch(std::span<const RowAddress> rows) {
  std::vector<uint32_t> columns(state_->table->columns.size());
  std::iota(columns.begin(), columns.end(), 0);
  co_return co_await fetch_rows(co_await state_->seen_versions(), rows, columns);
}

Task<void> TableWriter::update(std::span<const RowAddress> old_rows, Batch rows) {
  const Batch old_keys = co_await state_->mark_deleted(old_rows, true);
  const Vector& ids = old_keys.columns.back();
  for (uint32_t row = 0; state_->is_upsert && row < ids.size(); ++row) {
    state_->changed_ids.insert(ids.at<RowId>(row));
  }
  if (!state_->keys.empty()) co_await state_->keys.replace(old_keys, rows, ids);
  // The version that it replaces was committed by now, under a number no greater than its commit's.
  const uint64_t version = state_->transaction.shared.store.state()->last_commit.number + 1;
  co_await state_->appender.update(std::move(rows), ids, version);
}

Task<void> TableWriter::remove(std::span<const RowAddress> rows) {
  const Batch old_keys = co_await state_->mark_deleted(rows, false);
  if (!state_->keys.empty()) co_await state_->keys.remove(old_keys);
}

Task<void> TableWriter::finish() {
  MarkedParts committed;
  for (const auto& [id, rows] : state_->deleted) {
    if (state_->own.parts().contains(id)) {
      state_->appender.delete_rows(id, rows.marks);
    } else {
      committed.put(id, rows);
    }
  }
  TableVersion appended = co_await state_->appender.finish(state_->wait.cancellation);
  state_->transaction.record_write(state_->table->storage_id, std::move(appended), committed);
}

Task<void> TableWriter::abandon() {
  return state_->appender.abandon();
}

}  // namespace asofdb
