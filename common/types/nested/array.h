#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/vector/vector_builder.h"

// A one-dimensional array as bytes, unaligned: its size and lower bound (32 bits each), a bit for
// each element that is NULL, then the elements in their layout. Strings are 32-bit end offsets
// followed by their bytes. int2vector and oidvector are arrays whose lower bound is 0.
namespace asofdb {

// Whether values of the type are arrays in this form: arrays, int2vector and oidvector.
bool has_array_form(Type type);
// The type of the elements of any of those.
Type array_element_type(Type type);

// A view of an array, whose bytes must outlive it. Indexes count from 0.
class ArrayReader {
 public:
  // Empty bytes, as in the slot of a NULL, read as an empty array.
  ArrayReader(std::string_view bytes, Type element);
  ArrayReader(const Vector& arrays, uint32_t row)
      : ArrayReader(arrays.string_at(row), array_element_type(arrays.type())) {}

  Type element_type() const { return element_; }
  uint32_t size() const { return size_; }
  int32_t lower_bound() const { return lower_bound_; }

  bool is_null(uint32_t index) const { return (nulls_[index / 8] >> index % 8 & 1) != 0; }
  // For every layout but the string layout.
  template <typename T>
  T at(uint32_t index) const {
    T value;
    std::memcpy(&value, slots_ + size_t{index} * sizeof(T), sizeof(T));
    return value;
  }
  // The bytes of a string, or of a value of any other layout.
  std::string_view string_at(uint32_t index) const;
  Value value_at(uint32_t index) const;

  // These copy what they read, NULLs included.
  void copy_to(VectorBuilder& out, uint32_t row, uint32_t index) const;
  Vector elements() const { return elements(0, size_); }
  Vector elements(uint32_t begin, uint32_t count) const;

 private:
  Type element_;
  uint32_t width_;  // zero for strings
  uint32_t size_ = 0;
  int32_t lower_bound_ = 1;
  const char* nulls_ = nullptr;
  const char* slots_ = nullptr;
};

// Builds one array after another, reusing its memory. Throws 54000 past max_value_bytes.
class ArrayWriter {
 public:
  explicit ArrayWriter(Type element);

  // These three pass NULLs on. The first two also take fixed numerics for an array of numeric.
  void add(const Vector& values, uint32_t row);
  void add(const Value& value);
  void add(const ArrayReader& source, uint32_t index);
  // As the first, for `count` rows from `begin` on.
  void add_rows(const Vector& values, uint32_t begin, uint32_t count);
  void add_null();
  // The bytes of a string, or of a value of any other layout.
  void add_string(std::string_view bytes);
  template <typename T>
  void add_raw(T value) {
    add_string({reinterpret_cast<const char*>(&value), sizeof(T)});
  }

  uint32_t size() const { return size_; }
  // Valid until the next finish. Leaves the writer empty.
  std::string_view finish(int32_t lower_bound = 1);

 private:
  void check_room(size_t more_bytes) const;

  uint32_t width_;  // zero for strings
  uint32_t size_ = 0;
  std::string nulls_;
  std::vector<uint32_t> ends_;
  std::string data_;
  std::string result_;
};

// `type` is an array type, int2vector or oidvector.
Value array_value(Type type, std::span<const Value> elements);

}  // namespace asofdb
