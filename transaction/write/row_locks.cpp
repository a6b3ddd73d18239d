#include "transaction/write/row_locks.h"

#include <algorithm>

#include "functions/expr/compare.h"
#include "storage/table/row_lookup.h"
#include "transaction/transaction_state.h"

namespace asofdb {
namespace {

bool is_uncommitted(const TableVersion& version) {
  return version.next_row_id() >= first_uncommitted_row_id;
}

class RowLocker {
 public:
  RowLocker(TransactionState& transaction, const TableDefinition& table,
            std::span<const TableVersion> seen, std::span<const RowAddress> rows,
            RowLockRequest request)
      : transaction_(transaction), table_(table), seen_(seen), rows_(rows), request_(request) {}

  Task<LockedRows> run() {
    locked_.ids = (co_await fetch_rows(seen_, rows_, {&row_id_column, 1})).columns[0].flattened();
    ids_ = {locked_.ids.values<RowId>(), rows_.size()};
    if (table_.is_temporary) co_return std::move(locked_);
    if (!transaction_.holds(table_.oid, LockMode::ExclusiveOfWriters)) co_await acquire_all();
    if (const auto latest = transaction_.shared.store.state()->share_table(table_.storage_id)) {
      const std::vector<uint32_t> doubtful = doubtful_rows(*latest);
      if (!doubtful.empty()) co_await compare_with(*latest, doubtful);
    }
    co_return std::move(locked_);
  }

 private:
  void set_state(size_t row, RowState state) {
    locked_.states.resize(rows_.size(), RowState::Current);
    locked_.states[row] = state;
  }

  // Nobody else sees a row that has no lasting id yet, so it needs no lock.
  Task<void> acquire_all() {
    const auto is_new = [](RowId id) { return id >= first_uncommitted_row_id; };
    for (auto next = ids_.begin(); next != ids_.end();) {
      const auto begin = std::find_if_not(next, ids_.end(), is_new);
      next = std::find_if(begin, ids_.end(), is_new);
      co_await acquire(begin - ids_.begin(), next - ids_.begin());
    }
  }

  Task<void> acquire(size_t row, size_t end) {
    LockManager& locks = transaction_.shared.locks;
    const LockOwner owner = transaction_.session.lock_owner();
    const LockMode mode = mode_of(request_.strength);
    RowGrants* const grants = transaction_.begin_locking_rows();
    for (; row < end; ++row) {
      row += locks.try_acquire_rows(owner, table_.oid, ids_.subspan(row, end - row), mode, grants);
      if (row == end) break;
      if (request_.if_locked == IfLocked::Fail) {
        throw SqlError(SqlState::LockNotAvailable,
                       "could not obtain lock on row in relation \"{}\"", table_.name);
      }
      if (request_.if_locked == IfLocked::Skip) {
        set_state(row, RowState::Skipped);
      } else {
        co_await locks.acquire(owner, {LockTag::Kind::Row, table_.oid, ids_[row]}, mode,
                               request_.wait, grants);
      }
    }
  }

  // The committed rows that are no longer where they were seen. A job may only have moved them.
  std::vector<uint32_t> doubtful_rows(const TableVersion& latest) const {
    std::vector<uint32_t> doubtful;
    const MarkedPart* now = nullptr;
    bool is_own = false;
    for (uint32_t i = 0; i < rows_.size(); ++i) {
      const RowAddress row = rows_[i];
      if (i == 0 || part_at(row) != part_at(rows_[i - 1])) {
        now = latest.parts().find(part_at(row));
        is_own = std::ranges::any_of(seen_, [&](const TableVersion& version) {
          return is_uncommitted(version) && version.parts().contains(part_at(row));
        });
      }
      if (is_own || locked_.state(i) == RowState::Skipped) continue;
      if (!now || now->marks.of(block_at(row)).contains(row_at(row))) doubtful.push_back(i);
    }
    return doubtful;
  }

