// Uniqueness is checked in two ways. A batch *claims* its keys one by one in the table's SharedKeys
// (`claim`). A bulk load *publishes* each stored part whole (`check_against_others`). Either way a
// writer makes its keys visible before its last search for them, so of two writers of one key the
// later finds the earlier, and waits for it to commit or roll back.

#include "transaction/write/unique_keys.h"

#include <algorithm>
#include <chrono>
#include <mutex>

#include "common/async/sleep.h"
#include "transaction/transaction_state.h"

namespace asofdb {
namespace {

OwnKeys& begin_writing_keys(TransactionState& transaction, Oid storage_id) {
  transaction.begin_claiming_keys();
  return transaction.key_journal.begin_statement(transaction.shared.keys, storage_id,
                                                 transaction.id);
}

}  // namespace

uint32_t UniqueKeys::BatchKeys::key_of(uint32_t row) const {
  return value_row(row) == null_row ? null_row : search.probe.number_at(value_row(row));
}

UniqueKeys::UniqueKeys(TransactionState& transaction, TablePtr table, const BoundIndexes& indexes,
                       IndexBuild build, KeyErrors errors, LockWait wait, MemoryPool& memory)
    : transaction_(transaction),
      table_(std::move(table)),
      build_(std::move(build)),
      errors_(std::move(errors)),
      wait_(wait),
      own_(begin_writing_keys(transaction, table_->storage_id)),
      updated_(memory) {
  for (const BoundIndexPtr& index : indexes) {
    indexes_.push_back(
        {index, !table_->indexes[index->position].nulls_are_distinct, RowIdSet(memory)});
  }
}

UniqueKeys::Change UniqueKeys::prepare(const Batch& rows, std::span<const uint32_t> arbiters,
                                       ChangedColumns changed) const {
  Change change{rows.size};
  change.keys.reserve(indexes_.size());
  for (const Index& index : indexes_) {
    if (!index.is_affected_by(changed)) continue;
    IndexedRows indexed = index.bound->keys_of_rows(rows, wait_.cancellation);
    std::vector<uint32_t> value_rows(indexed.rows ? rows.size : 0, null_row);
    for (uint32_t i = 0; indexed.rows && i < indexed.size(); ++i) value_rows[indexed.row(i)] = i;
    KeySearch search(index.bound, indexed.keys, index.nulls_match);
    change.keys.push_back({&index, std::ranges::count(arbiters, index.bound->position) > 0,
                           std::move(indexed.keys), std::move(search), std::move(value_rows)});
  }
  return change;
}

Task<void> UniqueKeys::add(const Batch& rows) {
  Change change = prepare(rows, {});
  co_await claim(change);
}

Task<UniqueKeys::Holders> UniqueKeys::add_unless_taken(const Batch& rows,
                                                       std::span<const uint32_t> arbiters,
                                                       bool locks_holders) {
  Change change = prepare(rows, arbiters);
  change.locks_holders = locks_holders;
  co_await claim(change);
  co_return std::move(change.holders);
}

Task<void> UniqueKeys::replace(const Batch& rows, const Vector& ids, ChangedColumns changed) {
  Change change = prepare(rows, {}, changed);
  if (!change.keys.empty()) {
    for (uint32_t row = 0; row < rows.size; ++row)
      change.replaced.emplace_back(ids.at<RowId>(row), row);
    std::ranges::sort(change.replaced);
    co_await claim(change);
  }
  updated_.add(ids);
  for (Index& index : indexes_) {
    if (index.is_affected_by(changed)) index.freed.add(ids);
  }
}

void UniqueKeys::remove(const Vector& ids) {
  for (Index& index : indexes_) index.freed.add(ids);
}

void UniqueKeys::publish_deleted(MarkedParts deleted) {
  own_.publish_deleted(std::move(deleted), transaction_.key_journal.owner());
}

// Claims the batch's keys, and then searches the table and others' published keys for them. If some
// are likely to be taken (an upsert, or a retry) it also searches first, so that nobody waits for a
// claim that will be withdrawn. Keys that others claim or publish later are theirs to check: if
// both sides checked, each could wait for the other.
Task<void> UniqueKeys::claim(Change& change) {
  const size_t earlier_claims = own_.claim_count();
  SharedKeys& shared = own_.shared();
  UpsertLocks locks(transaction_, table_->oid);
  for (bool seeks_first = std::ranges::any_of(change.keys, &BatchKeys::is_arbiter);;
       seeks_first = true) {
    uint64_t generation = 0;
    Publications published;
    if (seeks_first) {
      {
        const std::lock_guard lock(shared.mutex);
        generation = shared.generation;
        published = shared.published;
      }
      co_await seek_holders(change, std::move(published));
    }
    std::optional<Obstacle> obstacle;
    bool is_settled = false;
    {
      const std::lock_guard lock(shared.mutex);
      obstacle = claim_rows(change, locks);
      if (obstacle) own_.undo_claims(earlier_claims);
      // No second search is needed if no keys have appeared since the first, or none was claimed.
      is_settled =
          seeks_first && (shared.generation == generation || own_.claim_count() == earlier_claims);
      published = shared.published;
    }
    if (obstacle && obstacle->awaited != 0) {
      locks.give_back();
      co_await wait_for(obstacle->awaited);
    } else if (obstacle && obstacle->locked_holder != no_row_id) {
      co_await locks.wait_for(obstacle->locked_holder, wait_);
    } else if (obstacle && seeks_first) {
      const BatchKeys& keys = *obstacle->keys;
      throw errors_.key_is_taken(keys.index->bound->position,
                                 key_values_at(keys.values, keys.value_row(obstacle->row)));
    }
    if (obstacle) continue;
    if (is_settled) break;
    const std::shared_ptr<const TableSnapshot> table_of_holders = change.holders.table;
    co_await seek_holders(change, std::move(published));
    change.holders.table = table_of_holders;
    if (are_claims_clear(change)) break;
    const std::lock_guard lock(shared.mutex);
    own_.undo_claims(earlier_claims);
  }
  co_await own_.spill_if_many(transaction_.shared.store.part_files(), wait_.cancellation);
}

// Everything to search for keys. `published` was read before the last commit is read here, so a key
// that is committed in between is found in at least one of them.
Task<KeyView> UniqueKeys::look(Publications published, const Part* checked) {
  KeyView view{&own_,
               &transaction_.shared.store.part_files(),
               wait_.cancellation,
               ended_,
               checked,
               std::move(published)};
  view.rows = transaction_.latest_rows(table_->storage_id);
  view.versions = co_await view.rows->versions();
  co_return view;
}

Task<void> UniqueKeys::seek_holders(Change& change, Publications published) {
  const KeyView view = co_await look(std::move(published));
  for (BatchKeys& keys : change.keys) keys.holders = co_await view.find(keys.search);
  change.holders.table = view.rows;
}

// The key's holder as this row of the batch sees it. A row that the statement has deleted, or
// updated up to and including this one, has given up its old key.
KeyHolder UniqueKeys::holder_of(const Change& change, const BatchKeys& keys, uint32_t row) const {
  const uint32_t key = keys.key_of(row);
  if (key == null_row || keys.holders.empty()) return {};
  const KeyHolder& holder = keys.holders[key];
  if (holder.id == no_row_id) return holder;
  const auto replaced = std::ranges::lower_bound(change.replaced, std::pair(holder.id, 0U));
  const bool is_replaced =
      replaced != change.replaced.end() && replaced->first == holder.id && replaced->second <= row;
  if (is_replaced || keys.index->freed.contains(holder.id)) return {.awaited = holder.awaited};
  return updated_.contains(holder.id) ? KeyHolder{touched_by_statement, no_row_id, holder.awaited}
                                      : holder;
}

// Whether the search found no holder, and nobody to wait for, for any key that was claimed.
bool UniqueKeys::are_claims_clear(const Change& change) const {
  for (uint32_t row = 0; row < change.row_count; ++row) {
    if (change.holders.rows[row] != no_row_address) continue;
    for (const BatchKeys& keys : change.keys) {
      const KeyHolder holder = holder_of(change, keys, row);
      if (holder.row != no_row_address || holder.awaited != 0) return false;
    }
  }
  return true;
}

KeyHolder UniqueKeys::holder_or_claimant(const Change& change, const BatchKeys& keys,
                                         uint32_t row) const {
  const uint32_t key = keys.key_of(row);
  if (key == null_row) return {};
  const auto& claims = own_.shared().claims;
  const auto found = claims.find({keys.index->bound->id, keys.search.probe.keys()[key]});
  if (found != claims.end()) {
    const KeyClaim& claim = found->second;
    if (claim.transaction != own_.transaction()) return {.awaited = claim.owner};
    if (claim.statement == own_.statement()) return {.row = touched_by_statement};
  }
  return holder_of(change, keys, row);
}

// Claims the row's key in every index, or in none. Arbiters are tested first, since a conflict in
// one of those is handled by ON CONFLICT and is no error.
std::optional<UniqueKeys::Obstacle> UniqueKeys::claim_row(Change& change, uint32_t row) {
  for (const bool is_arbiter : {true, false}) {
    for (const BatchKeys& keys : change.keys) {
      if (keys.is_arbiter != is_arbiter) continue;
      const KeyHolder holder = holder_or_claimant(change, keys, row);
      const bool is_to_be_locked =
          is_arbiter && change.locks_holders && holder.id < first_uncommitted_row_id;
      if (is_to_be_locked) change.holder_ids.push_back(holder.id);
      // An upsert normally waits for the holder's row lock, and not for its writer. A fixed
      // snapshot cannot lock a newer row, so it waits for the writer, who may yet free the key.
      const bool waits_for_row = is_to_be_locked && !transaction_.is_snapshot_fixed();
      if (holder.awaited != 0 && !waits_for_row) return Obstacle{holder.awaited};
      if (holder.row == no_row_address) continue;
      if (!is_arbiter) return Obstacle{0, &keys, row};
      change.holders.rows[row] = holder.row;
      return std::nullopt;
    }
  }
  for (const BatchKeys& keys : change.keys) {
    const uint32_t key = keys.key_of(row);
    if (key != null_row) own_.claim({keys.index->bound->id, keys.search.probe.keys()[key]});
  }
  return std::nullopt;
}

std::optional<UniqueKeys::Obstacle> UniqueKeys::claim_rows(Change& change, UpsertLocks& locks) {
  change.holders.rows.assign(change.row_count, no_row_address);
  change.holder_ids.clear();
  for (uint32_t row = 0; row < change.row_count; ++row) {
    if (const std::optional<Obstacle> obstacle = claim_row(change, row)) return obstacle;
  }
  if (change.holder_ids.empty() || std::ranges::count(change.holders.rows, no_row_address) == 0) {
    return std::nullopt;
  }
  // To wait for a row while claiming the keys of later ones would deadlock with a writer that goes
  // through the same keys in the same order.
  const RowId locked = locks.try_lock(change.holder_ids);
  if (locked == no_row_id) return std::nullopt;
  return Obstacle{.locked_holder = locked};
}

// An owner holds a lock until it ends, so waiting for that lock gets deadlock detection too. A part
// that is still being checked is polled instead: its check waits for no transaction, whereas its
// owner may go on to wait for this writer.
Task<void> UniqueKeys::wait_for(KeyOwner owner) {
  if (owner == undecided_owner) {
    constexpr std::chrono::milliseconds pause{2};
    Scheduler& scheduler = transaction_.shared.store.part_files().scheduler();
    co_await sleep_until(scheduler, scheduler.clock().now() + pause, wait_.cancellation);
    co_return;
  }
  co_await transaction_.acquire(key_owner_lock_tag(owner), LockMode::Reference, wait_);
  ended_.push_back(owner);
}

Task<void> UniqueKeys::check_within(PartPtr part) const {
  for (const Index& index : indexes_) {
    const std::optional<KeyValues> duplicate =
        co_await find_duplicate_in_part({part}, *index.bound, index.nulls_match, build_);
    if (duplicate) throw errors_.key_is_taken(index.bound->position, *duplicate);
  }
}

// Publishes the part, and searches the table and others' keys for its keys. While waiting for
// another transaction the part is withdrawn, so that two loads of the same rows do not deadlock.
Task<void> UniqueKeys::check_against_others(PartPtr part) {
  while (true) {
    OtherKeys others;
    own_.publish(part, [&] { others = other_keys(); });
    KeyOwner awaited = 0;
    try {
      awaited = co_await find_owner_to_await(part, others);
      if (awaited == undecided_owner) {
        others = co_await after_earlier_checks(std::move(others.published));
        awaited = co_await find_owner_to_await(part, others);
      }
    } catch (...) {
      own_.end_check(false);
      throw;
    }
    own_.end_check(awaited == 0);
    if (awaited == 0) co_return;
    co_await wait_for(awaited);
  }
}

UniqueKeys::OtherKeys UniqueKeys::other_keys() const {
  OtherKeys others{own_.shared().published};
  for (const Index& index : indexes_) others.claims.push_back(other_claims(index));
  return others;
}

Task<KeyOwner> UniqueKeys::find_owner_to_await(const PartPtr& part, OtherKeys& others) {
  const KeyView view = co_await look(others.published, part.get());
  KeyOwner awaited = 0;
  for (size_t i = 0; i < indexes_.size() && awaited == 0; ++i) {
    awaited = co_await find_claimant(part, indexes_[i], std::move(others.claims[i]));
    if (awaited == 0) awaited = co_await check_blocks(part, indexes_[i], view);
  }
  co_return awaited;
}

// Waits for the part checks that began before this one, and returns others' keys as they then are.
// Checks are decided in that order: if each gave way to any other, three loads of the same rows
// could livelock. Checks that began later are left out of the result, as they will find this part.
Task<UniqueKeys::OtherKeys> UniqueKeys::after_earlier_checks(Publications earlier) {
  const auto is_checking = [&](const Publications::value_type& other) {
    const auto& parts = other.second->parts;
    return other.first != own_.transaction() && !parts.empty() &&
           parts.back().first == unchecked_part;
  };
  while (true) {
    OtherKeys now = [&] {
      const std::lock_guard lock(own_.shared().mutex);
      return other_keys();
    }();
    const auto is_unchanged = [&](const auto& other) {
      return std::ranges::count(now.published, other) > 0 && is_checking(other);
    };
    if (std::ranges::any_of(earlier, is_unchanged)) {
      co_await wait_for(undecided_owner);
      continue;
    }
    for (auto& other : now.published) {
      if (!is_checking(other)) continue;
      const auto decided = std::make_shared<PublishedKeys>(*other.second);
      decided->parts.pop_back();
      other.second = decided;
    }
    co_return now;
  }
}

RowId UniqueKeys::first_row_id() const {
  return transaction_.appended_to(table_->storage_id).next_row_id();
}

UniqueKeys::OtherClaims UniqueKeys::other_claims(const Index& index) const {
  OtherClaims others{EncodedKeys()};
  for (const auto& [key, claim] : own_.shared().claims) {
    if (key.index != index.bound->id || claim.transaction == own_.transaction()) continue;
    others.keys.append(key.key);
    others.owners.push_back(claim.owner);
  }
  return others;
}

Task<KeyOwner> UniqueKeys::find_claimant(const PartPtr& part, const Index& index,
                                         OtherClaims claims) {
  const std::vector<KeyOwner>& owners = claims.owners;
  if (owners.empty()) co_return 0;
  const KeySearch search(index.bound, std::move(claims.keys));
  const std::vector<KeyMatch> matches =
      co_await find_keys(part, search, build_.columns, wait_.cancellation);
  for (uint32_t i = 0; !matches.empty() && i < owners.size(); ++i) {
    if (search.probe.number_at(i) == matches[0].key) co_return owners[i];
  }
  co_return 0;
}

Task<KeyOwner> UniqueKeys::check_blocks(const PartPtr& part, const Index& index,
                                        const KeyView& view) {
  KeyBlocks blocks({part}, index.bound, index.nulls_match, build_,
                   [&](const ColumnTests& bounds) { return view.may_overlap(bounds); });
  while (const std::optional<KeyBlock> block = co_await blocks.next()) {
    const std::vector<KeyHolder> holders = co_await view.find(block->search);
    for (uint32_t row = 0; row < block->keys[0].size(); ++row) {
      const uint32_t key = block->search.probe.number_at(row);
      if (key == null_row) continue;
      if (holders[key].awaited != 0) co_return holders[key].awaited;
      if (holders[key].row == no_row_address) continue;
      throw errors_.key_is_taken(index.bound->position, key_values_at(block->keys, row));
    }
  }
  co_return 0;
}

}  // namespace asofdb
