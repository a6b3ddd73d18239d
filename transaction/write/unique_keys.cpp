#include "transaction/write/unique_keys.h"

#include <algorithm>

#include "catalog/access/privileges.h"
#include "catalog/schema/error_subjects.h"
#include "common/types/text_form.h"
#include "storage/table/table_cursor.h"
#include "transaction/transaction_state.h"

namespace asofdb {
namespace {

constexpr uint32_t key_prefetch_distance = 8;

void prefetch_ahead(const UniqueKeyMap& index, const EncodedUniqueKeys& keys, uint32_t row,
                    uint32_t count) {
  if (row + key_prefetch_distance < count) index.prefetch(keys.key(row + key_prefetch_distance));
}

std::vector<Vector> pick_columns(const Batch& rows, std::span<const size_t> positions) {
  std::vector<Vector> columns;
  for (const size_t position : positions) columns.push_back(rows.columns[position]);
  return columns;
}

}  // namespace

UniqueKeys::UniqueKeys(TransactionState& transaction, TablePtr table, const Settings& settings,
                       LockWait wait)
    : transaction_(&transaction), table_(std::move(table)), settings_(&settings), wait_(wait) {
  for (uint32_t position = 0; position < table_->indexes.size(); ++position) {
    if (!table_->indexes[position].is_unique) continue;
    Index& index = indexes_.emplace_back(position);
    for (const IndexKey& key : table_->indexes[position].keys) {
      index.columns.push_back(table_->position_of(key.column));
      key_columns_.push_back(index.columns.back());
    }
  }
}

Task<UniqueKeys> UniqueKeys::open(Transaction& transaction, TablePtr table,
                                  const Settings& settings, LockWait wait) {
  TransactionState& state = *transaction.state_;
  UniqueKeys keys(state, std::move(table), settings, wait);
  if (keys.empty()) co_return keys;
  const CatalogContext& names = *transaction.context();
  keys.shows_keys_ = has_privilege(names.catalog(), names.role(), *keys.table_, Privilege::Select);
  state.begin_claiming_keys();
  keys.shared_ = state.shared.keys.keys_of(keys.table_->storage_id);
  for (Index& index : keys.indexes_) co_await keys.attach(index);
  co_return keys;
}

// Nobody writes to the table until the index is there, so whichever build ends first is right.
Task<void> UniqueKeys::attach(Index& index) {
  const auto adopt_or_offer = [&] {
    const std::lock_guard lock(shared_->mutex);
    const Oid oid = definition(index).oid;
    if (index.keys) shared_->indexes.try_emplace(oid, index.keys);
    const auto found = shared_->indexes.find(oid);
    if (found != shared_->indexes.end()) index.keys = found->second;
  };
  adopt_or_offer();
  if (!index.keys) {
    co_await build(index);
    adopt_or_offer();
  }
  index.journal_number = transaction_->key_journal.enroll(shared_, index.keys);
}

// Reads the last commit rather than the snapshot, since other writers will share the index. The
// transaction's own rows go through its journal, so that a rollback takes them out again.
Task<void> UniqueKeys::build(Index& index) {
  Store& store = transaction_->shared.store;
  UniqueKeyJournal& journal = transaction_->key_journal;
  index.keys = std::make_shared<UniqueKeyMap>(store.memory());
  const auto rows = transaction_->latest_rows(table_->storage_id);
  const std::span<const TableVersion> versions = co_await rows->versions();
  std::vector<Segment> segments;
  for (const Run run : {Run::Main, Run::Side}) {
    TableCursor cursor(versions, run, {});
    std::ranges::move(co_await cursor.all(), std::back_inserter(segments));
  }
  for (const Segment& segment : segments) {
    if (wait_.cancellation) wait_.cancellation->check();
    const std::vector<uint32_t> live = segment.live_rows();
    std::vector<Vector> values;
    for (const size_t column : index.columns) {
      values.push_back((co_await segment.load(column))->gather(live));
    }
    const EncodedUniqueKeys keys(values, definition(index).nulls_are_distinct);
    const Vector ids = (co_await segment.load(row_id_column))->gather(live);
    const bool is_uncommitted = versions.back().next_row_id() >= first_uncommitted_row_id &&
                                versions.back().parts().contains(segment.part()->id());
    const uint32_t number = is_uncommitted ? journal.enroll(shared_, index.keys) : 0;
    for (uint32_t row = 0; row < live.size(); ++row) {
      prefetch_ahead(*index.keys, keys, row, live.size());
      if (!keys.has_key(row)) continue;
      if (!index.keys->find(keys.key(row)).is_vacant()) {
        throw SqlError(SqlState::UniqueViolation, "could not create unique index \"{}\"",
                       definition(index).name)
            .with_detail(describe_key(index, values, row, "is duplicated"))
            .about(constraint_subject(*transaction_->catalog, *table_, definition(index).name));
      }
      is_uncommitted ? journal.claim(number, keys.key(row), {}, ids.at<RowId>(row))
                     : index.keys->set(keys.key(row), {ids.at<RowId>(row), 0});
    }
    if (segments.size() > 1) co_await Reschedule{store.part_files().scheduler()};
  }
}

std::vector<EncodedUniqueKeys> UniqueKeys::encode(const Batch& rows,
                                                  bool has_only_key_columns) const {
  std::vector<EncodedUniqueKeys> encoded;
  auto next = rows.columns.begin();
  for (const Index& index : indexes_) {
    const std::vector<Vector> values = has_only_key_columns
                                           ? std::vector(next, next + index.columns.size())
                                           : pick_columns(rows, index.columns);
    if (has_only_key_columns) next += index.columns.size();
    encoded.emplace_back(values, definition(index).nulls_are_distinct);
  }
  return encoded;
}

Task<std::vector<RowId>> UniqueKeys::add(const Batch& rows, RowId first_id,
                                         std::span<const uint32_t> arbiters) {
  Change change{rows.size, &rows, {}, encode(rows, false), arbiters, first_id};
  co_await apply(change);
  co_return std::move(change.holders);
}

Task<void> UniqueKeys::replace(const Batch& old_keys, const Batch& rows, const Vector& ids) {
  Change change{rows.size, &rows, encode(old_keys, true), encode(rows, false)};
  change.ids = &ids;
  co_await apply(change);
}

Task<void> UniqueKeys::remove(const Batch& old_keys) {
  Change change{old_keys.size, nullptr, encode(old_keys, true)};
  co_await apply(change);
}

// A key that another transaction has claimed may yet be committed or undone. Its owner holds a lock
// until then, so waiting for that lock also finds deadlocks.
Task<void> UniqueKeys::apply(Change& change) {
  change.holders.assign(change.row_count, no_row_id);
  uint32_t row = 0;
  while (const auto owner = apply_from(change, row)) {
    co_await transaction_->acquire(key_owner_lock_tag(*owner), LockMode::Reference, wait_);
  }
}

std::optional<uint64_t> UniqueKeys::apply_from(Change& change, uint32_t& row) {
  const std::lock_guard lock(shared_->mutex);
  for (; row < change.row_count; ++row) {
    if (const auto owner = other_owner(change, row)) return owner;
    apply_row(change, row);
  }
  return std::nullopt;
}

std::optional<uint64_t> UniqueKeys::other_owner(const Change& change, uint32_t row) const {
  for (const std::vector<EncodedUniqueKeys>* side : {&change.old_keys, &change.new_keys}) {
    for (size_t i = 0; i < side->size(); ++i) {
      const EncodedUniqueKeys& keys = (*side)[i];
      prefetch_ahead(*indexes_[i].keys, keys, row, change.row_count);
      if (!keys.has_key(row)) continue;
      const uint64_t owner = indexes_[i].keys->find(keys.key(row)).owner;
      if (owner != 0 && !transaction_->holds(key_owner_lock_tag(owner), LockMode::Exclusive)) {
        return owner;
      }
    }
  }
  return std::nullopt;
}

// Frees the old keys first, so that an update may keep its own. A conflict on an arbiter of ON
// CONFLICT only notes the row that holds the key, and claims nothing.
void UniqueKeys::apply_row(Change& change, uint32_t row) {
  UniqueKeyJournal& journal = transaction_->key_journal;
  for (size_t i = 0; i < change.old_keys.size(); ++i) {
    if (!change.old_keys[i].has_key(row)) continue;
    const StringRef& key = change.old_keys[i].key(row);
    journal.claim(indexes_[i].journal_number, key, indexes_[i].keys->find(key), no_row_id);
  }
  if (!change.new_rows) return;
  for (size_t i = 0; i < indexes_.size() && !change.arbiters.empty(); ++i) {
    const bool is_arbiter = std::ranges::count(change.arbiters, indexes_[i].position) > 0;
    if (!is_arbiter || !change.new_keys[i].has_key(row)) continue;
    change.holders[row] = indexes_[i].keys->find(change.new_keys[i].key(row)).row;
    if (change.holders[row] != no_row_id) return;
  }
  for (size_t i = 0; i < indexes_.size(); ++i) {
    if (!change.new_keys[i].has_key(row)) continue;
    const Index& index = indexes_[i];
    const StringRef& key = change.new_keys[i].key(row);
    const UniqueKeyState before = index.keys->find(key);
    if (before.row != no_row_id) {
      const std::vector<Vector> values = pick_columns(*change.new_rows, index.columns);
      throw SqlError(SqlState::UniqueViolation,
                     "duplicate key value violates unique constraint \"{}\"",
                     definition(index).name)
          .with_detail(describe_key(index, values, row, "already exists"))
          .about(constraint_subject(*transaction_->catalog, *table_, definition(index).name));
    }
    journal.claim(index.journal_number, key, before,
                  change.ids ? change.ids->at<RowId>(row) : change.next_id);
  }
  ++change.next_id;
}

std::string UniqueKeys::describe_key(const Index& index, std::span<const Vector> values,
                                     uint32_t row, std::string_view problem) const {
  if (!shows_keys_) return {};
  std::string names;
  std::string texts;
  for (size_t i = 0; i < values.size(); ++i) {
    const char* separator = i > 0 ? ", " : "";
    names += separator + table_->columns[index.columns[i]].name;
    texts += separator;
    texts += values[i].is_null(row) ? "null" : print_value(values[i].value_at(row), *settings_);
  }
  return fmt::format("Key ({})=({}) {}.", names, texts, problem);
}

}  // namespace asofdb