  Task<void> compare_with(const TableVersion& latest, std::span<const uint32_t> doubtful) {
    locked_.latest = latest;
    locked_.latest->set_columns(seen_.back().columns());
    const std::span<const TableVersion> table(&*locked_.latest, 1);
    std::vector<RowId> ids;
    for (const uint32_t row : doubtful) ids.push_back(ids_[row]);
    std::ranges::sort(ids);
    ids.erase(std::ranges::unique(ids).begin(), ids.end());
    const std::vector<RowAddress> found = co_await find_rows(table, ids);

    locked_.addresses.resize(rows_.size(), no_row_address);
    std::vector<uint32_t> live;
    std::vector<RowAddress> before;
    std::vector<RowAddress> after;
    for (const uint32_t row : doubtful) {
      locked_.addresses[row] = found[std::ranges::lower_bound(ids, ids_[row]) - ids.begin()];
      if (locked_.addresses[row] == no_row_address) {
        note_change(row, RowState::Deleted);
        continue;
      }
      live.push_back(row);
      before.push_back(rows_[row]);
      after.push_back(locked_.addresses[row]);
    }
    const std::vector<uint32_t> columns = request_.strength == RowLockStrength::KeyShare
                                              ? referable_columns(table_)
                                              : std::vector{row_version_column};
    if (live.empty() || columns.empty()) co_return;
    const Batch seen_values = co_await fetch_rows(seen_, before, columns);
    const Batch latest_values = co_await fetch_rows(table, after, columns);
    for (const uint32_t i : differing_rows(seen_values, latest_values)) {
      note_change(live[i], RowState::Updated);
    }
  }

  void note_change(uint32_t row, RowState state) {
    if (transaction_.is_snapshot_fixed()) throw concurrent_update();
    set_state(row, state);
  }

  TransactionState& transaction_;
  const TableDefinition& table_;
  const std::span<const TableVersion> seen_;
  const std::span<const RowAddress> rows_;
  const RowLockRequest request_;
  std::span<const RowId> ids_;
  LockedRows locked_;
};

}  // namespace

Task<LockedRows> lock_rows(Transaction& transaction, const TableDefinition& table,
                           std::span<const TableVersion> seen, std::span<const RowAddress> rows,
                           RowLockRequest request) {
  RowLocker locker(internals_of(transaction), table, seen, rows, request);
  co_return co_await locker.run();
}

UpsertLocks::~UpsertLocks() {
  if (taken_.empty() || transaction_.savepoints.empty()) return;
  transaction_.row_grants.push_back(std::move(taken_));
}

RowId UpsertLocks::try_lock(std::span<const RowId> ids) {
  transaction_.begin_locking_rows();
  const size_t count = transaction_.shared.locks.try_acquire_rows(
      transaction_.session.lock_owner(), table_, ids, mode_of(upsert_strength), &taken_);
  if (count == ids.size()) return no_row_id;
  const bool may_hold_later_rows =
      last_awaited_ != no_row_id && std::ranges::count(ids.first(count), last_awaited_) == 0;
  if (may_hold_later_rows) give_back();
  return ids[count];
}

Task<void> UpsertLocks::wait_for(RowId id, LockWait wait) {
  last_awaited_ = id;
  co_await transaction_.shared.locks.acquire(transaction_.session.lock_owner(),
                                             {LockTag::Kind::Row, table_, id},
                                             mode_of(upsert_strength), wait, &taken_);
}

void UpsertLocks::give_back() {
  if (taken_.empty()) return;
  transaction_.shared.locks.release_rows(transaction_.session.lock_owner(), taken_);
  taken_.clear();
  last_awaited_ = no_row_id;
}

std::vector<uint32_t> referable_columns(const TableDefinition& table) {
  std::vector<uint32_t> columns;
  for (const IndexDefinition& index : table.indexes) {
    if (!index.is_unique_on_columns()) continue;
    for (const IndexKey& key : index.keys) columns.push_back(table.position_of(key.column));
  }
  return columns;
}

std::vector<uint32_t> differing_rows(const Batch& a, const Batch& b) {
  std::vector<bool> differs(a.size);
  for (size_t i = 0; i < a.columns.size(); ++i) {
    const Vector same = compare_vectors(CompareOp::NotDistinct, a.columns[i], b.columns[i]);
    for (uint32_t row = 0; row < a.size; ++row) {
      if (same.at<int8_t>(row) == 0) differs[row] = true;
    }
  }
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < a.size; ++row) {
    if (differs[row]) rows.push_back(row);
  }
  return rows;
}

}  // namespace asofdb
