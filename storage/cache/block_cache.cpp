#include "storage/cache/block_cache.h"

#include <algorithm>
#include <list>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "common/memory/heap.h"

namespace asofdb {

struct BlockCache::State {
  struct Entry {
    Key key;
    OpenedColumn column;
  };
  // Evicted entries move to a list of the caller's, which frees them after the lock is released.
  using Entries = std::list<Entry>;

  State(MemoryPool& parent, size_t limit) : pool(parent), capacity(limit) {}

  std::shared_ptr<const ColumnData> touch(Key key) {
    const auto block = blocks.find(key.block);
    if (block == blocks.end()) return nullptr;
    for (const auto& [column, entry] : block->second) {
      if (column != key.column) continue;
      by_age.splice(by_age.end(), by_age, entry);
      return entry->column.data;
    }
    return nullptr;
  }

  void remove(Entries::iterator entry, Entries& removed) {
    const auto block = blocks.find(entry->key.block);
    std::erase(block->second, std::pair(entry->key.column, entry));
    if (block->second.empty()) blocks.erase(block);
    usage.bytes -= entry->column.memory_bytes;
    --usage.columns;
    removed.splice(removed.end(), by_age, entry);
  }

  // Oldest first. Evicting a column that is being read frees nothing yet.
  void shrink_to(size_t bytes, bool only_idle, Entries& removed) {
    for (auto next = by_age.begin(); usage.bytes > bytes && next != by_age.end();) {
      const auto entry = next++;
      if (only_idle && entry->column.data.use_count() > 1) continue;
      remove(entry, removed);
      ++usage.evictions;
    }
  }

  MemoryPool pool;
  const size_t capacity;
  // Taken once for a column of a whole block, and only to move a few pointers.
  std::mutex mutex;
  Entries by_age;
  std::unordered_map<uint64_t, std::vector<std::pair<uint32_t, Entries::iterator>>> blocks;
  Usage usage;
};

BlockCache::BlockCache(MemoryPool& parent, size_t capacity)
    : state_(std::make_unique<State>(parent, capacity)) {}

BlockCache::~BlockCache() = default;

MemoryPool& BlockCache::pool() {
  return state_->pool;
}

std::shared_ptr<const ColumnData> BlockCache::find(Key key) {
  const std::lock_guard lock(state_->mutex);
  auto column = state_->touch(key);
  ++(column ? state_->usage.hits : state_->usage.misses);
  return column;
}

std::shared_ptr<const ColumnData> BlockCache::insert(Key key, OpenedColumn column) {
  const size_t bytes = column.memory_bytes;
  if (bytes > state_->capacity) return column.data;
  const UnwatchedHeap unwatched;
  State::Entries added = {{key, column}};
  State::Entries removed;
  const std::lock_guard lock(state_->mutex);
  if (auto earlier = state_->touch(key)) return earlier;
  state_->shrink_to(state_->capacity - bytes, false, removed);
  state_->blocks[key.block].emplace_back(key.column, added.begin());
  state_->by_age.splice(state_->by_age.end(), added);
  state_->usage.bytes += bytes;
  ++state_->usage.columns;
  return column.data;
}

void BlockCache::erase_block(uint64_t block) {
  State::Entries removed;
  const std::lock_guard lock(state_->mutex);
  while (state_->blocks.contains(block))
    state_->remove(state_->blocks[block].back().second, removed);
}

void BlockCache::reclaim(size_t bytes) {
  State::Entries removed;
  const std::lock_guard lock(state_->mutex);
  state_->shrink_to(state_->usage.bytes - std::min(bytes, state_->usage.bytes), true, removed);
}

BlockCache::Usage BlockCache::usage() const {
  const std::lock_guard lock(state_->mutex);
  return state_->usage;
}

}  // namespace asofdb
