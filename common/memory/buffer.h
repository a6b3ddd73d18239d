#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

#include "common/memory/memory_pool.h"

namespace asofdb {

// SIMD loops may read or write this many bytes past the end of any Buffer.
constexpr size_t buffer_padding = 64;

// Uninitialized bytes, aligned to 16. Give it a pool unless its size is bounded by a batch's.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t size, MemoryPool* pool = nullptr);
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer();

  static Buffer zeroed(size_t size, MemoryPool* pool = nullptr);

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }
  template <typename T>
  T* as() const {
    return reinterpret_cast<T*>(data_);
  }

 private:
  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(pool_, other.pool_);
  }

  std::byte* data_ = nullptr;
  size_t size_ = 0;
  MemoryPool* pool_ = nullptr;
};

// A growable array of plain values in a Buffer. Unlike std::vector, `resize` does not initialize.
template <typename T>
class PodArray {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  PodArray() = default;
  explicit PodArray(MemoryPool* pool, size_t size = 0) : pool_(pool) { resize(size); }
  PodArray(PodArray&& other) noexcept { *this = std::move(other); }
  PodArray& operator=(PodArray&& other) noexcept {
    std::swap(buffer_, other.buffer_);
    std::swap(size_, other.size_);
    pool_ = other.pool_;
    return *this;
  }

  void reserve(size_t capacity) {
    if (capacity <= this->capacity()) return;
    Buffer larger(capacity * sizeof(T), pool_);
    if (size_ > 0) std::memcpy(larger.data(), buffer_.data(), size_ * sizeof(T));
    buffer_ = std::move(larger);
  }
  void resize(size_t size) {
    if (size > capacity()) reserve(std::max(size, capacity() * 2));
    size_ = size;
  }
  void resize(size_t size, const T& fill) {
    const size_t old_size = size_;
    resize(size);
    if (size > old_size) std::fill(begin() + old_size, end(), fill);
  }
  // Adds `count` uninitialized elements and returns the first.
  T* extend(size_t count) {
    resize(size_ + count);
    return end() - count;
  }
  void push_back(T value) { *extend(1) = value; }
  void append(std::span<const T> values) {
    std::copy(values.begin(), values.end(), extend(values.size()));
  }
  void clear() { size_ = 0; }

  T* data() const { return buffer_.as<T>(); }
  T* begin() const { return data(); }
  T* end() const { return data() + size_; }
  T& operator[](size_t index) const { return data()[index]; }
  T& back() const { return data()[size_ - 1]; }
  size_t size() const { return size_; }
  size_t capacity() const { return buffer_.size() / sizeof(T); }
  bool empty() const { return size_ == 0; }

 private:
  Buffer buffer_;
  size_t size_ = 0;
  MemoryPool* pool_ = nullptr;
};

}  // namespace asofdb
