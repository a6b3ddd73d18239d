#include "executor/spill/batch_bytes.h"

#include <cstring>
#include <memory>
#include <type_traits>

namespace asofdb {
namespace {

struct SpilledBatchHeader {
  uint32_t rows;
  uint32_t columns;
};

// Followed by the slots, the validity bitmap if any, and the bytes of long strings in row order.
struct SpilledColumnHeader {
  Type type;
  uint32_t has_validity;
};

// Padding within a header would take unwritten bytes to the file.
static_assert(std::has_unique_object_representations_v<SpilledBatchHeader> &&
              std::has_unique_object_representations_v<SpilledColumnHeader>);

size_t aligned_to_16(size_t size) {
  return (size + 15) & ~size_t{15};
}

void append_bytes(const void* bytes, size_t size, PodArray<std::byte>& out) {
  if (size > 0) std::memcpy(out.extend(size), bytes, size);
}

void append_aligned(const void* bytes, size_t size, PodArray<std::byte>& out) {
  append_bytes(bytes, size, out);
  out.resize(aligned_to_16(out.size()), std::byte{0});
}

void append_column(const Vector& flat, PodArray<std::byte>& out) {
  const SpilledColumnHeader header{flat.type(), flat.may_have_nulls()};
  append_aligned(&header, sizeof(header), out);
  append_aligned(flat.values<std::byte>(), flat.size() * layout_width(flat.layout()), out);
  if (flat.may_have_nulls()) {
    append_aligned(flat.validity(), bits::word_count(flat.size()) * sizeof(uint64_t), out);
  }
  if (flat.layout() != Layout::String) return;
  for (const StringRef& text : std::span(flat.values<StringRef>(), flat.size())) {
    if (!text.is_inline()) append_bytes(text.data(), text.size(), out);
  }
  append_aligned(nullptr, 0, out);
}

class SpilledBytesReader {
 public:
  explicit SpilledBytesReader(Buffer bytes) : bytes_(std::make_shared<Buffer>(std::move(bytes))) {}

  bool at_end() const { return position_ == bytes_->size(); }

  Batch read_batch() {
    const auto header = *take<SpilledBatchHeader>(1);
    Batch batch{{}, header.rows};
    for (uint32_t i = 0; i < header.columns; ++i) batch.columns.push_back(read_column(header.rows));
    return batch;
  }

 private:
  template <typename T>
  T* take(size_t count) {
    auto* start = reinterpret_cast<T*>(bytes_->data() + position_);
    position_ = aligned_to_16(position_ + count * sizeof(T));
    return start;
  }

  Vector read_column(uint32_t rows) {
    const auto header = *take<SpilledColumnHeader>(1);
    std::byte* slots = take<std::byte>(rows * header.type.width());
    const uint64_t* validity =
        header.has_validity ? take<uint64_t>(bits::word_count(rows)) : nullptr;
    if (header.type.layout() == Layout::String) {
      repoint_strings({reinterpret_cast<StringRef*>(slots), rows});
    }
    return Vector::flat(header.type, rows, slots, validity, bytes_);
  }

  void repoint_strings(std::span<StringRef> strings) {
    const char* start = take<char>(0);
    size_t size = 0;
    for (StringRef& text : strings) {
      if (text.is_inline()) continue;
      text = StringRef({start + size, text.size()});
      size += text.size();
    }
    take<char>(size);
  }

  std::shared_ptr<Buffer> bytes_;
  size_t position_ = 0;
};

}  // namespace

void append_batch_bytes(const Batch& batch, PodArray<std::byte>& out) {
  const SpilledBatchHeader header{batch.size, static_cast<uint32_t>(batch.columns.size())};
  append_aligned(&header, sizeof(header), out);
  for (const Vector& column : batch.columns) append_column(column.flattened(), out);
}

std::vector<Batch> batches_from_bytes(Buffer bytes) {
  SpilledBytesReader reader(std::move(bytes));
  std::vector<Batch> batches;
  while (!reader.at_end()) batches.push_back(reader.read_batch());
  return batches;
}

}  // namespace asofdb
