#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "common/memory/memory_pool.h"
#include "storage/encoding/column_codec.h"

namespace asofdb {

// Keeps recently used columns of blocks in memory. Thread-safe. A column that is evicted lives, and
// stays charged, until its last reader lets go of it.
class BlockCache {
 public:
  struct Key {
    uint64_t block;
    uint32_t column;
    friend bool operator==(const Key&, const Key&) = default;
  };
  struct Usage {
    size_t bytes = 0;
    size_t columns = 0;
    uint64_t hits = 0;
    uint64_t misses = 0;
    uint64_t evictions = 0;
  };

  // Holds at most `capacity` bytes, charged to `parent`. The cache must outlive its columns and
  // the vectors read from them.
  BlockCache(MemoryPool& parent, size_t capacity);
  BlockCache(const BlockCache&) = delete;
  BlockCache& operator=(const BlockCache&) = delete;
  ~BlockCache();

  // The pool for the Buffer that a column is read into, and for open_column.
  MemoryPool& pool();

  // Null if it is not there.
  std::shared_ptr<const ColumnData> find(Key key);
  // Returns the column to use: an earlier one, if another thread inserted this key first.
  std::shared_ptr<const ColumnData> insert(Key key, OpenedColumn column);
  // Forgets every column of a block.
  void erase_block(uint64_t block);

  // Evicts columns that nobody is reading until `bytes` are freed or none is left. It charges
  // nothing, and no lock of the cache is held during a charge, so it can be a pool's reclaimer.
  void reclaim(size_t bytes);

  Usage usage() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace asofdb
