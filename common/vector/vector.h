#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "common/string_ref.h"
#include "common/type.h"
#include "common/vector/bits.h"
#include "common/vector/value.h"

namespace asofdb {

// Row numbers within a vector or block.
using Rows = std::span<const uint32_t>;

enum class Shape : uint8_t {
  Flat,        // one slot for each row
  Constant,    // one slot for all rows
  Dictionary,  // each row has a code, which is its slot in a flat vector shared with other batches
};

// An immutable run of values of one type. Copies are cheap, share the memory and keep it alive,
// strings included, so a vector may be kept or passed between threads.
//
// Every slot has been written, so any may be copied, spilled or run through a loop without
// branches. Two kinds of slot belong to no row's value, and must never decide a result or raise an
// error:
// - The slot of a NULL holds any bits, which need not be a value of the type. A string there is a
//   readable view, but of any bytes: do not parse it.
// - A dictionary may have entries that no row uses, such as those of filtered or deleted rows. Each
//   is NULL or a proper value of the type, so only what cannot fail may be computed for all
//   entries.
class Vector {
 public:
  Vector() = default;

  // `validity` has a bit set for each value that is not NULL, or is null if all are.
  static Vector flat(Type type, uint32_t size, const void* values, const uint64_t* validity,
                     std::shared_ptr<const void> owner);
  static Vector constant(const Value& value, uint32_t size);
  static Vector dictionary(std::shared_ptr<const Vector> entries, uint32_t size,
                           const uint32_t* codes, std::shared_ptr<const void> codes_owner);

  Type type() const { return type_; }
  Layout layout() const { return layout_; }
  Shape shape() const { return shape_; }
  uint32_t size() const { return size_; }
  bool is_flat() const { return shape_ == Shape::Flat; }
  bool is_constant() const { return shape_ == Shape::Constant; }
  bool is_dictionary() const { return shape_ == Shape::Dictionary; }

  // Indexed by slot.
  template <typename T>
  const T* values() const {
    return static_cast<const T*>(values_);
  }
  const uint64_t* validity() const { return validity_; }
  bool may_have_nulls() const { return validity_ != nullptr; }

  // Dictionaries only. Holding the pointer to the entries lets a caller see that a later batch has
  // the same ones, and reuse what it worked out for them.
  const uint32_t* codes() const { return codes_; }
  const std::shared_ptr<const Vector>& entries() const { return entries_; }
  // The same codes over other entries, such as the results of a function of these.
  Vector with_entries(std::shared_ptr<const Vector> entries) const;

  // One row of any shape. Hot loops dispatch on the shape first.
  uint32_t slot(uint32_t row) const {
    return shape_ == Shape::Flat ? row : shape_ == Shape::Constant ? 0 : codes_[row];
  }
  bool is_null(uint32_t row) const { return validity_ && !bits::get(validity_, slot(row)); }
  template <typename T>
  const T& at(uint32_t row) const {
    return values<T>()[slot(row)];
  }
  std::string_view string_at(uint32_t row) const { return at<StringRef>(row).view(); }
  Value value_at(uint32_t row) const;

  // These share string bytes with this vector. All but `flattened` keep the shape.
  Vector flattened() const;
  Vector slice(uint32_t begin, uint32_t count) const;
  Vector take(Rows rows) const;
  // One row, `count` times, as a constant.
  Vector repeated(uint32_t row, uint32_t count) const;
  // The same bits under another type of the same layout.
  Vector retyped(Type type) const;

  // A flat copy that shares nothing, for keeping a few rows without what they came from.
  Vector compacted() const;
  // What a compacted copy would take.
  size_t byte_size() const;

  // Keeps the slots and their strings alive.
  std::shared_ptr<const void> owner() const { return entries_ ? entries_->owner_ : owner_; }

 private:
  Type type_;
  Layout layout_ = Layout::String;
  Shape shape_ = Shape::Flat;
  uint32_t size_ = 0;
  const void* values_ = nullptr;
  const uint64_t* validity_ = nullptr;
  const uint32_t* codes_ = nullptr;
  std::shared_ptr<const void> owner_;  // of the codes in a dictionary, otherwise of the slots
  std::shared_ptr<const Vector> entries_;
};

// Rows as columns of equal size. It may have rows and no columns, as for count(*).
struct Batch {
  std::vector<Vector> columns;
  uint32_t size = 0;

  Batch slice(uint32_t begin, uint32_t count) const;
  Batch take(Rows rows) const;
  size_t byte_size() const;
};

}  // namespace asofdb
