#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "common/memory/memory_pool.h"
#include "storage/table/row_source.h"

namespace asofdb {

constexpr uint32_t max_tail_chunk_rows = 8192;

// The first rows of an append-only chunk of memory. Longer views of the chunk share it, so a
// commit copies only its own rows.
class TailRows final : public RowSource {
 public:
  struct Chunk;

  TailRows(std::shared_ptr<Chunk> chunk, uint32_t row_count, uint64_t raw_bytes);

  // A new chunk that holds `rows` and has room for `capacity`.
  static std::shared_ptr<const TailRows> create(StoredColumnsPtr columns, const Batch& rows,
                                                uint32_t capacity, MemoryPool* pool);

  // How many rows `extended` could take: none if the chunk has gone on without this view, as it
  // has after a rollback. One thread at a time may use these two on views of the same chunk.
  uint32_t room() const;
  std::shared_ptr<const TailRows> extended(const Batch& rows) const;

  Vector values(size_t column) const;
  // Includes the room for further rows.
  uint64_t memory_bytes() const;

  uint64_t stored_bytes() const override { return raw_bytes(); }
  const ColumnStats& stats(size_t column) const override;
  std::shared_ptr<const ColumnData> cached(size_t column) const override;
  std::shared_ptr<const ColumnData> read(size_t column) const override { return cached(column); }
  Task<std::shared_ptr<const ColumnData>> load(size_t column) const override {
    co_return cached(column);
  }

 private:
  // Made when a reader first asks, since most views are never read.
  struct Derived {
    std::shared_ptr<const ColumnData> data;
    std::optional<ColumnStats> stats;
  };

  std::shared_ptr<Chunk> chunk_;
  mutable std::mutex mutex_;
  mutable std::vector<Derived> derived_;
};

}  // namespace asofdb
