#include "common/vector/vector_builder.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "common/vector/indexed_loop.h"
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

// `for_each_row(array, visit)` calls visit(row of `source`, row of `builder`) for each row. `array`
// is what that writes to by the latter.
template <typename ForEachRow>
void copy_rows_to(VectorBuilder& builder, const Vector& source, bool has_validity,
                  ForEachRow for_each_row) {
  dispatch_width(source.layout(), [&]<typename T>(T) {
    const T* from = source.values<T>();
    T* to = builder.values<T>();
    const std::span array(to, builder.capacity());
    if (source.is_flat()) {
      for_each_row(array, [=](size_t row, size_t target) { to[target] = from[row]; });
    } else if (source.is_constant()) {
      for_each_row(array, [to, value = from[0]](size_t, size_t target) { to[target] = value; });
    } else {
      const uint32_t* codes = source.codes();
      for_each_row(array, [=](size_t row, size_t target) { to[target] = from[codes[row]]; });
    }
  });
  if (source.may_have_nulls() || has_validity) {
    uint64_t* validity = builder.validity();
    for_each_row(std::span<uint64_t>(), [&](size_t row, size_t target) {
      bits::set(validity, target);
      validity[target / 64] ^= static_cast<uint64_t>(source.is_null(row)) << target % 64;
    });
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

void VectorBuilder::zero_slots() {
  std::memset(values_, 0, capacity_ * layout_width(layout_));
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
  const bool is_only_bytes = source.is_flat() && !source.may_have_nulls() && validity_ == nullptr &&
                             layout_ != Layout::String;
  if (is_only_bytes) {
    const size_t width = layout_width(layout_);
    std::copy_n(source.values<std::byte>(), source.size() * width,
                values<std::byte>() + begin * width);
    return;
  }
  copy_rows_to(*this, source, validity_ != nullptr,
               [begin, count = size_t{source.size()}](auto /*array*/, auto visit) {
                 for (size_t row = 0; row < count; ++row) visit(row, begin + row);
               });
}

void VectorBuilder::scatter(const Vector& source, Rows targets) {
  ASOFDB_CHECK(source.layout() == layout_ && source.size() == targets.size());
  copy_rows_to(*this, source, validity_ != nullptr,
               [targets](auto array, auto visit) { for_each_index(targets, array, visit); });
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
  const auto count = static_cast<uint32_t>(rows.size());
  uint32_t greatest = 0;
  for (const uint32_t row : rows) greatest = std::max(greatest, row);
  if (greatest != null_row) return source.take(rows);
  if (source.size() == 0) return Vector::constant(Value::null(source.type()), count);

  // Takes row 0 in place of each missing one, and then hides those.
  struct Hidden {
    Buffer validity;
    Vector values;
  };
  auto hidden =
      std::make_shared<Hidden>(Hidden{Buffer(bits::word_count(count) * sizeof(uint64_t))});
  const PodArray<uint32_t> present(nullptr, count);
  std::ranges::transform(rows, present.data(),
                         [](uint32_t row) { return row == null_row ? 0 : row; });
  hidden->values = source.take(present).flattened();
  const uint64_t* taken_validity = hidden->values.validity();
  auto* validity = hidden->validity.as<uint64_t>();
  for (uint32_t begin = 0; begin < count; begin += 64) {
    uint64_t word = 0;
    for (uint32_t i = std::min(count, begin + 64); i-- > begin;) {
      word = word << 1 | static_cast<uint64_t>(rows[i] != null_row);
    }
    validity[begin / 64] = taken_validity != nullptr ? word & taken_validity[begin / 64] : word;
  }
  const auto* values = hidden->values.values<std::byte>();
  return Vector::flat(source.type(), count, values, validity, std::move(hidden));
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
