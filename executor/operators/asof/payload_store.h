#pragma once

#include <memory>
#include <span>
#include <vector>

#include "common/memory/arena.h"
#include "common/vector/vector_builder.h"

namespace asofdb {

// Copies of right rows that outlive their slice, in numbered entries that can be overwritten.
// Not thread-safe, but what is read from it stays valid whatever happens to it later.
class PayloadStore {
 public:
  PayloadStore(std::span<const Type> types, MemoryPool& memory);

  // Only grows.
  void resize(size_t entries);
  // Row rows[i] of `source`, whose columns are flat, to entry entries[i].
  void write(const Batch& source, Rows rows, Rows entries);
  // Entry entries[i] to row `begin + i` of `out`.
  void read(Rows entries, std::span<VectorBuilder> out, uint32_t begin) const;

 private:
  struct Column {
    Layout layout;
    PodArray<std::byte> slots;
    PodArray<uint8_t> is_null;  // empty until a NULL is written
    std::shared_ptr<Arena> strings;
    size_t bytes_after_compaction = 0;
  };

  void write_nulls(Column& column, const Vector& source, Rows rows, Rows entries) const;
  void own_strings(Column& column, Rows entries) const;

  MemoryPool& memory_;
  size_t size_ = 0;
  std::vector<Column> columns_;
};

}  // namespace asofdb
