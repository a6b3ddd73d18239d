#include "storage/index/encoded_key.h"

#include <algorithm>
#include <vector>

#include "common/types/comparable.h"
#include "common/types/sort_key.h"
#include "common/vector/layout_dispatch.h"
#include "storage/index/key_spelling.h"

namespace asofdb {
namespace {

using namespace key_spelling;

constexpr size_t max_known_prefixes = size_t{1} << 17;

// The bits that an integer gives to a suffix, or to the end of its place in a prefix.
template <typename T>
uint64_t low_word(T value) {
  return static_cast<uint64_t>(value) ^ (sizeof(T) > sizeof(uint64_t) ? 0 : sign_bit);
}

void append_key_value(const Vector& column, uint32_t row, bool is_last, std::string& out) {
  out += value_mark;
  dispatch_comparable(column.layout(), [&]<typename T>(T) {
    if constexpr (std::is_same_v<T, StringRef>) {
      append_string_key(column.string_at(row), out);
    } else {
      const T value = column.at<T>(row);
      if constexpr (sizeof(T) > sizeof(uint64_t)) {
        append_word(static_cast<uint64_t>(value >> 64) ^ sign_bit, out);
      }
      if (!is_last) append_word(low_word(value), out);
    }
  });
}

// Of the first values of a key, or of all. They are comparable.
void spell_prefix(std::span<const Vector> values, size_t key_count, uint32_t row,
                  std::string& out) {
  out.clear();
  bool has_null = false;
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i].is_null(row)) {
      out += null_mark;
      has_null = true;
    } else {
      append_key_value(values[i], row, i + 1 == key_count, out);
    }
  }
  if (values.size() == key_count) out += static_cast<char>(has_null);
}

void write_suffixes(const Vector& last, uint64_t* __restrict out) {
  const uint32_t count = last.size();
  if (last.layout() == Layout::String) {
    std::fill_n(out, count, 0);
    return;
  }
  const Vector flat = last.flattened();
  dispatch_integer(flat.layout(), [&]<typename T>(T) {
    const T* values = flat.values<T>();
    for (uint32_t row = 0; row < count; ++row) out[row] = low_word(values[row]);
  });
  if (!flat.may_have_nulls()) return;
  for (uint32_t row = 0; row < count; ++row) {
    if (flat.is_null(row)) out[row] = 0;
  }
}

// Writes a code for each row, such that rows with one code have one value. Returns a number above
// all codes, or zero if there are no cheap ones.
size_t write_value_codes(const Vector& column, uint32_t* __restrict codes) {
  const uint32_t count = column.size();
  const uint64_t most = uint64_t{count} * 4;
  if (column.is_dictionary() && column.entries()->size() <= most) {
    std::copy_n(column.codes(), count, codes);
    return column.entries()->size();
  }
  if (!column.is_flat() || column.may_have_nulls() || column.type().width() > sizeof(uint64_t)) {
    return 0;
  }
  return dispatch_integer(column.layout(), [&]<typename T>(T) -> size_t {
    const T* values = column.values<T>();
    T least = values[0];
    T greatest = values[0];
    for (uint32_t row = 0; row < count; ++row) {
      least = std::min(least, values[row]);
      greatest = std::max(greatest, values[row]);
    }
    const uint64_t extent = low_word(greatest) - low_word(least);
    if (extent >= most) return 0;
    for (uint32_t row = 0; row < count; ++row) codes[row] = values[row] - least;
    return extent + 1;
  });
}

// The same for whole prefixes, where at most one column makes them differ.
size_t write_prefix_codes(std::span<const Vector> values, uint32_t* codes) {
  const Vector* varying = nullptr;
  for (const Vector& column : values) {
    const bool is_only_suffix = &column == &values.back() && !column.may_have_nulls() &&
                                column.type().width() <= sizeof(uint64_t);
    if (column.is_constant() || is_only_suffix) continue;
    if (varying != nullptr) return 0;
    varying = &column;
  }
  if (varying != nullptr) return write_value_codes(*varying, codes);
  std::fill_n(codes, values[0].size(), 0);
  return 1;
}

