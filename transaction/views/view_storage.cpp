#include "transaction/views/view_storage.h"

#include <algorithm>

#include "storage/journal/table_journal.h"
#include "storage/merge/expiry.h"
#include "transaction/transaction_state.h"

namespace asofdb {

Task<bool> subscribe_to_journals(Transaction& transaction, const TableDefinition& view,
                                 std::span<const JournalNeed> needs) {
  TransactionState& state = internals_of(transaction);
  StoreCommit commit;
  for (const auto latest = state.shared.store.state(); const auto& [id, subject] : needs) {
    const TableVersion* table = latest->find_table(id);
    const TableJournal* journal = table ? find_journal(*table, subject) : nullptr;
    if (!table || (journal && journal->readers.contains(view.storage_id))) continue;
    commit.subscriptions.push_back({view.storage_id, id, subject});
  }
  if (commit.empty()) co_return false;
  state.subscribed.push_back(view.storage_id);
  co_await state.shared.store.commit(std::move(commit));
  state.renew_snapshot();
  co_return true;
}

uint64_t snapshot_commit(Transaction& transaction) {
  return internals_of(transaction).snapshot->last_commit.number;
}

bool sees_latest_rows(Transaction& transaction, const TableDefinition& table) {
  return internals_of(transaction).sees_latest_rows(table);
}

void set_view_state(Transaction& transaction, const TableDefinition& view, ViewState state) {
  internals_of(transaction).pending_to_edit(view.storage_id).view_state =
      std::make_shared<const ViewState>(std::move(state));
}

Task<void> expire_rows(Transaction& transaction, TablePtr table, int64_t cut) {
  transaction.require_latest_rows(*table);
  const std::shared_ptr<const TableSnapshot> rows = transaction.rows(*table);
  if (!rows->committed()) co_return;
  const TableVersion& committed = (co_await rows->versions()).front();
  const auto column = static_cast<uint32_t>(table->position_of(table->time->column));
  const MarkedParts expired = co_await Expiry::mark(committed, column, cut);
  TransactionState& state = internals_of(transaction);
  state.record_write(table->storage_id, state.appended_to(table->storage_id), expired);
  std::optional<int64_t>& expired_before = state.pending_to_edit(table->storage_id).expired_before;
  expired_before = std::max(expired_before.value_or(cut), cut);
}

}  // namespace asofdb
