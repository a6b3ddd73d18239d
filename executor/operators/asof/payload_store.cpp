#include "executor/operators/asof/payload_store.h"

#include "common/vector/indexed_loop.h"
#include "common/vector/layout_dispatch.h"

namespace asofdb {

PayloadStore::PayloadStore(std::span<const Type> types, MemoryPool& memory) : memory_(memory) {
  for (const Type type : types) {
    columns_.push_back({type.layout(), PodArray<std::byte>(&memory), PodArray<uint8_t>(&memory),
                        std::make_shared<Arena>(&memory)});
  }
}

void PayloadStore::resize(size_t entries) {
  if (entries <= size_) return;
  for (Column& column : columns_) {
    column.slots.resize(entries * layout_width(column.layout), std::byte{0});
    if (!column.is_null.empty()) column.is_null.resize(entries, 0);
  }
  size_ = entries;
}

void PayloadStore::write(const Batch& source, Rows rows, Rows entries) {
  for (size_t index = 0; index < columns_.size(); ++index) {
    Column& column = columns_[index];
    const Vector& values = source.columns[index];
    dispatch_width(column.layout, [&]<typename T>(T) {
      const T* __restrict from = values.values<T>();
      T* __restrict to = reinterpret_cast<T*>(column.slots.data());
      for_each_index(entries, std::span(to, size_),
                     [=](size_t i, uint32_t entry) { to[entry] = from[rows[i]]; });
    });
    if (values.may_have_nulls() || !column.is_null.empty())
      write_nulls(column, values, rows, entries);
    if (column.layout == Layout::String) own_strings(column, entries);
  }
}

void PayloadStore::write_nulls(Column& column, const Vector& source, Rows rows,
                               Rows entries) const {
  column.is_null.resize(size_, 0);
  for (size_t i = 0; i < rows.size(); ++i) column.is_null[entries[i]] = source.is_null(rows[i]);
}

// Overwritten strings are dropped by copying the live ones once the arena has doubled.
void PayloadStore::own_strings(Column& column, Rows entries) const {
  constexpr size_t slack_bytes = size_t{1} << 20;
  auto* slots = reinterpret_cast<StringRef*>(column.slots.data());
  for (const uint32_t entry : entries) slots[entry] = column.strings->copy(slots[entry].view());
  const size_t allowed =
      column.bytes_after_compaction * 2 + size_ * sizeof(StringRef) + slack_bytes;
  if (column.strings->allocated_bytes() <= allowed) return;
  auto live = std::make_shared<Arena>(&memory_);
  PodArray<std::byte> moved(&memory_, column.slots.size());
  for (size_t entry = 0; entry < size_; ++entry) {
    reinterpret_cast<StringRef*>(moved.data())[entry] = live->copy(slots[entry].view());
  }
  column.slots = std::move(moved);
  column.bytes_after_compaction = live->allocated_bytes();
  column.strings = std::move(live);
}

void PayloadStore::read(Rows entries, std::span<VectorBuilder> out, uint32_t begin) const {
  for (size_t index = 0; index < columns_.size(); ++index) {
    const Column& column = columns_[index];
    dispatch_width(column.layout, [&]<typename T>(T) {
      const T* __restrict from = reinterpret_cast<const T*>(column.slots.data());
      T* __restrict to = out[index].values<T>() + begin;
      for_each_index(entries, std::span(from, size_),
                     [=](size_t i, uint32_t entry) { to[i] = from[entry]; });
    });
    for (uint32_t i = 0; !column.is_null.empty() && i < entries.size(); ++i) {
      if (column.is_null[entries[i]] != 0) out[index].set_null(begin + i);
    }
    if (column.layout == Layout::String) out[index].retain(column.strings);
  }
}

}  // namespace asofdb