EncodedKey range_bound(std::span<const Value> values, size_t key_count, bool is_upper,
                       Arena& arena) {
  std::vector<Vector> columns;
  for (const Value& value : values) columns.push_back(Vector::constant(to_comparable(value), 1));
  std::string prefix;
  spell_prefix(columns, key_count, 0, prefix);
  uint64_t suffix = 0;
  if (values.size() == key_count) {
    write_suffixes(columns.back(), &suffix);
  } else if (is_upper) {
    prefix += above_every_mark;
  }
  return {arena.copy(prefix), suffix};
}

}  // namespace

std::optional<int64_t> EncodedKey::leading_integer() const {
  if (prefix.view().front() == null_mark) return std::nullopt;
  const bool is_in_prefix = prefix.size() > sizeof(uint64_t);
  const uint64_t word = is_in_prefix ? read_word(prefix.data() + sizeof(value_mark)) : suffix;
  return static_cast<int64_t>(word ^ sign_bit);
}

void spell_key_start(std::span<const Vector> values, uint32_t row, std::string& out) {
  spell_prefix(values, values.size() + 1, row, out);
}

KeyRange key_range(std::span<const Value> least, std::span<const Value> greatest, size_t key_count,
                   Arena& arena) {
  return {range_bound(least, key_count, false, arena),
          range_bound(greatest, key_count, true, arena)};
}

EncodedKeys::EncodedKeys(MemoryPool* pool)
    : pool_(pool), prefixes_(pool), prefix_numbers_(pool), suffixes_(pool), long_prefixes_(pool) {}

void EncodedKeys::reserve(size_t rows) {
  prefix_numbers_.reserve(rows);
  suffixes_.reserve(rows);
}

void EncodedKeys::append(std::span<const Vector> values) {
  const uint32_t count = values[0].size();
  if (count == 0) return;
  std::vector<Vector> comparable;
  comparable.reserve(values.size());
  for (const Vector& column : values) comparable.push_back(to_comparable(column));
  append_prefixes(comparable, prefix_numbers_.extend(count));
  write_suffixes(comparable.back(), suffixes_.extend(count));
}

void EncodedKeys::append(const EncodedKey& key) {
  prefix_numbers_.push_back(number_of(key.prefix.view()));
  suffixes_.push_back(key.suffix);
}

void EncodedKeys::append_prefixes(std::span<const Vector> values, uint32_t* numbers) {
  const uint32_t count = values[0].size();
  std::string prefix;
  const auto number_at_row = [&](uint32_t row) {
    spell_prefix(values, values.size(), row, prefix);
    return number_of(prefix);
  };
  const size_t code_count = count > 1 ? write_prefix_codes(values, numbers) : 0;
  if (code_count == 0) {
    for (uint32_t row = 0; row < count; ++row) numbers[row] = number_at_row(row);
    return;
  }
  std::vector<uint32_t> by_code(code_count, null_row);
  for (uint32_t row = 0; row < count; ++row) {
    uint32_t& number = by_code[numbers[row]];
    if (number == null_row) number = number_at_row(row);
    numbers[row] = number;
  }
}

uint32_t EncodedKeys::number_of(std::string_view prefix) {
  const auto keep = [&](const StringRef& added) {
    prefixes_.push_back(long_prefixes_.copy(added.view()));
    return prefixes_.back();
  };
  if (prefixes_.size() == 1 && !known_) known_.emplace(pool_).add(prefixes_[0]);
  if (prefixes_.size() == max_known_prefixes) known_.reset();
  if (known_) return known_->add(StringRef(prefix), keep);
  keep(StringRef(prefix));
  return prefixes_.size() - 1;
}

}  // namespace asofdb
