#pragma once

#include <limits>
#include <memory>
#include <span>
#include <string_view>

#include "common/memory/arena.h"
#include "common/vector/vector.h"

namespace asofdb {

// Fills a flat vector, in any order. Rows start valid and uninitialized (strings empty), and each
// must be written before `finish`, NULLs included.
class VectorBuilder {
 public:
  // Without a pool nothing is charged, which suits a batch on its way through a pipeline.
  VectorBuilder(Type type, uint32_t capacity, MemoryPool* pool = nullptr);

  Type type() const { return type_; }
  uint32_t capacity() const { return capacity_; }

  template <typename T>
  T* values() {
    return static_cast<T*>(values_);
  }
  template <typename T>
  void set(uint32_t row, T value) {
    values<T>()[row] = value;
  }
  // Copies the bytes.
  void set_string(uint32_t row, std::string_view text) { set(row, arena_->copy(text)); }
  void set_null(uint32_t row);
  void set_value(uint32_t row, const Value& value);

  // The bitmap, made on first use with every bit set.
  uint64_t* validity();
  // Makes NULL each of the first source.size() rows that is NULL in `source`. It writes no slot.
  void add_nulls_of(const Vector& source);
  // Zeroes every slot, ahead of a loop that skips the NULL rows.
  void zero_slots();

  // Memory that lives as long as the vector.
  Arena& arena() { return *arena_; }
  // Lets the vector hold views of strings that `owner` keeps alive.
  void retain(std::shared_ptr<const void> owner);

  // Copy values and NULLs from a vector of this layout and of any shape, sharing its strings.
  // Row i of `source` goes to row `begin + i`, or to `targets[i]`.
  void copy(const Vector& source, uint32_t begin);
  void scatter(const Vector& source, Rows targets);
  void copy_row(uint32_t row, const Vector& source, uint32_t source_row);

  // Copies the strings that rows [begin, begin + count) share, and drops everything retained.
  // No other row may still share a string.
  void own_strings(uint32_t begin, uint32_t count);

  // The first rows, which must all be written, as a vector that owns nothing.
  Vector view(uint32_t size) const {
    return Vector::flat(type_, size, values_, validity_, nullptr);
  }
  // The builder is spent afterwards.
  Vector finish() { return finish(capacity_); }
  Vector finish(uint32_t size);

 private:
  struct Storage;

  Type type_;
  Layout layout_;
  uint32_t capacity_;
  std::shared_ptr<Storage> storage_;
  void* values_;
  uint64_t* validity_ = nullptr;
  Arena* arena_;
};

constexpr uint32_t null_row = std::numeric_limits<uint32_t>::max();

// Like Vector::take, with NULL wherever the row is `null_row`.
Vector take_or_null(const Vector& source, Rows rows);
Vector vector_of(Type type, std::span<const Value> values);
// One flat vector, which shares the parts' strings.
Vector concatenate(Type type, std::span<const Vector> parts);

}  // namespace asofdb
