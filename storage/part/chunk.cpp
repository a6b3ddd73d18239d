#include "storage/part/chunk.h"

#include <algorithm>
#include <bit>
#include <map>

#include "common/memory/arena.h"
#include "common/vector/layout_dispatch.h"
#include "storage/encoding/vector_column.h"
#include "storage/index/recent_keys.h"

namespace asofdb {

struct Chunk::Memory {
  Memory(StoredColumnsPtr stored_columns, uint32_t least_rows, MemoryPool* charged_pool,
         std::shared_ptr<Arena> long_strings)
      : columns(std::move(stored_columns)),
        capacity(std::bit_ceil(least_rows)),
        pool(charged_pool),
        strings(std::move(long_strings)) {
    constexpr size_t alignment = 16;
    size_t bytes = 0;
    offsets.reserve(columns->size());
    for (const StoredColumn& column : *columns) {
      offsets.push_back(bytes);
      bytes += (capacity * (column.type.width() + 1) + alignment - 1) / alignment * alignment;
    }
    slots = Buffer(bytes, pool);
  }

  std::byte* values(size_t column) const { return slots.data() + offsets[column]; }
  // A byte for each row, as a bitmap's last word would be shared by the writer and readers.
  uint8_t* nulls(size_t column) const {
    return slots.as<uint8_t>() + offsets[column] + capacity * (*columns)[column].type.width();
  }

  size_t byte_size() const {
    // The objects that describe a chunk, and its place in the table's maps.
    constexpr size_t overhead_bytes = 1024;
    return overhead_bytes + slots.size() + strings->allocated_bytes();
  }

  // Returns the rows' bytes. Their strings are copied if `into` is given.
  uint64_t append(const Batch& rows, Arena* into) {
    ASOFDB_CHECK(rows.columns.size() == columns->size() && rows.size <= capacity - size);
    uint64_t bytes = 0;
    for (size_t i = 0; i < columns->size(); ++i) {
      ASOFDB_CHECK(rows.columns[i].layout() == (*columns)[i].type.layout());
      bytes += append_column(rows.columns[i], rows.size, i, into);
    }
    size += rows.size;
    return bytes;
  }

  uint64_t append_column(const Vector& source, uint32_t count, size_t column, Arena* into) const {
    uint64_t bytes = count * layout_width(source.layout());
    dispatch_layout(source.layout(), [&]<typename T>(T zero) {
      T* added = reinterpret_cast<T*>(values(column)) + size;
      uint8_t* is_null = nulls(column) + size;
      for (uint32_t row = 0; row < count; ++row) {
        is_null[row] = source.is_null(row) ? 1 : 0;
        added[row] = is_null[row] ? zero : source.at<T>(row);
        if constexpr (std::is_same_v<T, StringRef>) {
          if (added[row].is_inline()) continue;
          if (into) added[row] = into->copy(added[row].view());
          bytes += added[row].size();
        }
      }
    });
    return bytes;
  }

  // Adds the rows, and returns the chunk that has them after those of `shape`.
  static ChunkPtr grow(std::shared_ptr<Memory> memory, Shape shape, const Batch& rows) {
    shape.raw_bytes += memory->append(rows, memory->strings.get());
    shape.row_count = memory->size;
    shape.columns = memory->columns;
    shape.stored_bytes = memory->byte_size();
    const Vector& ids = ids_in(rows);
    for (uint32_t row = 0; row < rows.size; ++row) {
      shape.first_id = std::min(shape.first_id, ids.at<RowId>(row));
      shape.last_id = std::max(shape.last_id, ids.at<RowId>(row));
    }
    return std::make_shared<Chunk>(std::move(shape), std::move(memory));
  }

  StoredColumnsPtr columns;
  uint32_t capacity;
  uint32_t size = 0;
  MemoryPool* pool;
  std::shared_ptr<Arena> strings;
  std::vector<size_t> offsets;
  Buffer slots;

