#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "common/memory/memory_pool.h"
#include "storage/part/id_columns.h"
#include "storage/part/part.h"

namespace asofdb {

// The log names deleted rows by address, so this is part of the format.
constexpr uint32_t max_chunk_rows = 8192;

class Chunk;
class RecentKeys;
using ChunkPtr = std::shared_ptr<const Chunk>;

// A part of the tail: the first rows of some append-only memory. Longer chunks share that memory,
// so a commit copies only its own rows. It starts small, and doubles.
class Chunk final : public Part {
 public:
  struct Memory;

  Chunk(Shape shape, std::shared_ptr<Memory> memory);

  // `rows` are stored rows, here and below. They are copied into memory charged to `pool`.
  static ChunkPtr create(PartId id, Run run, StoredColumnsPtr columns, const Batch& rows,
                         MemoryPool* pool);
  // One thread at a time may call it on chunks that share memory.
  ChunkPtr extended(const StoredColumnsPtr& columns, const Batch& rows) const;
  ChunkPtr renamed(PartId id) const;

  const Chunk* chunk() const override { return this; }
  const ColumnStats& stats_at(size_t position) const override;
  ColumnDataPtr column_at(size_t position) const;
  // With the deleted ones.
  Batch rows(const StoredColumns& columns) const;
  // Lets one thread at a time use the index that chunks with this memory share.
  void use_keys(uint32_t index, const std::function<void(RecentKeys&)>& use) const;

 private:
  // Made when a reader first asks, since most chunks are extended before anyone does.
  struct Derived {
    ColumnDataPtr data;
    std::optional<ColumnStats> stats;
  };

  Vector values_at(size_t position) const;

  std::shared_ptr<Memory> memory_;
  mutable std::mutex mutex_;
  mutable std::vector<Derived> derived_;
};

}  // namespace asofdb
