#include "storage/table/tail.h"

#include <algorithm>

#include "common/memory/arena.h"
#include "common/vector/layout_dispatch.h"
#include "storage/encoding/vector_column.h"

namespace asofdb {

struct TailRows::Chunk {
  struct Column {
    Buffer values;
    // A byte for each row, as a bitmap's last word would be shared by the writer and readers.
    Buffer nulls;
  };

  Chunk(StoredColumnsPtr stored_columns, uint32_t row_capacity, MemoryPool* pool)
      : definitions(std::move(stored_columns)), capacity(row_capacity), strings(pool) {
    columns.reserve(definitions->size());
    for (const StoredColumn& column : *definitions) {
      columns.push_back({Buffer(capacity * column.type.width(), pool), Buffer(capacity, pool)});
    }
  }

  // Returns the bytes added.
  uint64_t append(const Batch& rows) {
    ASOFDB_CHECK(rows.columns.size() == columns.size() && rows.size <= capacity - size);
    uint64_t bytes = 0;
    for (size_t i = 0; i < columns.size(); ++i) {
      ASOFDB_CHECK(rows.columns[i].layout() == (*definitions)[i].type.layout());
      bytes += append_column(rows.columns[i], rows.size, columns[i]);
    }
    size += rows.size;
    return bytes;
  }

  uint64_t append_column(const Vector& source, uint32_t count, const Column& target) {
    uint64_t bytes = count * layout_width(source.layout());
    dispatch_layout(source.layout(), [&]<typename T>(T zero) {
      T* values = target.values.as<T>() + size;
      auto* nulls = target.nulls.as<uint8_t>() + size;
      for (uint32_t row = 0; row < count; ++row) {
        nulls[row] = source.is_null(row) ? 1 : 0;
        values[row] = nulls[row] ? zero : source.at<T>(row);
        if constexpr (std::is_same_v<T, StringRef>) {
          if (values[row].is_inline()) continue;
          values[row] = strings.copy(values[row].view());
          bytes += values[row].size();
        }
      }
    });
    return bytes;
  }

  StoredColumnsPtr definitions;
  uint32_t capacity;
  uint32_t size = 0;
  std::vector<Column> columns;
  Arena strings;
};

TailRows::TailRows(std::shared_ptr<Chunk> chunk, uint32_t row_count, uint64_t raw_bytes)
    : RowSource(chunk->definitions, row_count, raw_bytes), chunk_(std::move(chunk)) {}

std::shared_ptr<const TailRows> TailRows::create(StoredColumnsPtr columns, const Batch& rows,
                                                 uint32_t capacity, MemoryPool* pool) {
  auto chunk = std::make_shared<Chunk>(std::move(columns), capacity, pool);
  const uint64_t bytes = chunk->append(rows);
  return std::make_shared<TailRows>(std::move(chunk), rows.size, bytes);
}

uint32_t TailRows::room() const {
  if (chunk_->size != row_count() || raw_bytes() >= max_block_raw_bytes) return 0;
  return chunk_->capacity - row_count();
}

std::shared_ptr<const TailRows> TailRows::extended(const Batch& rows) const {
  ASOFDB_CHECK(rows.size <= room());
  const uint64_t bytes = chunk_->append(rows);
  return std::make_shared<TailRows>(chunk_, chunk_->size, raw_bytes() + bytes);
}

uint64_t TailRows::memory_bytes() const {
  uint64_t row_width = 0;
  for (const StoredColumn& column : *columns()) row_width += column.type.width();
  const uint64_t null_flags = uint64_t{chunk_->capacity} * columns()->size();
  return raw_bytes() + (chunk_->capacity - row_count()) * row_width + null_flags;
}

Vector TailRows::values(size_t column) const {
  const Chunk::Column& stored = chunk_->columns[column];
  const Type type = (*columns())[column].type;
  const uint8_t* nulls = stored.nulls.as<uint8_t>();
  if (!std::memchr(nulls, 1, row_count())) {
    return Vector::flat(type, row_count(), stored.values.data(), nullptr, chunk_);
  }
  struct WithValidity {
    std::shared_ptr<Chunk> chunk;
    Buffer validity;
  };
  auto owner = std::make_shared<WithValidity>();
  owner->chunk = chunk_;
  owner->validity = Buffer::zeroed(bits::word_count(row_count()) * sizeof(uint64_t));
  auto* validity = owner->validity.as<uint64_t>();
  for (uint32_t row = 0; row < row_count(); ++row) {
    if (!nulls[row]) bits::set(validity, row);
  }
  return Vector::flat(type, row_count(), stored.values.data(), validity, std::move(owner));
}

const ColumnStats& TailRows::stats(size_t column) const {
  const std::lock_guard lock(mutex_);
  derived_.resize(columns()->size());
  std::optional<ColumnStats>& stats = derived_[column].stats;
  if (!stats) stats = compute_stats(values(column));
  return *stats;
}

std::shared_ptr<const ColumnData> TailRows::cached(size_t column) const {
  const std::lock_guard lock(mutex_);
  derived_.resize(columns()->size());
  std::shared_ptr<const ColumnData>& data = derived_[column].data;
  if (!data) data = wrap_vector(values(column));
  return data;
}

}  // namespace asofdb
