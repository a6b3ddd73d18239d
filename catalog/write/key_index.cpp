#include "catalog/write/key_index.h"

#include <algorithm>

#include "common/types/comparable.h"
#include "storage/file/file_format.h"

namespace asofdb {
namespace {

constexpr size_t min_key_slots = 16;
constexpr size_t tolerated_erased_key_bytes = size_t{1} << 20;
// Bounds how long other writers are kept from a table while a large transaction ends.
constexpr size_t entries_per_lock = 4096;

void append_key_part(const Vector& column, uint32_t row, bool is_last, std::string& key) {
  if (column.layout() != Layout::String) {
    const size_t width = layout_width(column.layout());
    key.append(column.values<char>() + column.slot(row) * width, width);
    return;
  }
  if (!is_last) append_number(key, column.at<StringRef>(row).size());
  key += column.string_at(row);
}

}  // namespace

EncodedKeys::EncodedKeys(std::span<const Vector> columns, bool nulls_are_distinct)
    : keys_(columns[0].size()), has_key_(columns[0].size(), 1) {
  std::vector<Vector> comparable;
  for (const Vector& column : columns) comparable.push_back(to_comparable(column));
  std::string key;
  for (uint32_t row = 0; row < keys_.size(); ++row) {
    key.clear();
    for (const Vector& column : comparable) {
      const bool is_null = column.is_null(row);
      if (!nulls_are_distinct) key.push_back(is_null ? 0 : 1);
      if (nulls_are_distinct && is_null) has_key_[row] = 0;
      if (!is_null) append_key_part(column, row, &column == &comparable.back(), key);
    }
    keys_[row] = bytes_.copy(key);
  }
}

size_t KeyIndex::slot_for(const StringRef& key) const {
  size_t slot = home_of(key);
  while (!slots_[slot].state.is_vacant() && slots_[slot].key != key) {
    slot = (slot + 1) & (slots_.size() - 1);
  }
  return slot;
}

KeyState KeyIndex::find(const StringRef& key) const {
  return slots_.empty() ? KeyState() : slots_[slot_for(key)].state;
}

void KeyIndex::prefetch(const StringRef& key) const {
  if (!slots_.empty()) __builtin_prefetch(&slots_[home_of(key)]);
}

void KeyIndex::set(const StringRef& key, KeyState state) {
  if (!slots_.empty()) {
    const size_t slot = slot_for(key);
    if (!slots_[slot].state.is_vacant()) {
      slots_[slot].state = state;
      if (state.is_vacant()) erase_slot(slot);
      return;
    }
  }
  if (state.is_vacant()) return;
  if (size_ >= slots_.size() / 4 * 3) {
    rebuild(std::max(min_key_slots, slots_.size() * 2));
  } else if (erased_key_bytes_ > long_keys_.allocated_bytes() / 2 + tolerated_erased_key_bytes) {
    rebuild(slots_.size());
  }
  const StringRef own_key = long_keys_.copy(key.view());
  slots_[slot_for(key)] = {own_key, state};
  ++size_;
}

// Moves later keys back into the gap, so that look-ups need no tombstones.
void KeyIndex::erase_slot(size_t slot) {
  if (!slots_[slot].key.is_inline()) erased_key_bytes_ += slots_[slot].key.size();
  --size_;
  const size_t mask = slots_.size() - 1;
  for (size_t next = (slot + 1) & mask; !slots_[next].state.is_vacant(); next = (next + 1) & mask) {
    if (((next - home_of(slots_[next].key)) & mask) < ((next - slot) & mask)) continue;
    slots_[slot] = slots_[next];
    slots_[next].state = {};
    slot = next;
  }
}

void KeyIndex::rebuild(size_t slot_count) {
  KeyIndex rebuilt(memory_);
  rebuilt.slots_.resize(slot_count, Slot{});
  for (const Slot& slot : slots_) {
    if (slot.state.is_vacant()) continue;
    rebuilt.slots_[rebuilt.slot_for(slot.key)] = {rebuilt.long_keys_.copy(slot.key.view()),
                                                  slot.state};
  }
  slots_ = std::move(rebuilt.slots_);
  long_keys_ = std::move(rebuilt.long_keys_);
  erased_key_bytes_ = 0;
}

std::shared_ptr<TableKeys> KeyRegistry::keys_of(Oid storage_id) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<TableKeys>& keys = tables_[storage_id];
  if (!keys) {
    keys = std::make_shared<TableKeys>();
    keys->storage_id = storage_id;
  }
  return keys;
}

void KeyRegistry::forget(Oid storage_id) {
  const std::lock_guard lock(mutex_);
  tables_.erase(storage_id);
}

void KeyRegistry::keep_only_indexes_of(const TableDefinition& table) {
  const std::lock_guard lock(mutex_);
  const auto found = tables_.find(table.storage_id);
  if (found == tables_.end()) return;
  const std::lock_guard table_lock(found->second->mutex);
  std::erase_if(found->second->indexes,
                [&](const auto& entry) { return !table.find_index(entry.first); });
}

uint32_t KeyJournal::enroll(const std::shared_ptr<TableKeys>& table,
                            const std::shared_ptr<KeyIndex>& index) {
  const auto found = std::ranges::find(indexes_, index, &Enrolled::index);
  if (found != indexes_.end()) return found - indexes_.begin();
  indexes_.push_back({table, index});
  return indexes_.size() - 1;
}

void KeyJournal::claim(uint32_t index, const StringRef& key, KeyState before, RowId row) {
  entries_.push_back({long_keys_.copy(key.view()), before.row, index, before.owner != 0});
  try {
    indexes_[index].index->set(key, {row, before.owner != 0 ? before.owner : owner_});
  } catch (...) {
    entries_.resize(entries_.size() - 1);
    throw;
  }
}

template <typename Visit>
void KeyJournal::pop_entries(size_t size, Visit visit) {
  constexpr size_t prefetch_distance = 8;
  for (size_t end = entries_.size(); end > size; entries_.resize(end)) {
    TableKeys& table = *indexes_[entries_[end - 1].index].table;
    const std::lock_guard lock(table.mutex);
    const auto is_of_table = [&](size_t at) {
      return indexes_[entries_[at].index].table.get() == &table;
    };
    for (size_t count = 0; count < entries_per_lock && end > size && is_of_table(end - 1);
         ++count) {
      --end;
      if (end >= prefetch_distance && is_of_table(end - prefetch_distance)) {
        const Entry& coming = entries_[end - prefetch_distance];
        indexes_[coming.index].index->prefetch(coming.key);
      }
      visit(entries_[end], *indexes_[entries_[end].index].index, table.storage_id);
    }
  }
}

void KeyJournal::undo_to(size_t size) {
  pop_entries(size, [&](const Entry& entry, KeyIndex& index, Oid) {
    index.set(entry.key, {entry.row_before, entry.was_owned ? index.find(entry.key).owner : 0});
  });
}

void KeyJournal::settle(const std::map<Oid, RowId>& first_row_ids) {
  pop_entries(0, [&](const Entry& entry, KeyIndex& index, Oid storage_id) {
    if (entry.was_owned) return;
    RowId row = index.find(entry.key).row;
    if (row != no_row_id && row >= first_uncommitted_row_id) {
      // A table that the transaction went on to drop has no rows left.
      const auto first = first_row_ids.find(storage_id);
      row = first == first_row_ids.end() ? no_row_id
                                         : first->second + (row - first_uncommitted_row_id);
    }
    index.set(entry.key, {row, 0});
  });
}

}  // namespace asofdb
