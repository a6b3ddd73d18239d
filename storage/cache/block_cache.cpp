#include "storage/cache/block_cache.h"

#include <algorithm>
#include <array>
#include <list>
#include <map>
#include <mutex>
#include <unordered_map>

#include "common/hash.h"
#include "common/memory/heap.h"

namespace asofdb {

// A hit locks only one shard of the index, and marks its entry as used. Eviction goes from the
// oldest entry on, and gives each marked one a second chance.
struct BlockCache::State {
  struct Entry {
    Key key;
    std::shared_ptr<const void> item;
    size_t bytes;
    bool is_used = false;  // guarded by its shard
  };
  // Evicted entries move to a list of the caller's, which frees them after the lock is released.
  using Entries = std::list<Entry>;

  struct HashOfKey {
    size_t operator()(Key key) const { return hash_combine(key.file, key.item); }
  };
  struct alignas(64) Shard {
    std::mutex mutex;
    std::unordered_map<Key, Entries::iterator, HashOfKey> entries;
    uint64_t hits = 0;
    uint64_t misses = 0;
  };

  State(MemoryPool& parent, size_t limit) : pool(parent), capacity(limit) {}

  Shard& shard_of(Key key) { return shards[(HashOfKey()(key) >> 32) % shards.size()]; }

  // Needs the shard's lock.
  static std::shared_ptr<const void> touch(Shard& shard, Key key) {
    const auto found = shard.entries.find(key);
    if (found == shard.entries.end()) return nullptr;
    found->second->is_used = true;
    return found->second->item;
  }

  // Needs both locks.
  void remove(Entries::iterator entry, Entries& removed) {
    shard_of(entry->key).entries.erase(entry->key);
    keys.erase(entry->key);
    usage.bytes -= entry->bytes;
    --usage.items;
    removed.splice(removed.end(), by_age, entry);
  }

  // Evicting an item that is being read frees nothing yet.
  void shrink_to(size_t bytes, bool only_idle, Entries& removed) {
    size_t second_chances = usage.items;
    for (auto next = by_age.begin(); usage.bytes > bytes && next != by_age.end();) {
      const auto entry = next++;
      const std::lock_guard lock(shard_of(entry->key).mutex);
      if (only_idle && entry->item.use_count() > 1) continue;
      if (std::exchange(entry->is_used, false) && second_chances > 0 && next != by_age.end()) {
        --second_chances;
        by_age.splice(by_age.end(), by_age, entry);
      } else {
        remove(entry, removed);
        ++usage.evictions;
      }
    }
  }

  MemoryPool pool;
  const size_t capacity;
  std::array<Shard, 64> shards;

  // Guards the rest, and is taken before a shard's.
  std::mutex mutex;
  Entries by_age;
  std::map<Key, Entries::iterator> keys;  // in order, so that a file's lie together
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
  State::Shard& shard = state_->shard_of(key);
  const std::lock_guard lock(shard.mutex);
  auto item = State::touch(shard, key);
  ++(item ? shard.hits : shard.misses);
  return item;
}

std::shared_ptr<const void> BlockCache::insert_item(Key key, std::shared_ptr<const void> item,
                                                    size_t bytes) {
  if (bytes > state_->capacity) return item;
  const UnwatchedHeap unwatched;
  State::Entries added = {{key, item, bytes}};
  State::Entries removed;
  const std::lock_guard lock(state_->mutex);
  if (const auto earlier = state_->keys.find(key); earlier != state_->keys.end()) {
    return earlier->second->item;
  }
  state_->shrink_to(state_->capacity - bytes, false, removed);
  const auto entry = added.begin();
  state_->keys.emplace(key, entry);
  state_->by_age.splice(state_->by_age.end(), added);
  state_->usage.bytes += bytes;
  ++state_->usage.items;
  State::Shard& shard = state_->shard_of(key);
  const std::lock_guard shard_lock(shard.mutex);
  shard.entries.emplace(key, entry);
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
  for (auto next = state_->keys.lower_bound({file, 0});
       next != state_->keys.end() && next->first.file == file;) {
    const auto entry = next++->second;
    const std::lock_guard shard_lock(state_->shard_of(entry->key).mutex);
    state_->remove(entry, removed);
  }
}

void BlockCache::reclaim(size_t bytes) {
  State::Entries removed;
  const std::lock_guard lock(state_->mutex);
  state_->shrink_to(state_->usage.bytes - std::min(bytes, state_->usage.bytes), true, removed);
}

BlockCache::Usage BlockCache::usage() const {
  const std::lock_guard lock(state_->mutex);
  Usage usage = state_->usage;
  for (State::Shard& shard : state_->shards) {
    const std::lock_guard shard_lock(shard.mutex);
    usage.hits += shard.hits;
    usage.misses += shard.misses;
  }
  return usage;
}

}  // namespace asofdb
