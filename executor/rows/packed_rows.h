#pragma once

#include <span>
#include <vector>

#include "common/memory/arena.h"
#include "common/memory/buffer.h"
#include "common/vector/vector.h"
#include "executor/rows/stepwise_growth.h"

namespace asofdb {

// How the values of a row lie in 64-bit words: narrow ones share a word, and a string takes two.
// Words with a bit for each NULL follow only once there is a NULL, since most keys never have one.
class RowFormat {
 public:
  explicit RowFormat(std::span<const Type> types);

  uint32_t words() const { return words_; }
  bool has_strings() const { return first_string_word_ < value_words_; }
  bool allows_nulls() const { return words_ > value_words_; }
  void allow_nulls() { words_ = value_words_ + bits::word_count(fields_.size()); }

  // Writes rows [begin, begin + count). Strings are shared. Where NULLs are not allowed, a NULL
  // leaves an arbitrary value.
  void pack(std::span<const Vector> columns, uint32_t begin, uint32_t count, uint64_t* rows) const;
  // The vectors own their strings.
  std::vector<Vector> unpack(const uint64_t* rows, uint32_t count) const;
  // Does not depend on whether NULLs are allowed.
  void hash(const uint64_t* rows, uint32_t count, uint32_t* hashes) const;
  void copy_strings(uint64_t* row, Arena& arena) const;

  bool equal(const uint64_t* a, const uint64_t* b) const {
    uint32_t word = 0;
    for (; word < first_string_word_; ++word) {
      if (a[word] != b[word]) return false;
    }
    for (; word < value_words_; word += 2) {
      if (string_at(a, word) != string_at(b, word)) return false;
    }
    for (; word < words_; ++word) {
      if (a[word] != b[word]) return false;
    }
    return true;
  }

  // Calls `visit` with a function like `equal`, a faster one for the commonest formats.
  template <typename Visitor>
  void with_equality(Visitor&& visit) const {
    using Row = const uint64_t*;
    if (words_ == 1) return visit([](Row a, Row b) { return a[0] == b[0]; });
    if (words_ == 2 && !has_strings()) {
      return visit([](Row a, Row b) { return ((a[0] ^ b[0]) | (a[1] ^ b[1])) == 0; });
    }
    visit([this](Row a, Row b) { return equal(a, b); });
  }

 private:
  struct Field {
    Type type;
    uint32_t offset = 0;  // in bytes
  };

  static const StringRef& string_at(const uint64_t* row, uint32_t word) {
    return *reinterpret_cast<const StringRef*>(row + word);
  }

  std::vector<Field> fields_;
  bool has_padding_ = false;
  uint32_t first_string_word_ = 0;
  uint32_t value_words_ = 0;
  uint32_t words_ = 0;
};

// Rows in a RowFormat, one after another. Not thread-safe.
class PackedRows {
 public:
  PackedRows(std::span<const Type> types, MemoryPool* pool)
      : format_(types), pool_(pool), words_(pool) {}

  const RowFormat& format() const { return format_; }
  uint32_t size() const { return size_; }
  uint64_t* row(size_t index) const { return words_.data() + index * format_.words(); }

  // New rows are uninitialized.
  void resize(uint32_t size) {
    words_.resize(size_t{size} * format_.words());
    size_ = size;
  }
  Task<void> reserve(size_t size, OperatorContext context) {
    return reserve_in_steps(words_, size * format_.words(), pool_, context);
  }
  void allow_nulls();

  // These share strings with their source, and allow NULLs if it has any.
  void append(std::span<const Vector> columns, uint32_t count);
  void append(const PackedRows& source, Rows rows);
  // Copies the strings of the rows from `begin` on.
  void copy_strings(uint32_t begin, Arena& arena);

  std::vector<Vector> unpack(uint32_t begin, uint32_t count) const {
    return format_.unpack(row(begin), count);
  }

 private:
  RowFormat format_;
  MemoryPool* pool_;
  PodArray<uint64_t> words_;
  uint32_t size_ = 0;
};

}  // namespace asofdb
