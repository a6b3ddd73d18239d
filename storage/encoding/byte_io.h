#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <memory>
#include <span>

#include "common/error.h"
#include "common/memory/buffer.h"

namespace asofdb::encoding {

static_assert(std::endian::native == std::endian::little, "arrays are stored as they lie");

// Throws XX001 unless `condition` holds.
inline void expect_intact(bool condition, const char* problem) {
  if (!condition) throw SqlError(SqlState::DataCorrupted, "column data is damaged: {}", problem);
}

constexpr size_t padding_to(size_t alignment, size_t position) {
  return (alignment - position % alignment) % alignment;
}

// Scalars are written with no padding. Arrays are aligned, so that they can be read in place.
class ByteWriter {
 public:
  explicit ByteWriter(MemoryPool* pool) : bytes_(pool) {}

  template <typename T>
  void put(T value) {
    std::memcpy(bytes_.extend(sizeof(T)), &value, sizeof(T));
  }
  // Uninitialized, and valid until the next write.
  template <typename T>
  T* add_array(size_t count, size_t alignment = alignof(T)) {
    bytes_.resize(size() + padding_to(alignment, size()), std::byte{0});
    return reinterpret_cast<T*>(bytes_.extend(count * sizeof(T)));
  }
  template <typename T>
  void put_array(const T* values, size_t count, size_t alignment = alignof(T)) {
    std::copy_n(values, count, add_array<T>(count, alignment));
  }

  const std::byte* data() const { return bytes_.data(); }
  size_t size() const { return bytes_.size(); }

 private:
  PodArray<std::byte> bytes_;
};

// Reads what a ByteWriter wrote, and throws XX001 rather than pass the end. It also counts the
// memory that opening a column takes.
class ByteReader {
 public:
  ByteReader(Buffer bytes, MemoryPool* pool)
      : bytes_(std::make_shared<Buffer>(std::move(bytes))), pool_(pool) {}

  template <typename T>
  T get() {
    T value;
    std::memcpy(&value, array<std::byte>(sizeof(T)), sizeof(T));
    return value;
  }
  template <typename T>
  const T* array(size_t count, size_t alignment = alignof(T)) {
    const size_t start = position_ + padding_to(alignment, position_);
    expect_intact(start <= bytes_->size() && count <= (bytes_->size() - start) / sizeof(T),
                  "it ends too soon");
    position_ = start + count * sizeof(T);
    return reinterpret_cast<const T*>(bytes_->data() + start);
  }
  void align(size_t alignment) { array<std::byte>(0, alignment); }
  bool at_end() const { return position_ == bytes_->size(); }

  // Keeps the arrays alive.
  std::shared_ptr<const void> owner() const { return bytes_; }

  // For something unpacked that the column keeps.
  template <typename T>
  PodArray<T> allocate(size_t count) {
    unpacked_bytes_ += count * sizeof(T);
    return PodArray<T>(pool_, count);
  }
  size_t retained_bytes() const {
    return unpacked_bytes_ + (bytes_.use_count() > 1 ? bytes_->size() : 0);
  }

 private:
  std::shared_ptr<Buffer> bytes_;
  MemoryPool* pool_;
  size_t position_ = 0;
  size_t unpacked_bytes_ = 0;
};

}  // namespace asofdb::encoding
