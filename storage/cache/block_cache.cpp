#include "storage/cache/block_cache.h"

#include <algorithm>
#include <list>
#include <mutex>
#include <unordered_map>

#include "common/memory/heap.h"

namespace asofdb {

struct BlockCache::State {
  struct Entry {
    Key key;
    std::shared_ptr<const void> item;
    size_t bytes;
  };
  // Evicted entries move to a list of the caller's, which frees them after the lock is released.
  using Entries = std::list<Entry>;

  State(MemoryPool& parent, size_t limit) : pool(parent), capacity(limit) {}

  std::shared_ptr<const void> touch(Key key) {
    const auto file = files.find(key.file);
    if (file == files.end()) return nullptr;
    const auto found = file->second.find(key.item);
    if (found == file->second.end()) return nullptr;
    by_age.splice(by_age.end(), by_age, found->second);
    return found->second->item;
  }

  void remove(Entries::iterator entry, Entries& removed) {
    const auto file = files.find(entry->key.file);
    file->second.erase(entry->key.item);
    if (file->second.empty()) files.erase(file);
    usage.bytes -= entry->bytes;
    --usage.items;
    removed.splice(removed.end(), by_age, entry);
  }

  // Oldest first. Evicting an item that is being read frees nothing yet.
  void shrink_to(size_t bytes, bool only_idle, Entries& removed) {
    for (auto next = by_age.begin(); usage.bytes > bytes && next != by_age.end();) {
      const auto entry = next++;
      if (only_idle && entry->item.use_count() > 1) continue;
      remove(entry, removed);
      ++usage.evictions;
    }
  }

  MemoryPool pool;
  const size_t capacity;
  // Taken once for a column of a whole block, and only to move a few pointers.
  std::mutex mutex;
  Entries by_age;
  std::unordered_map<uint64_t, std::unordered_map<uint64_t, Entries::iterator>> files;
  Usage usage;
};

BlockCache::BlockCache(MemoryPool& parent, size_t capacity)
    : state_(std::make_unique<State>(parent, capacity)) {}

BlockCache::~BlockCache() = default;

MemoryPool& BlockCache::pool() {
  return state_->pool;
}

size_t BlockCache::capacity() const {
  return state_->capacity;
}

std::shared_ptr<const void> BlockCache::find_item(Key key) {
  const std::lock_guard lock(state_->mutex);
  auto item = state_->touch(key);
  ++(item ? state_->usage.hits : state_->usage.misses);
  return item;
}

std::shared_ptr<const void> BlockCache::insert_item(Key key, std::shared_ptr<const void> item,
                                                    size_t bytes) {
  if (bytes > state_->capacity) return item;
  const UnwatchedHeap unwatched;
  State::Entries added = {{key, item, bytes}};
  State::Entries removed;
  const std::lock_guard lock(state_->mutex);
  if (auto earlier = state_->touch(key)) return earlier;
  state_->shrink_to(state_->capacity - bytes, false, removed);
  state_->files[key.file].emplace(key.item, added.begin());
  state_->by_age.splice(state_->by_age.end(), added);
  state_->usage.bytes += bytes;
  ++state_->usage.items;
  return item;
}

void BlockCache::offer(Key key, std::shared_ptr<const void> item, size_t bytes) {
  if (bytes > capacity() || !pool().try_charge(bytes)) return;
  const void* contents = item.get();
  auto release = [pool = &pool(), bytes, owner = std::move(item)](const void*) {
    pool->release(bytes);
  };
  insert_item(key, std::shared_ptr<const void>(contents, std::move(release)), bytes);
}

void BlockCache::erase_file(uint64_t file) {
  State::Entries removed;
  const std::lock_guard lock(state_->mutex);
  while (state_->files.contains(file)) state_->remove(state_->files[file].begin()->second, removed);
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
