#include "common/vector/vector_builder.h"

#include <algorithm>
#include <vector>

#include "common/vector/layout_dispatch.h"

namespace asofdb {

struct VectorBuilder::Storage {
  explicit Storage(MemoryPool* memory) : pool(memory), arena(memory) {}

  MemoryPool* pool;
  Buffer values;
  Buffer validity;
  Arena arena;
  std::vector<std::shared_ptr<const void>> retained;
};

namespace {

// Row i of `source` to row target_of(i) of `builder`.
template <typename TargetOf>
void copy_rows_to(VectorBuilder& builder, const Vector& source, bool has_validity,
                  TargetOf target_of) {
  const uint32_t count = source.size();
  dispatch_width(source.layout(), [&]<typename T>(T) {
    const T* __restrict from = source.values<T>();
    T* __restrict to = builder.values<T>();
    if (source.is_flat()) {
      for (uint32_t i = 0; i < count; ++i) to[target_of(i)] = from[i];
    } else if (source.is_constant()) {
      for (uint32_t i = 0; i < count; ++i) to[target_of(i)] = from[0];
    } else {
      const uint32_t* codes = source.codes();
      for (uint32_t i = 0; i < count; ++i) to[target_of(i)] = from[codes[i]];
    }
  });
  if (source.may_have_nulls() || has_validity) {
    uint64_t* validity = builder.validity();
    for (uint32_t i = 0; i < count; ++i) {
      const size_t row = target_of(i);
      bits::set(validity, row);
      validity[row / 64] ^= static_cast<uint64_t>(source.is_null(i)) << row % 64;
    }
  }
  if (source.layout() == Layout::String) builder.retain(source.owner());
}

}  // namespace

VectorBuilder::VectorBuilder(Type type, uint32_t capacity, MemoryPool* pool)
    : type_(type),
      layout_(type.layout()),
      capacity_(capacity),
      storage_(std::make_shared<Storage>(pool)),
      arena_(&storage_->arena) {
  const size_t bytes = capacity * layout_width(layout_);
  storage_->values = layout_ == Layout::String ? Buffer::zeroed(bytes, pool) : Buffer(bytes, pool);
  values_ = storage_->values.data();
}

void VectorBuilder::set_null(uint32_t row) {
  bits::clear(validity(), row);
  dispatch_width(layout_, [&]<typename T>(T zero) { set(row, zero); });
}

void VectorBuilder::set_value(uint32_t row, const Value& value) {
  if (value.is_null()) return set_null(row);
  if (validity_ != nullptr) bits::set(validity_, row);
  if (layout_ == Layout::String) return set_string(row, value.bytes());
  dispatch_width(layout_, [&]<typename T>(T) { set(row, value.as<T>()); });
}

uint64_t* VectorBuilder::validity() {
  if (validity_ == nullptr) {
    storage_->validity = Buffer(bits::word_count(capacity_) * sizeof(uint64_t), storage_->pool);
    validity_ = storage_->validity.as<uint64_t>();
    std::fill_n(validity_, bits::word_count(capacity_), ~uint64_t{0});
  }
  return validity_;
}

void VectorBuilder::add_nulls_of(const Vector& source) {
  if (!source.may_have_nulls()) return;
  uint64_t* words = validity();
  const uint32_t whole_words = source.is_flat() ? source.size() / 64 : 0;
  for (uint32_t i = 0; i < whole_words; ++i) words[i] &= source.validity()[i];
  for (uint32_t row = whole_words * 64; row < source.size(); ++row) {
    words[row / 64] &= ~(static_cast<uint64_t>(source.is_null(row)) << row % 64);
  }
}

void VectorBuilder::retain(std::shared_ptr<const void> owner) {
  // Rows tend to alternate between a few sources, so look back a little for this one.
  constexpr size_t look_back = 4;
  auto& retained = storage_->retained;
  const auto recent = retained.end() - std::min(retained.size(), look_back);
  if (std::find(recent, retained.end(), owner) == retained.end()) {
    retained.push_back(std::move(owner));
  }
}

void VectorBuilder::copy(const Vector& source, uint32_t begin) {
  ASOFDB_CHECK(source.layout() == layout_ && size_t{begin} + source.size() <= capacity_);
  copy_rows_to(*this, source, validity_ != nullptr, [begin](size_t i) { return begin + i; });
}

void VectorBuilder::scatter(const Vector& source, Rows targets) {
  ASOFDB_CHECK(source.layout() == layout_ && source.size() == targets.size());
  copy_rows_to(*this, source, validity_ != nullptr, [targets](size_t i) { return targets[i]; });
}

void VectorBuilder::copy_row(uint32_t row, const Vector& source, uint32_t source_row) {
  if (source.is_null(source_row)) return set_null(row);
  if (validity_ != nullptr) bits::set(validity_, row);
  dispatch_width(layout_, [&]<typename T>(T) { set(row, source.at<T>(source_row)); });
  if (layout_ == Layout::String && !values<StringRef>()[row].is_inline()) retain(source.owner());
}

void VectorBuilder::own_strings(uint32_t begin, uint32_t count) {
  if (layout_ != Layout::String) return;
  for (StringRef& text : std::span(values<StringRef>() + begin, count)) {
    if (!text.is_inline()) text = arena_->copy(text.view());
  }
  storage_->retained.clear();
}

Vector VectorBuilder::finish(uint32_t size) {
  ASOFDB_CHECK(size <= capacity_);
  const bool has_nulls = validity_ != nullptr && bits::count(validity_, size) != size;
  return Vector::flat(type_, size, values_, has_nulls ? validity_ : nullptr, std::move(storage_));
}

Vector take_or_null(const Vector& source, Rows rows) {
  if (std::find(rows.begin(), rows.end(), null_row) == rows.end()) return source.take(rows);
  const auto count = static_cast<uint32_t>(rows.size());
  if (source.size() == 0) return Vector::constant(Value::null(source.type()), count);
  VectorBuilder builder(source.type(), count);
  uint64_t* validity = builder.validity();
  dispatch_width(source.layout(), [&]<typename T>(T) {
    for (uint32_t i = 0; i < count; ++i) {
      const uint32_t row = rows[i] == null_row ? 0 : rows[i];
      builder.set(i, source.at<T>(row));
      validity[i / 64] ^= static_cast<uint64_t>(rows[i] == null_row || source.is_null(row))
                          << i % 64;
    }
  });
  if (source.layout() == Layout::String) builder.retain(source.owner());
  return builder.finish();
}

Vector vector_of(Type type, std::span<const Value> values) {
  VectorBuilder builder(type, static_cast<uint32_t>(values.size()));
  for (uint32_t row = 0; row < values.size(); ++row) builder.set_value(row, values[row]);
  return builder.finish();
}

Vector concatenate(Type type, std::span<const Vector> parts) {
  if (parts.size() == 1) return parts[0].retyped(type).flattened();
  size_t size = 0;
  for (const Vector& part : parts) size += part.size();
  ASOFDB_CHECK(size < null_row);
  VectorBuilder builder(type, static_cast<uint32_t>(size));
  uint32_t begin = 0;
  for (const Vector& part : parts) {
    builder.copy(part, begin);
    begin += part.size();
  }
  return builder.finish();
}

}  // namespace asofdb
