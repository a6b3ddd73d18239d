#include "transaction/write/table_writer.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "storage/table/bulk_appender.h"
#include "transaction/transaction_state.h"
#include "transaction/write/unique_keys.h"

namespace asofdb {
namespace {

// Row ids that come in any order, as bitmaps of the stretches that have some.
class MarkedRows {
 public:
  explicit MarkedRows(MemoryPool& memory) : charge_(memory) {}

  bool contains(RowId id) const {
    const auto found = pages_.find(id / page_bits);
    return found != pages_.end() && bits::get(found->second.data(), id % page_bits);
  }

  void mark(std::span<const RowId> ids) {
    auto page = pages_.end();
    for (const RowId id : ids) {
      if (page == pages_.end() || page->first != id / page_bits) {
        page = pages_.try_emplace(id / page_bits).first;
      }
      ASOFDB_CHECK(!bits::get(page->second.data(), id % page_bits));
      bits::set(page->second.data(), id % page_bits);
    }
    charge_.resize(pages_.size() * sizeof(Page));
  }

  RowIdSet to_set() const {
    RowIdSet set;
    for (const auto& [number, page] : pages_) {
      for (size_t i = 0; i < page.size(); ++i) {
        const RowId base = number * page_bits + i * 64;
        if (page[i] == ~uint64_t{0}) {
          set.add(base, 64);
          continue;
        }
        for (uint64_t word = page[i]; word != 0; word &= word - 1)
          set.add(base + std::countr_zero(word));
      }
    }
    return set;
  }

 private:
  static constexpr size_t page_bits = 4096;
  using Page = std::array<uint64_t, page_bits / 64>;

  std::map<uint64_t, Page> pages_;
  MemoryCharge charge_;
};

}  // namespace

struct TableWriter::State {
  State(TransactionState& owner, TablePtr definition, UniqueKeys unique_keys, MemoryPool& memory)
      : transaction(owner),
        table(std::move(definition)),
        keys(std::move(unique_keys)),
        appender(transaction.appended_to(table->storage_id), transaction.shared.store.block_files(),
                 memory, transaction.shared.store.memory()),
        first_own_id(appender.next_row_id()),
        deleted(memory) {}

  // The table's lock keeps others from deleting rows, so an older view serves unless it lacks some.
  const TableSnapshot& latest_with(std::span<const RowId> ids) {
    if (latest && has_live_rows(*latest, ids)) return *latest;
    latest = transaction.latest_rows(table->storage_id);
    if (!has_live_rows(*latest, ids)) throw concurrent_update();
    return *latest;
  }

  // Returns the rows' keys, if the table has any.
  Task<Batch> mark_deleted(std::span<const RowId> ids) {
    deleted.mark(ids);
    if (transaction.is_snapshot_fixed() || !keys.empty()) latest_with(ids);
    if (keys.empty()) co_return Batch();
    co_return co_await fetch_rows(*latest, ids, keys.key_columns());
  }

  void require_visible(std::span<const RowId> holders) const {
    const TableVersion* base = transaction.snapshot->find_table(table->storage_id);
    if (!base || !transaction.is_snapshot_fixed()) return;
    for (const RowId id : holders) {
      if (id >= base->next_row_id() && id < first_uncommitted_row_id) throw concurrent_update();
    }
  }

  TransactionState& transaction;
  TablePtr table;
  UniqueKeys keys;
  BulkAppender appender;
  RowId first_own_id;
  MarkedRows deleted;
  std::shared_ptr<const TableSnapshot> latest;
};

TableWriter::TableWriter(std::unique_ptr<State> state) : state_(std::move(state)) {}

TableWriter::~TableWriter() = default;

Task<std::unique_ptr<TableWriter>> TableWriter::open(Transaction& transaction, TablePtr table,
                                                     const Settings& settings, LockWait wait,
                                                     MemoryPool& memory) {
  ASOFDB_CHECK(transaction.holds_lock(table->oid, LockMode::Insert));
  UniqueKeys keys = co_await UniqueKeys::open(transaction, table, settings, wait);
  co_return std::unique_ptr<TableWriter>(new TableWriter(
      std::make_unique<State>(*transaction.state_, std::move(table), std::move(keys), memory)));
}

Task<void> TableWriter::insert(Batch rows) {
  if (!state_->keys.empty()) co_await state_->keys.add(rows, state_->appender.next_row_id(), {});
  co_await state_->appender.append(std::move(rows));
}

Task<std::vector<RowId>> TableWriter::insert_unless_taken(Batch rows,
                                                          std::span<const uint32_t> arbiters) {
  std::vector<RowId> holders(rows.size, no_row_id);
  if (!state_->keys.empty()) {
    holders = co_await state_->keys.add(rows, state_->appender.next_row_id(), arbiters);
  }
  state_->require_visible(holders);
  std::vector<uint32_t> inserted;
  for (uint32_t row = 0; row < rows.size; ++row) {
    if (holders[row] == no_row_id) inserted.push_back(row);
  }
  if (!inserted.empty()) co_await state_->appender.append(rows.take(inserted));
  co_return holders;
}

bool TableWriter::has_touched(RowId id) const {
  return id >= state_->first_own_id || state_->deleted.contains(id);
}

Task<Batch> TableWriter::fetch(std::span<const RowId> ids) {
  std::vector<size_t> columns(state_->table->columns.size());
  std::iota(columns.begin(), columns.end(), 0);
  co_return co_await fetch_rows(state_->latest_with(ids), ids, columns);
}

Task<void> TableWriter::update(std::span<const RowId> ids, Batch rows) {
  const Batch old_keys = co_await state_->mark_deleted(ids);
  if (!state_->keys.empty()) {
    co_await state_->keys.replace(old_keys, rows, state_->appender.next_row_id());
  }
  co_await state_->appender.append(std::move(rows));
}

Task<void> TableWriter::remove(std::span<const RowId> ids) {
  const Batch old_keys = co_await state_->mark_deleted(ids);
  if (!state_->keys.empty()) co_await state_->keys.remove(old_keys);
}

Task<void> TableWriter::finish() {
  TableVersion appended = co_await state_->appender.finish();
  state_->transaction.record_write(state_->table->storage_id, std::move(appended),
                                   state_->deleted.to_set());
}

Task<void> TableWriter::abandon() {
  return state_->appender.abandon();
}

}  // namespace asofdb
