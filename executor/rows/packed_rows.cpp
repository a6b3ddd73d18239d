#include "executor/rows/packed_rows.h"

#include <algorithm>
#include <cstring>

#include "common/hash_table.h"
#include "common/vector/layout_dispatch.h"
#include "common/vector/vector_builder.h"

namespace asofdb {
namespace {

// Stores a column's values `stride` bytes apart, which may leave wide ones unaligned.
template <typename T>
void store_strided(const Vector& column, uint32_t begin, uint32_t count, std::byte* to,
                   size_t stride) {
  const T* values = column.values<T>();
  const auto store_all = [&](auto slot_of) {
    for (uint32_t i = 0; i < count; ++i) {
      std::memcpy(to + i * stride, static_cast<const void*>(values + slot_of(begin + i)),
                  sizeof(T));
    }
  };
  if (column.is_flat()) {
    store_all([](uint32_t row) { return row; });
  } else {
    store_all([&](uint32_t row) { return column.slot(row); });
  }
}

// A 16-byte value that needs no more alignment than a string.
struct WidePair {
  uint64_t words[2];
};

template <typename Visitor>
void dispatch_packed(Layout layout, Visitor&& visit) {
  if (layout_width(layout) == sizeof(WidePair)) return visit(WidePair{});
  dispatch_width(layout, visit);
}

}  // namespace

RowFormat::RowFormat(std::span<const Type> types) {
  for (const Type& type : types) fields_.push_back({type});
  uint32_t offset = 0;
  // Widest first, so that each is aligned and there are no gaps.
  for (uint32_t width = 16; width > 0; width /= 2) {
    for (Field& field : fields_) {
      if (field.type.layout() == Layout::String || field.type.width() != width) continue;
      field.offset = std::exchange(offset, offset + width);
    }
  }
  has_padding_ = offset % 8 != 0;
  first_string_word_ = (offset + 7) / 8;
  value_words_ = first_string_word_;
  for (Field& field : fields_) {
    if (field.type.layout() != Layout::String) continue;
    field.offset = std::exchange(value_words_, value_words_ + 2) * 8;
  }
  words_ = value_words_;
}

void RowFormat::pack(std::span<const Vector> columns, uint32_t begin, uint32_t count,
                     uint64_t* rows) const {
  const size_t stride = words_ * sizeof(uint64_t);
  if (has_padding_ || allows_nulls()) std::fill_n(rows, size_t{count} * words_, 0);
  for (size_t index = 0; index < fields_.size(); ++index) {
    const Vector& column = columns[index];
    std::byte* to = reinterpret_cast<std::byte*>(rows) + fields_[index].offset;
    dispatch_packed(column.layout(), [&]<typename T>(T) {
      store_strided<T>(column, begin, count, to, stride);
      if (!allows_nulls() || !column.may_have_nulls()) return;
      for (uint32_t i = 0; i < count; ++i) {
        if (!column.is_null(begin + i)) continue;
        std::memset(to + i * stride, 0, sizeof(T));
        bits::set(rows + size_t{i} * words_ + value_words_, index);
      }
    });
  }
}

std::vector<Vector> RowFormat::unpack(const uint64_t* rows, uint32_t count) const {
  const size_t stride = words_ * sizeof(uint64_t);
  std::vector<Vector> columns;
  for (size_t index = 0; index < fields_.size(); ++index) {
    const Field& field = fields_[index];
    VectorBuilder builder(field.type, count);
    const std::byte* from = reinterpret_cast<const std::byte*>(rows) + field.offset;
    dispatch_packed(field.type.layout(), [&]<typename T>(T) {
      T* to = builder.values<T>();
      for (uint32_t i = 0; i < count; ++i) std::memcpy(to + i, from + i * stride, sizeof(T));
    });
    for (uint32_t i = 0; allows_nulls() && i < count; ++i) {
      if (bits::get(rows + size_t{i} * words_ + value_words_, index)) builder.set_null(i);
    }
    builder.own_strings(0, count);
    columns.push_back(builder.finish());
  }
  return columns;
}

void RowFormat::hash(const uint64_t* rows, uint32_t count, uint32_t* hashes) const {
  if (words_ == 1) {
    for (uint32_t i = 0; i < count; ++i) hashes[i] = HashTable::short_hash(hash_integer(rows[i]));
    return;
  }
  for (uint32_t i = 0; i < count; ++i, rows += words_) {
    uint64_t hash = 0;
    uint32_t word = 0;
    for (; word < first_string_word_; ++word) hash = hash_integer(hash ^ rows[word]);
    for (; word < value_words_; word += 2) hash = hash_integer(hash ^ string_at(rows, word).hash());
    for (; word < words_; ++word) {
      if (rows[word] != 0) hash = hash_integer(hash ^ rows[word]);
    }
    hashes[i] = HashTable::short_hash(hash);
  }
}

void RowFormat::copy_strings(uint64_t* row, Arena& arena) const {
  for (uint32_t word = first_string_word_; word < value_words_; word += 2) {
    auto& text = *reinterpret_cast<StringRef*>(row + word);
    if (!text.is_inline()) text = arena.copy(text.view());
  }
}

void PackedRows::allow_nulls() {
  if (format_.allows_nulls()) return;
  RowFormat wider = format_;
  wider.allow_nulls();
  PodArray<uint64_t> words(pool_);
  words.resize(size_t{size_} * wider.words(), 0);
  for (size_t i = 0; i < size_; ++i) {
    std::copy_n(row(i), format_.words(), words.data() + i * wider.words());
  }
  words_ = std::move(words);
  format_ = std::move(wider);
}

void PackedRows::append(std::span<const Vector> columns, uint32_t count) {
  if (std::ranges::any_of(columns, &Vector::may_have_nulls)) allow_nulls();
  const uint32_t begin = size_;
  resize(begin + count);
  format_.pack(columns, 0, count, row(begin));
}

void PackedRows::append(const PackedRows& source, Rows rows) {
  constexpr size_t look_ahead = 16;
  if (source.format_.allows_nulls()) allow_nulls();
  const uint32_t begin = size_;
  resize(begin + rows.size());
  const uint32_t source_words = source.format_.words();
  const uint32_t words = format_.words();
  uint64_t* to = row(begin);
  for (size_t i = 0; i < rows.size(); ++i, to += words) {
    if (i + look_ahead < rows.size()) __builtin_prefetch(source.row(rows[i + look_ahead]));
    const uint64_t* from = source.row(rows[i]);
    for (uint32_t word = 0; word < words; ++word) to[word] = word < source_words ? from[word] : 0;
  }
}

void PackedRows::copy_strings(uint32_t begin, Arena& arena) {
  if (!format_.has_strings()) return;
  for (uint32_t index = begin; index < size_; ++index) format_.copy_strings(row(index), arena);
}

}  // namespace asofdb