  std::mutex keys_mutex;
  std::map<uint32_t, RecentKeys> keys;  // by index
};

Chunk::Chunk(Shape shape, std::shared_ptr<Memory> memory)
    : Part(std::move(shape)), memory_(std::move(memory)) {}

ChunkPtr Chunk::create(PartId id, Run run, StoredColumnsPtr columns, const Batch& rows,
                       MemoryPool* pool) {
  ASOFDB_CHECK(rows.size > 0 && rows.size <= max_chunk_rows);
  auto memory =
      std::make_shared<Memory>(std::move(columns), rows.size, pool, std::make_shared<Arena>(pool));
  return Memory::grow(std::move(memory),
                      {.id = id, .run = run, .block_count = 1, .first_id = no_row_id}, rows);
}

ChunkPtr Chunk::extended(const StoredColumnsPtr& columns, const Batch& rows) const {
  const auto size = static_cast<uint32_t>(row_count() + rows.size);
  ASOFDB_CHECK(size <= max_chunk_rows);
  // The shared memory can be appended to only if it ends where this chunk does. It is longer if an
  // append was rolled back, and reusing it then would keep the strings of every failed commit.
  const bool is_reusable = are_same_columns(columns, memory_->columns) &&
                           memory_->size == row_count() &&
                           memory_->byte_size() == shape().stored_bytes;
  if (is_reusable && size <= memory_->capacity) return Memory::grow(memory_, shape(), rows);
  MemoryPool* pool = memory_->pool;
  auto copy = std::make_shared<Memory>(
      columns, size, pool, is_reusable ? memory_->strings : std::make_shared<Arena>(pool));
  Shape copied = shape();
  copied.raw_bytes =
      copy->append(this->rows(*columns), is_reusable ? nullptr : copy->strings.get());
  return Memory::grow(std::move(copy), std::move(copied), rows);
}

ChunkPtr Chunk::renamed(PartId id) const {
  Shape other = shape();
  other.id = id;
  return std::make_shared<Chunk>(std::move(other), memory_);
}

Vector Chunk::values_at(size_t position) const {
  const auto size = static_cast<uint32_t>(row_count());
  const Type type = (*columns())[position].type;
  const uint8_t* nulls = memory_->nulls(position);
  if (!std::memchr(nulls, 1, size)) {
    return Vector::flat(type, size, memory_->values(position), nullptr, memory_);
  }
  struct WithValidity {
    std::shared_ptr<Memory> memory;
    Buffer validity;
  };
  auto owner = std::make_shared<WithValidity>(
      memory_, Buffer::zeroed(bits::word_count(size) * sizeof(uint64_t)));
  auto* validity = owner->validity.as<uint64_t>();
  for (uint32_t row = 0; row < size; ++row) {
    if (!nulls[row]) bits::set(validity, row);
  }
  return Vector::flat(type, size, memory_->values(position), validity, std::move(owner));
}

Batch Chunk::rows(const StoredColumns& columns) const {
  Batch all{{}, static_cast<uint32_t>(row_count())};
  all.columns.reserve(memory_->columns->size());
  for (size_t i = 0; i < memory_->columns->size(); ++i) all.columns.push_back(values_at(i));
  return &columns == memory_->columns.get() ? all : under_columns(all, *memory_->columns, columns);
}

void Chunk::use_keys(uint32_t index, const std::function<void(RecentKeys&)>& use) const {
  const std::lock_guard lock(memory_->keys_mutex);
  try {
    use(memory_->keys.try_emplace(index, memory_->pool).first->second);
  } catch (...) {
    memory_->keys.erase(index);
    throw;
  }
}

const ColumnStats& Chunk::stats_at(size_t position) const {
  const std::lock_guard lock(mutex_);
  derived_.resize(columns()->size());
  std::optional<ColumnStats>& stats = derived_[position].stats;
  if (!stats) stats = compute_stats(values_at(position));
  return *stats;
}

ColumnDataPtr Chunk::column_at(size_t position) const {
  const std::lock_guard lock(mutex_);
  derived_.resize(columns()->size());
  ColumnDataPtr& data = derived_[position].data;
  if (!data) data = wrap_vector(values_at(position));
  return data;
}

}  // namespace asofdb
