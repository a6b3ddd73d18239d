#include "transaction/keys/key_index.h"

#include <algorithm>

#include "common/types/comparable.h"
#include "storage/file/file_format.h"

namespace asofdb {
namespace {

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

EncodedUniqueKeys::EncodedUniqueKeys(std::span<const Vector> columns, bool nulls_are_distinct)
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

std::shared_ptr<UniqueIndexes> UniqueIndexRegistry::keys_of(Oid storage_id) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<UniqueIndexes>& keys = tables_[storage_id];
  if (!keys) {
    keys = std::make_shared<UniqueIndexes>();
    keys->storage_id = storage_id;
  }
  return keys;
}

void UniqueIndexRegistry::forget(Oid storage_id) {
  const std::lock_guard lock(mutex_);
  tables_.erase(storage_id);
}

void UniqueIndexRegistry::keep_only_indexes_of(const TableDefinition& table) {
  const std::lock_guard lock(mutex_);
  const auto found = tables_.find(table.storage_id);
  if (found == tables_.end()) return;
  const std::lock_guard table_lock(found->second->mutex);
  std::erase_if(found->second->indexes,
                [&](const auto& entry) { return !table.find_index(entry.first); });
}

uint32_t UniqueKeyJournal::enroll(const std::shared_ptr<UniqueIndexes>& table,
                                  const std::shared_ptr<UniqueKeyMap>& index) {
  const auto found = std::ranges::find(indexes_, index, &Enrolled::index);
  if (found != indexes_.end()) return found - indexes_.begin();
  indexes_.push_back({table, index});
  return indexes_.size() - 1;
}

void UniqueKeyJournal::claim(uint32_t index, const StringRef& key, UniqueKeyState before,
                             RowId row) {
  entries_.push_back({long_keys_.copy(key.view()), before.row, index, before.owner != 0});
  try {
    indexes_[index].index->set(key, {row, before.owner != 0 ? before.owner : owner_});
  } catch (...) {
    entries_.resize(entries_.size() - 1);
    throw;
  }
}

template <typename Visit>
void UniqueKeyJournal::pop_entries(size_t size, Visit visit) {
  constexpr size_t prefetch_distance = 8;
  for (size_t end = entries_.size(); end > size; entries_.resize(end)) {
    UniqueIndexes& table = *indexes_[entries_[end - 1].index].table;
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

void UniqueKeyJournal::undo_to(size_t size) {
  pop_entries(size, [&](const Entry& entry, UniqueKeyMap& index, Oid) {
    index.set(entry.key, {entry.row_before, entry.was_owned ? index.find(entry.key).owner : 0});
  });
}

void UniqueKeyJournal::settle(const std::map<Oid, RowId>& first_row_ids) {
  pop_entries(0, [&](const Entry& entry, UniqueKeyMap& index, Oid storage_id) {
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
