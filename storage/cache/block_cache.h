#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "common/memory/memory_pool.h"

namespace asofdb {

// Keeps recently used items of files in memory, such as footers and the columns of blocks.
// Thread-safe. An item that is evicted lives until its last reader lets go of it.
class BlockCache {
 public:
  // Each key is always used with the same type.
  struct Key {
    uint64_t file;
    uint64_t item;

    friend auto operator<=>(const Key&, const Key&) = default;
  };
  struct Usage {
    size_t bytes = 0;
    size_t items = 0;
    uint64_t hits = 0;
    uint64_t misses = 0;
    uint64_t evictions = 0;
  };

  // Holds at most `capacity` bytes, charged to `parent`. The cache must outlive its items and the
  // vectors read from them.
  BlockCache(MemoryPool& parent, size_t capacity);
  BlockCache(const BlockCache&) = delete;
  BlockCache& operator=(const BlockCache&) = delete;
  ~BlockCache();

  MemoryPool& pool();
  size_t capacity() const;

  // Null if it is not there.
  template <typename Item>
  std::shared_ptr<const Item> find(Key key) {
    return std::static_pointer_cast<const Item>(find_item(key));
  }
  // For an item that is charged to `pool`. Returns the one to use: an earlier one, if another
  // thread inserted this key first.
  template <typename Item>
  std::shared_ptr<const Item> insert(Key key, std::shared_ptr<const Item> item, size_t bytes) {
    return std::static_pointer_cast<const Item>(insert_item(key, std::move(item), bytes));
  }
  // For an item that is charged to no pool. It is left out if there is no memory for it.
  void offer(Key key, std::shared_ptr<const void> item, size_t bytes);
  void erase_file(uint64_t file);

  // Evicts items that nobody is reading until `bytes` are freed or none is left. It charges
  // nothing, and no lock of the cache is held during a charge, so it can be a pool's reclaimer.
  void reclaim(size_t bytes);

  Usage usage() const;

 private:
  struct State;

  std::shared_ptr<const void> find_item(Key key);
  std::shared_ptr<const void> insert_item(Key key, std::shared_ptr<const void> item, size_t bytes);

  std::unique_ptr<State> state_;
};

}  // namespace asofdb
