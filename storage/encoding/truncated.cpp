#include "storage/encoding/truncated.h"

#include <algorithm>
#include <bit>

#include "storage/encoding/integer_kernels.h"

namespace asofdb::encoding {
namespace {

template <typename Visitor>
void dispatch_unsigned(size_t width, Visitor visit) {
  switch (width) {
    case 1: return visit(uint8_t{});
    case 2: return visit(uint16_t{});
    case 4: return visit(uint32_t{});
    default: return visit(uint64_t{});
  }
}

class TruncatedStream final : public IntegerStreamOf<TruncatedStream> {
 public:
  TruncatedStream(IntegerScale scale, UnsignedArray offsets)
      : IntegerStreamOf(scale), offsets_(offsets) {}

  template <typename Out>
  void read_as(uint32_t begin, uint32_t count, Out* out) const {
    if (offsets_.width == 0) {
      std::fill_n(out, count, static_cast<Out>(scale_.base));
    } else {
      widen(offsets_.from(begin), count, scale_.base, scale_.step, out);
    }
  }

  template <typename Out>
  void gather_as(Rows rows, Out* out) const {
    if (offsets_.width == 0) return read_as(0, rows.size(), out);
    dispatch_unsigned(offsets_.width, [rows, out, scale = scale_, this]<typename T>(T) {
      const T* offsets = static_cast<const T*>(offsets_.data);
      for (size_t i = 0; i < rows.size(); ++i) out[i] = scale.value(offsets[rows[i]]);
    });
  }

 private:
  // Never called without offsets, as a single value passes a range wholly or not at all.
  void mark_offsets(uint64_t low, uint64_t high, uint32_t begin, uint32_t count,
                    uint64_t* hits) const override {
    mark_within(offsets_.from(begin), count, low, high - low, hits);
  }

  UnsignedArray offsets_;
};

}  // namespace

size_t truncated_width(uint64_t last_offset) {
  return last_offset == 0 ? 0 : std::bit_ceil((std::bit_width(last_offset) + size_t{7}) / 8);
}

void write_truncated(std::span<const uint64_t> offsets, const IntegerScale& scale,
                     ByteWriter& out) {
  const size_t width = truncated_width(scale.last_offset);
  if (width == 0) return;
  dispatch_unsigned(width, [&]<typename T>(T) {
    std::ranges::transform(offsets, out.add_array<T>(offsets.size()),
                           [](uint64_t offset) { return static_cast<T>(offset); });
  });
}

std::unique_ptr<IntegerStream> open_truncated(ByteReader& in, IntegerScale scale, uint32_t count) {
  const size_t width = truncated_width(scale.last_offset);
  const std::byte* offsets = in.array<std::byte>(count * width, std::max<size_t>(width, 1));
  return std::make_unique<TruncatedStream>(scale, UnsignedArray{offsets, width});
}

}  // namespace asofdb::encoding
